"""A node as a process of its own: a shell on standard input, a log, a service and tunnels."""

import asyncio
import concurrent.futures
import contextlib
import os
import signal
import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..model.directory import Directory, Role
from ..model.errors import SphinxnetError
from .address import Address
from .api import ABOUT_A_MESSAGE, Node
from .forward import Forwarder
from .linux import LinuxNode
from .tunnel import Tunnel

LINE_MAX = 4096


@dataclass(frozen=True)
class Options:
    forward: Address | None
    tunnels: Sequence[tuple[Address, str]]
    quiet: bool
    trace: bool


class Service(Node):
    def __init__(self, folder: Path, name: str, options: Options) -> None:
        super().__init__(folder, name, self._forward if options.forward else None)
        self._options = options
        self._forwarder = Forwarder(options.forward, self._tally) if options.forward else None

    async def run(self) -> None:
        self._check_roles(self._folder.directory())
        # In a shell's background, reading the terminal then fails and does not suspend the node.
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)
        with self._signals() as stop, contextlib.ExitStack() as stack:
            if self._forwarder:
                stack.callback(self._forwarder.close)
            # bound first, so that the line "started" means that all is ready
            tunnels = [
                stack.enter_context(contextlib.closing(Tunnel(address, server, self._tally)))
                for address, server in self._options.tunnels
            ]
            async with self:
                self._announce()
                for tunnel in tunnels:
                    tunnel.start(self)
                loop = asyncio.get_running_loop()
                threading.Thread(target=self._read_lines, args=(loop,), daemon=True).start()
                await stop.wait()
                for tunnel in tunnels:
                    tunnel.stop()
            self._print("sphinx: stopped")

    def _create(self) -> LinuxNode:
        trace = self._options.trace
        return LinuxNode(self._folder, self._name, self._print, self._tally, trace=trace)

    def _check_roles(self, directory: Directory) -> None:
        def need(name: str, role: Role, option: str) -> None:
            if not directory.find(name).roles & role:
                raise SphinxnetError(f"{option}: {name} is not a {str(role.name).lower()}")

        if self._options.forward:
            need(self._name, Role.SERVER, "--forward")
        for _, server in self._options.tunnels:
            need(self._name, Role.CLIENT, "--tunnel")
            need(server, Role.SERVER, "--tunnel")

    def _announce(self) -> None:
        if self._options.forward:
            self._print(f"sphinx: forwarding to {self._options.forward}")
        for address, server in self._options.tunnels:
            self._print(f"sphinx: tunnel from {address} to {server}")

    async def _forward(self, request: bytes) -> bytes | None:
        assert self._forwarder
        return await self._forwarder.ask(request, self._linux.directory.params.answer_ms)

    def _print(self, line: str) -> None:
        if not (self._options.quiet and ABOUT_A_MESSAGE.match(line)):
            with contextlib.suppress(OSError):  # a node goes on when nobody reads its log
                os.write(sys.stdout.fileno(), f"{line}\n".encode())

    def _read_lines(self, loop: asyncio.AbstractEventLoop) -> None:
        """A thread, as the event loop cannot wait for a regular file."""
        with (
            contextlib.suppress(OSError, RuntimeError, concurrent.futures.CancelledError),
            open(0, encoding="utf-8-sig", errors="surrogateescape", closefd=False) as lines,
        ):
            while line := (rest := lines.readline(LINE_MAX + 1)):
                while rest and not rest.endswith("\n"):
                    rest = lines.readline(LINE_MAX)
                command = self._command(line.removesuffix("\n"))
                asyncio.run_coroutine_threadsafe(command, loop).result()

    async def _command(self, line: str) -> None:
        if len(line) > LINE_MAX:
            self._print(f"sphinx: error: line too long: the limit is {LINE_MAX} characters")
        elif self._running:
            self._running.command(line)
