"""The Linux nodes of a simulated network of rounds.

Their work takes no time, their clocks are right, and a wire loses nothing unless it is cut.
"""

import asyncio
from collections.abc import Callable, Mapping

from ...binding import CNode, Host
from ...binding.wired import Batch, Report, Request, Wired
from ...console import Console
from ...model.directory import Entry
from ...model.endpoint import Endpoint
from ...model.seeds import Seed
from ...model.tables import Tables
from ...radio.router import Router
from ..run.rounds import Attendance
from . import _simulated  # type: ignore[attr-defined]
from .node import UNIX_START_S

_WIRE_S = 0.002


class WiredNode(Console, Host):
    """A mix or the server. `peers` has all wired nodes, by id."""

    def __init__(
        self, entry: Entry, peers: dict[int, "WiredNode"], tables: Tables, seed: Seed | None = None
    ) -> None:
        super().__init__(entry.name)
        self._id, self._peers, self._seed = entry.id, peers, seed
        self._loop = asyncio.get_running_loop()
        self._timer: asyncio.TimerHandle | None = None
        self._tables, self._history = tables, b""
        self.cut: set[int] = set()
        """The peers that it cannot reach."""
        self.on_batch: Callable[[], None] = lambda: None
        """Is told before it opens packets."""
        self.on_report: Callable[[Report], None] = lambda _: None
        self.power_on()
        peers[entry.id] = self

    def power_on(self) -> None:
        """A new engine, which lacks everything but the history."""
        self.gone, self.engine = None, CNode(_simulated, self, self._tables, trace=True)
        self.wired = Wired(_simulated, self.engine)

    def boot(self, private_key: bytes) -> None:
        """The engine must have its directory."""
        self.engine.set_key(private_key, unused=True)
        self.engine.set_time(1000 * UNIX_START_S + self.now())
        self.engine.start()
        self.work()

    async def power_off(self) -> None:
        if not self.gone:
            self.lost("has been switched off")
            self._history += self.engine.new_facts()
            self.engine.close()

    def work(self) -> None:
        """Do all that is due. Any call of the engine must be followed by this one."""
        if self._timer:
            self._timer.cancel()
        while not self.gone:
            for output in self.wired.outputs():
                if isinstance(output, Batch):
                    self._open(output)
                    continue
                peer = self._peers[output.peer]
                take = peer._request if isinstance(output, Request) else peer._response
                if output.peer not in self.cut:
                    self._loop.call_later(_WIRE_S, take, self._id, output.data)
            for report in self.wired.reports():
                self.on_report(report)
            if (due := self.engine.deadline()) is None:
                break
            if due > self.now():
                self._timer = self._loop.call_at(due / 1000, self.work)
                break
            self.engine.step()

    async def write(self, line: str) -> None:
        self.engine.command(line)
        self.work()

    def now(self) -> int:
        return int(self._loop.time() * 1000 + 1e-3)

    def transmit(self, to: Endpoint, datagram: bytes) -> bool:
        return False

    def print(self, line: str) -> None:
        self.feed(line)

    def open(self, entry: Entry) -> None:
        self.engine.import_history(self._history, complete=True)

    def close(self) -> None:
        pass

    def counters(self) -> Mapping[str, int]:
        return self.wired.counters()

    def _open(self, batch: Batch) -> None:
        assert self._seed
        self._seed = self._seed.at(batch.period) or self._seed
        if key := self._seed.private_key(batch.period):
            batch.set_key(key)
        if batch.count:
            self.on_batch()
        batch.open(0, batch.count)
        batch.commit()

    def _request(self, sender: int, data: bytes) -> None:
        if self.gone or self.wired.request(sender, data):
            self._loop.call_later(_WIRE_S, self._peers[sender]._response, self._id, b"")
        self.work()

    def _response(self, sender: int, data: bytes) -> None:
        if not self.gone:
            self.wired.response(sender, data)
            self.work()


class Gateway(WiredNode):
    def __init__(
        self,
        entry: Entry,
        peers: dict[int, WiredNode],
        tables: Tables,
        router: Router,
        attendance: Attendance,
    ) -> None:
        super().__init__(entry, peers, tables)
        self._router, self._attendance = router, attendance
        router.uplink = self._input

    def transmit(self, to: Endpoint, datagram: bytes) -> bool:
        self._attendance.answered(to, datagram)
        self._router.send(to, datagram)
        return True

    def counters(self) -> Mapping[str, int]:
        return self._router.counters()

    def _input(self, source: Endpoint, datagram: bytes) -> None:
        if not self.gone:
            self._attendance.asked(source, datagram)
            self.engine.input(source, datagram)
            self.work()
