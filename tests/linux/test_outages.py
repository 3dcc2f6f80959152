"""A network of rounds as real processes, through deaths and wrong clocks."""

import asyncio
import collections
import signal

import pytest

from sphinxnet.tasks import all_of
from support.clock import SharedClock
from support.networks import LinuxNetwork

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

ROUND_S = 2
NODES = {"clients": 3, "mixes": 3, "servers": 1, "gateways": 1}
CLIENTS = ("client-1", "client-2", "client-3")
WIRED = ("gateway-1", "mix-1", "mix-2", "mix-3", "server-1")
THROUGH = "sphinx: its group gets through"


class Network(LinuxNetwork):
    def __init__(self, path):
        super().__init__(path)
        self.clock, self.texts = SharedClock(path / "clock"), collections.defaultdict(list)

    async def start(self, name):
        console = self.console(name)
        await console.start([*self.clock.command, "node", self.folder.path, name])
        await console.expect("sphinx: started", timeout_s=60)

    async def send_from_all(self):
        for name in CLIENTS:
            self.texts[name].append(text := f"{name}/{len(self.texts[name])}")
            await self.nodes[name].write(f"sphinx send server-1 {text}")

    async def results(self):
        """Of all that was sent so far, by sender and id."""
        pattern = r"sphinx: (\w+): message (acknowledged|discarded)"
        for name in CLIENTS:
            await self.wait(name, pattern, len(self.texts[name]))
        found = [match for name in CLIENTS for match in self.matching(name, pattern)]
        assert len({match[1] for match in found}) == len(found), "each has one result"
        return [match[2] for match in found]

    @property
    def sent(self):
        return sorted(text for texts in self.texts.values() for text in texts)


@pytest.fixture
async def net(tmp_path):
    async with Network(tmp_path) as net:
        net.plan(NODES, group=3, round_s=ROUND_S)
        await all_of(net.start(node.name) for node in net.directory.nodes)
        await net.send_from_all()
        assert await net.results() == ["acknowledged"] * 3
        yield net


async def test_killing_each_node_in_turn_loses_no_message(net):
    for name in WIRED:
        await net.send_from_all()
        await asyncio.sleep(1.3 * ROUND_S)  # so that each dies at another point of a round
        await net.nodes[name].stop(signal.SIGKILL)
        for _ in range(3):
            await net.send_from_all()
            await asyncio.sleep(ROUND_S)
        await net.start(name)
        await net.results()

    # a death takes at most the replies of one round with it
    assert (await net.results()).count("discarded") <= len(CLIENTS) * len(WIRED)
    assert sorted(net.received()) == net.sent


async def test_clocks_that_were_a_month_ahead_heal(net):
    net.clock.shift(30 * 86400)
    await asyncio.sleep(25)
    for name in CLIENTS:
        await net.wait(name, THROUGH, 2)
    before = {name: len(net.matching(name, THROUGH)) for name in CLIENTS}
    net.clock.shift(0)
    for name in CLIENTS:
        await net.wait(name, THROUGH, before[name] + 1)

    await net.send_from_all()

    assert await net.results() == ["acknowledged"] * 6
    assert sorted(net.received()) == net.sent


async def test_a_long_message_outlives_its_server(tmp_path):
    async with Network(tmp_path) as net:
        net.plan(NODES, round_s=ROUND_S, message_size=1024)
        await all_of(net.start(node.name) for node in net.directory.nodes)
        await net.nodes["client-1"].write(f"sphinx send server-1 {(text := 'long' * 250)}")
        await net.wait_for_stat("server-1", "delivered", 3)
        await net.nodes["server-1"].stop(signal.SIGKILL)
        await net.start("server-1")
        result = await net.wait("client-1", r"sphinx: \w+: message (acknowledged|discarded)")
        assert (result[1], net.received()) == ("acknowledged", [text])
