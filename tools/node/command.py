"""The command `sphinxnet node`."""

import asyncio
from pathlib import Path

import click

from ..model.errors import SphinxnetError
from . import streams
from .address import Address
from .service import Options, Service


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.argument("name")
@click.option(
    "--listen",
    metavar="HOST:PORT",
    help="Listen here, while the others use the directory's address: behind NAT or in a container.",
)
@click.option(
    "--forward",
    metavar="HOST:PORT",
    help="As a server, hand each message to this UDP service and return its answer.",
)
@click.option(
    "--tunnel",
    metavar="HOST:PORT=DEST",
    multiple=True,
    help="As a client, send each datagram that arrives here to DEST and return the answer. "
    "May be repeated.",
)
@click.option("--quiet", is_flag=True, help="Log nothing about single messages.")
@click.option(
    "--trace", is_flag=True, help="Log which packet becomes which. This undoes the node's mixing."
)
def node(
    folder: Path,
    name: str,
    listen: str | None,
    forward: str | None,
    tunnel: tuple[str, ...],
    quiet: bool,
    trace: bool,
) -> None:
    """Run the node NAME of the network that keygen wrote to DIR.

    Its shell is on standard input; try `sphinx help`. It outlives the end of input, reads the
    directory again on SIGHUP, and stops on SIGTERM or Ctrl-C.
    """
    streams.secure()
    own, service = (None if text is None else Address.resolve(text) for text in (listen, forward))
    options = Options(own, service, [_parse_tunnel(text) for text in tunnel], quiet, trace)
    asyncio.run(Service(folder, name, options).run())


def _parse_tunnel(text: str) -> tuple[Address, str]:
    address, _, server = text.partition("=")
    if not server:
        raise SphinxnetError(f"{text!r} is not HOST:PORT=DEST, such as 127.0.0.1:5683=server-1")
    return Address.resolve(address), server
