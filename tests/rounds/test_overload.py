"""Sensors that are offered more than one message a round."""

import contextlib

import pytest

from sphinxnet.binding.node import NodeError


@pytest.mark.parametrize("times", [3, 10])
def test_every_round_stays_full_and_the_rest_is_refused(make, times):
    rig = make().ready(messages=4)
    results, delivered = [], []
    for _ in range(10):
        for sensor in rig.sensors * times:
            with contextlib.suppress(NodeError):
                results.append(rig.send(sender=sensor.name))
        rig.rounds(1)
        delivered.append(len(rig["server-1"].received))
    assert delivered[-1] - delivered[1] == 8 * len(rig.sensors)
    assert all(sensor.stats["refused"] >= 10 * (times - 1) - 4 for sensor in rig.sensors)
    rig.rounds(4)
    assert all(result.acknowledged for (result,) in results)
    after = rig.send()
    rig.rounds(3)
    assert after[0].acknowledged
