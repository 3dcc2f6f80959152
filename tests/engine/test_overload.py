"""Wired clients that offer more than their mixes hold. tests/experiments has the radio."""

import contextlib

import pytest

from sphinxnet.binding.node import NodeError

CLIENTS = [f"client-{number}" for number in range(1, 9)]


def offer(rig, per_second, seconds):
    """The answers a second, in the second half."""
    before = 0
    for number in range(per_second * seconds):
        if number == per_second * seconds // 2:
            before = total(rig, "acknowledged")
        with contextlib.suppress(NodeError):
            rig.send(sender=CLIENTS[number % 8])
        if number % (per_second // 4) == 0:
            rig.run(0.25)
    return (total(rig, "acknowledged") - before) / (seconds / 2)


def total(rig, counter):
    return sum(rig[name].engine.counters()[counter] for name in CLIENTS)


@pytest.mark.parametrize("times", [pytest.param(3, marks=pytest.mark.slow), 10])
def test_full_mixes_keep_their_throughput(make, times):
    rig = make({"clients": 8, "mixes": 3, "servers": 1}).boot_all(pool=16, tags=4096)
    for name in CLIENTS:
        rig.boot(name, pool=64, messages=48, reply_keys=96)
    best = offer(rig, 12, 20)
    assert best > 10
    assert offer(rig, 12 * times, 40) > 0.85 * best
    assert total(rig, "refused") > 0
    rig.run(200)
    assert total(rig, "discarded") == 0 and total(rig, "acknowledged") == total(rig, "accepted")
