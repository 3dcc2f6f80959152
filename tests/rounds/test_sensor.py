"""A sensor's timetable, its messages and its radio."""

import errno
import random
from itertools import pairwise

import pytest

from reference.rounds.datagrams import FETCH, JOIN, RESPONSE, UPLOAD
from sphinxnet.binding.node import NodeError
from support.rounds import NODES

LISTEN_MS, ATTEMPTS = 200, 12


def refusal(rig, **options):
    with pytest.raises(NodeError) as caught:
        rig.send(**options)
    return caught.value.errno


def outcomes(*results):
    return [[result.acknowledged for result in each] for each in results]


def test_a_sensor_joins_and_fetches_at_once(make):
    rig = make().boot_all()
    assert refusal(rig) == errno.ETIME
    assert "waiting for the time from its gateway" in rig["client-1"].ask("sphinx status")
    rig.run(1.5)
    assert [d.data[0] for d in rig.sent_by("client-1")] == [JOIN, FETCH, FETCH, FETCH]
    assert rig["client-1"].engine.status().obstacle == 0
    assert rig["client-1"].ask("sphinx time") == f"sphinx: time: {rig.unix_ms // 1000}"


@pytest.mark.parametrize("thousandths", [1, 300, 999])
def test_all_sensors_have_one_timetable(make, thousandths):
    rig = make().ready()
    rig.rounds(1, thousandths)
    accepted_in, times = rig.round, []
    for sensor in rig.sensors:
        server_id = rig.directory.cascade[-1].id
        sensor.engine.send(server_id, b"x", lambda _: times.append(rig.unix_ms))
    rig.rounds(1, 999)
    assert rig["server-1"].received == []
    rig.rounds(1, 100)
    assert rig["server-1"].received == ["x"] * 3
    rig.rounds(2)
    assert times == [1000 * (accepted_in + 3 * 60)] * 3


def test_messages_go_into_consecutive_rounds_in_order(make):
    rig = make().ready(messages=4)
    results = [rig.send(b"%d" % n) for n in range(4)]
    assert refusal(rig) == errno.ENOBUFS
    rig.rounds(1, 100)
    for n in range(4):
        rig.rounds(1, 100)
        assert rig["server-1"].received == [str(k) for k in range(n + 1)]
    rig.rounds(1)
    assert outcomes(*results) == [[True]] * 4


def test_three_places_carry_a_message_in_every_round(make):
    rig = make().ready(messages=3)
    results = []
    for _ in range(8):
        results.append(rig.send())
        rig.rounds(1)
    rig.rounds(2)
    assert outcomes(*results) == [[True]] * 8


def test_the_shell_is_the_same_as_in_a_continuous_network(make):
    rig = make().ready()
    sensor, server = rig["client-1"], rig["server-1"].engine
    server.receive(lambda message_id, data: server.reply(message_id, b"pong") or True)
    message_id = sensor.ask("sphinx send server-1 ping").split(": ")[1]
    rig.rounds(3)
    assert sensor.said(f"{message_id}: ") == [
        "message sent",
        "answer: pong",
        "message acknowledged",
    ]
    assert "not a server" in sensor.ask("sphinx send mix-1 ping")
    assert "too long" in sensor.ask(f"sphinx send server-1 {'x' * 129}")
    assert "3 mixes, 128 bytes of data, round 60 s" in sensor.ask("sphinx status")


def test_the_radio_is_on_only_from_a_request_to_its_answer(make):
    rig = make().ready()
    rig.rounds(3)
    sensor = rig["client-1"]
    requests = [d.time_ms for d in rig.sent_by("client-1")]
    assert sensor.switches == [(0, False)] + [
        switch for at in requests for switch in ((at, True), (at + 10, False))
    ]
    assert sensor.stats["radio_ms"] == 10 * len(requests)
    assert [d.data[0] for d in rig.sent_by("client-1") if d.time_ms > 60_000] == [UPLOAD] * 4


def test_a_lost_exchange_is_repeated_with_the_same_packet_within_the_budget(make):
    rig = make().ready()
    rig.air.clear()
    rig.tamper = lambda d: None if d.destination == "client-1" else d.data
    start, before = rig.now - 60, rig["client-1"].stats["radio_ms"]
    rig.rounds(1)
    uploads = rig.sent_by("client-1")
    assert [d.data[7] for d in uploads] == list(range(ATTEMPTS))
    assert len({d.data[8:-8] for d in uploads}) == 1
    assert len({d.data[-8:] for d in uploads}) == ATTEMPTS
    times = [d.time_ms - start for d in uploads]
    assert times[0] == 12_600
    assert times[2] < times[0] + 2 * (LISTEN_MS + 100)
    assert times[3] >= 36_000
    assert times[-1] < 58_800
    assert rig["client-1"].stats["radio_ms"] - before == ATTEMPTS * LISTEN_MS


def test_where_turns_are_close_a_repeat_stays_out_of_the_others(make):
    rig = make({"clients": 12, "mixes": 2, "servers": 1}, round_s=10).ready()
    rig.air.clear()
    rig.tamper = lambda d: None if d.data[0] == RESPONSE else d.data
    rig.rounds(1)
    for place in range(12):
        first, second, third, *_ = (d.time_ms % 10_000 for d in rig.sent_by(f"client-{place + 1}"))
        assert first == pytest.approx(2100 + 3900 * place / 12, abs=2)
        assert second == pytest.approx(6000 + 950 * place / 12, abs=2)
        assert third == pytest.approx(6950 + 712 * place / 12, abs=2)


def test_a_message_whose_responses_were_all_lost_is_still_acknowledged(make):
    rig = make().ready()
    results = rig.send()
    rig.rounds(1)
    rig.tamper = lambda d: None if d.data[0] == RESPONSE else d.data
    rig.rounds(1)
    rig.tamper = lambda d: d.data
    rig.rounds(1)
    assert outcomes(results) == [[True]]


def test_a_tenth_of_frames_lost_costs_no_message(make):
    rig = make().ready()
    chance = random.Random(1).random
    rig.tamper = lambda d: d.data if chance() < 0.9 ** (3 if len(d.data) > 184 else 2) else None
    results = []
    for _ in range(40):
        results += [rig.send(sender=sensor.name) for sensor in rig.sensors]
        rig.rounds(1)
    rig.rounds(2)
    assert outcomes(*results) == [[True]] * 120
    assert len(rig["server-1"].received) == 120
    assert rig["client-1"].stats["resent"] > 10


def test_a_missed_round_leaves_no_backlog(make):
    rig = make().ready()
    results = [rig.send(b"%d" % n) for n in range(3)]
    rig.rounds(1)
    rig.tamper = lambda d: None if d.source == "client-1" else d.data
    rig.rounds(1)
    rig.tamper = lambda d: d.data
    rig.rounds(1, 100)
    assert rig["server-1"].received == ["1"]
    rig.rounds(3)
    assert rig["server-1"].received == ["1", "2"]
    assert outcomes(*results) == [[False], [True], [True]]


def test_a_host_that_sleeps_through_rounds_discards_what_was_due(make):
    rig = make().ready()
    results = [rig.send(b"old") for _ in range(3)]
    asleep = rig.nodes.pop("client-1")
    rig.rounds(5, 100)
    rig.nodes["client-1"] = asleep
    results.append(rig.send(b"new"))
    rig.rounds(3)
    assert outcomes(*results) == [[False]] * 3 + [[True]]
    assert rig["server-1"].received == ["new"]


def test_a_stop_gives_each_message_its_result(make):
    rig = make().ready()
    results = [rig.send() for _ in range(3)]
    rig.rounds(2, 500)
    rig["client-1"].ask("sphinx stop")
    assert outcomes(*results) == [[False]] * 3
    rig["client-1"].ask("sphinx start")
    rig.run(2)
    results = rig.send()
    rig.rounds(3)
    assert outcomes(results) == [[True]]


def test_a_reboot_costs_no_round(make):
    rig = make().ready()
    rig.rounds(1, 700)
    rig.power_off("client-1")
    rig.rounds(1, 800)
    rig.boot("client-1")
    rig.rounds(1)
    assert "3 of 3 in the last round" in rig["gateway-1"].ask("sphinx status")
    assert rig["mix-2"].drops == {}


@pytest.mark.parametrize("had_time", [True, False])
def test_without_a_gateway_the_gaps_grow_to_their_limit(make, had_time):
    rig = make(NODES | {"clients": 1})
    if had_time:
        rig.ready()
    sensor = rig["client-1"] if had_time else rig.boot("client-1")
    for name in set(rig.nodes) - {"client-1"}:
        rig.power_off(name)
    rig.run(4 * 3600)
    gaps = [b.time_ms - a.time_ms for a, b in pairwise(rig.sent_by("client-1", JOIN))]
    assert max(gaps[1:12]) <= 60_000 + LISTEN_MS + 1
    assert 150_000 <= min(gaps[-10:]) <= max(gaps) <= 360_000
    assert sensor.stats["radio_ms"] < 0.002 * rig.now
    assert "no answer for 14" in sensor.ask("sphinx status")

    for entry in rig.directory.nodes[1:]:
        rig.boot(entry.name)
    rig.run(361)
    results = rig.send()
    rig.rounds(3)
    assert outcomes(results) == [[True]]


@pytest.mark.parametrize("victim", ["gateway-1", "mix-1", "mix-3", "server-1"])
def test_a_dead_node_costs_only_the_rounds_while_it_is_down(make, victim):
    rig = make().ready()
    results = []
    for n in range(12):
        results.append(rig.send())
        rig.rounds(0, 100)
        if n == 3:
            rig.power_off(victim)
        if n == 7:
            rig.boot(victim)
        rig.rounds(1)
    rig.rounds(2)
    acknowledged = [result.acknowledged for (result,) in results]
    first_lost = 1 if victim == "gateway-1" else 2
    assert acknowledged == [not first_lost <= n < 6 for n in range(12)]


def test_rounds_of_two_seconds_work(make):
    rig = make(round_s=2).ready()
    results = rig.send()
    rig.rounds(3)
    assert outcomes(results) == [[True]]
