"""What an observer or a recipient could learn from timing, paths, cover and logs."""

import itertools
import statistics
from collections import Counter

from scipy import stats

import reference

UNLIKELY = 1e-4


def holding_times(rig, name, count, **options):
    times = []
    for _ in range(count):
        packet, _ = rig.outsider.create([name], **options)
        start = rig.now
        (leaving,) = rig.through(name, packet, 10)
        assert len(leaving) == len(packet)
        times.append(rig.wire[0].time_ms - start)
    return times


def test_replies_and_noise_are_held_like_forwarded_packets(make):
    """Katzenpost 509: instant replies could be linked to their requests."""
    rig = make(link_tries=1, delay_ms=500)
    rig.boot("mix-1")
    rig.boot("server-1")
    decoy = rig.outsider.message(b"", reference.DECOY)
    for times in (
        holding_times(rig, "mix-1", 200),
        holding_times(rig, "server-1", 200),
        holding_times(rig, "server-1", 200, plaintext=decoy),
        holding_times(rig, "server-1", 200, plaintext=b"\xaa" * len(decoy)),
    ):
        assert stats.kstest(times, "expon", (0, 500)).pvalue > UNLIKELY


def test_slow_cryptography_does_not_make_a_queue(make):
    """katzenpost/server 47: delays counted from the arrival had passed before processing ended."""
    rig = make(link_tries=1, delay_ms=200, agreement_ms=66)
    rig.boot("mix-1")
    overtaken = 0
    for _ in range(10):
        burst = [rig.outsider.create(["mix-1"]) for _ in range(12)]
        rig.wire.clear()
        for packet, _ in burst:
            rig.inject("mix-1", packet)
        rig.run(10)
        tokens = [reply_keys.token for _, reply_keys in burst]
        order = [tokens.index(datagram.data[32:48]) for datagram in rig.wire]
        assert sorted(order) == list(range(12))
        # the second half has waited four mean delays for the CPU
        overtaken += sum(a > b >= 6 for a, b in itertools.pairwise(order))
    assert overtaken >= 5


def test_a_node_that_is_building_a_packet_keeps_forwarding(make):
    rig = make({"mesh": 5}, link_tries=1, delay_ms=0, min_mixes=4, agreement_ms=66)
    node = rig.boot("node-1")
    rig.send(sender="node-1", recipient="node-2")
    node.engine.step()
    packet, reply_keys = rig.outsider.create(["node-1"], home="node-3")
    forwarded, _own = rig.through("node-1", packet, 2)
    assert forwarded[32:48] == reply_keys.token


def paths(rig, sender, count, recipient):
    """Each path from its first mix to the sender."""
    rig.boot(sender, messages=count, reply_keys=count)
    for _ in range(count):
        rig.send(sender=sender, recipient=recipient)
    rig.run(0)
    for datagram in rig.wire:
        path, packet, place = [datagram.destination], datagram.data, None
        while True:
            try:
                hop = rig.outsider.unwrap(path[-1], packet)
            except reference.Rejected:
                break
            place = len(path) - 1 if hop.deliver else place
            packet = hop.packet
            path.append(rig.outsider.name(hop.next_id))
        yield path, place


def test_the_recipients_neighbours_do_not_betray_a_sender_that_mixes(make):
    rig = make({"mesh": 5}, link_tries=1)
    before, after, lengths = Counter(), Counter(), Counter()
    for path, place in paths(rig, "node-1", 300, "node-2"):
        assert (path[place], path[-1]) == ("node-2", "node-1")
        assert all(a != b for a, b in itertools.pairwise(["node-1", *path]))
        before[path[place - 1]] += 1
        after[path[place + 1]] += 1
        lengths[place, len(path) - place - 2] += 1
    assert set(before) == set(after) == {"node-1", "node-3", "node-4", "node-5"}
    assert set(lengths) == set(itertools.product((2, 3, 4), repeat=2))
    for counts in (before, after, lengths):
        assert stats.chisquare(list(counts.values())).pvalue > UNLIKELY


def slot_gaps(rig, busy, alone):
    if alone:
        rig.boot("client-1")
    else:
        rig.boot_all()
    for _ in range(50):
        if busy and rig["client-1"].stats["accepted"] < (8 if alone else 50):
            rig.send()
        rig.run(6)
    return [b.time_ms - a.time_ms for a, b in itertools.pairwise(rig.packets("client-1"))]


def test_slots_follow_each_other_whatever_they_carry_and_whatever_comes_back(make):
    for busy, alone in itertools.product((False, True), repeat=2):
        gaps = slot_gaps(make(cover_s=3, delay_ms=50, link_tries=1), busy, alone)
        assert 1500 <= min(gaps) <= max(gaps) <= 4500
        assert stats.kstest(gaps, "uniform", (1500, 3000)).pvalue > UNLIKELY


def test_decoys_go_round_like_messages_and_reach_no_application(make):
    rig = make({"clients": 1, "mixes": 4, "servers": 2}, cover_s=2, delay_ms=20).boot_all(ids=1)
    results = rig.send(b"real")
    rig.run(200)
    client, servers = rig["client-1"].stats, [rig["server-1"], rig["server-2"]]
    assert results[0].acknowledged
    assert client["decoys_sent"] - 1 <= client["decoys_acknowledged"] > 80
    assert [server.received for server in servers] == [["real"], []]
    assert all(server.stats["decoys_received"] > 25 for server in servers)
    assert [server.remembered_ids for server in servers] == [1, 0]
    hops = len(rig.packets()) / len(rig.packets("client-1"))
    assert 7.5 < hops < 8.5
    assert statistics.mode(len(datagram.data) for datagram in rig.packets()) == 363


def test_a_mix_logs_nothing_about_a_packet(make):
    rig = make().boot_all()
    mixes = [node for name, node in rig.nodes.items() if name.startswith("mix")]
    for mix in mixes:
        mix.lines.clear()
    results = rig.send()
    rig.run(30)
    assert results[0].acknowledged
    assert [line for mix in mixes for line in mix.lines] == []


def test_a_late_reply_does_not_empty_a_cover_slot(make):
    rig = make(link_tries=1, delay_ms=0, cover_s=10, timeout_ms=1000).boot_all()
    client = rig["client-1"]
    rig.tamper = lambda datagram: None if datagram.destination == "client-1" else datagram.data
    results = rig.send()
    while not rig.packets(destination="client-1"):
        rig.run(0.1)
    (reply,) = rig.packets(destination="client-1")
    before = rig.agreements
    while rig.agreements < before + 2:  # into the building of the second try
        rig.now = max(rig.now, client.engine.deadline())
        client.engine.step()

    rig.inject("client-1", reply.data)
    rig.run(2)

    assert [result.acknowledged for result in results] == [True]
    assert (client.stats["retransmitted"], client.stats["decoys_sent"]) == (0, 1)
    assert len(rig.packets(source="client-1")) == 2
