"""A node as a process of its own: a shell on standard input, a log, a service and tunnels."""

import contextlib
import logging
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..binding import Topic
from ..model.directory import Directory, Role
from ..model.errors import SphinxnetError
from . import streams
from .address import Address
from .api import Node
from .forward import Forwarder
from .linux import LinuxNode
from .signals import Signals
from .tunnel import Tunnel


@dataclass(frozen=True)
class Options:
    listen: Address | None
    forward: Address | None
    tunnels: Sequence[tuple[Address, str]]
    quiet: bool
    trace: bool


class Service(Node):
    def __init__(self, folder: Path, name: str, options: Options) -> None:
        super().__init__(folder, name, self._forward if options.forward else None)
        self._options = options
        self._forwarder = Forwarder(options.forward, self._tally) if options.forward else None
        self._out, self._errors = (streams.Output(number, self._tally) for number in (1, 2))
        self._errors.setFormatter(logging.Formatter("sphinx: warning: %(message)s"))
        self._served = False

    async def run(self) -> None:
        """Raises SphinxnetError if the node cannot start, and SystemExit if it cannot go on."""
        logging.root.addHandler(self._errors)
        try:
            await self._serve()
            self._out.write("sphinx: stopped")
        except SphinxnetError as error:
            if not self._served:
                raise
            self._errors.write(f"Error: {error}")  # by now, a direct write might never return
            sys.exit(1)
        finally:
            self._out.finish()
            self._errors.finish()
            logging.root.removeHandler(self._errors)

    async def _serve(self) -> None:
        async with contextlib.AsyncExitStack() as stack:
            signals = stack.enter_context(Signals())
            if self._forwarder:
                stack.callback(self._forwarder.close)
            # bound first, so that the line "started" means that all is ready
            tunnels = [
                stack.enter_context(contextlib.closing(Tunnel(address, server, self._tally)))
                for address, server in self._options.tunnels
            ]
            await stack.enter_async_context(self)
            self._served = True
            self._announce()
            for tunnel in tunnels:
                tunnel.start(self)
                stack.callback(tunnel.stop)
            streams.read_lines(self._command)
            await self._obey(signals)

    def _create(self) -> LinuxNode:
        listen, trace = self._options.listen, self._options.trace
        linux = LinuxNode(
            self._folder, self._name, self._print, self._tally, listen=listen, trace=trace
        )
        try:
            self._check_roles(linux.directory)
        except SphinxnetError:
            linux.shut_down()
            raise
        return linux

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
            self._out.write(f"sphinx: forwarding to {self._options.forward}")
        for address, server in self._options.tunnels:
            self._out.write(f"sphinx: tunnel from {address} to {server}")

    async def _forward(self, request: bytes) -> bytes:
        assert self._forwarder
        return await self._forwarder.ask(request, self._linux.directory.params.answer_ms)

    def _print(self, topic: Topic, line: str) -> None:
        if not (self._options.quiet and topic == Topic.MESSAGE):
            self._out.write(line)

    async def _command(self, line: str) -> None:
        if len(line) > streams.LINE_MAX:
            limit = f"the limit is {streams.LINE_MAX} characters"
            self._out.write(f"sphinx: error: line too long: {limit}")
        elif self._running and not self._running.ended.is_set():
            self._running.command(line)
