"""A node that is a child process: a Linux node or a RIOT native image."""

import asyncio
import contextlib
import functools
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from subprocess import PIPE, STDOUT

from ..model.errors import SphinxnetError
from .base import Console

_GRACE_S = 10
_LINE_MAX = 1 << 16


def _signal_group(pid: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(pid, number)


@functools.cache
def _lifeline() -> int:
    """A pipe's end from which nothing can be read until this process, which has the other, ends."""
    return os.pipe()[0]


class _Pipes(asyncio.subprocess.SubprocessStreamProtocol):
    """Ends the group with its leader. A native image's helper would keep the output open."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.SubprocessTransport)
        self._pid = transport.get_pid()
        super().connection_made(transport)

    def process_exited(self) -> None:
        _signal_group(self._pid, signal.SIGKILL)
        super().process_exited()


class ProcessConsole(Console):
    _process: asyncio.subprocess.Process | None = None
    _reader: asyncio.Task[None]

    async def start(
        self, argv: Sequence[str | Path], cwd: Path | None = None, keep_open: Sequence[int] = ()
    ) -> None:
        """Start the process. No line is fed before the caller's next await."""
        loop = asyncio.get_running_loop()
        try:
            # in a group of its own, as a native image forks a helper that would outlive it
            transport, pipes = await loop.subprocess_exec(
                lambda: _Pipes(_LINE_MAX, loop),
                *argv,
                stdin=PIPE,
                stdout=PIPE,
                stderr=STDOUT,
                cwd=cwd,
                pass_fds=keep_open,
                start_new_session=True,
            )
        except OSError as error:
            raise SphinxnetError(f"cannot run {argv[0]}: {error.strerror}") from error
        self._process = asyncio.subprocess.Process(transport, pipes, loop)
        self.gone = None
        self._reader = asyncio.create_task(self._read(self._process))

    async def start_tied(self, argv: Sequence[str], cwd: Path | None = None) -> None:
        """The same for one that must not outlive this process, even if that is killed."""
        if not os.access(argv[0], os.X_OK):
            raise SphinxnetError(f"cannot run {argv[0]}: it is missing, or not executable")
        watcher = f'(read -r _ </dev/fd/{_lifeline()}; kill -KILL 0) & exec "$@"'
        await self.start(["/bin/sh", "-c", watcher, "sh", *argv], cwd, [_lifeline()])

    async def start_linux(self, folder: Path, *options: str) -> None:
        """Start `sphinxnet node`, and wait until it listens."""
        await self.start([sys.executable, "-m", "sphinxnet", "node", folder, self.name, *options])
        await self.expect("sphinx: started", timeout_s=60)

    @property
    def pid(self) -> int:
        assert self._process
        return self._process.pid

    async def write(self, line: str) -> None:
        assert self._process and self._process.stdin
        self._process.stdin.write(f"{line}\n".encode())

    async def stop(self, number: int = signal.SIGTERM) -> int | None:
        """End the process and its children, and return its exit status."""
        if not self._process:
            return None
        if not self._reader.done():
            _signal_group(self.pid, number)
            await asyncio.wait([self._reader], timeout=_GRACE_S)
        if not self._reader.done():
            _signal_group(self.pid, signal.SIGKILL)
        await self._reader
        return self._process.returncode

    async def _read(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout
        line = ""
        try:
            async for raw in process.stdout:
                line = raw.decode(errors="backslashreplace").rstrip("\r\n")
                self.feed(line)
            await process.wait()
        finally:
            _signal_group(self.pid, signal.SIGKILL)
            process.stdin.close()
            self.lost(f"has exited; its last line was {line!r}")
