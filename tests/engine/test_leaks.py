"""What cover hides at a server, and what this format cannot hide (docs/specs/security.md)."""

from collections import Counter

import pytest

from support.rig import flip

SERVERS = {"clients": 1, "mixes": 2, "servers": 9}


def packets_by_server(rig, slots_a_message, slots=400):
    rig.wire.clear()
    for _ in range(slots // slots_a_message):
        rig.send(recipient="server-5")
        rig.run(slots_a_message)
    return Counter(d.destination for d in rig.packets() if d.destination.startswith("server"))


@pytest.mark.parametrize(("slots_a_message", "level"), [(4, 4), (10, 9)])
def test_decoys_keep_other_servers_level_with_the_real_one(make, slots_a_message, level):
    rig = make(SERVERS, cover_s=1, delay_ms=0, profile="compact").boot_all()
    counts = packets_by_server(rig, slots_a_message)
    assert sum(count >= counts["server-5"] - 8 for count in counts.values()) >= level - 1
    assert sorted(counts.values())[-level] > 0.7 * counts["server-5"]


def test_they_are_the_same_servers_after_a_reboot_and_others_for_another_key(make):
    def busiest(rig):
        return {name for name, _ in packets_by_server(rig, 3, 120).most_common(3)}

    rig, other = (make(SERVERS, seed=seed, cover_s=1, profile="compact") for seed in (1, 2))
    before = busiest(rig.boot_all())
    rig.boot("client-1")
    assert busiest(rig) == before != busiest(other.boot_all())


@pytest.mark.parametrize("service", ["silent", "prompt"])
def test_a_server_holds_messages_as_long_as_decoys(make, service):
    rig = make(cover_s=10, delay_ms=1, profile="compact").boot_all()
    rig["server-1"].engine.receive(lambda *_: service == "silent")
    for _ in range(10):
        rig.send()
        rig.run(25)
    arrivals, departures = rig.packets(destination="server-1"), rig.packets(source="server-1")
    held = [left.time_ms - came.time_ms for came, left in zip(arrivals, departures, strict=False)]
    assert rig["server-1"].stats["delivered"] == 10 < len(held) - 10
    assert min(held) >= rig.params.answer_ms and max(held) < rig.params.answer_ms + 15


def test_a_damaged_copy_that_comes_first_costs_one_try(make):
    rig = make().boot_all()

    def tamper(datagram):
        rig.tamper = lambda later: later.data
        rig.inject(datagram.destination, flip(datagram.data, 8 * len(datagram.data) - 1))
        return datagram.data

    rig.tamper = tamper
    results = rig.send()
    rig.run(60)
    assert sum(node.drops.get("replay", 0) for node in rig.nodes.values()) == 1
    assert results[0].acknowledged and rig["client-1"].stats["retransmitted"] == 1


def test_spoilt_replies_get_a_server_no_more_copies_than_tries(make):
    rig = make(tries=3).boot_all()
    size = rig.params.packet_size
    rig.tamper = lambda d: (
        flip(d.data, 8 * size - 1) if d.source == "server-1" and len(d.data) == size else d.data
    )
    results = rig.send()
    rig.run(300)
    assert not results[0].acknowledged and len(rig.packets(destination="server-1")) == 3
