"""The standard streams of a node's process. Nothing that happens to them holds the node up."""

import asyncio
import concurrent.futures
import contextlib
import logging
import os
import select
import signal
import threading
from collections import deque
from collections.abc import Callable, Coroutine

from .tally import Tally

BACKLOG_BYTES = 4 << 20
_FLUSH_S = 1


def line_limit(message_size: int) -> int:
    """Characters in a shell line. It holds the longest message in hex."""
    return max(4096, 2 * message_size + 256)


LINE_MAX = line_limit(8192)


def secure() -> None:
    """Call before any file is opened."""
    # a closed stream's number would go to the next file, which would then get the log
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(spare)
    # in a shell's background, the terminal then gives errors and does not suspend the node
    signal.signal(signal.SIGTTIN, signal.SIG_IGN)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)


class Output(logging.Handler):
    """Writes lines from a thread. Those that do not fit its backlog are dropped and counted."""

    def __init__(self, descriptor: int, tally: Tally) -> None:
        super().__init__()
        self._descriptor, self._tally = descriptor, tally
        self._backlog: deque[bytes] = deque()
        self._size = 0
        self._changed = threading.Condition()
        threading.Thread(target=self._drain, daemon=True).start()

    def write(self, line: str) -> None:
        data = f"{line}\n".encode(errors="backslashreplace")
        with self._changed:
            if self._size + len(data) > BACKLOG_BYTES:
                self._tally.counts["drop_log"] += 1
                return
            self._backlog.append(data)
            self._size += len(data)
            self._changed.notify_all()

    def emit(self, record: logging.LogRecord) -> None:
        self.write(self.format(record))

    def finish(self) -> None:
        """Give the reader a moment for the last lines."""
        with self._changed:
            self._changed.wait_for(lambda: not self._backlog, _FLUSH_S)

    def _first_lines(self) -> list[bytes]:
        """As many as one write can take without another writer's bytes getting between them."""
        lines: list[bytes] = []
        size = 0
        for line in self._backlog:
            if (size := size + len(line)) > select.PIPE_BUF and lines:
                break
            lines.append(line)
        return lines

    def _drain(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._backlog)
                lines = self._first_lines()
            rest = b"".join(lines)
            with contextlib.suppress(OSError):  # nobody reads it any more, or its disk is full
                while rest:
                    select.select([], [self._descriptor], [])
                    with contextlib.suppress(BlockingIOError):
                        rest = rest[os.write(self._descriptor, rest) :]
            with self._changed:
                self._tally.counts["drop_log"] += rest.count(b"\n")
                for _ in lines:
                    self._size -= len(self._backlog.popleft())
                self._changed.notify_all()


def read_lines(on_line: Callable[[str], Coroutine[None, None, None]]) -> None:
    """Pass on each line of standard input, cut just past LINE_MAX.

    It takes a thread, as the event loop cannot wait for a regular file.
    """
    loop = asyncio.get_running_loop()

    def read() -> None:
        with (
            contextlib.suppress(OSError, RuntimeError, concurrent.futures.CancelledError),
            open(0, encoding="utf-8-sig", errors="surrogateescape", closefd=False) as lines,
        ):
            while line := (rest := lines.readline(LINE_MAX + 1)):
                while rest and not rest.endswith("\n"):
                    rest = lines.readline(LINE_MAX)
                asyncio.run_coroutine_threadsafe(on_line(line.removesuffix("\n")), loop).result()

    threading.Thread(target=read, daemon=True).start()
