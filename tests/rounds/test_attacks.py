"""What a dishonest gateway, server or listener can do to a sensor. Each test has its control."""

import random
from contextlib import nullcontext
from dataclasses import replace

import pytest

from reference import Rejected
from reference.rounds import packet
from reference.rounds.datagrams import CLOSED, RESPONSE, UPLOAD, Block, Response
from support.member import Member, round_of
from support.rig import distance, flip

REPLY_SIZE, DAY_MS = 146, 86_400_000


def spoil_replies(rig, name="client-1"):
    def change(_, answer):
        has_reply = isinstance(answer, Response) and answer.reply
        return replace(answer, reply=flip(answer.reply, 0)) if has_reply else answer

    Member(rig, name).rewrite(change)


def on_the_air(rig, name="client-1"):
    """All that a listener has of one sensor, but the bytes that look random."""
    heard = [d for d in rig.air if name in (d.source, d.destination)]
    return [(d.time_ms, d.data[0], len(d.data)) for d in heard], rig[name].switches


def lossy(rig):
    chance = random.Random(1).random
    rig.tamper = lambda d: d.data if chance() < 0.7 else None


@pytest.mark.parametrize(("tries", "copies"), [(1, 0), (2, 1)])
def test_a_spoiled_response_brings_no_copy_to_the_server(make, tries, copies):
    rig = make(**({"tries": tries} if tries > 1 else {})).ready()
    spoil_replies(rig)
    results = rig.send()
    rig.rounds(8)
    assert [result.acknowledged for result in results] == [False]
    assert rig["server-1"].received == ["hello"]
    assert rig["server-1"].stats["copies"] == copies


def test_foul_play_is_counted_even_without_messages(make):
    rig = make().ready()
    spoil_replies(rig)
    rig.rounds(5)
    assert rig["client-1"].drops == {"bad_reply": 5}
    assert rig["client-2"].drops == {}
    assert rig["client-1"].said("dropped: bad_reply")


def test_transmissions_are_the_same_with_and_without_messages(make):
    def watch(messages, *, loss=False):
        rig = make(key_period_s=180).ready()
        if loss:
            lossy(rig)
        for _ in range(7):
            if messages:
                rig.send(messages)
            rig.rounds(1)
        return on_the_air(rig)

    assert watch(b"") == watch(b"x") == watch(b"x" * 128)
    assert watch(b"x", loss=True) == watch(b"x" * 128, loss=True) != watch(b"x")


def test_a_replys_content_changes_nothing_on_the_air(make):
    def watch(spoil):
        rig = make(key_period_s=180).ready()
        if spoil:
            spoil_replies(rig)
        results = rig.send()
        rig.rounds(7)
        # back to where only the sensor without valid replies may still send messages
        rig.set_clock("gateway-1", -420_000)
        rig.rounds(3)
        return on_the_air(rig), results[0].acknowledged, rig["client-1"].engine.status().obstacle

    honest, spoiled = watch(spoil=False), watch(spoil=True)
    assert honest[0] == spoiled[0]
    assert honest[1:] != spoiled[1:]


def test_a_withheld_reply_changes_nothing_that_a_gateway_sees(make):
    def watch(withhold):
        rig = make().ready()
        server = rig["server-1"]

        def tamper(message):
            if message.source != "server-1" or not (withhold and server.received):
                return message.data
            return message.data[:10] + bytes(len(message.data) - 10)

        rig.tamper_wired = tamper
        results = rig.send()
        rig.rounds(3)
        links = [m for m in rig.wire if "gateway-1" in (m.source, m.destination)]
        seen = [(m.time_ms, m.data[:10], len(m.data)) for m in links], on_the_air(rig)
        return seen, links[-3].data[10:], results[0].acknowledged

    (seen, _, acknowledged), (seen_withheld, replies, withheld) = watch(False), watch(True)
    assert (acknowledged, withheld) == (True, False)
    assert seen == seen_withheld
    assert len(replies) == 3 * REPLY_SIZE
    assert distance(replies, bytes(len(replies))) == pytest.approx(0.5, abs=0.04)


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
    rig.rounds(0, 211)
    (response,) = (d.data for d in rig.air if d.data[0] == RESPONSE)
    for bit in range(8 * len(response)):
        rig.inject("client-1", flip(response, bit), "gateway-1")
    assert rig["client-1"].radio_on
    rig.inject("client-1", response, "gateway-1")
    assert not rig["client-1"].radio_on


def test_every_flipped_bit_stops_at_the_next_hop(make):
    rig = make(min_batch=1, data_size=39)
    for entry in rig.directory.nodes[4:]:
        rig.boot(entry.name)
    rig.rounds(2, 1)
    member, start = Member(rig), rig.round - 60
    first_key = rig.keyring.seeds["mix-1"].private_key(start // 86400)
    sent, _ = packet.peel(
        round_of(rig.directory, start), 0, first_key, member.create(start=start)[0], member.entry.id
    )
    batch = [flip(sent, bit) for bit in range(8 * len(sent))] + [member.create(start=start)[0][16:]]
    batch.append(sent)
    header = b"\1\1" + start.to_bytes(4) + len(batch).to_bytes(4)
    assert not rig.hand(
        "mix-2", rig.directory.cascade[0].id, header + b"".join(batch), is_request=True
    )
    rig.rounds(0, 200)
    assert rig["mix-2"].stats["forwarded"] == 1
    assert "replay" not in rig["mix-2"].drops
    assert rig["server-1"].received == ["hello"]


@pytest.mark.parametrize("stolen", [True, False])
def test_a_member_cannot_hand_in_anothers_packet(make, stolen):
    rig = make(min_batch=1)
    for entry in rig.directory.nodes[3:]:
        rig.boot(entry.name)
    rig.rounds(1, 300)
    victim, accomplice = Member(rig), Member(rig, "client-2")
    accomplice.ask(accomplice.upload((victim if stolen else accomplice).create()[0]))
    rig.rounds(1, 200)
    assert rig["server-1"].received == ([] if stolen else ["hello"])


@pytest.mark.parametrize("error_ms", [DAY_MS, 3 * DAY_MS, 400 * DAY_MS, -DAY_MS, 90_000, -90_000])
def test_a_gateway_whose_clock_was_off_does_no_lasting_harm(make, error_ms):
    rig = make().ready()
    rig.set_clock("gateway-1", error_ms)
    lost = rig.send()
    rig.rounds(5)
    assert abs(int(rig["client-1"].ask("sphinx time").split()[-1]) * 1000 - rig.unix_ms) > 80_000
    assert [result.acknowledged for result in lost] == [False]

    rig.set_clock("gateway-1", 0)
    rig.rounds(2)
    results = [rig.send(sender=sensor.name) for sensor in rig.sensors]
    rig.rounds(3)
    assert [result.acknowledged for (result,) in results] == [True] * 3


@pytest.mark.parametrize("reboot", [False, True])
@pytest.mark.parametrize("back_s", [120, 600])
def test_a_gateway_cannot_turn_a_sensor_back_to_old_keys(make, back_s, reboot):
    """It has stolen them, and 120 s stay within the period of the last valid reply."""
    rig = make(key_period_s=600).ready()
    rig.rounds(12)
    rig.set_clock("gateway-1", -1000 * back_s)
    if reboot:
        rig.boot("client-1")
    rig.rounds(2)
    refused = "has gone back" in rig["client-1"].ask("sphinx send server-1 secret")
    assert refused == (back_s == 600)
    rig.air.clear()
    rig.rounds(2)

    read = []
    for datagram in rig.sent_by("client-1", UPLOAD):
        start, data = int.from_bytes(datagram.data[3:7]), datagram.data[16:-8]
        try:
            for place, hop in enumerate(rig.directory.cascade):
                key = rig.keyring.seeds[hop.name].private_key(start // 600)
                data, _ = packet.peel(round_of(rig.directory, start), place, key, data, 1)
        except Rejected:
            pytest.fail("the packet shows that the sensor has had a valid reply")
        read.append(packet.read_payload(data).data)
    assert read == [b"", b"" if refused else b"secret"]


def lie_once(rig, **changes):
    """client-1's next response has these fields; `time` is added."""
    lies = [changes]

    def change(_, answer):
        lie = lies.pop() if lies and isinstance(answer, Response) else {}
        return (
            replace(answer, **lie | {"time": answer.time + lie.get("time", 0)}) if lie else answer
        )

    Member(rig).rewrite(change)


def streams(rig, rounds):
    """Each sensor offers its name in every round; whose arrive in each."""
    heard = []
    for _ in range(rounds):
        for sensor in rig.sensors:
            sensor.ask(f"sphinx send server-1 {sensor.name}")
        before = len(rig["server-1"].received)
        rig.rounds(1, 100)
        heard.append(set(rig["server-1"].received[before:]))
    return heard


@pytest.mark.parametrize("group", [3, 1])
@pytest.mark.parametrize(
    "trick", [{"time": 120_000, "verdict": CLOSED}, {"time": -60_000, "verdict": CLOSED}, "reboot"]
)
def test_a_stream_pauses_only_with_its_whole_group(make, trick, group):
    """The trick costs one sensor its messages, while it takes part in every round."""
    rig = make(group=group, min_batch=1).ready()
    streams(rig, 2)
    if trick == "reboot":
        rig.boot("client-1")
    else:
        lie_once(rig, **trick)
    heard = streams(rig, 10)
    everyone = {sensor.name for sensor in rig.sensors}
    assert heard[-1] == everyone
    assert (everyone - {"client-1"} in heard) == (group == 1)


@pytest.mark.parametrize(("ppm", "away"), [(900, False), (-900, False), (15_000, True)])
def test_small_corrections_add_up_to_a_step_but_drift_does_not(make, ppm, away):
    rig = make(group=3).ready()
    since = rig.now
    Member(rig).rewrite(lambda _, a: replace(a, time=a.time + (rig.now - since) * ppm // 10**6))
    assert (set() in streams(rig, 30)[2:]) == away


def test_a_round_that_a_gateway_makes_begin_does_not_show_the_time_that_results_take(make):
    def watch(callback_ms):
        rig = make().ready()

        def slow(_):
            rig.now += callback_ms

        rig["client-1"].engine.send(rig.directory.cascade[-1].id, b"x", slow)
        rig.rounds(2)
        lie_once(rig, time=70_000)
        rig.rounds(1)
        return on_the_air(rig)

    assert watch(0) == watch(500) != watch(7000)


@pytest.mark.parametrize("notice", [b"interval=30", None])
def test_a_sensor_that_hears_a_notice_early_sends_nothing_until_all_have(make, notice):
    rig = make().ready()
    rig.publish(start=rig.round + 600, notice=notice)
    rig.rounds(2)
    lie_once(rig, time=600_000)
    rig.rounds(3)
    assert len(rig["client-1"].said("notice: ")) == bool(notice)
    heard = ["client-1" in names for names in streams(rig, 10)]
    assert heard.index(True) == (6 if notice else 1)
    assert all(heard[6:])


def test_whether_a_packet_opens_does_not_show_who_has_had_a_valid_reply(make):
    """The gateway makes client-1 replace its key sets, and then withholds the proofs."""

    def batches(spoil, withhold=True):
        rig = make(key_period_s=1200, min_batch=1)
        error_ms = 0

        def change(_, answer):
            if not isinstance(answer, Response):
                return Block(0, 0, b"") if withhold and rig.now > 360_000 else answer
            reply = flip(answer.reply, 0) if spoil and answer.reply else answer.reply
            return replace(answer, time=answer.time + error_ms, reply=reply)

        Member(rig).rewrite(change)
        rig.ready().rounds(1)
        error_ms = 2_400_000
        rig.rounds(3)
        error_ms = 0
        rig.rounds(5)
        return [len(m.data) for m in rig.wire if m.destination == "server-1"]

    assert batches(spoil=False) == batches(spoil=True) != batches(spoil=False, withhold=False)


@pytest.mark.parametrize(("min_batch", "opens"), [(3, False), (1, True)])
def test_a_step_of_the_time_yields_no_decoy_for_a_later_batch(make, min_batch, opens):
    rig = make(min_batch=min_batch).ready()
    later = rig.round + 600
    lie_once(rig, time=600_000)
    rig.rounds(1)
    uploads = [d.data for d in rig.sent_by("client-1", UPLOAD) if d.data[3:7] == later.to_bytes(4)]
    key = rig.keyring.seeds["mix-1"].private_key(later // 86400)
    with nullcontext() if opens else pytest.raises(Rejected):
        packet.peel(round_of(rig.directory, later), 0, key, uploads[0][16:-8], 1)
