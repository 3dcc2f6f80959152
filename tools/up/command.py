"""The command `sphinxnet up`."""

import asyncio
import contextlib
from pathlib import Path

import click

from ..interrupt import run_interruptible
from ..model.errors import SphinxnetError, brief
from ..model.folder import Folder
from ..node import streams
from ..node.tally import Tally
from .network import LocalNetwork

_FIRST_HINT_S, _HINT_GAP_S = 5, 20


@click.command()
@click.argument("path", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--firmware",
    metavar="ELF",
    type=click.Path(path_type=Path),
    help="Run the boards as this image for RIOT native, on one modelled channel.",
)
@click.option(
    "--router",
    metavar="ELF",
    type=click.Path(path_type=Path),
    help="Join them to the Linux nodes by this image of app/border_router.",
)
def up(path: Path, firmware: Path | None, router: Path | None) -> None:
    """Run every node of the network in DIR on this machine, until Ctrl-C.

    It prints `ready` once a message can get through. Type a node's name and a command, as in
    `client-1 sphinx send server-1 hello`.
    """
    if router and not firmware:
        raise click.UsageError("--router needs --firmware")
    streams.secure()
    session = _Session(Folder(path), firmware, router)
    with contextlib.suppress(KeyboardInterrupt):
        run_interruptible(session.run())


class _Session:
    def __init__(self, folder: Folder, firmware: Path | None, router: Path | None) -> None:
        self._network = LocalNetwork(folder, self._show, firmware=firmware, router=router)
        self._out, self._errors = (streams.Output(number, Tally()) for number in (1, 2))
        self._early: list[str] | None = []
        """Messages that were typed before `ready`, and wait for it."""
        self._next_hint = 0.0

    async def run(self) -> None:
        try:
            for node in self._network.layout.keyless:
                self._out.write(f"not started, as the folder lacks its key: {node.name}")
            async with self._network:
                streams.read_lines(self._obey)
                self._next_hint = asyncio.get_running_loop().time() + _FIRST_HINT_S
                await self._network.ready(self._hint)
                self._out.write("ready")
                early, self._early = self._early or [], None
                for line in early:
                    await self._obey(line)
                await asyncio.Future()
        finally:
            self._out.finish()
            self._errors.finish()

    def _show(self, name: str, line: str) -> None:
        self._out.write(f"{name} {line}")

    def _hint(self, what: str) -> None:
        if (now := asyncio.get_running_loop().time()) >= self._next_hint:
            self._next_hint = now + _HINT_GAP_S
            self._out.write(f"waiting: {what}")

    async def _obey(self, line: str) -> None:
        try:
            await self._pass_on(line)
        except SphinxnetError as error:
            self._errors.write(f"Error: {error}")

    async def _pass_on(self, line: str) -> None:
        if not (words := line.split(maxsplit=1)):
            return
        if len(line) > streams.LINE_MAX:
            raise SphinxnetError(f"line too long: the limit is {streams.LINE_MAX} characters")
        entry = self._network.directory.get(words[0])
        console = self._network.consoles.get(entry.name) if entry else None
        if not console or len(words) < 2:
            first = next(iter(self._network.consoles))
            cause = "no command follows" if console else "no node runs here as"
            raise SphinxnetError(
                f"{cause} {brief(words[0])}: type a name and a command, as in `{first} sphinx help`"
            )
        if console.gone:
            raise SphinxnetError(f"{console.name} {console.gone}")
        if self._early is not None and words[1].split()[:2] == ["sphinx", "send"]:
            self._early.append(line)
        else:
            await console.type_in(words[1])
