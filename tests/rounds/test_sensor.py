"""A sensor's start, its ticks and its radio."""

import errno
import random
from itertools import pairwise

import pytest

from support.rounds import NODES, START_S

from .applications import Readings, flows, number, outcomes

LISTEN_MS, ATTEMPTS = 200, 12
SEEK, JOIN, UPLOAD, FETCH, RESPONSE = 0x20, 0x21, 0x22, 0x23, 0x29


def test_the_first_acknowledgement_takes_five_rounds(make):
    rig = make().boot_all()
    readings, sensor = Readings(rig), rig["client-1"]
    assert "waiting for the time from its gateway" in sensor.ask("sphinx status")
    rig.run(1.5)
    assert [d.data[0] for d in rig.sent_by("client-1")][:5] == [SEEK, JOIN, FETCH, FETCH, FETCH]
    assert sensor.ask("sphinx time") == f"sphinx: time: {rig.unix_ms // 1000}"
    assert "waiting for a ticket" in sensor.ask("sphinx status")
    rig.rounds(4, 999)
    assert "waiting for its group to get through" in sensor.ask("sphinx status")
    assert sensor.engine.status().obstacle == errno.EINPROGRESS
    assert sensor.stats["acknowledged"] == 0
    rig.rounds(1)
    assert (sensor.stats["acknowledged"], sensor.engine.status().obstacle) == (1, 0)
    assert sensor.said("its group gets through") == [""]
    readings.end()
    assert readings.missing() == [2]  # the start's own tick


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


def test_each_round_has_one_tick_with_or_without_a_gateway(make):
    rig = make().ready()
    ticks, first = [], rig.round + 60
    rig["client-1"].engine.on_round(lambda start: ticks.append((start, rig.unix_ms)))
    rig.rounds(2, 500)
    rig.power_off("gateway-1")
    rig.rounds(10)
    rig.boot("gateway-1")
    rig.rounds(6)
    assert [start for start, _ in ticks] == list(range(first, rig.round + 1, 60))
    delays_ms = [at - 1000 * start for start, at in ticks]
    assert delays_ms[:6] == [0, 0, 0, 60, 120, 180]
    assert delays_ms[-1] == 0


def test_a_host_that_sleeps_through_rounds_catches_up_on_its_ticks(make):
    rig = make().ready()
    readings = Readings(rig)
    asleep = rig.nodes.pop("client-1")
    rig.rounds(5, 100)
    rig.nodes["client-1"] = asleep
    rig.rounds(12)
    readings.end()
    assert len(readings.results) == 3 * 17
    assert readings.missing() == []


def test_the_radio_is_on_only_from_a_request_to_its_answer(make):
    rig = make().ready()
    rig.rounds(3)
    sensor = rig["client-1"]
    requests = [d.time_ms for d in rig.sent_by("client-1")]
    assert sensor.switches == [(0, False)] + [
        switch for at in requests for switch in ((at, True), (at + 10, False))
    ]
    assert sensor.stats["radio_ms"] == 10 * len(requests)
    steady = [d for d in rig.air if d.time_ms > 240_000 and "client-1" in (d.source, d.destination)]
    assert [(d.data[0], len(d.data)) for d in steady] == [(UPLOAD, 227), (RESPONSE, 181)] * 5


def test_the_air_shows_nothing_of_messages_or_replies(make):
    def watch(busy):
        rig = make(key_period_s=180).ready()
        if busy:
            Readings(rig, size=100)
        else:
            rig.power_off("server-1")
        rig.rounds(8)
        return [(d.time_ms, d.source, d.data[0], len(d.data)) for d in rig.air]

    assert watch(busy=True) == watch(busy=False)


def test_a_late_ticket_is_followed_by_the_quiet_time(make):
    rig = make().ready()
    rig.tamper = lambda d: None if d.destination == "client-1" else d.data
    rig.rounds(1)
    rig.tamper = lambda d: d.data
    rig.air.clear()
    rig.rounds(1)
    join, upload = rig.sent_by("client-1")
    assert (join.data[0], upload.data[0]) == (JOIN, UPLOAD)
    assert upload.time_ms - join.time_ms >= 10 + 6000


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
    assert times[3] >= 46_800
    assert times[-1] < 58_800
    assert rig["client-1"].stats["radio_ms"] - before == ATTEMPTS * LISTEN_MS


def test_a_tenth_of_frames_lost_costs_no_message(make):
    rig = make().ready()
    readings, chance = Readings(rig), random.Random(1).random
    rig.tamper = lambda d: d.data if chance() < 0.9 ** (3 if len(d.data) > 184 else 2) else None
    rig.rounds(40)
    readings.end()
    assert readings.all_acknowledged()
    assert readings.missing() == []
    assert rig["client-1"].stats["resent"] > 10


def test_a_low_battery_shows_at_the_gateway_and_the_first_mix(make):
    rig = make().ready()
    rig["client-2"].engine.set_battery_low(True)
    rig.rounds(1, 100)
    for name in ("gateway-1", "mix-1"):
        assert [m.battery_low for m in rig[name].wired.members()] == [False, True, False]
    assert list(rig["mix-2"].wired.members()) == []


def test_a_stop_gives_each_message_its_result(make):
    rig = make().ready()
    results = [rig.send(bytes(100)) for _ in range(3)]
    rig.rounds(2, 900)
    results.append(rig.send())
    rig["client-1"].ask("sphinx stop")
    assert outcomes(*results) == [[True], [False], [False], [False]]
    rig["client-1"].ask("sphinx start")
    rig.rounds(6)
    assert flows(rig)


@pytest.mark.parametrize("had_time", [True, False])
def test_without_a_gateway_the_pauses_grow_to_their_limit(make, had_time):
    rig = make(NODES | {"clients": 1})
    if had_time:
        rig.ready()
    sensor = rig["client-1"] if had_time else rig.boot("client-1")
    for name in set(rig.nodes) - {"client-1"}:
        rig.power_off(name)
    rig.run(4 * 3600)
    wakes = [at for at, on in sensor.switches if on]
    pauses = [b - a for a, b in pairwise(wakes) if b - a > 10_000]
    assert 150_000 <= min(pauses[-10:]) <= max(pauses) <= 361_000
    assert sensor.stats["radio_ms"] < 0.003 * rig.now
    assert "no answer for 14" in sensor.ask("sphinx status")

    for entry in rig.directory.nodes[1:]:
        rig.boot(entry.name)
    rig.rounds(6 + 6)
    assert flows(rig)


def test_rounds_of_two_seconds_work(make):
    rig = make(round_s=2).ready()
    assert flows(rig)
    assert rig.round == START_S + 2 * number(rig)
