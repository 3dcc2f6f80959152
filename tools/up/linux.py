"""A Linux node inside this process, which saves an interpreter for each."""

import contextlib
import logging
from collections.abc import Iterator
from contextvars import ContextVar

from ..console import Console
from ..model.folder import Folder
from ..node.linux import LinuxNode
from ..node.switch import Detour
from ..node.tally import Tally
from .console import SharedConsole

_at_work: ContextVar[Console | None] = ContextVar("at_work", default=None)
"""The node whose code is running. Its tasks and timers inherit this."""


@contextlib.contextmanager
def _working(console: Console) -> Iterator[None]:
    token = _at_work.set(console)
    try:
        yield
    finally:
        _at_work.reset(token)


class Warnings(logging.Handler):
    """Makes a warning one of the lines of the node that gave it."""

    def emit(self, record: logging.LogRecord) -> None:
        if console := _at_work.get():
            console.feed(f"sphinx: warning: {self.format(record)}")


class _Node(LinuxNode):
    console: Console

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        with _working(self.console), super().transaction():
            yield


class Embedded(SharedConsole):
    def start(self, folder: Folder, detour: Detour, *, trace: bool) -> None:
        """Raises SphinxnetError."""
        with _working(self):
            self.linux = _Node(
                folder,
                self.name,
                lambda _, line: self.feed(line),
                Tally(),
                trace=trace,
                detour=detour,
            )
            self.linux.console = self
            try:
                self.linux.start()
            except BaseException:
                self.linux.shut_down()
                raise

    async def watch(self) -> None:
        """Until the node ends by itself."""
        await self.linux.ended.wait()
        self.lost(f"has ended: {self.linux.failure}")

    async def write(self, line: str) -> None:
        self.linux.command(line)
