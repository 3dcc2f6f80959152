"""examples/sensor on RIOT native, in a network namespace of the test's own."""

import asyncio
import itertools
import json
import os
import re
import signal
import sys
import time
import urllib.request
from collections import Counter, defaultdict

import cbor2
import pytest
from keys.tools import Operator, run

from sphinxnet.node.linux import LinuxNode
from sphinxnet.node.tally import Tally
from sphinxnet.tasks import all_of
from support.office import EXAMPLE, ROUND_S, WIRED
from support.services import mosquitto, subscriber


@pytest.mark.timeout(300)
async def test_readings_reach_the_dashboard_from_sensors_that_send_nothing_else(office):
    dashboard = office.console("dashboard")
    await dashboard.start([sys.executable, EXAMPLE / "dashboard.py", "0"])
    url = (await dashboard.expect("http.*"))[0]
    await office.open("--forward", url, sensors=2)
    sensors = ("sensor-1", "sensor-2")
    await all_of(map(office.provision, sensors))
    await all_of(map(office.acknowledged, sensors))

    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert b"<b>21.5</b>" in await asyncio.to_thread(lambda: opener.open(url).read())

    await office.boot("router-1", "router", "router-1")
    await office.boot("sensor-1")
    await all_of(office.acknowledged(name, 2) for name in sensors)

    # Only UDP, compressed or in fragments (RFC 6282, 4944), and only to the router or to all
    router, _, second = office.eui64.values()
    sent = [(at, frame) for at, frame in office.frames if frame.source != router]
    assert {frame.destination for _, frame in sent} == {router, None}
    assert all(frame.payload[0] >> 6 == 3 or frame.payload[0] >> 2 == 0x1F for _, frame in sent)
    times = [at for at, frame in sent if frame.source == second]
    assert max(b - a for a, b in itertools.pairwise(times)) > 0.9 * ROUND_S


@pytest.mark.timeout(300)
async def test_the_tutorials_server_announces_the_floor_to_home_assistant(office):
    page = (EXAMPLE.parents[1] / "docs/tutorials/sensor.md").read_text()
    options = re.search(r"sphinxnet node server server-1 (.*?) <", page)[1].split()
    await office.enter_async_context(mosquitto(office.path, 1883))
    figure = await office.enter_async_context(subscriber(1883, "office/floor-1/temperature"))
    discovery = await office.enter_async_context(subscriber(1883, "homeassistant/#"))

    office.make({"floor-1": 3})
    await office.start(*options)
    await all_of(map(office.provision, office.sensors))
    await all_of(map(office.acknowledged, office.sensors))

    assert json.loads(await figure())["values"] == [21.5] * 3
    assert json.loads(await discovery())["state_topic"] == "office/floor-1/temperature"


@pytest.mark.timeout(900)
async def test_20_sensors_lose_nothing_at_10_percent_loss_while_a_router_goes_for_good(office):
    zones = {"floor-1": 10, "floor-2": 10}
    readings, presses = defaultdict(Counter), []

    def take(_id, data):
        ((zone, name, *_, value),) = (record.values() for record in cbor2.loads(data))
        if name == "button":
            presses.append((server.node.message_round, zone, value))
        else:
            readings[server.node.message_round][zone] += 1
        return False

    async def whole(rounds):
        async with asyncio.timeout(400):
            while any(readings[start].total() < 20 for start in rounds):
                await asyncio.sleep(0.1)

    office.make(zones)
    await office.open_radio(routers=2, frame_loss=0.1)
    server = LinuxNode(office.folder, "server-1", lambda *_: None, Tally())
    office.callback(server.shut_down)
    server.node.receive(take)
    server.start()
    await all_of(office.console(name).start_linux(office.folder.path) for name in WIRED[:-1])
    await all_of(map(office.provision, office.sensors))
    await all_of(map(office.acknowledged, office.sensors))
    first = (int(time.time()) // ROUND_S + 1) * ROUND_S
    await whole([first])

    served = Counter({frame.source: frame.destination for _, frame in office.frames}.values())
    busier = max(("router-1", "router-2"), key=lambda name: served[office.eui64[name]])
    assert served[office.eui64[busier]] >= 10
    await office.nodes[busier].stop(signal.SIGKILL)
    os.kill(office.nodes["floor-2-1"].pid, signal.SIGUSR2)
    rounds = range(first, int(time.time()) + 16 * ROUND_S, ROUND_S)
    await whole(rounds)

    assert all(readings[start] == {"floor-1/": 10, "floor-2/": 10} for start in rounds)
    assert [press[1:] for press in sorted(presses)] == [("floor-2/", True), ("floor-2/", False)]
    print(f"{20 * len(rounds)} readings, the last {time.time() - rounds[-1]:.0f} s after its round")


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
