"""A folder's nodes, from their start to their end."""

import asyncio
import contextlib
import fcntl
import logging
import resource
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Self

from ..model.directory import Entry, Role
from ..model.errors import SphinxnetError
from ..model.folder import Folder
from ..node.status import words
from ..node.status.report import Cause, Fault, Report
from .boards import Board, Radio
from .border import BorderRouter
from .console import SharedConsole
from .layout import Layout
from .linux import Embedded, Warnings

_POLL_S = 0.2
_BOARD_POLL_S = 0.02
_log = logging.getLogger("sphinxnet")

_WARNINGS = Warnings(logging.WARNING)


def _place_in_line(entry: Entry) -> tuple[int, int]:
    """A node starts after those that it calls, so that it finds them at once."""
    return 0 if entry.in_routes else 1 if entry.roles == Role.GATEWAY else 2, -entry.id


def _hindrance(report: Report, hopeless: Collection[int]) -> str | None:
    """What keeps messages from getting through, other than those of the `hopeless` groups."""
    if report.own and report.own.group in hopeless:
        return None
    flows = not report.has_rounds or (report.rounds and report.rounds[-1].cause == Cause.THROUGH)
    if not flows or not report.running or Fault.NOT_READY in report.faults:
        return report.verdict
    if absent := [each.name for each in report.absent if each.group not in (0, *hopeless)]:
        return f"{words.some(absent)} did not send."
    return None


class LocalNetwork(contextlib.AsyncExitStack):
    """Runs inside `async with`. `on_line` gets a node's name and each line that it prints."""

    def __init__(
        self,
        folder: Folder,
        on_line: Callable[[str, str], None],
        *,
        firmware: Path | None = None,
        router: Path | None = None,
        trace: bool = False,
    ) -> None:
        super().__init__()
        self.folder, self.directory = folder, folder.directory()
        self.layout = Layout.of(folder, self.directory, native=bool(firmware), routed=bool(router))
        self._radio = firmware and Radio(folder, self.directory, self.layout, firmware)
        self._router = BorderRouter(router, self.layout) if router else None
        self._on_line, self._trace = on_line, trace
        self.linux = {node.name: Embedded(node.name) for node in self.layout.linux}
        self.boards = {node.name: Board(node) for node in self.layout.boards}
        self.consoles: dict[str, SharedConsole] = {**self.linux, **self.boards}

    async def __aenter__(self) -> Self:
        try:
            await self._start()
        except BaseException:
            await self.aclose()
            raise
        return self

    async def __aexit__(self, *details: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        # What the nodes say of each other as they stop one by one is of no interest.
        self._on_line = lambda *_: None
        await super().__aexit__(None, None, None)

    async def ready(self, on_wait: Callable[[str], None] = lambda _: None) -> None:
        """Wait until a message of any client can get through, and tell what that waits for."""
        while what := await self._awaited():
            on_wait(what)
            await asyncio.sleep(_POLL_S + _BOARD_POLL_S * len(self.boards))

    async def _start(self) -> None:
        self._claim_folder()
        # Each Linux node holds a few files open.
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        _log.addHandler(_WARNINGS)

        for name, node in self.linux.items():
            node.show = partial(self._tell, name)
        for entry in sorted(self.layout.linux, key=_place_in_line):
            node = self.linux[entry.name]
            try:
                node.start(self.folder, self.layout.detour, trace=self._trace)
            except SphinxnetError as error:
                raise SphinxnetError(f"{entry.name}: {error}") from error
            self.callback(node.linux.shut_down)
            self.callback(asyncio.create_task(node.watch()).cancel)
            await asyncio.sleep(0)
        if self._radio:
            await self.enter_async_context(self._radio)
            await self._radio.start(self.boards.values(), self._router, self._tell)

    def _claim_folder(self) -> None:
        path = self.folder.path / "state" / "up.lock"
        try:
            path.parent.mkdir(0o700, exist_ok=True)
            fcntl.flock(self.enter_context(path.open("wb")), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SphinxnetError(f"{self.folder.path} is up already") from None
        except OSError as error:
            raise SphinxnetError(f"cannot write {path}: {error.strerror}") from None

    async def _awaited(self) -> str | None:
        hopeless = {node.group for node in self.layout.keyless if node.group}
        for node in sorted(self.layout.linux, key=lambda node: (_place_in_line(node)[0], node.id)):
            if what := _hindrance(self.linux[node.name].linux.monitor.report(), hopeless):
                return what if what.startswith(node.name) else f"{node.name}: {what}"
        # A sensor on a radio may be asleep, so the first mix speaks for those.
        for board in () if self.directory.rounds else self.boards.values():
            if what := await board.awaited():
                return what
        return None

    def _tell(self, name: str, line: str) -> None:
        self._on_line(name, line)
