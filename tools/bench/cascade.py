"""A whole cascade under load: three mixes and a server, each a real node in its own process.

This process plays the gateway and its sensors. Rounds and deadlines are real, so it waits for a
round's end. The server runs by itself in one round, and publishes to Mosquitto in a later one.
"""

import asyncio
import contextlib
import ctypes
import re
import shutil
import signal
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from ipaddress import IPv4Address
from pathlib import Path

from ..console import ProcessConsole
from ..keygen import AuthorityFolder, generate
from ..model import suites
from ..model.errors import SphinxnetError
from ..model.plan import Plan
from ..node.rounds import link, tls
from ..node.rounds.link import Frame
from ..node.rounds.neighbours import peer_of
from ..ports import free_base_port
from ..tasks import all_of
from .crowd import Crowd

ROUND_S = 60
_MIXES, _SERVER, _GATEWAY = ("mix-1", "mix-2", "mix-3"), "server-1", "gateway-1"
_LOOPBACK, _TOPIC = IPv4Address("127.0.0.1"), "readings"
_ANY_SIZE = 1 << 30


@dataclass(frozen=True)
class Cost:
    processor_s: float
    """Of all threads, in the kernel too."""
    peak_bytes: int


@dataclass(frozen=True)
class Round:
    sensors: int
    acknowledged: int
    took_s: float
    """From the round's end until the gateway has all replies and tickets."""
    allowed_s: float
    published: int | None
    published_s: float | None
    """From the round's end until a subscriber has the last reading. None without MQTT."""
    costs: dict[str, Cost]


def measure(sensors: int, round_s: int = ROUND_S) -> list[Round]:
    """The round with MQTT is left out if Mosquitto is not installed."""
    with tempfile.TemporaryDirectory(prefix="sphinxnet-") as path:
        return asyncio.run(_Bench(Path(path), sensors, round_s).run())


def processor_s(pid: int) -> float:
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise SphinxnetError("a node has ended")
    return time.clock_gettime(clock.value)


class _Bench:
    def __init__(self, path: Path, sensors: int, round_s: int) -> None:
        nodes = {"clients": sensors, "mixes": len(_MIXES), "servers": 1, "gateways": 1}
        plan = Plan.parse({"nodes": nodes, "network": {"round_s": round_s}})
        on_linux = [member for member in plan.members if not member.name.startswith("client")]
        base_port = free_base_port(len(on_linux) + 1)
        ports = {member.name: base_port + n for n, member in enumerate(on_linux, 1)}
        members = [m.at(_LOOPBACK, ports[m.name]) if m.name in ports else m for m in plan.members]
        self._path, self._sensors, self._round_s = path, sensors, round_s
        self._broker_port = base_port + len(on_linux) + 1
        self._keyring = generate(members, plan.params, now=time.time() - round_s, periods=3)
        AuthorityFolder(path / "net").create(self._keyring)
        began = time.monotonic()
        self._crowd = Crowd(self._keyring)
        self._building_s = 3 * (time.monotonic() - began) + 1

    async def run(self) -> list[Round]:
        async with self._running(_MIXES) as mixes:
            async with self._running([_SERVER]) as server:
                rounds = [await self._round(mixes + server)]
            if broker := shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin"):
                url = f"mqtt://{_LOOPBACK}:{self._broker_port}/{_TOPIC}"
                async with (
                    self._subscribed(broker) as subscriber,
                    self._running([_SERVER], "--forward", url) as server,
                ):
                    rounds.append(await self._round(mixes + server, subscriber))
        return rounds

    @contextlib.asynccontextmanager
    async def _running(
        self, names: Sequence[str], *options: str
    ) -> AsyncIterator[list[ProcessConsole]]:
        nodes = [ProcessConsole(name) for name in names]
        try:
            await all_of(node.start_linux(self._path / "net", *options) for node in nodes)
            yield nodes
        finally:
            await all_of(node.stop() for node in nodes)

    @contextlib.asynccontextmanager
    async def _subscribed(self, program: str) -> AsyncIterator[ProcessConsole]:
        settings = self._path / "mosquitto.conf"
        listener = f"listener {self._broker_port} {_LOOPBACK}"
        settings.write_text(f"{listener}\nallow_anonymous true\nmax_queued_messages 0\n")
        broker, subscriber = ProcessConsole("mosquitto"), ProcessConsole("mosquitto_sub")
        try:
            await broker.start([program, "-c", settings])
            await broker.expect(r".*mosquitto version \S+ running")
            where = "-h", str(_LOOPBACK), "-p", str(self._broker_port)
            await subscriber.start(["mosquitto_sub", *where, "-t", _TOPIC])
            yield subscriber
        finally:
            await all_of(each.stop(signal.SIGKILL) for each in (subscriber, broker))

    async def _round(
        self, nodes: Sequence[ProcessConsole], subscriber: ProcessConsole | None = None
    ) -> Round:
        end, request = 0, b""
        while time.time() > end - self._round_s / 20:
            end = (int(time.time() + self._building_s) // self._round_s + 1) * self._round_s
            request = await asyncio.to_thread(self._crowd.request, end - self._round_s)
        readings: dict[str, float] = {}
        if subscriber:
            subscriber.listeners.append(lambda line: readings.update({line: time.time()}))

        await asyncio.sleep(end - self._round_s / 30 - time.time())
        before = [processor_s(node.pid) for node in nodes]
        response = await self._exchange(request, end)
        took_s = time.time() - end
        while subscriber and len(readings) < self._sensors and time.time() < end + self._round_s:
            await asyncio.sleep(0.05)
        await asyncio.sleep(self._round_s / 60)
        costs = {
            node.name: Cost(processor_s(node.pid) - earlier, _peak(node.pid))
            for node, earlier in zip(nodes, before, strict=True)
        }
        return Round(
            *(self._sensors, self._crowd.acknowledged(response), took_s, self._round_s / 5),
            len(readings) if subscriber else None,
            max(readings.values()) - end if readings else None,
            costs,
        )

    async def _exchange(self, request: bytes, end: int) -> bytes:
        directory = self._keyring.directory
        mix = peer_of(directory.cascade[0])
        context = tls.Identity(suites.link_key(self._keyring.keys[_GATEWAY])).calling(mix.link_key)
        try:
            with contextlib.closing(await link.call(mix, context)) as called:
                await called.send(Frame.HELLO, directory.serial.to_bytes(4))
                await called.receive(Frame.HELLO, _ANY_SIZE)
                await asyncio.sleep(end - time.time())
                await called.send(Frame.BATCH, request)
                return bytes(await called.receive(Frame.REPLIES, _ANY_SIZE))
        except link.LinkError as error:
            raise SphinxnetError(f"the first mix did not take the batch: {error}") from error


def _peak(pid: int) -> int:
    found = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    assert found
    return 1024 * int(found[1])
