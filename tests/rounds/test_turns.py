"""The timetable of a channel that is full. With rounds of 2 s, it has 21 turns."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

import pytest

from sphinxnet.model.capacity import channel_capacity, fetching_rounds
from support.member import Member
from support.rounds import NODES

from .applications import Readings, flows

JOIN, UPLOAD, FETCH, RESPONSE = 0x21, 0x22, 0x23, 0x29
TURNS_FROM_MS, TURNS_MS, CHANCES_FROM_MS = 420, 1140, 1560
REST = 0x80


@pytest.fixture
def crowd(make):
    def crowd(sensors, rounds=16):
        rig = make(NODES | {"clients": sensors, "mixes": 2}, round_s=2, group=2, data_size=135)
        assert channel_capacity(rig.params) == 21
        rig.boot_all().rounds(rounds)
        rig.air.clear()
        return rig

    return crowd


def assert_all_kept_to_their_turns(rig):
    """Between the first turn and the chances, a sensor starts one exchange, as its turn begins."""
    for place, sensor in enumerate(rig.sensors):
        times = [datagram.time_ms for datagram in rig.sent_by(sensor.name)]
        among = [time for time in times if TURNS_FROM_MS - 2 <= time % 2000 < CHANCES_FROM_MS - 2]
        turn_ms = TURNS_FROM_MS + TURNS_MS * place / len(rig.sensors)
        assert among and all(-2 <= time % 2000 - turn_ms <= 15 for time in among)
        assert all(later - earlier > 1000 for earlier, later in pairwise(among))


def test_repeats_stay_out_of_the_others_turns(crowd):
    rig = crowd(20)
    rig.tamper = lambda d: None if d.data[0] == RESPONSE else d.data
    rig.rounds(1)
    assert all(len(rig.sent_by(sensor.name, UPLOAD)) > 1 for sensor in rig.sensors)
    assert_all_kept_to_their_turns(rig)


def test_after_an_outage_they_come_back_in_parts(crowd):
    rig = crowd(20)
    rig.power_off("mix-2")
    rig.rounds(5)
    rig.boot("mix-2")
    rig.air.clear()
    rig.rounds(12)
    assert flows(rig)
    late = [d for d in rig.air if d.data[0] == UPLOAD and d.time_ms % 2000 >= CHANCES_FROM_MS - 2]
    assert 0 < max(Counter(d.time_ms // 2000 for d in late).values()) <= 7


def test_new_routes_come_in_the_early_turns_and_in_time(crowd):
    rig = crowd(20)
    rig.publish(start=rig.round + 2 * (1 + fetching_rounds(rig.params, 20)))
    while not all(sensor.stats["directories_taken"] for sensor in rig.sensors):
        rig.rounds(1)
        assert rig.round < rig.directory.routes.start
    assert_all_kept_to_their_turns(rig)
    assert all(d.time_ms % 2000 < TURNS_FROM_MS for d in rig.air if d.data[0] == FETCH)
    assert not any(sensor.stats["resent"] for sensor in rig.sensors) and flows(rig)


def test_too_many_take_shifts_in_whole_groups_and_lose_nothing(crowd):
    rig = crowd(30, rounds=44)
    readings, first_mix = Readings(rig), rig["mix-1"]
    first_mix.reports.clear()
    rig.rounds(32)
    uploads = Counter(d.time_ms // 2000 for d in rig.air if d.data[0] == UPLOAD)
    assert max(uploads.values()) <= 21 and all(s.stats["rests"] for s in rig.sensors)
    assert sum(report.packets_out for report in first_mix.reports) >= 0.85 * 32 * 21
    readings.end(28)
    assert readings.missing() == []


def test_a_gateway_without_tickets_cannot_make_a_sensor_rest_for_long(make):
    rig = make(NODES | {"clients": 1})
    rig.boot("gateway-1")
    Member(rig).rewrite(lambda _, answer: _with_pace(answer, REST | 48))
    sensor = rig.boot("client-1")
    rig.rounds(2)
    assert sensor.stats["rests"] == sensor.stats["seeks"] == 1
    rig.rounds(2)
    assert sensor.stats["seeks"] > 1


def _with_pace(answer, pace):
    return replace(answer, pace=pace) if hasattr(answer, "pace") else answer
