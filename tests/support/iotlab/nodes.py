"""What runs behind a serial port: a node that starts with no key, directory or time."""

import asyncio
import signal
import time
from collections import Counter

from sphinxnet.binding import CNode, Host, Tables, _linux
from sphinxnet.console import ProcessConsole
from sphinxnet.model.lowpan import ALL_ROUTERS

TABLES = Tables(64, 64, 4096, 4096, 64, 32, 64, staged_bytes=8192)


class LinuxShell(Host):
    """The Linux node's engine and shell. `air` has the running nodes, by endpoint.

    `sphinxnet node` would not do: it starts with a key and an authority, and has no radio address.
    """

    def __init__(self, board, air):
        self._board, self._air = board, air
        self._loop = asyncio.get_running_loop()
        self._engine = self._endpoint = self._timer = self._on_since = None
        self._radio = Counter()

    async def boot(self):
        self._engine = CNode(_linux, self, TABLES, seek=ALL_ROUTERS)
        self.print("sphinx: ready")

    async def halt(self):
        engine, self._engine = self._engine, None
        if engine:
            engine.close()

    async def type(self, line):
        if line.startswith("testbed channel "):  # RIOT's alone
            self.print(f"testbed: channel {line.split()[2]}")
        elif self._engine:
            self._engine.command(line)
            self._wake()

    def now(self):
        return time.monotonic_ns() // 1_000_000

    def print(self, line):
        if self._engine:
            self._board.print(line)

    def open(self, entry):
        assert entry.endpoint not in self._air, "two nodes have one address"
        self._endpoint = entry.endpoint
        self._air[entry.endpoint] = self

    def close(self):
        self._air.pop(self._endpoint, None)

    def transmit(self, to, datagram):
        self._board.transmissions.append(time.time())
        if to in self._air:
            self._loop.call_soon(self._air[to].receive, self._endpoint, datagram)
        elif router := self._air.get("router"):
            self._loop.call_soon(router.forward, self._endpoint, datagram)
        return True

    def radio(self, on):
        if self._on_since is not None:
            self._radio["radio_on_ms"] += self.now() - self._on_since
        self._on_since = self.now() if on else None
        self._radio["radio_wakes"] += on

    def counters(self):
        return self._radio

    def receive(self, source, datagram):
        if self._engine:
            self._engine.input(source, datagram)
            self._wake()

    def _step(self):
        if self._engine:
            self._engine.step()
            self._wake()

    def _wake(self):
        if self._timer:
            self._timer.cancel()
        if (due := self._engine.deadline()) is not None:
            self._timer = self._loop.call_later(max(0, due - self.now()) / 1000, self._step)


class NativeShell:
    """A RIOT native image. Like a board's, its radio's address is not the directory's."""

    def __init__(self, board, firmware, medium, folder):
        self._console = ProcessConsole(board.name)
        self._console.listeners.append(board.print)
        self._folder = folder / board.name
        self._argv = [
            *(str(firmware.absolute()), "-z", medium.address),
            f"--eui64=de:ad:00:00:00:00:00:{board.number:02x}",
        ]

    async def boot(self):
        self._folder.mkdir(parents=True, exist_ok=True)
        await self._console.start(self._argv, cwd=self._folder)
        await self._console.expect("sphinx: ready")

    async def halt(self):
        await self._console.stop(signal.SIGKILL)

    async def type(self, line):
        await self._console.write(line)
