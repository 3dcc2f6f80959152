import pytest

from support.rounds import Rig
from support.wire import Cascade


@pytest.fixture
def ready(binding):
    """Makes rigs in which every node runs, and all sensors were in the last round."""
    rigs = []

    def ready(clients=4, gateways=1, *, trace=False, **network):
        def gateway_of(sensor):
            return f"gateway-{(int(sensor.split('-')[1]) - 1) * gateways // clients + 1}"

        nodes = {"clients": clients, "mixes": 3, "servers": 1, "gateways": gateways}
        rigs.append(Rig(binding, nodes, **{"min_batch": 1, "group": 1} | network))
        rig = rigs[-1]
        rig.in_range = lambda sensor, gateway: gateway == gateway_of(sensor)
        return rig.ready(trace=trace)

    yield ready
    for rig in rigs:
        for name in list(rig.nodes):
            rig.power_off(name)


@pytest.fixture
async def cascade(tmp_path, clock):
    """For nodes in this process. The clock is an hour before the round's end."""
    async with Cascade(tmp_path) as made:
        clock.set(made.end - 3600)
        yield made
