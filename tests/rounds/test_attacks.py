"""What a dishonest gateway, server or listener can do to a sensor. Each test has its control."""

from dataclasses import replace

import pytest

from reference.rounds.datagrams import RESPONSE, UPLOAD, Response
from support.batches import last, rewrite
from support.member import Member
from support.rig import distance, flip


def spoil_replies(rig, name="client-1"):
    def change(_, answer):
        has_reply = isinstance(answer, Response) and answer.reply
        return replace(answer, reply=flip(answer.reply, 0)) if has_reply else answer

    Member(rig, name).rewrite(change)


def on_the_air(rig, name="client-1"):
    """All that a listener has of one sensor, but the bytes that look random."""
    heard = [d for d in rig.air if name in (d.source, d.destination)]
    return [(d.time_ms, d.data[0], len(d.data)) for d in heard], rig[name].switches


def test_a_spoiled_reply_brings_no_copy_to_the_server(make):
    rig = make().ready()
    spoil_replies(rig)
    results = rig.send()
    rig.rounds(8)
    assert [result.acknowledged for result in results] == [False]
    assert rig["server-1"].received == ["hello"]
    assert rig["server-1"].stats["copies"] == 0


def test_foul_play_is_counted_even_without_messages(make):
    rig = make().ready()
    spoil_replies(rig)
    rig.rounds(5)
    assert rig["client-1"].drops == {"bad_reply": 5}
    assert rig["client-2"].drops == {}
    assert rig["client-1"].said("dropped: bad_reply")


def test_a_withheld_reply_changes_nothing_that_a_gateway_sees(make):
    def watch(withhold):
        rig = make().ready()

        def zeros(response):
            return response.having(bytes(len(reply)) for reply in response.entries)

        rewrite(rig, "server-1", "mix-3", zeros if withhold else replace)
        results = rig.send()
        rig.rounds(3)
        links = [m for m in rig.wire if "gateway-1" in (m.source, m.destination)]
        response = last(rig, "mix-1", "gateway-1")
        seen = [(m.time_ms, m.data[:20], len(m.data)) for m in links], response.rows
        return (seen, on_the_air(rig)), b"".join(response.entries), results[0].acknowledged

    (seen, _, acknowledged), (seen_withheld, replies, withheld) = watch(False), watch(True)
    assert (acknowledged, withheld) == (True, False)
    assert seen == seen_withheld
    assert distance(replies, bytes(3 * 146)) == pytest.approx(0.5, abs=0.04)


def test_an_old_response_does_not_pass_for_a_new_one(make):
    rig = make().ready()
    rig.air.clear()

    def tamper(datagram):
        """Each attempt gets the true answer to the one before, until the sixth."""
        answers = [d.data for d in rig.air if d.destination == "client-1"]
        if datagram.destination != "client-1" or len(answers) == 6:
            return datagram.data
        return answers[-2] if len(answers) > 1 else None

    rig.tamper = tamper
    rig.rounds(1)
    assert len(rig.sent_by("client-1", UPLOAD)) == 6
    assert rig["client-1"].drops == {"bad_mac": 4}


def test_no_changed_bit_of_a_response_ends_the_exchange(make):
    rig = make().ready()
    rig.tamper = lambda d: None if d.destination == "client-1" else d.data
    rig.air.clear()
    while not (responses := rig.sent_by("gateway-1", RESPONSE)):
        rig.run(0.1)
    response = responses[0].data
    for bit in range(8 * len(response)):
        rig.inject("client-1", flip(response, bit), "gateway-1")
    assert rig["client-1"].radio_on
    rig.inject("client-1", response, "gateway-1")
    assert not rig["client-1"].radio_on
