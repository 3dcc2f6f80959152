"""Giving a board its entropy, directory, key and time: the command `sphinxnet provision`."""

import asyncio
import os
import time
from pathlib import Path

import click

from . import files
from .console import Console
from .console.serial_port import open_serial
from .directory import Entry, authority_point
from .keygen import Folder, Keyring
from .keygen.c_source import key_source
from .keygen.history import History

_BYTES_A_LINE = 20  # keeps each line within a serial buffer of 64 bytes


async def stage(console: Console, data: bytes) -> None:
    """Transfer bytes for the next command, and have each line confirmed."""
    for offset in range(0, len(data), _BYTES_A_LINE):
        piece = data[offset : offset + _BYTES_A_LINE]
        await console.command(
            f"sphinx data {offset} {piece.hex()}", f"sphinx: data: {offset + len(piece)} bytes"
        )


async def give_entropy(console: Console) -> None:
    for _ in range(2):
        await console.command(f"sphinx entropy {os.urandom(16).hex()}", "sphinx: entropy: ")


async def give_directory(console: Console, signed: bytes, authority: bytes) -> None:
    await stage(console, authority)
    await console.command("sphinx pki trust", "sphinx: authority set")
    await stage(console, signed)
    await console.command("sphinx pki load", "sphinx: directory: ")


async def give_key(console: Console, private_key: bytes, *, unused: bool) -> None:
    await stage(console, private_key)
    await console.command("sphinx key import" + " --unused" * unused, "sphinx: public key: ")


async def give_time(console: Console) -> None:
    await console.command(f"sphinx time {round(time.time())}", "sphinx: time: ")


async def set_up(
    console: Console, signed: bytes, authority: bytes, private_key: bytes, *, unused: bool
) -> str:
    """Give a node everything and start it. Returns the line with which it starts."""
    await console.command("sphinx stop", "sphinx: stopped")
    await give_entropy(console)
    await give_directory(console, signed, authority)
    await give_key(console, private_key, unused=unused)
    await give_time(console)
    return (await console.command("sphinx start", "sphinx: started.*"))[0]


async def set_up_from(keyring: Keyring, console: Console, *, unused: bool = True) -> str:
    """The same for a node of a network that has just been made."""
    authority = authority_point(keyring.authority.public_key())
    return await set_up(
        console, keyring.signed, authority, keyring.keys[console.name], unused=unused
    )


@click.command()
@click.argument("path", metavar="DIR", type=click.Path(path_type=Path))
@click.argument("name")
@click.option("--port", metavar="DEVICE", help="The board's serial line, or socket://HOST:PORT.")
@click.option("--baud", type=click.IntRange(1), default=115_200, show_default=True)
@click.option(
    "--c-file", type=click.Path(path_type=Path), help="Write the key as C, for SPHINX_KEY."
)
def provision(path: Path, name: str, port: str | None, baud: int, c_file: Path | None) -> None:
    """Make a board the node NAME of the network that keygen wrote to DIR."""
    if (port is None) == (c_file is None):
        raise click.UsageError("give either --port or --c-file")
    folder = Folder(path)
    directory = folder.directory()
    entry = directory.find(name)
    key = folder.private_key(entry, directory.suite)
    if c_file:
        files.write(c_file, key_source(entry, key).encode(), private=True)
        _claim(folder, entry)
        click.echo(f"Wrote the private key of {entry.name} to {c_file}")
    elif port:
        click.echo(asyncio.run(_over_serial(folder, entry, key, port, baud)))


async def _over_serial(folder: Folder, entry: Entry, key: bytes, port: str, baud: int) -> str:
    signed, authority = files.read(folder.directory_file), authority_point(folder.authority())
    async with open_serial(entry.name, port, baud) as console:
        await console.command("sphinx status", "sphinx: state: ")
        return await set_up(console, signed, authority, key, unused=_claim(folder, entry))


def _claim(folder: Folder, entry: Entry) -> bool:
    """Record that the key goes into use where the folder cannot follow. True if it is unused."""
    if (journal := folder.journal_file(entry)).exists():
        files.remove(journal)
    path = folder.state_file(entry)
    return path.exists() and History.take(path, entry.public_key) == History(entry.public_key)
