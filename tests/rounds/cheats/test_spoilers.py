"""Members that spoil their sums. The test plays all sensors, and the mixes are real."""

import pytest

from reference.rounds import wired
from reference.rounds.counting import Submission
from sphinxnet.binding.wired import Outcome, Standing
from support.batches import build, counting_of, entry_of, members_of
from support.rounds import NODES


class Network:
    """Each member is a group by itself, which is cheaper and all the same to the first mix."""

    def __init__(self, make, groups, seed=1, round_s=60, **options):
        nodes = NODES | {"clients": groups, "mixes": 2}
        self.rig = make(nodes, seed=seed, group=1, round_s=round_s, **options)
        for hop in self.rig.directory.cascade:
            self.rig.boot(hop.name)
        self.void = []
        """For each round, whether its sum was wrong."""
        self.shut_out = []
        """For each round, the ids of those that were shut out at its end."""

    def play(self, rounds, spoilers):
        """`spoilers(round's index)` gives the ids of those that spoil it."""
        rig, gateway = self.rig, self.rig.directory.find("gateway-1")
        for _ in range(rounds):
            start, spoiling = rig.round, spoilers(len(self.void))
            counting, entries = counting_of(rig.keyring, start), []
            for member in members_of(rig.directory):
                made, layers = build(rig.directory, start, member.name)
                (check,) = counting.submit(member.id, made, layers).checks
                checks = (counting.add(check, member.id in spoiling),)
                submission = Submission(counting.mac(member.id, checks, made), checks, made)
                entries.append(entry_of(rig.directory, member.name, submission))
            rig.rounds(1)
            request = wired.Message(wired.REQUEST, start, rig.directory.serial).having(entries)
            assert not rig.hand("mix-1", gateway.id, request.encode(), is_request=True)
            rig.rounds(0, 200)
            self.void.append(rig["mix-1"].reports[-1].outcome == Outcome.WRONG_SUM)
            members = rig["mix-1"].wired.members()
            self.shut_out.append({m.id for m in members if m.standing == Standing.SHUT_OUT})
        return self

    @property
    def blamed(self):
        return set().union(*self.shut_out)

    @property
    def found_after(self):
        """Void rounds."""
        found = next(n for n, ids in enumerate(self.shut_out) if ids)
        return sum(self.void[: found + 1])


def test_a_steady_spoiler_is_found_and_then_costs_a_round_ever_more_rarely(make, seed):
    network = Network(make, 8, seed).play(48, lambda _: {3})
    assert network.blamed == {3}
    assert network.found_after <= 4
    found = next(n for n, ids in enumerate(network.shut_out) if ids)
    later = [n - found for n, void in enumerate(network.void) if void and n > found]
    assert later[:4] == [2, 5, 10, 19]
    assert network.rig["mix-1"].reports[-1].packets_out >= 7


@pytest.mark.parametrize("pause", [3, 9])
def test_a_spoiler_that_pauses_is_found_too(make, seed, pause):
    """With 9 it outlasts the first suspicion, but not the longer ones after that."""
    network = Network(make, 4, seed)
    while not network.blamed:
        network.play(1, lambda _: set() if any(network.void[-pause:]) else {3})
    assert network.blamed == {3}
    assert network.found_after <= 6


def test_a_single_wrong_sum_blames_nobody_and_suspicion_ends(make):
    network = Network(make, 4).play(10, lambda n: {3} if n == 0 else set())
    passed = [report.packets_out for report in network.rig["mix-1"].reports]
    assert passed == [4] + [2] * 8 + [4]
    assert network.blamed == set()


def test_min_batch_admits_more_than_half_of_the_suspects(make):
    network = Network(make, 4, min_batch=3).play(2, lambda n: {3} if n == 0 else set())
    assert network.rig["mix-1"].reports[-1].packets_out == 3


def test_two_spoilers_shut_no_honest_group_out_for_good(make, seed):
    """A day has 24 rounds. Honest groups can be blamed before both are found."""
    network = Network(make, 6, seed + 6, round_s=3600, periods=20).play(90, lambda _: {2, 5})
    assert set().union(*network.shut_out[-24:]) == {2, 5}
    assert sum(network.void[-24:]) <= 3
