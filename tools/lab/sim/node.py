"""A simulated board: the C engine in the loop of the RIOT port, each step taking its time."""

import asyncio
from collections import deque
from collections.abc import Mapping

from ...binding import CDirectory, CNode, Host
from ...console import Console
from ...model import lowpan
from ...model.boards import PACE_MS, Board
from ...model.directory import Entry
from ...model.endpoint import Endpoint
from ..radio.channel import Channel
from . import _simulated  # type: ignore[attr-defined]
from .plain import Plain
from .stack import Stack

UNIX_START_S = 1_800_000_000
_work = _simulated.lib.sim_work


class SimNode(Console, Host):
    def __init__(self, directory: CDirectory, entry: Entry, board: Board, channel: Channel) -> None:
        super().__init__(entry.name)
        address = lowpan.eui64(entry.endpoint)
        assert address
        self._loop = asyncio.get_running_loop()
        self._board = board
        self._port = entry.endpoint.port
        self._stack = Stack(channel, address, board.reassembly_slots)
        self._plain = Plain(self._stack, self.feed)
        self._commands: deque[str] = deque()
        self._inbox: deque[tuple[Endpoint, bytes]] = deque()
        self._output: deque[str | tuple[Endpoint, bytes]] = deque()
        self._wake = asyncio.Event()
        self.engine = CNode(_simulated, self, board.tables, pace_ms=PACE_MS, ask_clocks=True)
        self.engine.set_directory(directory)

    def boot(self, private_key: bytes, *, unused: bool = True, with_time: bool = True) -> None:
        self.engine.set_key(private_key, unused=unused)
        if with_time:
            self.engine.set_time(1000 * UNIX_START_S + self.now())
        self.engine.start()
        self._task = asyncio.create_task(self._run())

    async def power_off(self) -> None:
        if self.gone:
            return
        self.lost("has been switched off")
        self._stack.detach()
        self._plain.stop()
        self.engine.close()
        if task := getattr(self, "_task", None):
            task.cancel()
            await asyncio.wait([task])
            if not task.cancelled():
                task.result()

    async def write(self, line: str) -> None:
        if line.startswith("plain "):
            self._plain.command(line)
        else:
            self._commands.append(line)
            self._wake.set()

    def now(self) -> int:
        return int(self._loop.time() * 1000 + 1e-3)

    def transmit(self, to: Endpoint, datagram: bytes) -> bool:
        self._output.append((to, datagram))
        return True

    def print(self, line: str) -> None:
        self._output.append(line)

    def open(self, entry: Entry) -> None:
        self._stack.sockets[self._port] = self._enqueue

    def close(self) -> None:
        del self._stack.sockets[self._port]
        self._inbox.clear()

    def counters(self) -> Mapping[str, int]:
        return self._stack.counters()

    def _enqueue(self, source: Endpoint, datagram: bytes) -> None:
        if len(self._inbox) == self._board.socket_queue:
            self._stack.drops["queue_full"] += 1
        else:
            self._inbox.append((source, datagram))
            self._wake.set()

    async def _run(self) -> None:
        await self._flush()
        while True:
            if self._commands:
                self._start_clock()
                self.engine.command(self._commands.popleft())
                await self._finish()
            for _ in range(self._board.socket_queue):
                if not self._inbox:
                    break
                self._start_clock()
                self.engine.input(*self._inbox.popleft())
                await self._finish()

            due = self.engine.deadline()
            if due is not None and due <= self.now():
                self._start_clock()
                self.engine.step()
                await self._finish()
            elif not self._inbox and not self._commands:
                await self._sleep_until(due)

    def _start_clock(self) -> None:
        _work.agreements = _work.symmetric = 0

    async def _finish(self) -> None:
        """The engine's call took no virtual time, so its effects wait as long as it would have."""
        board = self._board
        if busy_ms := _work.agreements * board.agreement_ms + _work.symmetric * board.symmetric_ms:
            await asyncio.sleep(busy_ms / 1000)
        await self._flush()

    async def _flush(self) -> None:
        while self._output:
            item = self._output.popleft()
            if isinstance(item, str):
                self.feed(item)
            else:
                await self._stack.send(self._port, *item)

    async def _sleep_until(self, due: int | None) -> None:
        self._wake.clear()
        timer = None if due is None else self._loop.call_at(due / 1000, self._wake.set)
        await self._wake.wait()
        if timer:
            timer.cancel()
