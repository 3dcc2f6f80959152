"""Networks of real node processes, driven through their shells."""

import asyncio
import contextlib
import itertools
import re
import signal
from collections import defaultdict

import reference
from sphinxnet.console import ProcessConsole
from sphinxnet.keygen import AuthorityFolder, generate
from sphinxnet.model import lowpan
from sphinxnet.model.plan import Plan
from sphinxnet.ports import free_base_port
from sphinxnet.provision import set_up_from
from sphinxnet.radio import pcap
from sphinxnet.radio.channel import Channel
from sphinxnet.radio.native import boot
from sphinxnet.radio.stack import Stack
from sphinxnet.radio.zep import Medium
from sphinxnet.tasks import all_of

from .sockets import Sockets

SMALL = {"clients": 1, "mixes": 2, "servers": 1}
QUICK = {"delay_ms": 10, "timeout_ms": 5000}
PATIENCE_S = 60


class Peer:
    """The test itself, at the endpoint of a node that is not running."""

    def __init__(self, directory):
        self._directory = directory
        self._packets = asyncio.Queue()
        self._seen = set()
        self.transmit = None

    def take(self, _source, datagram):
        if datagram not in self._seen and len(datagram) == self._directory.params.packet_size:
            self._packets.put_nowait(datagram)
        self._seen.add(datagram)

    async def send_once(self, name, datagram):
        await self.transmit(self._directory.find(name).endpoint, datagram)

    async def send(self, name, packet):
        """Send a packet until its receipt comes."""
        receipt = reference.receipt(packet)
        self._seen.discard(receipt)
        async with asyncio.timeout(PATIENCE_S):
            for tries in itertools.count(1):
                await self.send_once(name, packet)
                for _ in range(30 * tries):
                    await asyncio.sleep(0.01)
                    if receipt in self._seen:
                        return

    async def packet(self):
        """The next packet that is not a repeat."""
        async with asyncio.timeout(PATIENCE_S):
            return await self._packets.get()


class Network(contextlib.AsyncExitStack):
    def __init__(self, path):
        super().__init__()
        self.path = path
        self.nodes = {}
        self.lines = defaultdict(list)

    def plan(self, nodes=SMALL, radio=None, **network):
        """Make the keys and the directory, and start nothing."""
        network = network if "round_s" in network else QUICK | network
        plan = Plan.parse({"nodes": nodes, "network": network, "radio": radio or {}})
        self.keyring = self._generate(plan)
        self.directory = self.keyring.directory

    async def up(self, nodes=SMALL, *, without=(), **settings):
        self.plan(nodes, **settings)
        await all_of(self.start(n.name) for n in self.directory.nodes if n.name not in without)

    def console(self, name):
        if name not in self.nodes:
            self.nodes[name] = ProcessConsole(name)
            self.nodes[name].listeners.append(self.lines[name].append)
            self.push_async_callback(self.nodes[name].stop, signal.SIGKILL)
        return self.nodes[name]

    def matching(self, name, pattern):
        return [match for line in self.lines[name] if (match := re.match(pattern, line))]

    async def wait(self, name, pattern, count=1):
        """The count-th line of a node that starts with the pattern, printed already or not."""
        async with asyncio.timeout(PATIENCE_S):
            while len(found := self.matching(name, pattern)) < count:
                await asyncio.sleep(0.01)
        return found[count - 1]

    async def wait_for_stat(self, name, counter, least=1):
        async with asyncio.timeout(PATIENCE_S):
            while (stats := await self.nodes[name].stats())[counter] < least:
                await asyncio.sleep(0.02)
        return stats

    async def queue(self, arguments, sender="client-1"):
        """Run `sphinx send`, and return the message's id."""
        pattern = r"sphinx: (\w+): message queued"
        return (await self.nodes[sender].command(f"sphinx send {arguments}", pattern))[1]

    async def result(self, message_id, sender="client-1"):
        pattern = f"sphinx: {message_id}: message (acknowledged|discarded)"
        return (await self.wait(sender, pattern))[1]

    async def send(self, arguments, sender="client-1"):
        return await self.result(await self.queue(arguments, sender), sender)

    def received(self, name="server-1"):
        return [match[1] for match in self.matching(name, "sphinx: message received: (.*)")]


class LinuxNetwork(Network):
    def _generate(self, plan):
        base_port = free_base_port(len(plan.members))
        keyring = generate([m.on_loopback(base_port) for m in plan.members], plan.params)
        self.folder = AuthorityFolder(self.path / "net")
        self.folder.create(keyring)
        return keyring

    async def start(self, name, *options):
        await self.console(name).start_linux(self.folder.path, *options)

    def peer(self, name):
        peer = Peer(self.directory)
        sockets = Sockets(self.directory.find(name).endpoint, peer.take)
        self.callback(sockets.close)

        async def transmit(to, datagram):
            assert sockets.send(to, datagram)
            await asyncio.sleep(0)

        peer.transmit = transmit
        return peer


class NativeNetwork(Network):
    def __init__(self, path, firmware):
        super().__init__(path)
        self.firmware = firmware
        self.capture = path / "radio.pcap"
        self._used = set()

    def _generate(self, plan):
        writer = pcap.Writer(self.enter_context(self.capture.open("wb", buffering=0)))
        self.channel = self.enter_context(contextlib.closing(Channel(plan.radio, 1, writer.write)))
        self.medium = self.enter_context(contextlib.closing(Medium(self.channel)))
        return generate(plan.members, plan.params)

    async def boot(self, name, firmware=None):
        """Start the image, and give it nothing."""
        console, endpoint = self.console(name), self.directory.find(name).endpoint
        await boot(console, firmware or self.firmware, self.medium, endpoint, self.path / name)
        return console

    async def start(self, name, firmware=None):
        console = await self.boot(name, firmware)
        await set_up_from(self.keyring, console, unused=name not in self._used)
        self._used.add(name)

    def peer(self, name):
        peer, endpoint = Peer(self.directory), self.directory.find(name).endpoint
        stack = Stack(self.channel, lowpan.eui64(endpoint), reassembly_slots=8)
        receipts = set()

        def take(source, datagram):
            """Without a receipt, the sender's repeats would crowd the channel."""
            peer.take(source, datagram)
            if len(datagram) == self.directory.params.packet_size:
                sending = stack.send(endpoint.port, source, reference.receipt(datagram))
                receipts.add(asyncio.create_task(sending))

        self.callback(lambda: [task.cancel() for task in receipts])
        stack.sockets[endpoint.port] = take
        peer.transmit = lambda to, datagram: stack.send(endpoint.port, to, datagram)
        return peer
