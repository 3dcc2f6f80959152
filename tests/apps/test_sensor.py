"""examples/sensor on RIOT native, in a network namespace of the test's own."""

import asyncio
import itertools
import sys
import urllib.request

import pytest

from sphinxnet.tasks import all_of
from support.office import EXAMPLE, ROUND_S


@pytest.mark.timeout(300)
async def test_readings_reach_the_dashboard_from_sensors_that_send_nothing_else(office):
    dashboard = office.console("dashboard")
    await dashboard.start([sys.executable, EXAMPLE / "dashboard.py", "0"])
    url = (await dashboard.expect("http.*"))[0]
    await office.open("--forward", url)
    sensors = ("sensor-1", "sensor-2")
    await all_of(map(office.provision, sensors))
    await all_of(map(office.acknowledged, sensors))

    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert b"21.5 Cel" in await asyncio.to_thread(lambda: opener.open(url).read())

    await office.boot("router", "router", "sphinx0")
    await office.boot("sensor-1")
    await all_of(office.acknowledged(name, 2) for name in sensors)

    # Only UDP, compressed or in fragments (RFC 6282, 4944), and only to the router
    sent = [(at, frame) for at, frame in office.frames if frame.source[-1] in (1, 2)]
    assert {frame.destination for _, frame in sent} == {bytes.fromhex("0200000100000000")}
    assert all(frame.payload[0] >> 6 == 3 or frame.payload[0] >> 2 == 0x1F for _, frame in sent)
    times = [at for at, frame in sent if frame.source[-1] == 2]
    assert max(b - a for a, b in itertools.pairwise(times)) > 0.9 * ROUND_S
