"""A simulated board: the C engine in the loop of the RIOT port, each step taking its time."""

import asyncio
import functools
from collections import deque
from collections.abc import Callable, Iterable, Mapping

from ...binding import CNode, Host
from ...console import Console
from ...model import lowpan
from ...model.boards import PACE_MS
from ...model.directory import Entry, Role
from ...model.endpoint import Endpoint
from ...radio.channel import Channel
from ...radio.stack import Stack
from ..run.platform import Run
from . import _simulated  # type: ignore[attr-defined]
from .exchange import LINGER_S
from .plain import Plain

UNIX_START_S = 1_800_000_000
_FACT_SIZE = 16
_JOURNALLED = (0x84, 0x85)
"""The facts that a continuous board keeps in flash: delivered ids, and a clock's time."""
_work = _simulated.lib.sim_work


class SimNode(Console, Host):
    def __init__(self, run: Run, entry: Entry, channel: Channel, drift: float = 0) -> None:
        """Its clock gains `drift` seconds in each."""
        super().__init__(entry.name)
        self._loop, self._run_watch, self._board = asyncio.get_running_loop(), run.watch, run.board
        self._port, self._ms_a_second = entry.endpoint.port, 1000 * (1 + drift)
        address = lowpan.radio_address(entry.endpoint)
        self._stack = Stack(channel, address, run.board.reassembly_slots)
        self._plain = Plain(self._stack, self.feed)
        self._commands: deque[str] = deque()
        self._inbox: deque[tuple[Endpoint, bytes]] = deque()
        self._output: deque[str | bool | tuple[Endpoint, bytes]] = deque()
        """Lines, switches of the radio, and datagrams."""
        self._wake = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        self._on_since: float | None = self._loop.time()
        self._radio_s = self.processor_s = 0.0
        if run.plan.rounds and entry.roles == Role.CLIENT:
            self._board = self._board.for_sensor()
        self._application: Callable[[int], Iterable[str]] = lambda _: ()
        self._journal = b""
        self.spoils = False
        """Whether it is a sensor that spoils its sum."""
        self.engine = self._new_engine()

    def power_on(self) -> None:
        """After power_off(). The new engine lacks everything, as the first did."""
        self.gone, self.engine = None, self._new_engine()
        self._output.clear()
        self._switch(on=True)

    def each_tick(self, application: Callable[[int], Iterable[str]]) -> None:
        """Its commands run within the tick's callback."""
        self._application = application

    def boot(self, private_key: bytes, *, unused: bool = True, with_time: bool = True) -> None:
        """The engine must have its directory."""
        self.engine.set_key(private_key, unused=unused)
        if with_time:
            self.engine.set_time(1000 * UNIX_START_S + self.now())
        self.engine.start()
        self._task = self._run_watch.spawn(self._run())

    async def power_off(self) -> None:
        if self.gone:
            return
        self.lost("has been switched off")
        self.keeps_history = True  # only for this, as each fact would cost time
        facts = self.engine.export_history() or self._journal
        self.keeps_history = False
        each = (facts[at : at + _FACT_SIZE] for at in range(0, len(facts), _FACT_SIZE))
        self._journal = b"".join(fact for fact in each if fact[0] in _JOURNALLED)
        self.engine.close()
        self._switch(on=False)
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    def call(self, function: Callable[[CNode], object]) -> None:
        """Do something to the engine that has no command."""
        function(self.engine)
        self._wake.set()

    @property
    def radio_s(self) -> float:
        return self._radio_s + (0 if self._on_since is None else self._loop.time() - self._on_since)

    async def write(self, line: str) -> None:
        if line.startswith("plain "):
            self._plain.command(line)
        else:
            self._commands.append(line)
            self._wake.set()

    def now(self) -> int:
        return int(self._loop.time() * self._ms_a_second + 1e-3)

    def transmit(self, to: Endpoint, datagram: bytes) -> bool:
        self._output.append((to, datagram))
        return True

    def radio(self, on: bool) -> None:
        self._output.append(on)

    def print(self, line: str) -> None:
        self._output.append(line)

    def open(self, entry: Entry) -> None:
        if self._journal:
            self.engine.import_history(self._journal, complete=False)
        self._stack.sockets[self._port] = self._enqueue

    def close(self) -> None:
        del self._stack.sockets[self._port]
        self._inbox.clear()

    def counters(self) -> Mapping[str, int]:
        return self._stack.counters()

    def _new_engine(self) -> CNode:
        tables, seek = self._board.tables, lowpan.ALL_ROUTERS
        engine = CNode(_simulated, self, tables, pace_ms=PACE_MS, ask_clocks=True, seek=seek)
        engine.on_round(self._tick)
        return engine

    def _tick(self, start: int) -> None:
        for line in self._application(start):
            self.engine.command(line)

    def _enqueue(self, source: Endpoint, datagram: bytes) -> None:
        if len(self._inbox) == self._board.socket_queue:
            self._stack.drops["queue_full"] += 1
        else:
            self._inbox.append((source, datagram))
            self._wake.set()

    async def _run(self) -> None:
        while True:
            await self._flush()
            if self._commands:
                await self._work(functools.partial(self.engine.command, self._commands.popleft()))
            for _ in range(self._board.socket_queue):
                if not self._inbox:
                    break
                await self._work(functools.partial(self.engine.input, *self._inbox.popleft()))

            due = self.engine.deadline()
            if due is not None and due <= self.now():
                await self._work(self.engine.step)
            elif not self._inbox and not self._commands:
                await self._sleep_until(due)

    async def _work(self, call: Callable[[], object]) -> None:
        """The call takes no virtual time, so its effects wait as long as it would have."""
        _work.agreements = _work.symmetric = _work.tabled = _work.hops = 0
        _simulated.lib.sim_tables, _simulated.lib.sim_spoils = self._board.key_tables, self.spoils
        call()
        busy_s = self._board.work_s(_work.agreements, _work.symmetric, _work.tabled, _work.hops)
        if busy_s:
            self.processor_s += busy_s
            await asyncio.sleep(busy_s)
        await self._flush()

    async def _flush(self) -> None:
        driver = self._board.driver
        while self._output:
            item = self._output.popleft()
            if isinstance(item, str):
                self.feed(item)
            elif isinstance(item, bool):
                self._switch(on=item)
                if item:
                    await asyncio.sleep(driver.wake_us / 1e6)
            else:
                start = self._loop.time()
                await self._stack.send(self._port, *item)
                self.processor_s += driver.spins * (self._loop.time() - start)

    def _switch(self, *, on: bool) -> None:
        station, now = self._stack.station, self._loop.time()
        lingering_s = min(LINGER_S, max(0, station.acknowledging_until / 1e6 - now))
        self._radio_s = self.radio_s + lingering_s * (not on)
        self._on_since, station.asleep = now if on else None, not on

    async def _sleep_until(self, due: int | None) -> None:
        self._wake.clear()
        timer = None if due is None else self._loop.call_at(due / self._ms_a_second, self._wake.set)
        await self._wake.wait()
        if timer:
            timer.cancel()
