"""RIOT native nodes behind a border router, in a network namespace of the test's own."""

import asyncio
import contextlib
import signal
import sys
import tomllib
from collections import defaultdict
from pathlib import Path

import pytest

from sphinxnet import Node
from sphinxnet.keygen import AuthorityFolder, generate
from sphinxnet.model import mac
from sphinxnet.model.plan import Plan
from sphinxnet.provision import set_up_from
from sphinxnet.radio.channel import Channel
from sphinxnet.radio.zep import Medium
from sphinxnet.tasks import all_of
from support.networks import Network

EXAMPLES = Path(__file__).parents[2] / "examples"


class Corridor(Medium):
    """Rooms in a row. A radio is heard in its own room and the two beside it."""

    def __init__(self, channel):
        super().__init__(channel)
        self.rooms = {}
        """By the last byte of an EUI-64."""

    def _deliver(self, port, frame):
        own = next(a for a, s in self._channel.stations.items() if s is self._stations[port])
        if abs(self.rooms[own[-1]] - self.rooms[mac.parse(frame).source[-1]]) <= 1:
            super()._deliver(port, frame)


class Site(Network):
    def __init__(self, path, image):
        super().__init__(path)
        self.image = image
        self.frames = []

    def plan(self, tables):
        plan = Plan.parse(tables)
        self.keyring = generate(plan.members, plan.params)
        self.directory = self.keyring.directory
        self.folder = AuthorityFolder(self.path / "net")
        self.folder.create(self.keyring)
        channel = Channel(plan.radio, 1, lambda _, frame: self.frames.append(mac.parse(frame)))
        self.enter_context(contextlib.closing(channel))
        self.medium = self.enter_context(contextlib.closing(Corridor(channel)))

    async def boot(self, name, image, room, *arguments):
        """The radio starts with an address of its own, as on a board."""
        console = self.console(name)
        serial = 0x80 + list(self.nodes).index(name)
        self.medium.rooms[serial] = room
        eui64 = f"--eui64=aa:bb:cc:dd:ee:ff:00:{serial:02x}"
        await console.start([self.image(image), *arguments, "-z", self.medium.address, eui64])
        await console.expect(r"\w+: ready")

    async def boot_router(self, image):
        """If it runs already, its power is cut first."""
        if "router" in self.nodes:
            await self.nodes["router"].stop(signal.SIGKILL)
        await self.boot("router", image, 0, "sphinx0")

    async def start(self, name, image, room):
        self.medium.rooms[self.directory.find(name).endpoint.address[-1]] = room
        await self.boot(name, image, room)
        await asyncio.sleep(2)  # lets it meet the router under the wrong address
        await set_up_from(self.keyring, self.nodes[name])

    def frames_a_packet(self):
        """How many frames the packets have had on the air; see RFC 4944, 5.3."""
        size, offsets = 48 + self.directory.params.packet_size, defaultdict(set)
        for source, _, payload in self.frames:
            if payload[0] & 0xD8 == 0xC0 and int.from_bytes(payload[:2]) & 0x7FF == size:
                offsets[source, payload[2:4]].add(payload[4] if payload[0] & 0x20 else 0)
        return max(map(len, offsets.values()))


@pytest.fixture
async def site(tmp_path, image, uplink):
    async with Site(tmp_path, image) as site:
        yield site


async def start_example(site, **network):
    site.plan(tomllib.loads((EXAMPLES / "network.toml").read_text()) | {"network": network})
    server = site.console("server-1")
    await server.start([sys.executable, EXAMPLES / "server.py", site.folder.path, "server-1"])
    await site.enter_async_context(Node(site.folder.path, "clock-1"))
    await site.boot_router("router")

    await all_of(site.start(f"mix-{n}", "node", 1) for n in (1, 2))
    await all_of(site.start(f"sensor-{n}", "client", 1) for n in (1, 2))


@pytest.mark.timeout(300)
async def test_the_example_reports_from_the_ticks_of_a_cascade(site, monkeypatch):
    monkeypatch.setattr("support.networks.PATIENCE_S", 200)
    await start_example(site, routing="cascade")
    await site.wait("server-1", "'temperature': 21.5 'Cel'", count=4)
    assert not site.matching("sensor-1", "sensor: reporting every")


@pytest.mark.parametrize(("profile", "frames"), [("standard", 4), ("compact", 3)])
async def test_sensors_reach_the_python_server_through_a_border_router(site, profile, frames):
    await start_example(site, routing="free", profile=profile)
    for sensor in ("sensor-1", "sensor-2"):
        await site.wait(sensor, "sensor: reporting every 60 s")
    await site.wait("server-1", "'temperature': 21.5 'Cel'", count=2)
    assert site.frames_a_packet() == frames


@pytest.mark.timeout(600)
@pytest.mark.parametrize(
    ("profile", "data_size", "frames"), [("standard", 128, 4), ("compact", 109, 3)]
)
async def test_three_radio_hops_under_rpl(site, profile, data_size, frames):
    rooms = {"mix-1": 1, "mix-2": 2, "mix-3": 2, "mix-4": 3, "client-1": 3, "client-2": 3}
    nodes = [
        {"name": name, "roles": [name[:-2]], "address": f"fd00:1::ff:fe00:{n}"}
        for n, name in enumerate(rooms, 1)
    ] + [{"name": "server-1", "roles": ["server"], "address": "fd00:2::ff:fe00:1"}]
    network = {"profile": profile, "data_size": data_size, "delay_ms": 100}
    site.plan({"nodes": nodes, "network": network, "radio": {"frame_loss": 0.05}})
    received = []

    async def store(data):
        received.append(data.decode())

    async def send_all(client, worker):
        results = []
        for n in range(25):
            message_id = await site.queue(f"server-1 {client}/{worker}/{n}", client)
            pattern = f"sphinx: {message_id}: message (acknowledged|discarded)"
            results.append((await site.nodes[client].expect(pattern, timeout_s=400))[1])
        return results

    await site.enter_async_context(Node(site.folder.path, "server-1", store))
    await site.boot_router("router-rpl")
    await all_of(site.start(name, "node-rpl", room) for name, room in rooms.items())
    batches = await all_of(send_all(f"client-{c}", worker) for c in (1, 2) for worker in (1, 2))

    acknowledged = [result for batch in batches for result in batch].count("acknowledged")
    print(f"{profile}: {acknowledged} of 100 acknowledged")
    assert acknowledged >= 99
    assert len(received) == len(set(received)) >= acknowledged
    del site.frames[: len(site.frames) // 2]  # a node may join before it has the contexts
    assert site.frames_a_packet() == frames
    await site.nodes["router"].command("nib route", "fd00:1::ff:fe00:5/128 via fe80::ff:fe00:1 ")


@pytest.mark.parametrize(("suffix", "room", "within_s"), [("", 1, 10), ("-rpl", 2, 60)])
async def test_continuous_nodes_are_reached_again_after_the_router_restarts(
    site, suffix, room, within_s
):
    nodes = [
        {"name": "mix-1", "roles": ["mix"], "address": "fd00:1::ff:fe00:1"},
        {"name": "client-1", "roles": ["client"], "address": "fd00:1::ff:fe00:2"},
        {"name": "mix-2", "roles": ["mix"], "address": "fd00:2::ff:fe00:1", "port": 7001},
        {"name": "server-1", "roles": ["server"], "address": "fd00:2::ff:fe00:1"},
    ]
    site.plan({"nodes": nodes, "network": {"delay_ms": 10, "timeout_ms": 3000, "tries": 30}})
    for name in ("mix-2", "server-1"):
        await site.enter_async_context(Node(site.folder.path, name))
    await site.boot_router("router" + suffix)
    await site.start("mix-1", "node" + suffix, 1)
    await site.start("client-1", "node" + suffix, room)
    assert await site.send("server-1 before") == "acknowledged"

    await site.boot_router("router" + suffix)

    async with asyncio.timeout(within_s):
        assert await site.send("server-1 after") == "acknowledged"
