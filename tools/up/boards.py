"""The boards of a folder, as RIOT native processes on one modelled channel."""

import asyncio
import contextlib
import re
import shutil
import signal
from collections.abc import Callable, Iterable
from pathlib import Path

from ..console import ProcessConsole, Refused
from ..model.directory import Directory, Entry, Role
from ..model.endpoint import Endpoint
from ..model.errors import SphinxnetError
from ..model.folder import Folder
from ..model.plan.experiment import Radio as Conditions
from ..model.plan.member import default_endpoint
from ..node.switch import stand_in
from ..provision import bring_up_to_date
from ..radio.channel import Channel
from ..radio.native import AT_ONCE, boot, read_image
from ..radio.router import Router
from ..radio.zep import Medium
from ..tasks import all_of
from .border import BorderRouter
from .console import SharedConsole
from .layout import Layout

_CONTROL = re.compile("[\0-\x08\n-\x1f\x7f\udc80-\udcff]")


class Board(SharedConsole, ProcessConsole):
    def __init__(self, entry: Entry) -> None:
        super().__init__(entry.name)
        self.entry = entry
        self._asleep = False

    def feed(self, line: str) -> None:
        self._asleep |= line.startswith("sphinx: asleep")
        super().feed(line)

    async def type_in(self, line: str) -> None:
        if self._asleep:
            raise SphinxnetError(f"{self.name} sleeps, and no longer reads its serial line")
        if _CONTROL.search(line):
            raise SphinxnetError("a board's line is plain text: use `sphinx send --hex`")
        await super().type_in(line)


class Radio(contextlib.AsyncExitStack):
    """The channel, and what joins it to the Linux nodes. It checks the images as it is made."""

    def __init__(
        self, folder: Folder, directory: Directory, layout: Layout, firmware: Path
    ) -> None:
        super().__init__()
        read_image(firmware)
        self._folder, self._directory, self._layout = folder, directory, layout
        self._firmware = firmware

    async def start(
        self,
        boards: Iterable[Board],
        router: BorderRouter | None,
        tell: Callable[[str, str], None],
    ) -> None:
        channel = Channel(Conditions(), 0, capture=lambda *_: None)
        self.callback(channel.close)
        medium = self.enter_context(contextlib.closing(Medium(channel)))
        if router:
            self.push_async_callback(router.stop, signal.SIGKILL)
            await router.join(medium)
            router.listeners.append(lambda line: tell(router.name, line))
        elif self._directory.rounds:
            self._play_routers(channel)

        # Their flash holds keys, so it stays beside the folder's own, and goes at the end.
        flash = self._folder.path / "state" / "boards"
        shutil.rmtree(flash, ignore_errors=True)
        flash.mkdir(0o700, parents=True)
        self.callback(shutil.rmtree, flash, ignore_errors=True)
        turn = asyncio.Semaphore(AT_ONCE)

        async def bring_up(board: Board) -> None:
            self.push_async_callback(board.stop, signal.SIGKILL)
            async with turn:
                await boot(board, self._firmware, medium, stand_in(board.entry), flash / board.name)
                try:
                    started = await bring_up_to_date(self._folder, board)
                except Refused as refusal:
                    raise SphinxnetError(f"{self._firmware} cannot be {refusal}") from refusal
            board.show = lambda line: tell(board.name, line)
            board.show(started)

        await all_of(map(bring_up, boards))

    def _play_routers(self, channel: Channel) -> None:
        """One for each gateway."""
        switch, routers = self._layout.detour.switch, dict[Endpoint, Router]()
        assert switch

        def connect(gateway: Entry) -> None:
            # Gateways may share an address, and their routers cannot.
            router = Router(channel, default_endpoint(gateway.id), uplink_ms=0)
            router.uplink = lambda sensor, datagram: switch.send(sensor, gateway.endpoint, datagram)
            routers[gateway.endpoint] = router

        for gateway in self._directory.having(Role.GATEWAY):
            connect(gateway)

        def pass_down(source: Endpoint, sensor: Endpoint, datagram: bytes) -> None:
            if router := routers.get(source):
                router.send(sensor, datagram)

        switch.elsewhere = pass_down
