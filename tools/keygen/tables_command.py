"""The command `sphinxnet tables`."""

from pathlib import Path

import click

from ..model import combs, files
from ..model.directory import Entry, Role
from ..model.errors import SphinxnetError
from ..model.folder import Folder

KEYS_MAX = 600
"""Of the default size, that many fill the largest flash."""


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The file to write.")
@click.option(
    "--combs",
    "size",
    type=click.IntRange(1, combs.COMBS_MAX),
    default=combs.DEFAULT_COMBS,
    show_default=True,
    help=f"The size of each table, in combs of {combs.COMB_BYTES} bytes.",
)
def tables(folder: Path, out: Path, size: int) -> None:
    """Write X25519 tables for the mixes and servers of DIR, for a client's flash.

    A firmware build takes the file as X25519_TABLES. It holds no secret.
    """
    directory = Folder(folder).directory()
    if directory.rounds:
        raise SphinxnetError(
            "a cascade's keys change each period, so sensors build their own tables"
        )
    if directory.suite.name != "x25519":
        raise SphinxnetError(f"tables are for X25519, and this network uses {directory.suite.name}")
    hops = [node for node in directory.nodes if node.roles & (Role.MIX | Role.SERVER)]
    if len(hops) > KEYS_MAX:
        raise SphinxnetError(f"{len(hops)} mixes and servers are more than the limit of {KEYS_MAX}")
    rows = [row for node in hops if (row := _row(node, size))]
    files.write(out, "\n".join(["/* Written by sphinxnet tables. */\n", *rows]).encode())
    click.echo(f"Wrote {out}: {len(rows)} tables, {len(rows) * size * combs.COMB_BYTES:,} bytes")


def _row(node: Entry, size: int) -> str | None:
    """An element of the backend's array of known points."""
    table = combs.table(node.public_key, size)
    if not table:
        return None
    point = ",".join(map(str, node.public_key))
    array = f"(const x25519_comb_t[]){combs.initializer(table)}"
    return f"/* node {node.id} */\n{{ {array}, {size}, {{ {point} }} }},\n"
