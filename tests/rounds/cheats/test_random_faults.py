"""A whole network of honest nodes under drawn faults. It must get going again by itself, and lose
nothing but where docs/specs/security.md says."""

import random
from collections import Counter
from dataclasses import replace

from sphinxnet.model.directory import Role
from support.rounds import NODES

FAULTY_ROUNDS = 40  # fewer than a ring holds
HEALING_ROUNDS = 24  # 8 ticks before a start and 5 after it, searches, and the clocks' error


class Network:
    """Two groups, whose members send a reading in each tick."""

    def __init__(self, make, seed):
        nodes = NODES | {"clients": 4, "gateways": 2}
        self.rig = make(
            nodes, seed=seed, group=2, min_batch=2, key_period_s=900, periods=12
        ).ready()
        self.draw = random.Random(seed)
        self.results, self.arrived, self.is_sending = {}, Counter(), True
        self.out_of_range, self.cut_off = set(), set()
        self.rig.in_range = lambda *ends: not self.out_of_range & {*ends}
        self.rig.tamper_wired = lambda m: None if m.source in self.cut_off else m.data
        self.linux = [n for n, node in self.rig.nodes.items() if node.entry.roles != Role.CLIENT]
        for name in self.rig.nodes:
            self._attach(name)

    def _attach(self, name):
        def tick(start):
            text = f"{name} {start} {len(self.results)}".ljust(24).encode()
            if self.is_sending:
                self.results[text] = self.rig.send(text, name)

        self.rig[name].engine.on_round(tick)
        self.rig[name].engine.receive(lambda _, data: self.arrived.update([data]))

    def boot(self, name):
        self.rig.boot(name)
        self._attach(name)

    def _for_a_while(self, end):
        """At the latest, with the faulty rounds."""
        self.rig.later(
            min(self.draw.choice([50, 5000, 70_000, 400_000]), self._end - self.rig.now), end
        )

    def _put(self, into, name):
        into.add(name)
        self._for_a_while(lambda: into.discard(name))

    def kill(self):
        self.rig.power_off(name := self.draw.choice(self.linux))
        self._for_a_while(lambda: name in self.rig.nodes or self.boot(name))

    def cut_a_wire(self):
        self._put(self.cut_off, self.draw.choice(self.linux))

    def shield(self):
        names = [sensor.name for sensor in self.rig.sensors] + ["gateway-1", "gateway-2"]
        self._put(self.out_of_range, self.draw.choice(names))

    def fill_the_spool(self):
        self.rig.refuses = lambda: "spool" in self.cut_off
        self._put(self.cut_off, "spool")

    def skew_a_clock(self, errors_ms=(-590, 590)):
        if (name := self.draw.choice(self.linux)) in self.rig.nodes:
            self.rig.set_clock(name, self.draw.choice(errors_ms))
            self._for_a_while(lambda: name in self.rig.nodes and self.rig.set_clock(name, 0))

    def step_a_clock(self):
        self.skew_a_clock([5000, -5000, 50_000, -130_000, 3_600_000])

    def step_all_clocks(self):
        def step(error_ms):
            for name in set(self.linux) & set(self.rig.nodes):
                self.rig.set_clock(name, error_ms)

        step(self.draw.choice([20_000, 100_000, 200_000, -200_000]))
        self._for_a_while(lambda: step(0))

    def reboot_the_first_sensor(self):
        self.boot("client-1")

    def publish_other_terms(self):
        """Unless the last routes still wait. Some sensors will get these late."""
        rig, params = self.rig, self.rig.directory.params
        round_s = 90 - params.round_s
        changes = [
            {"notice": b"%d" % rig.round},
            {"params": replace(params, data_size=248 - params.data_size)},
            {"params": replace(params, round_s=round_s, timeout_ms=3000 * round_s)},
        ]
        if rig.directory.routes.start < rig.round - 120:
            start = rig.round + self.draw.choice([120, 480])
            rig.publish(start=start, **self.draw.choice(changes))

    def suffer(self, faults):
        rig, draw = self.rig, self.draw
        loss, self._end = draw.choice([0, 0.1, 0.5]), rig.now + 60_000 * FAULTY_ROUNDS
        rig.tamper = lambda datagram: None if draw.random() < loss else datagram.data
        for _ in range(draw.choice([4, 12, 30])):
            within_ms = draw.choice([draw.randrange(10), draw.randrange(60_000)])
            at_ms = 60_000 * draw.randrange(1, FAULTY_ROUNDS - 1) - rig.now % 60_000 + within_ms
            rig.later(at_ms, draw.choice(faults))
        rig.rounds(FAULTY_ROUNDS)
        rig.tamper = lambda datagram: datagram.data

    def missing(self):
        """Once all has settled: the readings that have not arrived, as names and rounds."""
        self.rig.rounds(HEALING_ROUNDS)
        healed = self.rig.round
        self.rig.rounds(2)
        self.is_sending = False
        for _ in range(FAULTY_ROUNDS):
            if all(self.results.values()):
                break
            self.rig.rounds(1)
        assert set(self.arrived.values()) == {1}
        for text, (result,) in self.results.items():
            assert text in self.arrived or not result.acknowledged
        missing = [text.split() for text in self.results if text not in self.arrived]
        assert all(int(start) < healed for _, start, _ in missing)
        return {(name.decode(), int(start)) for name, start, _ in missing}


def outages(network):
    return [network.kill, network.cut_a_wire, network.shield, network.fill_the_spool]


def test_outages_and_one_clock_that_is_a_little_off_lose_nothing(make, seed):
    network = Network(make, seed)
    network.suffer([*outages(network), network.skew_a_clock])
    assert network.missing() == set()


def test_reboots_cost_only_that_sensors_group(make, seed):
    network = Network(make, seed)
    network.suffer([*outages(network), network.reboot_the_first_sensor])
    group_of = {entry.name: entry.group for entry in network.rig.directory.nodes}
    assert {group_of[name] for name, _ in network.missing()} <= {group_of["client-1"]}


def test_one_wrong_clock_loses_nothing(make, seed):
    network = Network(make, seed)
    network.suffer([*outages(network), network.step_a_clock])
    assert network.missing() == set()


def test_no_group_stays_stuck_after_other_terms(make, seed):
    network = Network(make, seed)
    network.suffer([*outages(network), *[network.publish_other_terms] * 2])
    network.missing()


def test_no_group_stays_stuck_when_all_clocks_have_been_wrong(make, seed):
    network = Network(make, seed)
    network.suffer([*outages(network), network.step_all_clocks, network.reboot_the_first_sensor])
    network.missing()
