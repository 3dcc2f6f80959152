"""Receipts, retries and once-only delivery."""

import itertools
import random

import pytest

import reference
from sphinxnet.model.errors import SphinxnetError


def test_the_receipt_comes_before_any_cryptography(make):
    rig = make()
    rig.boot("mix-1")
    before = rig.agreements
    garbage = random.Random(1).randbytes(rig.params.packet_size)
    rig.inject("mix-1", garbage)
    assert [datagram.data for datagram in rig.wire] == [reference.receipt(garbage)]
    assert rig.agreements == before


def test_a_repeat_gets_a_receipt_and_no_key_agreement(make):
    rig = make()
    mix = rig.boot("mix-1")
    packet, _ = rig.outsider.create(["mix-1"])
    assert len(rig.through("mix-1", packet)) == 1
    before = rig.agreements
    assert rig.through("mix-1", packet) == []
    assert [datagram.data for datagram in rig.wire] == [reference.receipt(packet)]
    assert (rig.agreements, mix.stats["repeats"]) == (before, 1)


def test_a_packet_is_resent_until_its_tries_run_out(make):
    rig = make(link_tries=5, link_ms=100, tries=1)
    client = rig.boot("client-1")
    rig.send()
    rig.run(10)
    assert len({datagram.data for datagram in rig.wire}) == 1
    gaps = [b.time_ms - a.time_ms for a, b in itertools.pairwise(rig.wire)]
    for gap, shortest in zip(gaps, (100, 200, 400, 400), strict=True):
        assert shortest <= gap < 2 * shortest
    assert client.drops == {"no_receipt": 1}


def test_only_the_right_receipt_stops_the_resending(make):
    rig = make(tries=1)
    client = rig.boot("client-1")
    rig.send()
    rig.run(0)
    first = rig.wire[0]
    rig.inject("client-1", b"\x01" + bytes(16), first.destination)
    rig.inject("client-1", reference.receipt(first.data), "server-1")
    assert client.drops == {"stray_receipt": 1}
    rig.run(0.6)
    rig.inject("client-1", reference.receipt(first.data), first.destination)
    rig.run(10)
    assert len(rig.wire) == 2
    assert (client.stats["late_receipts"], client.stats["receipts"]) == (1, 1)


def test_a_full_pool_pushes_back_and_loses_nothing(make):
    rig = make({"clients": 1, "mixes": 2, "servers": 1}, link_tries=16, delay_ms=200, tries=1)
    rig.boot_all().boot("server-1", pool=1)
    results = [rig.send(b"%d" % n) for n in range(8)]
    rig.run(60)
    assert all(result.acknowledged for (result,) in results)
    assert set(rig["server-1"].drops) == {"pool_full"}


@pytest.mark.parametrize("uptime_ms", [0, 2**32 - 20_000])
def test_every_message_survives_a_bad_link(make, uptime_ms):
    rig = make(uptime_ms=uptime_ms).boot_all()
    source = random.Random(2)
    rig.tamper = lambda datagram: None if source.random() < 0.5 else datagram.data
    results = []
    for n in range(40):
        results.append(rig.send(b"%d" % n))
        rig.run(10)
    rig.run(400)
    assert all(result.acknowledged for (result,) in results)
    assert sorted(rig["server-1"].received, key=int) == [str(n) for n in range(40)]
    assert rig["client-1"].stats["retransmitted"] > 0


def test_retries_are_new_packets_at_unpredictable_times(make):
    """Katzenpost 199: predictable retries located the sender."""
    rig = make(link_tries=1, tries=8)
    client = rig.boot("client-1")
    results = rig.send()
    rig.run(600)
    assert [result.acknowledged for result in results] == [False]
    assert (client.stats["sent"], client.stats["retransmitted"]) == (1, 7)

    for a, b in itertools.combinations(rig.wire, 2):
        assert not any(a.data[i : i + 8] == b.data[i : i + 8] for i in range(0, 352, 8))
    assert len({datagram.destination for datagram in rig.wire}) > 1
    timeout = rig.params.timeout_ms
    gaps = [b.time_ms - a.time_ms for a, b in itertools.pairwise(rig.wire)]
    jitter = [gap - timeout * min(k + 2, 6) // 2 for k, gap in enumerate(gaps)]
    assert all(0 <= extra <= timeout / 2 for extra in jitter)
    assert max(jitter) - min(jitter) > timeout / 8


def lose_replies(rig, count):
    """Gives the list of the replies that never arrived."""
    lost = []

    def tamper(datagram):
        if datagram.destination == "client-1" and len(lost) < count:
            lost.append(datagram.data)
            return None
        return datagram.data

    rig.tamper = tamper
    return lost


def answer_at_once(server):
    requests = []

    def receive(message_id, data):
        requests.append(data)
        server.engine.reply(message_id, data.upper())
        return True

    server.engine.receive(receive)
    return requests


def test_a_lost_acknowledgement_delivers_once(make):
    """Katzenpost 152: it was delivered twice."""
    rig = make(link_tries=1).boot_all()
    requests = answer_at_once(rig["server-1"])
    lose_replies(rig, 1)
    results = rig.send(b"hello")
    rig.run(100)
    assert requests == [b"hello"]
    assert len(rig.packets(destination="client-1")) == 2
    assert [(result.acknowledged, result.answer) for result in results] == [(True, b"HELLO")]


def test_a_copy_whose_answer_is_forgotten_is_still_acknowledged(make):
    rig = make(link_tries=1)
    requests = answer_at_once(rig.boot("server-1", answers=1))
    first = rig.outsider.message(b"one")
    kinds = []
    for plain in (first, rig.outsider.message(b"two"), first):
        packet, reply_keys = rig.outsider.create(["server-1"], plain)
        kinds.append(rig.outsider.read_reply(reply_keys, *rig.through("server-1", packet)).kind)
    assert requests == [b"one", b"two"]
    assert kinds == [reference.ANSWER, reference.ANSWER, reference.DUPLICATE]


def test_a_late_reply_counts(make):
    rig = make(link_tries=1).boot_all()
    lost = lose_replies(rig, 99)
    results = rig.send()
    rig.run(60)
    assert len(lost) >= 2
    for reply in lost[:2]:
        rig.through("client-1", reply, 0)
    assert [result.acknowledged for result in results] == [True]
    assert rig["client-1"].stats["late_replies"] == 1


def test_a_silent_application_still_gets_its_sender_an_acknowledgement(make):
    rig = make().boot_all()
    ids = []
    rig["server-1"].engine.receive(lambda message_id, _: ids.append(message_id) or True)
    results = rig.send()
    rig.run(30)
    assert [(result.acknowledged, result.answer) for result in results] == [(True, b"")]
    assert rig["server-1"].stats["answers_missed"] == 1
    with pytest.raises(SphinxnetError, match="no message with this id waits"):
        rig["server-1"].engine.reply(ids[0], b"too late")


def test_messages_in_flight_are_bounded(make):
    rig = make().boot_all(messages=3)
    results = [rig.send() for _ in range(3)]
    with pytest.raises(SphinxnetError, match="too many messages in flight"):
        rig.send()
    rig.run(30)
    results.append(rig.send())
    rig.run(30)
    assert all(result.acknowledged for (result,) in results)


def test_a_flood_is_logged_rarely_and_leaves_no_harm(make):
    rig = make().boot_all()
    mix, source = rig["mix-1"], random.Random(3)
    mix.lines.clear()
    for _ in range(25):
        for _ in range(40):
            rig.inject("mix-1", source.randbytes(rig.params.packet_size))
        rig.run(1)
    assert mix.drops == {"bad_mac": 25 * 12, "pool_full": 25 * 28}
    assert len(mix.lines) == 3
    packet, _ = rig.outsider.create(["mix-1"])
    assert len(rig.through("mix-1", packet)) == 1
