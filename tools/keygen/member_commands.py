"""The commands of `sphinxnet directory` that change who is in a network."""

import itertools
import re
import time

import click

from ..model.directory import ID_MAX, ZONE_PATTERN, ZONE_RULE, Role
from ..model.errors import brief
from ..model.plan.member import Address, parse_address
from ..model.suites import parse_public_key
from . import options
from .draft import KeySource
from .folder import AuthorityFolder
from .public import Operators
from .revision import LIFETIME_S


def parse_roles(text: str) -> Role:
    words = {word.strip().upper() for word in text.split(",")}
    if not words <= Role.__members__.keys():
        raise ValueError(f"{brief(text)} is not a list of client, mix, server, clock and gateway")
    return Role(sum(Role[word] for word in words))


def parse_groups(text: str) -> list[int]:
    if not re.fullmatch(r"[0-9]{1,5}(,[0-9]{1,5})+", text.replace(" ", "")):
        raise ValueError(f"{brief(text)} is not a list of two or more groups, such as 3,4")
    return list(map(int, text.split(",")))


def parse_zone(text: str) -> str:
    if not re.fullmatch(ZONE_PATTERN, text):
        raise ValueError(f"{brief(text)}: {ZONE_RULE}")
    return text


_zone = click.option("--zone", type=parse_zone, metavar="ZONE", help="The clients' zone.")
_server_clock = click.option(
    "--allow-server-clock",
    is_flag=True,
    help="Let a server be a clock, although it then sees each client that boots.",
)
_name = click.argument("name")
_address = click.option(
    "--address", type=parse_address, metavar="HOST", help="Its IP address or host name."
)
_port = click.option("--port", type=click.IntRange(1, 0xFFFF), metavar="N", help="Its port.")
_gateway = click.option(
    "--gateway", metavar="NAME", help="In rounds, a gateway that a sensor is to know."
)
_operator = options.operators("Enrol the keys in this public file, and write no key file.")
_public_key = click.option(
    "--public-key",
    type=parse_public_key,
    metavar="HEX",
    help="Enrol the key that `sphinx key generate` printed, and write no key file.",
)


_roles = click.option("--roles", type=parse_roles, metavar="LIST", help="Such as mix,server.")


def _source(operators: Operators | None, public_key: bytes | None) -> KeySource:
    if operators and public_key:
        raise click.UsageError("give --operator or --public-key, not both")
    return operators or public_key


@click.command()
@options.folder
@click.argument("names", metavar="[NAME...]", nargs=-1, type=options.parse_name)
@click.option(
    "--count",
    type=click.IntRange(1, ID_MAX),
    metavar="N",
    help="In the place of names: N clients, named after their zone.",
)
@_roles
@_zone
@_address
@_port
@_gateway
@click.option("--group", type=click.IntRange(1, ID_MAX), metavar="N", help="The clients' group.")
@_public_key
@_operator
@_server_clock
@options.start
def add(
    folder: AuthorityFolder,
    names: tuple[str, ...],
    count: int | None,
    roles: Role | None,
    zone: str | None,
    address: Address | None,
    port: int | None,
    gateway: str | None,
    group: int | None,
    public_key: bytes | None,
    operators: Operators | None,
    allow_server_clock: bool,
    start: float | None,
) -> None:
    """Add nodes, with ids that no node has had.

    In rounds a mix joins the cascade's end. Enough clients for a group form new ones at random,
    and fewer join the smallest of their zone.
    """
    if bool(names) == bool(count):
        raise click.UsageError("give either names or --count")
    if not (roles or count or zone or group):
        raise click.UsageError("give --roles, or --zone for clients")
    source = _source(operators, public_key)
    with options.changing(folder, start) as draft:
        new = (
            draft.next_names(draft.zone_named(zone) if zone else "client", count)
            if count
            else names
        )
        roles, draft.allow_server_clock = roles or Role.CLIENT, allow_server_clock
        draft.add(new, roles, (address, port), source, gateway, group, zone)


@click.command()
@options.folder
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@_roles
@_zone
@click.option(
    "--address",
    "addresses",
    multiple=True,
    type=parse_address,
    metavar="HOST",
    help="Their IP address or host name, or one for each NAME.",
)
@_port
@_gateway
@_server_clock
@options.start
def change(
    folder: AuthorityFolder,
    names: tuple[str, ...],
    roles: Role | None,
    zone: str | None,
    addresses: tuple[Address, ...],
    port: int | None,
    gateway: str | None,
    allow_server_clock: bool,
    start: float | None,
) -> None:
    """Give nodes other roles, another zone, another address or another gateway.

    A client in another zone gets a new key, as it learns its zone only when it is provisioned.
    """
    if not (roles or zone or addresses or port or gateway):
        raise click.UsageError("give --roles, --zone, --address, --port or --gateway")
    if len(addresses) not in (0, 1, len(names)):
        raise click.UsageError("give --address once, or once for each name")
    with options.changing(folder, start) as draft:
        draft.allow_server_clock = allow_server_clock
        for name, address in zip(names, itertools.cycle(addresses or [None])):
            draft.change(name, roles, (address, port), gateway, zone)
        draft.seat()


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
        draft.replace(name, None, (None, None), source)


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
    """Put a node with new keys in the place of NAME: in its cascade, or its seat in a group.

    It keeps the name and the id, unless SUCCESSOR is another name.
    """
    source = _source(operators, public_key)
    with options.changing(folder, start) as draft:
        draft.replace(name, successor, (address, port), source)
        # A renewal needs the keys of every mix, so one that is gone cannot wait for it.
        if draft.directory.rounds and draft.directory.routes.expires <= time.time():
            draft.renew(LIFETIME_S, operators or Operators(), folder)


@click.command()
@options.folder
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@options.start
def remove(folder: AuthorityFolder, names: tuple[str, ...], start: float | None) -> None:
    """Remove nodes and their key files, and retire their ids and keys."""
    with options.changing(folder, start) as draft:
        for name in names:
            draft.remove(name)


@click.command()
@options.folder
@click.argument("names", metavar="[NAME...]", nargs=-1)
@click.option("--into", type=click.IntRange(1, ID_MAX), metavar="N", help="The NAMEs' new group.")
@click.option("--merge", type=parse_groups, metavar="N,N", help="Join groups. This is always safe.")
@click.option(
    "--split", type=click.IntRange(1, ID_MAX), metavar="N", help="Cut a large group up, at random."
)
@click.option("--afresh", is_flag=True, help="Form all groups anew.")
def regroup(
    folder: AuthorityFolder,
    names: tuple[str, ...],
    into: int | None,
    merge: list[int] | None,
    split: int | None,
    afresh: bool,
) -> None:
    """Merge or split groups of clients, or move clients to another."""
    if bool(names) != bool(into) or not (names or merge or split or afresh):
        raise click.UsageError("give --merge, --split, --afresh, or names and --into")
    with options.changing(folder, None) as draft:
        draft.regroup(merge or [], split or 0, names, into or 0, afresh)


COMMANDS = (add, change, rekey, replace, remove, regroup)
