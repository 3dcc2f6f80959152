"""The command `sphinxnet node`."""

import asyncio
import contextlib
import logging
import os
import signal
import sys
import threading
from pathlib import Path

import click

from ..keygen import Folder
from .linux import LinuxNode

LINE_MAX = 4096


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.argument("name")
@click.option(
    "--trace", is_flag=True, help="Log which packet becomes which. This undoes the node's mixing."
)
def node(folder: Path, name: str, trace: bool) -> None:
    """Run the node NAME of the network that keygen wrote to DIR.

    Its shell is on standard input; try `sphinx help`. It outlives the end of input, and stops on
    SIGTERM or Ctrl-C.
    """
    logging.basicConfig(format="sphinx: warning: %(message)s")
    asyncio.run(_serve(Folder(folder), name, trace))


async def _serve(folder: Folder, name: str, trace: bool) -> None:
    loop = asyncio.get_running_loop()
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stop.set)
    # In a shell's background, a read from the terminal then fails and does not suspend the node.
    signal.signal(signal.SIGTTIN, signal.SIG_IGN)

    running = LinuxNode(folder, name, _print, trace=trace)
    try:
        running.start()
        threading.Thread(target=_read_lines, args=(loop, running), daemon=True).start()
        await stop.wait()
    finally:
        running.shut_down()


def _print(line: str) -> None:
    with contextlib.suppress(OSError):  # a node goes on when nobody reads its log
        os.write(sys.stdout.fileno(), f"{line}\n".encode())


def _read_lines(loop: asyncio.AbstractEventLoop, running: LinuxNode) -> None:
    """A thread, as the event loop cannot wait for a regular file."""

    async def run(line: str) -> None:
        if len(line) > LINE_MAX:
            running.print(f"sphinx: error: line too long: the limit is {LINE_MAX} characters")
        else:
            running.command(line)

    with (
        contextlib.suppress(OSError, RuntimeError, asyncio.CancelledError),
        open(0, encoding="utf-8-sig", errors="surrogateescape", closefd=False) as lines,
    ):
        while line := (rest := lines.readline(LINE_MAX + 1)):
            while rest and not rest.endswith("\n"):
                rest = lines.readline(LINE_MAX)
            asyncio.run_coroutine_threadsafe(run(line.removesuffix("\n")), loop).result()
