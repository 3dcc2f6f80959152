"""The command `sphinxnet demo`."""

import asyncio
import contextlib
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from .console import ProcessConsole
from .interrupt import run_interruptible
from .keygen import AuthorityFolder, generate
from .model.errors import SphinxnetError
from .model.plan import Plan
from .ports import free_base_port
from .tasks import all_of

_PLAN = {"nodes": {"clients": 1, "mixes": 4, "servers": 1}, "network": {"delay_ms": 200}}
_COMMAND = "sphinx send server-1 hello"
_TRACE = re.compile(r"sphinx: trace: (\w+) leaves as (\w+) to (\S+)")


@click.command()
def demo() -> None:
    """Send one message through a small network of Linux nodes on this machine."""
    plan = Plan.parse(_PLAN)
    base_port = free_base_port(len(plan.members))
    members = [member.on_loopback(base_port) for member in plan.members]
    with tempfile.TemporaryDirectory(prefix="sphinxnet-") as path:
        AuthorityFolder(Path(path)).create(generate(members, plan.params))
        click.echo(f"Starting {len(members)} nodes on 127.0.0.1, with tracing on.")
        run_interruptible(_show(Path(path), [member.name for member in members]))
    click.echo("\nEach hop re-encrypted the whole packet, and learnt only its two neighbours.")


async def _show(folder: Path, names: Sequence[str]) -> None:
    nodes = {name: ProcessConsole(name) for name in names}
    async with contextlib.AsyncExitStack() as stack:
        stack.push_async_callback(lambda: asyncio.gather(*(n.stop() for n in nodes.values())))
        await all_of(node.start_linux(folder, "--trace") for node in nodes.values())
        await _send(nodes)


async def _send(nodes: Mapping[str, ProcessConsole]) -> None:
    loop = asyncio.get_running_loop()
    start = loop.time()

    def show(name: str, line: str) -> None:
        if match := _TRACE.fullmatch(line):
            origin = "built" if name == "client-1" else f"packet {match[1]} becomes"
            line = f"{origin} packet {match[2]} for {match[3]}"
        click.echo(f"{loop.time() - start:6.2f} s  {name:<9} {line}")

    for node in nodes.values():
        node.listeners.append(lambda line, name=node.name: show(name, line))  # type: ignore[misc]
    click.echo(f"\nclient-1> {_COMMAND}")
    result = await nodes["client-1"].command(
        _COMMAND, r"sphinx: \w+: message (acknowledged|discarded)", timeout_s=60
    )
    for node in nodes.values():
        node.listeners.pop()
    if result[1] == "discarded":
        raise SphinxnetError("the message was not acknowledged")
