"""Giving a board its entropy, directory, key and time: the command `sphinxnet provision`."""

import asyncio
import contextlib
import os
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import click

from .console import Console, Refused, Unresponsive
from .console.serial_port import Garbled, SerialConsole, open_serial
from .keygen import AuthorityFolder, Keyring
from .keygen.authority import caught_up
from .keygen.c_source import key_source
from .keygen.issued import Issued
from .model import files
from .model.directory import Directory, Entry, Form, Role, Trust
from .model.errors import SphinxnetError
from .model.folder import Folder
from .model.history import hand_over

_BYTES_A_LINE = 20  # keeps each line within a serial buffer of 64 bytes
_BAUDS = (115_200, 500_000)
_TRIES = 3
_ASLEEP = "sphinx: asleep.*"

T = TypeVar("T")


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


def _serves(directory: Directory, entry: Entry) -> bool:
    """Such a board hands out the bytes that it was last given, and only if they are a file."""
    return bool(directory.params.refresh_s and entry.roles & Role.CLOCK)


def part_for(directory: Directory, entry: Entry) -> Directory:
    """What a board holds of a directory."""
    if not directory.rounds:
        return directory if _serves(directory, entry) else replace(directory, form=Form.PAIR)
    if entry.roles != Role.CLIENT:
        raise SphinxnetError(
            f"in rounds only the sensors are boards: run {entry.name} with `sphinxnet node`"
        )
    return directory.extract(entry)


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
    directory = keyring.directory
    part = part_for(directory, directory.find(console.name))
    anchor = Trust.in_key(keyring.authority.public_key()).after(directory).anchor
    return await set_up(console, part.signed, anchor, keyring.keys[console.name], unused=unused)


@dataclass(frozen=True)
class Board:
    """What `sphinx status` says that a board has."""

    public_key: bytes | None
    own_key: bool
    """Only a reset replaces the key."""
    stored: bool
    """The key outlives a reboot."""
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
        notes = set(key[2].split(", ")) if key else set()
        return cls(
            public_key=bytes.fromhex(key[1]) if key else None,
            own_key=not notes.isdisjoint(("stored", "lost at a reboot", "in the secure element")),
            stored="stored" in notes,
            network_id=bytes.fromhex(held[1]) if held else None,
            serial=int(held[2]) if held else None,
        )


async def bring_up_to_date(folder: Folder, console: Console, *, keep: bool = False) -> str:
    """Give a board what it lacks to be the node `console.name`. One that has its key runs on."""
    directory = folder.directory()
    entry = directory.find(console.name)
    part = part_for(directory, entry)
    board = await Board.ask(console)
    if _is_retired(board, folder, directory) and folder.holds_key(entry, directory.suite):
        await _reset(console)
        board = await Board.ask(console)
    key = _key_for(board, folder, directory, entry, keep or directory.rounds)

    await give_entropy(console)
    # a sensor's serial is that of the routes, so it does not show a new address of its gateway
    if board.serial != directory.serial or directory.rounds or _serves(directory, entry):
        await _update(console, board, folder, directory, part)
    if key:
        await console.command("sphinx stop", "sphinx: stopped$")
        unused = hand_over(folder, entry)
        try:
            await give_key(console, key, unused=unused, keep=True)
        except Refused as refusal:
            if keep or "cannot store a key" not in refusal.cause:
                raise
            await give_key(console, key, unused=unused)
        if _serves(directory, entry):  # the key has taken the place of the directory's bytes
            await _update(console, board, folder, directory, part)
    if not directory.rounds:
        await give_time(console)
    return (await console.command("sphinx start", "sphinx: started.*"))[0]


def _is_retired(board: Board, folder: Folder, directory: Directory) -> bool:
    """Whether the board keeps a key that a change has made void."""
    if not (board.own_key and board.public_key and folder.issued_file.exists()):
        return False
    return board.public_key.hex() in Issued.read(folder.issued_file, directory).retired_keys


async def _reset(console: Console) -> None:
    await console.command("sphinx key reset", ".*key destroyed")


async def _update(
    console: Console, board: Board, folder: Folder, directory: Directory, part: Directory
) -> None:
    """A board that has a directory keeps to its authorities, and follows only their chain."""
    behind = board.serial is not None and any(board.serial < old.serial for old in directory.chain)
    signed = directory.signed if behind and not directory.rounds else part.signed
    trust = folder.trust() if board.network_id else folder.trust().after(directory)
    try:
        await give_directory(console, signed, trust.anchor)
    except Refused as refusal:
        if not behind:
            raise
        advice = "it catches up with new authorities over the air, or starts anew with --reset"
        raise Refused(console.name, f"{refusal.cause}; {advice}") from refusal


def _key_for(
    board: Board, folder: Folder, directory: Directory, entry: Entry, keep: bool
) -> bytes | None:
    """The private key, if the board needs it. Refuses a board that cannot become this node."""
    reset = "reset it with --reset or `sphinx key reset`"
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
@click.option("--keep", is_flag=True, help="Fail if the board cannot store the key.")
@click.option(
    "--leave-key", is_flag=True, help="Leave the key in DIR though the board has stored it."
)
@click.option("--reset", is_flag=True, help="First erase the board's key and directory.")
@click.option(
    "--c-file", type=click.Path(path_type=Path), help="Write the key as C, for SPHINX_KEY."
)
def provision(
    path: Path,
    name: str,
    port: str | None,
    baud: int | None,
    keep: bool,
    leave_key: bool,
    reset: bool,
    c_file: Path | None,
) -> None:
    """Make a board the node NAME of the network that keygen wrote to DIR.

    A board that is this node already gets the latest directory and the time, and keeps running.
    Once the board has stored its key, that is deleted from DIR.
    """
    if (port is None) == (c_file is None):
        raise click.UsageError("give either --port or --c-file")
    if c_file and (keep or reset):
        raise click.UsageError(f"{'--keep' if keep else '--reset'} goes with --port")
    folder = AuthorityFolder(path)
    directory = caught_up(folder)
    if folder.proposed.key_file(name).exists():
        raise SphinxnetError(
            f"the key of {name} waits for {folder.proposal_file}: have that signed and accepted"
        )
    entry = directory.find(name)
    part_for(directory, entry)
    if reset and not folder.has_key(entry):
        raise SphinxnetError(
            f"there is no {folder.key_file(entry)} to give the board after a reset: make a new "
            f"key with `sphinxnet directory replace {path} {entry.name}`"
        )
    if port is not None:
        said, board = asyncio.run(_over_serial(folder, entry, port, baud, keep, reset))
        click.echo(said)
        if not board.stored:
            click.echo("The board has not stored the key, so a reboot may lose it.", err=True)
        elif not leave_key and folder.holds_key(entry, directory.suite):
            files.shred(folder.key_file(entry))
            click.echo(f"Deleted {folder.key_file(entry)}: the board has stored it", err=True)
    elif c_file:
        _write_source(c_file, key_source(entry, folder.private_key(entry, directory.suite)))
        hand_over(folder, entry)
        click.echo(f"Wrote the private key of {entry.name} to {c_file}")


def _write_source(path: Path, source: str) -> None:
    if os.path.lexists(path) and files.read(path) != source.encode():
        raise SphinxnetError(f"{path} exists and has other contents: remove it first")
    files.write(path, source.encode(), private=True)


async def _over_serial(
    folder: Folder, entry: Entry, port: str, baud: int | None, keep: bool, reset: bool
) -> tuple[str, Board]:
    """Returns the board's last words, and what it has in the end."""

    def hint() -> None:
        click.echo("No answer yet. A sensor that sleeps listens after a reset: press it.", err=True)

    bauds = (baud,) if baud else _BAUDS
    async with open_serial(entry.name, port, bauds[0]) as console:
        await console.find_shell(bauds, hint)
        if reset:
            await _insist(console, lambda: _reset(console))
        started = await _insist(console, lambda: bring_up_to_date(folder, console, keep=keep))
        board = await _insist(console, lambda: Board.ask(console))
        if board.public_key != entry.public_key:
            raise SphinxnetError(f"the board has started, but lacks the key of {entry.name}")
        if folder.directory().rounds:
            # Only sphinx_console() knows this. If it is lost, that closes by itself.
            with contextlib.suppress(Refused, Unresponsive):
                started += f"\n{(await console.command('sphinx sleep', _ASLEEP, 3))[0]}"
        return started, board


async def _insist(console: SerialConsole, work: Callable[[], Awaitable[T]]) -> T:
    """Noise on the line looks like a refusal. Each try begins with what the board has by then."""
    for _ in range(_TRIES - 1):
        with contextlib.suppress(Refused, Garbled):
            return await work()
        await console.find_shell([console.baud])
    return await work()
