"""The gateways, mixes and server of a run: `sphinxnet node` processes on the loopback interface."""

import asyncio
import contextlib
import socket
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Protocol, Self

from ...console import ProcessConsole
from ...keygen import AuthorityFolder, generate
from ...model.directory import Entry, Role
from ...model.endpoint import Endpoint
from ...model.plan import Member
from ...ports import free_base_port
from ...tasks import all_of
from ..run import limits
from ..run.air import radio_members
from ..run.platform import Run
from ..run.rounds import Attendance

_LOOPBACK = "127.0.0.1"
_SOCKETS_A_SENSOR = 2
"""On a testbed, a router also hears the sensors of other experiments."""


class Router(Protocol):
    """The way to a gateway's sensors."""

    uplink: Callable[[Endpoint, bytes], None]

    def send(self, sensor: Endpoint, datagram: bytes) -> None: ...


class LinuxNodes(contextlib.AsyncExitStack):
    """With the keys of the whole network."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        members = radio_members(run.plan)
        wired = [member for member in members if member.roles != Role.CLIENT]
        base = free_base_port(len(wired))
        self._ports = {member.name: base + n for n, member in enumerate(wired, 1)}

        def placed(member: Member) -> Member:
            if member.roles in (Role.CLIENT, Role.GATEWAY):
                return member
            return member.on_loopback(self._ports[member.name] - member.id)

        periods = limits.key_periods(run.plan)
        self.keyring = generate(list(map(placed, members)), run.plan.params, periods=periods)
        self.attendance = Attendance(self.keyring.directory, time.time)
        self.consoles = {member.name: ProcessConsole(member.name) for member in wired}
        self._run = run

    async def __aenter__(self) -> Self:
        async with contextlib.AsyncExitStack() as stack:
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="sphinxnet-"))
            AuthorityFolder(Path(scratch)).create(self.keyring)
            stack.push_async_callback(all_of, (node.stop() for node in self.consoles.values()))
            for console in self.consoles.values():
                self._run.record(console)
            await all_of(
                console.start_linux(Path(scratch), "--listen", f"{_LOOPBACK}:{self._ports[name]}")
                for name, console in self.consoles.items()
            )
            self.push_async_exit(stack.pop_all())
        return self

    def connect(self, gateway: Entry, router: Router) -> None:
        """Each sensor gets a socket, as the gateway answers each request at its source."""
        loop, sockets = asyncio.get_running_loop(), dict[Endpoint, socket.socket]()

        def pass_down(sensor: Endpoint) -> None:
            with contextlib.suppress(ConnectionRefusedError):  # the gateway is dead
                datagram = sockets[sensor].recv(2048)
                self.attendance.answered(sensor, datagram)
                router.send(sensor, datagram)

        def pass_up(sensor: Endpoint, datagram: bytes) -> None:
            if sensor not in sockets:
                if len(sockets) >= _SOCKETS_A_SENSOR * len(self.attendance.sensors):
                    return
                own = sockets[sensor] = self.enter_context(socket.socket(type=socket.SOCK_DGRAM))
                own.connect((_LOOPBACK, self._ports[gateway.name]))
                own.setblocking(False)
                loop.add_reader(own, pass_down, sensor)
                self.callback(loop.remove_reader, own)
            self.attendance.asked(sensor, datagram)
            with contextlib.suppress(OSError):  # the gateway is dead, or the run has ended
                sockets[sensor].send(datagram)

        router.uplink = pass_up
        self.callback(setattr, router, "uplink", lambda *_: None)
