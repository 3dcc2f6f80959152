"""Giving a board its entropy, directory, key and time: the command `sphinxnet provision`."""

import asyncio
import contextlib
import os
import re
import time
from dataclasses import dataclass
from pathlib import Path

import click

from .console import Console, Refused
from .console.serial_port import Garbled, open_serial
from .keygen import Keyring
from .keygen.c_source import key_source
from .model import files
from .model.directory import Directory, Entry, authority_point
from .model.errors import SphinxnetError
from .model.folder import Folder
from .model.history import hand_over

_BYTES_A_LINE = 20  # keeps each line within a serial buffer of 64 bytes
_BAUDS = (115_200, 500_000)
_TRIES = 3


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


async def give_key(
    console: Console, private_key: bytes, *, unused: bool, keep: bool = False
) -> None:
    await stage(console, private_key)
    options = " --unused" * unused + " --keep" * keep
    await console.command(f"sphinx key import{options}", "sphinx: fingerprint: ")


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


@dataclass(frozen=True)
class Board:
    """What `sphinx status` says that a board has."""

    public_key: bytes | None
    own_key: bool
    """Only a reset replaces the key."""
    network_id: bytes | None
    serial: int | None

    @classmethod
    async def ask(cls, console: Console) -> "Board":
        lines: list[str] = []
        console.listeners.append(lines.append)
        try:
            await console.command("sphinx status", "sphinx: state: ")
        finally:
            console.listeners.remove(lines.append)
        text = "\n".join(lines)
        key = re.search(r"^sphinx: public key: ([0-9a-f]{64})\n.* \((.*)\)$", text, re.M)
        held = re.search(r"^sphinx: directory: network ([0-9a-f]{32}), serial (\d+)", text, re.M)
        return cls(
            public_key=bytes.fromhex(key[1]) if key else None,
            own_key=bool(key and "," in key[2]),
            network_id=bytes.fromhex(held[1]) if held else None,
            serial=int(held[2]) if held else None,
        )


async def bring_up_to_date(folder: Folder, console: Console, *, keep: bool = False) -> str:
    """Give a board what it lacks to be the node `console.name`. One that has its key runs on."""
    directory = folder.directory()
    entry = directory.find(console.name)
    board = await Board.ask(console)
    key = _key_for(board, folder, directory, entry, keep)

    await give_entropy(console)
    if board.serial != directory.serial:
        signed, authority = files.read(folder.directory_file), authority_point(folder.authority())
        await give_directory(console, signed, authority)
    if key:
        await console.command("sphinx stop", "sphinx: stopped$")
        await give_key(console, key, unused=hand_over(folder, entry), keep=keep)
    await give_time(console)
    return (await console.command("sphinx start", "sphinx: started.*"))[0]


def _key_for(
    board: Board, folder: Folder, directory: Directory, entry: Entry, keep: bool
) -> bytes | None:
    """The private key, if the board needs it. Refuses a board that cannot become this node."""
    reset = "reset it with `sphinx key reset`"
    if board.network_id not in (None, directory.network_id):
        raise SphinxnetError(f"the board belongs to another network: {reset}")
    if board.public_key == entry.public_key and (board.own_key or not keep):
        return None
    if not folder.has_key(entry):
        held = directory.suite.fingerprint(board.public_key) if board.public_key else "none"
        raise SphinxnetError(
            f"there is no {folder.key_file(entry)}, and the board does not have that key: "
            f"{entry.name} has {directory.suite.fingerprint(entry.public_key)}, the board {held}"
        )
    if board.own_key:
        raise SphinxnetError(f"the board keeps another key: enrol that key, or {reset}")
    return folder.private_key(entry, directory.suite)


@click.command()
@click.argument("path", metavar="DIR", type=click.Path(path_type=Path))
@click.argument("name")
@click.option("--port", metavar="DEVICE", help="The board's serial line, or socket://HOST:PORT.")
@click.option("--baud", type=click.IntRange(1), help="By default 115200, then iotlab-m3's 500000.")
@click.option("--keep", is_flag=True, help="Have the board store the key; needs sphinx_storage.")
@click.option(
    "--c-file", type=click.Path(path_type=Path), help="Write the key as C, for SPHINX_KEY."
)
def provision(
    path: Path, name: str, port: str | None, baud: int | None, keep: bool, c_file: Path | None
) -> None:
    """Make a board the node NAME of the network that keygen wrote to DIR.

    A board that is this node already gets the latest directory and the time, and keeps running.
    """
    if (port is None) == (c_file is None):
        raise click.UsageError("give either --port or --c-file")
    if keep and c_file:
        raise click.UsageError("--keep goes with --port")
    folder = Folder(path)
    directory = folder.directory()
    entry = directory.find(name)
    if port is not None:
        click.echo(asyncio.run(_over_serial(folder, entry, port, baud, keep)))
    elif c_file:
        _write_source(c_file, key_source(entry, folder.private_key(entry, directory.suite)))
        hand_over(folder, entry)
        click.echo(f"Wrote the private key of {entry.name} to {c_file}")


def _write_source(path: Path, source: str) -> None:
    if os.path.lexists(path) and files.read(path) != source.encode():
        raise SphinxnetError(f"{path} exists and has other contents: remove it first")
    files.write(path, source.encode(), private=True)


async def _over_serial(
    folder: Folder, entry: Entry, port: str, baud: int | None, keep: bool
) -> str:
    def hint() -> None:
        click.echo("No answer yet. A sensor that sleeps listens after a reset: press it.", err=True)

    bauds = (baud,) if baud else _BAUDS
    async with open_serial(entry.name, port, bauds[0]) as console:
        await console.find_shell(bauds, hint)
        # Noise on the line looks like a refusal. Each try begins with what the board has by then.
        for _ in range(_TRIES - 1):
            with contextlib.suppress(Refused, Garbled):
                return await bring_up_to_date(folder, console, keep=keep)
            await console.find_shell([console.baud])
        return await bring_up_to_date(folder, console, keep=keep)
