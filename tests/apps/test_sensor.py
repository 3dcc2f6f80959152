"""examples/sensor on RIOT native, in a network namespace of the test's own."""

import asyncio
import itertools
import os
import signal
import sys
import time
import urllib.request

import pytest
from keys.tools import Operator, run

from sphinxnet.tasks import all_of
from support.office import EXAMPLE, ROUND_S, WIRED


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
    assert b"<b>21.5</b>" in await asyncio.to_thread(lambda: opener.open(url).read())

    await office.boot("router", "router", "sphinx0")
    await office.boot("sensor-1")
    await all_of(office.acknowledged(name, 2) for name in sensors)

    # Only UDP, compressed or in fragments (RFC 6282, 4944), and only to the router
    sent = [(at, frame) for at, frame in office.frames if frame.source[-1] in (1, 2)]
    assert {frame.destination for _, frame in sent} == {bytes.fromhex("0200000100000000")}
    assert all(frame.payload[0] >> 6 == 3 or frame.payload[0] >> 2 == 0x1F for _, frame in sent)
    times = [at for at, frame in sent if frame.source[-1] == 2]
    assert max(b - a for a, b in itertools.pairwise(times)) > 0.9 * ROUND_S


@pytest.mark.timeout(600)
async def test_a_sensor_follows_routes_keys_and_authorities_across_power_cuts(office):
    await office.open(key_period_s=4 * ROUND_S)
    operator, sensor = Operator(office.folder.path), office.console("sensor-1")
    await office.provision("sensor-1")
    await office.acknowledged("sensor-1")

    def add_authority(name):
        folder = office.path / name
        run("key", "make", folder, "--plan", EXAMPLE / "network.toml", "--authority", name)
        operator("authorities", "--add", folder / "public.json", "--threshold", "1")

    async def publish():
        """Wait until the new routes are in force."""
        for name in WIRED:
            os.kill(office.nodes[name].pid, signal.SIGHUP)
        routes = office.folder.directory().routes
        await asyncio.sleep(routes.start + ROUND_S - time.time())
        return routes.serial

    async def stored_serial():
        await office.boot("sensor-1")
        return int((await sensor.command("sphinx pki", r"sphinx: directory: .* serial (\d+)"))[1])

    add_authority("dave")
    serial = await publish()
    await office.acknowledged("sensor-1", 3)
    assert await stored_serial() == serial

    await sensor.stop(signal.SIGKILL)
    add_authority("erin")
    operator("notice", "still here")
    serial = await publish()
    assert await stored_serial() < serial
    await office.wait("sensor-1", "sphinx: notice: still here")
    await office.acknowledged("sensor-1", 5)  # which takes it into another key period

    assert await stored_serial() == serial
    await office.acknowledged("sensor-1")
    assert len(office.matching("sensor-1", "sphinx: notice: ")) == 1
