"""The command `sphinxnet demo`."""

import asyncio
import re
import tempfile
from pathlib import Path
from typing import Any

import click

from .interrupt import run_interruptible
from .keygen import AuthorityFolder, generate
from .model.errors import SphinxnetError
from .model.folder import Folder
from .model.plan import Plan
from .up.network import LocalNetwork

_CONTINUOUS = {
    "nodes": {"clients": 2, "mixes": 2, "servers": 1},
    "network": {"phase_ms": 300, "answer_ms": 200},
}
_ROUNDS = {"nodes": {"clients": 4, "mixes": 3, "servers": 1}, "network": {"round_s": 2}}
_SENDER, _COMMAND = "client-1", "sphinx send server-1 hello"
_PATIENCE_S = 60
_PACKET = re.compile(r"sphinx: trace: (\w+) leaves as (\w+) to (\S+)")
_BATCH = re.compile(r"sphinx: trace: the batch leaves to (\S+) as (.*)")


@click.command()
def demo() -> None:
    """Send a message through a small network of each kind, of Linux nodes on this machine."""
    with tempfile.TemporaryDirectory(prefix="sphinxnet-") as path:
        run_interruptible(_show(Path(path)))


async def _show(path: Path) -> None:
    # Both start at once, as the first rounds take a while.
    rounds, continuous = _Stage(path / "rounds", _ROUNDS), _Stage(path / "continuous", _CONTINUOUS)
    async with rounds.network, continuous.network:
        click.echo(f"A continuous network: {continuous.size} Linux nodes, with tracing on.")
        await continuous.send()
        click.echo("\nEach client sent one packet a period, and each hop re-encrypted all of it.")

        click.echo(f"\nA network of rounds: {rounds.size} nodes, and a round every 2 s.")
        await rounds.send()
        click.echo("\nEvery sensor sent a packet in every round, and each mix shuffled them all.")
    click.echo("`sphinxnet up DIR` runs a network of your own in this way.")


class _Stage:
    """A network whose lines are shown while a message crosses it."""

    def __init__(self, path: Path, table: dict[str, Any]) -> None:
        plan = Plan.parse(table)
        AuthorityFolder(path).create(generate(plan.members, plan.params))
        self.network = LocalNetwork(Folder(path), self._show, trace=True)
        self.size = len(plan.members)
        self._sent_at: float | None = None
        self._has_left = False

    async def send(self) -> None:
        try:
            await asyncio.wait_for(self.network.ready(), _PATIENCE_S)
        except TimeoutError:
            raise SphinxnetError(f"the network is not ready after {_PATIENCE_S} s") from None
        click.echo(f"\n{_SENDER}> {_COMMAND}")
        self._sent_at = asyncio.get_running_loop().time()
        outcome = r"sphinx: \w+: message (acknowledged|discarded)"
        result = await self.network.linux[_SENDER].command(_COMMAND, outcome, _PATIENCE_S)
        self._sent_at = None
        if result[1] == "discarded":
            raise SphinxnetError("the message was not acknowledged")

    def _show(self, name: str, line: str) -> None:
        self._has_left |= line.endswith("message sent")
        # Until then, the others still handle the packets from before the message.
        if self._sent_at is None or not (self._has_left or name == _SENDER):
            return
        if match := _BATCH.fullmatch(line):
            line = f"packets leave for {match[1]} in the order {match[2]}"
        elif match := _PACKET.fullmatch(line):
            origin = "built" if name == _SENDER else f"packet {match[1]} becomes"
            line = f"{origin} packet {match[2]} for {match[3]}"
        click.echo(f"{asyncio.get_running_loop().time() - self._sent_at:6.2f} s  {name:<9} {line}")
