"""The commands of `sphinxnet directory` that change who is in a network."""

import re
from collections.abc import Callable
from typing import Any

import click

from ..model.directory import ID_MAX, Entry, Role
from ..model.errors import brief
from ..model.plan.nodes import Address, parse_address
from ..model.suites import parse_public_key
from . import changes, options
from .draft import Draft, KeySource
from .folder import AuthorityFolder
from .public import Operators


def parse_roles(text: str) -> Role:
    words = {word.strip().upper() for word in text.split(",")}
    if not words <= Role.__members__.keys():
        raise ValueError(f"{brief(text)} is not a list of client, mix, server, clock and gateway")
    return Role(sum(Role[word] for word in words))


def parse_groups(text: str) -> list[int]:
    if not re.fullmatch(r"[0-9]{1,5}(,[0-9]{1,5})+", text.replace(" ", "")):
        raise ValueError(f"{brief(text)} is not a list of two or more groups, such as 3,4")
    return list(map(int, text.split(",")))


_name = click.argument("name")
_address = click.option(
    "--address", type=parse_address, metavar="HOST", help="Its IP address or host name."
)
_port = click.option("--port", type=click.IntRange(1, 0xFFFF), metavar="N", help="Its port.")
_gateway = click.option("--gateway", metavar="NAME", help="In rounds, a sensor's gateway.")
_operator = options.operators("Enrol the keys in this public file, and write no key file.")
_public_key = click.option(
    "--public-key",
    type=parse_public_key,
    metavar="HEX",
    help="Enrol the key that `sphinx key generate` printed, and write no key file.",
)


def _roles(required: bool) -> Callable[[Any], Any]:
    return click.option(
        "--roles", type=parse_roles, required=required, metavar="LIST", help="Such as mix,server."
    )


def _source(operators: Operators | None, public_key: bytes | None) -> KeySource:
    if operators and public_key:
        raise click.UsageError("give --operator or --public-key, not both")
    return operators or public_key


def _report(draft: Draft, verb: str, node: Entry) -> None:
    """Version 2 tells all differences instead, as one change can bring others."""
    if not draft.directory.routes:
        draft.remarks.append(f"{verb} {node.name}: {changes.summary(draft.directory, node)}")


@click.command()
@options.folder
@click.argument("names", metavar="NAME...", nargs=-1, required=True, type=options.parse_name)
@_roles(required=True)
@_address
@_port
@_gateway
@click.option("--group", type=click.IntRange(1, ID_MAX), metavar="N", help="A sensor's group.")
@_public_key
@_operator
@options.start
def add(
    folder: AuthorityFolder,
    names: tuple[str, ...],
    roles: Role,
    address: Address | None,
    port: int | None,
    gateway: str | None,
    group: int | None,
    public_key: bytes | None,
    operators: Operators | None,
    start: float | None,
) -> None:
    """Add nodes, with ids that no node has had.

    In rounds a mix joins the cascade's end. Enough sensors for a group form a new one, and fewer
    join the smallest.
    """
    source = _source(operators, public_key)
    with options.changing(folder, start) as draft:
        for node in draft.add(names, roles, (address, port), source, gateway, group):
            _report(draft, "Added", node)


@click.command()
@options.folder
@_name
@_roles(required=False)
@_address
@_port
@_gateway
@options.start
def change(
    folder: AuthorityFolder,
    name: str,
    roles: Role | None,
    address: Address | None,
    port: int | None,
    gateway: str | None,
    start: float | None,
) -> None:
    """Give the node NAME other roles, another address or another gateway."""
    if not (roles or address or port or gateway):
        raise click.UsageError("give --roles, --address, --port or --gateway")
    with options.changing(folder, start) as draft:
        _report(draft, "Changed", draft.change(name, roles, (address, port), gateway))


@click.command()
@options.folder
@_name
@_public_key
@_operator
@options.start
def rekey(
    folder: AuthorityFolder,
    name: str,
    public_key: bytes | None,
    operators: Operators | None,
    start: float | None,
) -> None:
    """Give the node NAME a new key, and retire the old one."""
    source = _source(operators, public_key)
    with options.changing(folder, start) as draft:
        _report(draft, "Re-keyed", draft.replace(name, None, (None, None), source))


@click.command()
@options.folder
@_name
@click.argument("successor", required=False, type=options.parse_name)
@_address
@_port
@_public_key
@_operator
@options.start
def replace(
    folder: AuthorityFolder,
    name: str,
    successor: str | None,
    address: Address | None,
    port: int | None,
    public_key: bytes | None,
    operators: Operators | None,
    start: float | None,
) -> None:
    """Put a node with new keys in the place of NAME: in its cascade, or its group and gateway.

    It keeps the name and the id, unless SUCCESSOR is another name.
    """
    source = _source(operators, public_key)
    with options.changing(folder, start) as draft:
        node = draft.replace(name, successor, (address, port), source)
        _report(draft, f"Replaced {name} by" if successor else "Replaced", node)


@click.command()
@options.folder
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@options.start
def remove(folder: AuthorityFolder, names: tuple[str, ...], start: float | None) -> None:
    """Remove nodes and their key files, and retire their ids and keys."""
    with options.changing(folder, start) as draft:
        for name in names:
            _report(draft, "Removed", draft.remove(name))


@click.command()
@options.folder
@click.argument("names", metavar="[NAME...]", nargs=-1)
@click.option("--into", type=click.IntRange(1, ID_MAX), metavar="N", help="The NAMEs' new group.")
@click.option("--merge", type=parse_groups, metavar="N,N", help="Join groups. This is always safe.")
@click.option("--afresh", is_flag=True, help="Form all groups anew.")
def regroup(
    folder: AuthorityFolder,
    names: tuple[str, ...],
    into: int | None,
    merge: list[int] | None,
    afresh: bool,
) -> None:
    """Merge groups of sensors, or move sensors to another."""
    if bool(names) != bool(into) or not (names or merge or afresh):
        raise click.UsageError("give --merge, --afresh, or names and --into")
    with options.changing(folder, None) as draft:
        draft.regroup(merge or [], names, into or 0, afresh)


COMMANDS = (add, change, rekey, replace, remove, regroup)
