"""A cascade that is offered more packets than it has time for."""

import pytest

from sphinxnet.bench.crowd import Crowd
from sphinxnet.binding.wired import Outcome, Standing
from sphinxnet.model.capacity import cascade_capacity
from support.rounds import NODES

from .applications import Readings

SENSORS = 330


def slow_down(rig, packet_ms):
    """The server gets its batch that late for each packet. In rounds of 10 s it has 1,550 ms."""

    def tamper(message):
        if message.destination != "server-1":
            return message.data
        delay_ms = int(packet_ms * int.from_bytes(message.data[16:20]))
        source = rig[message.source].entry.id
        rig.later(delay_ms, lambda: rig.hand("server-1", source, message.data, is_request=True))
        return None

    rig.tamper_wired = tamper


def test_a_slow_cascade_sheds_whole_groups_in_turn_and_recovers(make):
    rig = make(NODES | {"clients": SENSORS}, group=10, round_s=10)
    assert cascade_capacity(rig.params) == 7750
    first, *_ = (rig.boot(node.name) for node in rig.directory.cascade)
    crowd, gateway = Crowd(rig.keyring), rig.directory.find("gateway-1").id

    def play(packet_ms):
        slow_down(rig, packet_ms)
        request = crowd.request(rig.round)
        rig.rounds(1, 0)
        rig.hand("mix-1", gateway, request, is_request=True)
        rig.rounds(0, 300)
        shed = {m.id for m in first.wired.members() if m.standing == Standing.SHED}
        assert first.reports[-1].outcome == Outcome.TAKEN
        assert first.reports[-1].packets_out == SENSORS - len(shed)
        return shed

    assert play(4.5) == set()
    shed = [play(4.5) for _ in range(3)]
    assert [len(each) for each in shed] == [50] * 3
    assert shed[0].isdisjoint(shed[2])
    assert (first.reports[-1].load, first.wired.counters()["groups_shed"]) == (81, 5)
    assert "held back" not in first.ask("sphinx status")
    play(0)
    assert play(0) == set()


@pytest.mark.slow
def test_sensors_that_are_shed_lose_nothing(make):
    rig = make(NODES | {"clients": SENSORS}, group=10, round_s=120).ready()  # a turn for each
    readings = Readings(rig, size=12)
    slow_down(rig, 12 * 4.5)
    rig.rounds(5, 200)
    assert rig["mix-1"].wired.counters()["groups_shed"] == 5
    readings.end(rounds=5)
    assert readings.missing() == []
