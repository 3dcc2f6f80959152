"""The command `sphinxnet demo`."""

import asyncio
import contextlib
import functools
import logging
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from .console import Console
from .interrupt import run_interruptible
from .keygen import AuthorityFolder, generate
from .model.directory import Role
from .model.errors import SphinxnetError
from .model.folder import Folder
from .model.plan import Plan
from .node.linux import LinuxNode
from .node.tally import Tally
from .ports import free_base_port

_CONTINUOUS = {"nodes": {"clients": 1, "mixes": 4, "servers": 1}, "network": {"delay_ms": 200}}
_ROUNDS = {"nodes": {"clients": 4, "mixes": 3, "servers": 1}, "network": {"round_s": 2}}
_SENDER, _COMMAND = "client-1", "sphinx send server-1 hello"
_TRIES = 3  # on a busy machine, a round this short can miss its deadline
_PACKET = re.compile(r"sphinx: trace: (\w+) leaves as (\w+) to (\S+)")
_BATCH = re.compile(r"sphinx: trace: the batch leaves to (\S+) as (.*)")


@click.command()
def demo() -> None:
    """Send a message through a small network of each kind, of Linux nodes on this machine."""
    with tempfile.TemporaryDirectory(prefix="sphinxnet-") as path:
        run_interruptible(_show(Path(path)))


class _Embedded(Console):
    """A node in this process, which saves starting an interpreter for each."""

    def __init__(self, folder: Folder, name: str) -> None:
        super().__init__(name)
        self.linux = LinuxNode(folder, name, lambda _, line: self.feed(line), Tally(), trace=True)

    async def write(self, line: str) -> None:
        self.linux.command(line)


def _start(stack: contextlib.ExitStack, path: Path, table: dict[str, Any]) -> dict[str, _Embedded]:
    plan = Plan.parse(table)
    base_port = free_base_port(len(plan.members))
    members = [member.on_loopback(base_port) for member in plan.members]
    AuthorityFolder(path).create(generate(members, plan.params))
    nodes = {}
    for member in sorted(members, key=lambda member: member.roles == Role.CLIENT):
        node = nodes[member.name] = _Embedded(Folder(path), member.name)
        stack.callback(node.linux.shut_down)
        node.linux.start()
    return nodes


async def _show(path: Path) -> None:
    with contextlib.ExitStack() as stack:
        # what the nodes say of each other as they start and stop one by one
        stack.callback(logging.disable, logging.NOTSET)
        logging.disable(logging.WARNING)
        rounds = _start(stack, path / "rounds", _ROUNDS)
        continuous = _start(stack, path / "continuous", _CONTINUOUS)

        click.echo(f"A continuous network: {len(continuous)} nodes on 127.0.0.1, with tracing on.")
        await _send(continuous)
        click.echo("\nEach hop re-encrypted the whole packet, and learnt only its two neighbours.")

        click.echo(f"\nA network of rounds: {len(rounds)} nodes, and a round every 2 s.")
        with contextlib.suppress(TimeoutError):  # the command then says what the sensor lacks
            await asyncio.wait_for(rounds[_SENDER].linux.joined(), 10)
        await _send(rounds)
        click.echo("\nEvery sensor sent a packet in every round, and each mix shuffled them all.")


async def _send(nodes: Mapping[str, Console]) -> None:
    loop = asyncio.get_running_loop()
    start = loop.time()

    def show(name: str, line: str) -> None:
        if match := _BATCH.fullmatch(line):
            line = f"packets leave for {match[1]} in the order {match[2]}"
        elif match := _PACKET.fullmatch(line):
            origin = "built" if name == _SENDER else f"packet {match[1]} becomes"
            line = f"{origin} packet {match[2]} for {match[3]}"
        click.echo(f"{loop.time() - start:6.2f} s  {name:<9} {line}")

    for node in nodes.values():
        node.listeners.append(functools.partial(show, node.name))
    try:
        for _ in range(_TRIES):
            click.echo(f"\n{_SENDER}> {_COMMAND}")
            outcome = r"sphinx: \w+: message (acknowledged|discarded)"
            if (await nodes[_SENDER].command(_COMMAND, outcome, timeout_s=60))[1] != "discarded":
                return
        raise SphinxnetError("the message was not acknowledged")
    finally:
        for node in nodes.values():
            node.listeners.pop()
