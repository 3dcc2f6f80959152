"""A network of rounds: boards as sensors and border router, and Linux nodes on this machine."""

import asyncio
import contextlib
import functools
import signal
from collections.abc import AsyncIterator

import asyncssh

from ..console import Unresponsive
from ..lab.live.linux import LinuxNodes
from ..lab.live.meter import usages
from ..lab.run.platform import Deployment, Run
from ..model.directory import Role
from ..model.errors import SphinxnetError
from ..radio.ethernet import UplinkHost
from . import ethos
from .api import Api, Node
from .booking import Booking
from .crew import Crew
from .front_end import FrontEnd, Writer
from .hardware import HARDWARE
from .image import RouterImage
from .notes import Notes
from .waiting import Patience

_READ_MAX = 4096
_BURST_GAP_S = 0.01  # 64 bytes take 5.6 ms at 115,200 baud
_PENDING_MAX = 4096


class BorderRouter:
    """A board whose serial line is its uplink."""

    def __init__(
        self,
        api: Api,
        booking: Booking,
        front_end: FrontEnd,
        image: RouterImage,
        notes: Notes,
        patience: Patience,
    ) -> None:
        self._api, self._booking, self._front_end = api, booking, front_end
        self._image, self._notes, self._patience = image, notes, patience
        self._writer: Writer | None = None
        self._burst: int | None = None
        self._pending = b""
        self._pausing = False

    async def start(
        self, run: Run, stack: contextlib.AsyncExitStack, host: UplinkHost, node: Node
    ) -> None:
        """It stays connected until the stack unwinds."""
        self._node, self._burst = node, HARDWARE[run.plan.iotlab.board].burst
        with self._image.copy() as path:
            await self._command("flash", str(path))
        with contextlib.ExitStack() as attempt:
            attempt.enter_context(run.watch.during(self._follow(host)))
            try:
                await host.find_router(self._patience.answer_s)
            except SphinxnetError:
                raise Unresponsive(
                    f"{node.name} is silent as the border router: is its image built for this "
                    "board and its baud rate?"
                ) from None
            stack.enter_context(attempt.pop_all())

    async def restart(self) -> None:
        await self._command("reset")

    def send(self, frame: bytes) -> None:
        if self._writer and len(self._pending) < _PENDING_MAX:
            self._pending += ethos.encode(frame)
            if not self._pausing:
                self._write_burst()

    def _write_burst(self) -> None:
        burst = self._pending[: self._burst]
        self._pending = self._pending[len(burst) :]
        self._pausing = bool(self._burst and burst)
        if self._pausing:
            asyncio.get_running_loop().call_later(_BURST_GAP_S, self._write_burst)
        with contextlib.suppress(OSError):  # the reading side finds out too
            if self._writer and burst:
                self._writer.write(burst)

    async def _command(self, command: str, option: str | None = None) -> None:
        if await self._api.command(command, self._booking.number, [self._node], option):
            raise Unresponsive(f"{self._node.name} failed to {command} as the border router")

    async def _follow(self, host: UplinkHost) -> None:
        """Time without the connection would count as the network's loss, so it must be short."""
        loop = asyncio.get_running_loop()
        connected_s = loop.time()
        while loop.time() - connected_s < self._patience.reconnect_s:
            with contextlib.suppress(OSError, asyncssh.Error):
                async with asyncio.timeout(self._patience.answer_s):
                    reader, writer = await self._front_end.serial(self._node.network_address)
                self._writer, decoder = writer, ethos.Decoder()
                with contextlib.closing(writer):
                    while data := await reader.read(_READ_MAX):
                        connected_s = loop.time()
                        for frame in decoder.feed(data):
                            host.receive(frame)
            if self._writer and host.found:
                self._notes.warn(
                    "the border router's serial connection dropped, which cost packets"
                )
            self._writer = None
            await asyncio.sleep(self._patience.pause_s)
        raise SphinxnetError(f"{self._node.name}, the border router, lost its serial connection")


@contextlib.asynccontextmanager
async def deploy_rounds(run: Run, crew: Crew, router: BorderRouter) -> AsyncIterator[Deployment]:
    async with contextlib.AsyncExitStack() as stack:
        linux = await stack.enter_async_context(LinuxNodes(run))
        directory = linux.keyring.directory
        (gateway,) = directory.having(Role.GATEWAY)
        host = UplinkHost(router.send)
        linux.connect(gateway, host)
        await crew.take_router(functools.partial(router.start, run, stack, host))
        await crew.cast(linux.keyring, [sensor.name for sensor in linux.attendance.sensors])

        async def kill(name: str) -> None:
            await linux.consoles[name].stop(signal.SIGKILL)

        yield Deployment(
            *(directory, {**crew.roles, **linux.consoles}, kill),
            usage=lambda: usages(run, crew.roles.values()),
            restart_routers=router.restart,
            attendance=linux.attendance,
        )
