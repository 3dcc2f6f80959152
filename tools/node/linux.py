"""Runs an engine in asyncio."""

import asyncio
import errno
import time
from collections.abc import Callable, Mapping

from ..binding import CDirectory, CNode, Host, Tables, _linux  # type: ignore[attr-defined]
from ..binding.node import NodeError
from ..model import files
from ..model.directory import Directory, Entry, authority_point
from ..model.endpoint import Endpoint
from ..model.errors import SphinxnetError
from ..model.folder import Folder
from .history import Keeper
from .tally import Tally
from .udp import Sockets

TABLES = Tables(
    pool=1024,
    recent=1024,
    tags=524_288,
    ids=16_384,
    answers=1024,
    messages=256,
    tickets=1024,
    staged_bytes=4 << 20,
)

_CLOCK_STEP_MS = 50


class LinuxNode(Host):
    """Make it in a running event loop. Call wake() after each direct call of its engine."""

    keeps_history = True

    def __init__(
        self,
        folder: Folder,
        name: str,
        on_line: Callable[[str], None],
        tally: Tally | None = None,
        *,
        trace: bool = False,
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._folder = folder
        self._on_line = on_line
        self._sockets: Sockets | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._clock_offset: int | None = None
        self._tally = tally or Tally()
        self._keeper: Keeper | None = None
        self.admits: Callable[[], bool] = lambda: True
        """While False, packets get no receipt, so the previous hop keeps them."""

        directory = folder.directory()
        self.entry = directory.find(name)
        key = folder.private_key(self.entry, directory.suite)
        authority = authority_point(folder.authority())
        self.engine = CNode(_linux, self, TABLES, trace=trace)
        self.engine.trust(authority)
        self.engine.set_directory(CDirectory(_linux.ffi, directory))
        self.engine.set_key(key, unused=False)

    @property
    def directory(self) -> Directory:
        return self.engine.directory

    def start(self) -> None:
        self._follow_clock()
        try:
            self.engine.start()
        except NodeError as error:
            if error.errno in (errno.EADDRINUSE, errno.EADDRNOTAVAIL):
                raise SphinxnetError(f"{error}: {self.entry.endpoint}") from error
            raise
        self.wake()

    def reload(self) -> bool:
        """Take the folder's directory again. False after an error line, and the old one stays."""
        try:
            signed = files.read(self._folder.directory_file)
        except SphinxnetError as error:
            self.print(f"sphinx: error: directory refused: {error}")
            return False
        self._follow_clock()
        try:
            self.engine.load(signed)
        except SphinxnetError as error:
            self.print(f"sphinx: error: {error}")
            return False
        self.engine.show_directory()
        if not (status := self.engine.status()).running and not self.engine.held_back:
            self.print(
                "sphinx: stopped: "
                + (
                    "the directory has changed for this node"
                    if status.listed
                    else "the key is not in the directory"
                )
            )
            if status.listed:
                self.engine.command("sphinx start")
        self.wake()
        return True

    def shut_down(self) -> None:
        """Give each message its result, save the node's history and destroy its key."""
        if self._timer:
            self._timer.cancel()
        self.engine.close()

    def command(self, line: str) -> None:
        self._follow_clock()
        self.engine.command(line)
        self.wake()

    def stats(self) -> dict[str, int]:
        return {
            "version": 1,
            **self.engine.counters(),
            "pool": self.engine.status().held,
            **self.counters(),
        }

    def counters(self) -> Mapping[str, int]:
        return self._tally.counts

    def wake(self) -> None:
        self._record()
        due = self.engine.deadline()
        if due is None:
            return
        when = self._loop.time() + max(0, due - self.now()) / 1000
        # An earlier timer stays: if each datagram replaced it, a flood would put it off for ever.
        if not self._timer or when < self._timer.when():
            if self._timer:
                self._timer.cancel()
            self._timer = self._loop.call_at(when, self._step)

    def now(self) -> int:
        return time.clock_gettime_ns(time.CLOCK_BOOTTIME) // 1_000_000

    def print(self, line: str) -> None:
        self._on_line(line)

    def transmit(self, to: Endpoint, datagram: bytes) -> bool:
        return self._sockets is not None and self._sockets.send(to, datagram)

    def open(self, entry: Entry) -> None:
        # Only the process that holds the port may take the history.
        self._sockets = Sockets(entry.endpoint, self._input)
        self.entry = entry
        self._keeper = Keeper(self._folder, entry, self.engine, self._tally)

    def close(self) -> None:
        if self._keeper:
            self._keeper.close()
            self._keeper = None
        if self._sockets:
            self._sockets.close()
            self._sockets = None

    def _input(self, source: Endpoint, datagram: bytes) -> None:
        if len(datagram) == self.directory.params.packet_size and not self.admits():
            self._tally.counts["drop_paused"] += 1
            return
        self.engine.input(source, datagram)
        self.wake()

    def _record(self) -> None:
        # The step that accepts a packet never transmits it, so the journal is always ahead.
        try:
            if self._keeper:
                self._keeper.commit()
        except SphinxnetError as error:
            self.print(f"sphinx: error: {error}; the node stops, as it could let replays through")
            self.engine.command("sphinx stop")

    def _step(self) -> None:
        self._timer = None
        self._follow_clock()
        try:
            self.engine.step()
        finally:
            self.wake()

    def _follow_clock(self) -> None:
        unix_ms = time.time_ns() // 1_000_000
        offset = unix_ms - self.now()
        if self._clock_offset is None or abs(offset - self._clock_offset) > _CLOCK_STEP_MS:
            self._clock_offset = offset
            try:
                self.engine.set_time(unix_ms, force=True)
            except SphinxnetError as error:
                self.print(f"sphinx: error: the system's clock was set back; {error}")
