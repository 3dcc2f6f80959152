"""A node as a process of its own: a shell on standard input, a log, a service and tunnels."""

import asyncio
import contextlib
import logging
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..binding import Topic
from ..model.directory import Directory, Role
from ..model.errors import SphinxnetError
from ..model.extras import needs
from . import streams, systemd
from .address import Address
from .api import Node
from .bridge import choose
from .bridge.spool.spooler import Settings, Spooler
from .bridge.url import Url
from .linux import LinuxNode
from .signals import Signals

_WAITING_MAX = 4096
"""Messages. With so many, the next line of input waits."""


@dataclass(frozen=True)
class Options:
    listen: Address | None
    forward: Address | Url | None
    spool: Settings | None
    """For a `forward` to HTTP or MQTT."""
    tunnels: Sequence[tuple[Address | Url, str]]
    metrics: Address | None
    quiet: bool
    trace: bool


class Service(Node):
    def __init__(self, folder: Path, name: str, options: Options) -> None:
        super().__init__(folder, name)
        self._options = options
        self._out, self._errors = (streams.Output(number, self._tally) for number in (1, 2))
        self._errors.setFormatter(logging.Formatter("sphinx: warning: %(message)s"))
        self._served = False
        self._spooler: Spooler | None = None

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
            # all bound first, so that the line "started" means that all is ready
            await self._open_forwarder(stack)
            tunnels = [
                choose.tunnel(*end, self, self, self._tally) for end in self._options.tunnels
            ]
            for tunnel in tunnels:
                await stack.enter_async_context(tunnel)
            await self._open_metrics(stack)
            await stack.enter_async_context(self)
            self._served = True
            self._announce()
            for tunnel in tunnels:
                tunnel.start()
                stack.callback(tunnel.stop)
            streams.read_lines(self._command)
            with systemd.supervised():
                await self._obey(signals)

    @property
    def answer_ms(self) -> int:
        return self._linux.directory.params.answer_ms

    @property
    def round_s(self) -> int:
        return self._linux.directory.params.round_s

    async def _open_forwarder(self, stack: contextlib.AsyncExitStack) -> None:
        if settings := self._options.spool:
            self._spooler = await stack.enter_async_context(Spooler(settings, self._tally))
        elif service := self._options.forward:
            bridge = choose.forwarder(service, self, self._tally)
            self._handler = await stack.enter_async_context(bridge)

    def _take_messages(self, linux: LinuxNode) -> None:
        if self._spooler:
            self._spooler.attach(linux)
        else:
            super()._take_messages(linux)

    async def _reload(self) -> bool:
        has_settings = not self._spooler or self._spooler.reload()
        return await super()._reload() and has_settings

    async def _open_metrics(self, stack: contextlib.AsyncExitStack) -> None:
        if not self._options.metrics:
            return
        with needs("bridge", "--metrics"):
            from .status.web import serving

        await stack.enter_async_context(
            serving(self._options.metrics, lambda: (self._linux.monitor.report(), self.stats()))
        )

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
        if self._options.metrics:
            self._out.write(f"sphinx: status at http://{self._options.metrics}/")
            self._out.write(f"sphinx: metrics at http://{self._options.metrics}/metrics")

    def _print(self, topic: Topic, line: str) -> None:
        if not (self._options.quiet and topic == Topic.MESSAGE):
            self._out.write(line)

    async def _command(self, line: str) -> None:
        if not self._running or self._running.ended.is_set():
            return
        if len(line) > (limit := streams.line_limit(self.message_size)):
            self._out.write(f"sphinx: error: line too long: the limit is {limit} characters")
            return
        self._running.command(line)
        while self._running and len(self._running.outbox) >= _WAITING_MAX:
            await asyncio.sleep(0.1)
