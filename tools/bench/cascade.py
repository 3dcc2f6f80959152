"""What one batch costs a cascade's mix: a real node in its own process, TLS and history included.

This process plays the mixes before and after it. The round is hours long and ends just after the
node has started, so that there is time to make the packets and no deadline is near.
"""

import asyncio
import contextlib
import hmac
import itertools
import os
import re
import signal
import struct
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from ..binding import _linux  # type: ignore[attr-defined]
from ..console import ProcessConsole
from ..keygen import AuthorityFolder, Keyring, generate
from ..model import suites
from ..model.errors import SphinxnetError
from ..model.plan import Plan
from ..node.address import Address
from ..node.rounds import link, tls
from ..node.rounds.link import Frame, Link
from ..node.rounds.listener import Listener
from ..node.rounds.neighbours import peer_of
from ..ports import free_base_port

_NODES = {"clients": 1, "mixes": 3, "servers": 1}
_BEFORE, _MIX, _AFTER = "mix-1", "mix-2", "mix-3"
_PLACE, _BODY_SIZE, _REPLY_SIZE = 1, 169, 146
_HEADER = struct.Struct("!BBII")
_START_S = 4
_ANY_SIZE = 1 << 30


@dataclass(frozen=True)
class Cost:
    threads: int
    processor_s: float
    """For each packet, there and back."""
    wall_s: float
    peak_bytes: int
    """Of the whole process."""


def measure(packets: int = 100_000, threads: Sequence[int] = (1, 2)) -> list[Cost]:
    """One node for each number of threads that this machine has cores for."""
    counts = [count for count in threads if count <= len(os.sched_getaffinity(0))]
    with tempfile.TemporaryDirectory(prefix="sphinxnet-") as path:
        return asyncio.run(_measure(Path(path), packets, counts))


async def _measure(path: Path, packets: int, counts: Sequence[int]) -> list[Cost]:
    end, round_s = next(
        (end, round_s)
        for end in itertools.count(int(time.time()) + _START_S * len(counts))
        for round_s in range(7200, 86400)
        if end % round_s == 0
    )
    network = {"round_s": round_s, "key_period_s": 400 * round_s}
    plan = Plan.parse({"nodes": _NODES, "network": network})
    base_port = free_base_port(len(plan.members) + len(counts))
    members = [member.on_loopback(base_port) for member in plan.members]
    keyring = generate(members, plan.params, now=end - round_s, periods=3)
    ports = range(base_port + len(members) + 1, base_port + len(members) + len(counts) + 1)

    async with contextlib.AsyncExitStack() as stack:
        stack.enter_context(contextlib.closing(_successor(keyring)))
        nodes = [ProcessConsole(_MIX) for _ in counts]
        for node, port, count in zip(nodes, ports, counts, strict=True):
            AuthorityFolder(path / str(port)).create(keyring)
            stack.push_async_callback(node.stop, signal.SIGKILL)
            await node.start_linux(path / str(port), "--listen", f"127.0.0.1:{port}")
            os.sched_setaffinity(node.pid, sorted(os.sched_getaffinity(0))[:count])
        request = await asyncio.to_thread(_request, keyring, end - round_s, packets)
        await asyncio.sleep(end - time.time())

        costs = []
        for node, port, count in zip(nodes, ports, counts, strict=True):
            processor_s, wall_s = _processor_s(node.pid), time.monotonic()
            await _exchange(keyring, port, request)
            processor_s, wall_s = _processor_s(node.pid) - processor_s, time.monotonic() - wall_s
            stats = await node.stats()
            if (stats["forwarded"], stats["rounds"]) != (packets, 1):
                raise SphinxnetError(f"the mix passed on {stats['forwarded']} of {packets} packets")
            costs.append(Cost(count, processor_s / packets, wall_s / packets, _peak(node.pid)))
        return costs


def _request(keyring: Keyring, start: int, packets: int) -> bytes:
    """Packets that open at this mix, with random bytes for the hops after it."""
    directory = keyring.directory
    private_key = keyring.seeds[_MIX].private_key(start // directory.params.key_period_s)
    salt = hmac.digest(b"sphinx rounds 1", directory.routes_hash + start.to_bytes(4), "sha256")

    def some(count: int) -> bytes:
        made, out = bytearray(), _linux.ffi.new("uint8_t[32]")
        for _ in range(count):
            alpha, body = os.urandom(31) + b"\1", os.urandom(_BODY_SIZE)
            _linux.lib.sphinx_scalarmult(directory.params.suite, private_key, alpha, out)
            hop_key = hmac.digest(salt, bytes([_PLACE, 0, 0]) + bytes(out), "sha256")
            _linux.lib.sphinx_stream(hop_key, 1, out, len(out))
            made += alpha + hmac.digest(bytes(out), body, "sha256")[:16] + body
        return bytes(made)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        parts = pool.map(some, (min(1000, packets - done) for done in range(0, packets, 1000)))
        return b"".join([_HEADER.pack(1, 1, start, packets), *parts])


def _identity(keyring: Keyring, name: str) -> tls.Identity:
    return tls.Identity(suites.link_key(keyring.keys[name]))


async def _greet(other: Link, keyring: Keyring) -> None:
    await other.send(Frame.HELLO, keyring.directory.serial.to_bytes(4))
    await other.receive(Frame.HELLO, _ANY_SIZE)


def _successor(keyring: Keyring) -> Listener:
    async def serve(caller: Link) -> None:
        await _greet(caller, keyring)
        *_, start, count = _HEADER.unpack_from(await caller.receive(Frame.BATCH, _ANY_SIZE))
        replies = _HEADER.pack(1, 2, start, count) + bytes(count * _REPLY_SIZE)
        await caller.send(Frame.REPLIES, replies)
        await caller.finish(60)

    address = Address.resolve(keyring.directory.find(_AFTER).place)
    listener = Listener(address, _identity(keyring, _AFTER), serve, lambda *_: None)
    listener.admit([peer_of(keyring.directory.find(_MIX))])
    return listener


async def _exchange(keyring: Keyring, port: int, request: bytes) -> None:
    entry = keyring.directory.find(_MIX)
    mix = link.Peer(entry.id, entry.name, entry.link_key, ("127.0.0.1", port))
    try:
        context = _identity(keyring, _BEFORE).calling(mix.link_key)
        with contextlib.closing(await link.call(mix, context)) as called:
            await _greet(called, keyring)
            await called.send(Frame.BATCH, request)
            await called.receive(Frame.REPLIES, _ANY_SIZE)
    except link.LinkError as error:
        raise SphinxnetError(f"the mix did not take the batch: {error}") from error


def _processor_s(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _peak(pid: int) -> int:
    found = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    assert found
    return 1024 * int(found[1])
