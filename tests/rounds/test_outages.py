"""What a network does while a node, a link or a clock is at fault, and after it."""

import pytest

from sphinxnet.binding.wired import Outcome, Standing
from support.rounds import NODES

from .applications import Readings, flows, number

GROUPS = NODES | {"clients": 4}
LINUX = ["gateway-1", "mix-1", "mix-2", "mix-3", "server-1"]
MONTH_MS = 30 * 86_400_000


def group_of(rig, name):
    group = rig.directory.find(name).group
    return {sensor.name for sensor in rig.sensors if sensor.entry.group == group}


def senders(rig, rounds):
    before = len(rig["server-1"].received)
    rig.rounds(rounds)
    return {text.split()[0] for text in rig["server-1"].received[before:]}


@pytest.mark.parametrize("thousandths", [0, 3, 500])
@pytest.mark.parametrize("victim", LINUX)
def test_a_node_that_is_down_for_ten_rounds_loses_nothing(make, victim, thousandths):
    rig = make(GROUPS, group=2).ready()
    readings, server = Readings(rig), rig["server-1"]
    rig.rounds(3, 0)
    rig.run(thousandths / 1000 if thousandths < 10 else 30)
    rig.power_off(victim)
    rig.rounds(10, 500)
    assert rig["client-1"].said("held back") != []
    rig.boot(victim)
    rig.rounds(12)
    readings.end()
    before = server.received if victim == "server-1" else []
    assert readings.missing(before + rig["server-1"].received) == []
    assert rig["client-1"].stats["starts"] == 1


@pytest.mark.parametrize("source", LINUX[1:])
def test_responses_that_are_lost_cause_copies_which_are_not_delivered(make, source):
    rig = make(GROUPS, group=2).ready()
    readings, before = Readings(rig), LINUX[LINUX.index(source) - 1]
    rig.tamper_wired = lambda m: None if (m.source, m.destination) == (source, before) else m.data
    rig.rounds(5)
    rig.tamper_wired = lambda m: m.data
    rig.rounds(10)
    readings.end()
    assert readings.missing() == []
    assert (rig["server-1"].stats["copies"] > 0) == (source != "mix-1")


@pytest.mark.parametrize(("victim", "place"), [("mix-2", 1), ("mix-3", 2), ("server-1", 3)])
def test_each_node_before_a_dead_one_is_told_where_the_round_was_lost(make, victim, place):
    rig = make().ready()
    rig.rounds(0, 500)
    rig.power_off(victim)
    rig.rounds(1, 600)
    for name in LINUX[: place + 1]:
        assert rig[name].reports[-1][:3] == (rig.round - 60, Outcome.NO_RESPONSE, place)
    for name in LINUX[place + 2 :]:
        assert rig[name].reports[-1][:2] == (rig.round - 60, Outcome.NO_REQUEST)


def test_a_dead_server_stops_no_tickets(make):
    rig = make().ready()
    rig.power_off("server-1")
    joins = rig["client-1"].stats["joins"]
    rig.rounds(8)
    status = rig["client-1"].engine.status()
    assert (status.has_tickets, status.held_back) == (True, True)
    assert rig["client-1"].stats["joins"] == joins


def test_an_absent_member_holds_back_its_group_alone_and_nothing_is_lost(make):
    rig = make(GROUPS, group=2).ready()
    readings, group = Readings(rig), group_of(rig, "client-1")
    rig.in_range = lambda sensor, _: sensor != "client-1"
    rig.rounds(1, 200)
    assert senders(rig, 10) == {sensor.name for sensor in rig.sensors} - group
    assert "held back by client-1, absent for" in rig["mix-1"].ask("sphinx status")
    held = {m.id for m in rig["mix-1"].wired.members() if m.standing == Standing.INCOMPLETE}
    assert held == {rig[name].entry.id for name in group}
    assert all("but held back" in rig[name].ask("sphinx status") for name in group)
    rig.in_range = lambda *_: True
    rig.rounds(10)
    readings.end()
    assert readings.missing() == []


def test_too_few_members_pass_nothing_on(make):
    rig = make(GROUPS, group=2, min_batch=3).ready()
    Readings(rig)
    rig.in_range = lambda sensor, _: sensor != "client-1"
    rig.rounds(1, 200)
    assert senders(rig, 4) == set()
    assert rig["server-1"].reports[-1][1:3] == (Outcome.TOO_SMALL, 0)


def test_a_reboot_makes_its_whole_group_drop_the_same_rounds(make):
    rig = make(GROUPS, group=2).ready()
    readings, group = Readings(rig), group_of(rig, "client-1")
    rig.rounds(3, 900)
    readings.resume(rig.boot("client-1"))
    rig.rounds(10)
    rounds = {}
    for text in rig["server-1"].received:
        rounds.setdefault(text.split()[0], set()).add(int(text.split()[1]))
    (others,) = {frozenset(rounds[name]) for name in rounds.keys() - group}
    (own,) = {frozenset(rounds[name]) for name in group}
    assert 1 <= len(others - own) <= 3
    assert max(own) == max(others)


def test_a_first_mix_that_has_lost_its_marks_goes_on(make):
    rig = make().ready()
    rig.rounds(0, 500)
    rig.history["mix-1"] = b""
    rig.boot("mix-1")
    rig.rounds(4)
    assert flows(rig)


def test_the_first_mix_keeps_its_marks_when_its_history_is_rewritten(make):
    rig = make(GROUPS, group=2).ready()
    readings = Readings(rig)
    rig.in_range = lambda sensor, _: sensor != "client-1"
    rig.rounds(6, 500)
    rig.history["mix-1"] = rig["mix-1"].engine.export_history()
    rig.boot("mix-1")
    rig.in_range = lambda *_: True
    rig.rounds(8)
    readings.end()
    assert readings.missing() == []


@pytest.mark.parametrize("error_ms", [MONTH_MS, 180_000, -180_000])
@pytest.mark.parametrize("wrong", [LINUX, ["gateway-1"], ["mix-2"]], ids=["all", "gateway", "mix"])
def test_wrong_clocks_heal(make, wrong, error_ms):
    rig = make(round_s=2, periods=40).ready()
    rig.run(200)
    for offset_ms in (error_ms, 0):
        for name in wrong:
            rig.set_clock(name, offset_ms)
        rig.run(25)
    rig.rounds(12)
    assert flows(rig)


def test_a_sensor_goes_on_when_its_gateway_dies(make):
    rig = make(GROUPS | {"gateways": 2}, group=2).ready()
    readings = Readings(rig)
    first = next(m for m in rig["mix-1"].wired.members() if m.id == rig["client-1"].entry.id)
    rig.power_off(rig.directory.by_id[first.gateway].name)
    rig.rounds(12)
    readings.end()
    assert readings.missing() == []


@pytest.mark.parametrize("listed", [False, True], ids=["broadcast", "directory"])
def test_a_sensor_that_is_carried_to_another_floor_loses_nothing(make, listed):
    rig = make(GROUPS | {"gateways": 2}, group=2)
    if listed:
        rig.seek = None
    floors = dict.fromkeys((f"client-{n}" for n in range(1, 5)), "gateway-1")
    rig.in_range = lambda sensor, gateway: floors[sensor] == gateway
    readings = Readings(rig.ready())
    floors["client-1"] = "gateway-2"
    rig.rounds(14)
    readings.end()
    assert readings.missing() == []
    assert "1 of 1 in the last round" in rig["gateway-2"].ask("sphinx status")


def test_a_gateway_that_answers_but_has_no_link_is_left(make):
    rig = make(GROUPS | {"gateways": 2}, group=2)
    rig.tamper_wired = lambda m: None if m.source == "gateway-1" else m.data
    rig.ready().rounds(6)
    assert flows(rig)


def test_a_sensor_returns_to_its_last_good_gateway_whoever_makes_offers(make):
    rig = make().ready()
    readings, offers = Readings(rig), []

    def outbid(datagram):
        if datagram.data[0] != 0x28:
            return datagram.data
        offers.append(datagram)
        return datagram.data[:9] + rig.directory.find("mix-1").public_key

    rig.tamper = outbid
    rig.power_off("mix-2")
    rig.rounds(10, 500)
    rig.boot("mix-2")
    rig.rounds(20)
    readings.end()
    assert len(offers) >= 3
    assert readings.missing() == []
    assert number(rig) > 30
