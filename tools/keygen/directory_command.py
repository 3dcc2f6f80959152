"""The command `sphinxnet directory`."""

import re
from collections.abc import Callable
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path
from typing import Any

import click

from ..model.directory import NAME_PATTERN, NAME_RULE, Directory, Entry, Role
from ..model.endpoint import Endpoint
from ..model.errors import SphinxnetError
from ..model.plan import nodes
from ..model.plan.nodes import PORT
from ..model.suites import parse_public_key
from .audit import audit
from .authority import Authority
from .folder import AuthorityFolder

_Address = IPv4Address | IPv6Address


def parse_roles(text: str) -> Role:
    words = {word.strip().upper() for word in text.split(",")}
    if not words <= Role.__members__.keys():
        raise ValueError(f"{text!r} is not a list of client, mix, server and clock")
    return Role(sum(Role[word] for word in words))


def parse_address(text: str) -> _Address:
    return ip_address(str(nodes.parse_address(text)))


_folder = click.argument("folder", metavar="DIR", type=lambda text: AuthorityFolder(Path(text)))
_name = click.argument("name")
_address = click.option("--address", type=parse_address, metavar="IP", help="Where it listens.")
_port = click.option("--port", type=click.IntRange(1, 0xFFFF), metavar="N", help="Its UDP port.")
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


@click.group()
def directory() -> None:
    """Show, verify and change the network that keygen wrote to DIR."""


@directory.command()
@_folder
def show(folder: AuthorityFolder) -> None:
    """List the parameters and the nodes."""
    current = folder.directory()
    click.echo(_headline(current))
    settings = current.params.named() | {"suite": current.suite.name}
    click.echo(", ".join(f"{key} {value}" for key, value in settings.items()) + "\n")
    rows = [("id", "name", "roles", "address", "fingerprint", "key file")]
    rows += [
        (*_describe(current, node), "yes" if folder.has_key(node) else "no")
        for node in current.nodes
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())


@directory.command()
@_folder
def verify(folder: AuthorityFolder) -> None:
    """Check the signature, the entries and every file that is there."""
    current = folder.directory()
    if faults := audit(folder, current):
        raise SphinxnetError("\n".join(faults))
    click.echo(f"{_headline(current)}: verified")


@directory.command()
@_folder
@_name
@_roles(required=True)
@_address
@_port
@_public_key
def add(
    folder: AuthorityFolder,
    name: str,
    roles: Role,
    address: _Address | None,
    port: int | None,
    public_key: bytes | None,
) -> None:
    """Add the node NAME, with an id that no node has had."""
    if not re.fullmatch(NAME_PATTERN, name):
        raise SphinxnetError(f"{name!r}: {NAME_RULE}")
    with Authority.of(folder) as authority:
        usual = Endpoint.of(address, PORT) if address else authority.usual_endpoint()
        if not usual:
            raise SphinxnetError("give --address, as this network's addresses follow no rule")
        entry = authority.add(name, roles, Endpoint(usual.address, port or usual.port), public_key)
    _report("Added", authority.directory, entry)


@directory.command()
@_folder
@_name
@_roles(required=False)
@_address
@_port
def change(
    folder: AuthorityFolder,
    name: str,
    roles: Role | None,
    address: _Address | None,
    port: int | None,
) -> None:
    """Give the node NAME other roles or another address."""
    if not (roles or address or port):
        raise click.UsageError("give --roles, --address or --port")
    with Authority.of(folder) as authority:
        old = authority.directory.find(name)
        endpoint = Endpoint.of(address or old.endpoint.ip, port or old.endpoint.port)
        entry = authority.change(name, roles or old.roles, endpoint)
    _report("Changed", authority.directory, entry)


@directory.command()
@_folder
@_name
@_public_key
def rekey(folder: AuthorityFolder, name: str, public_key: bytes | None) -> None:
    """Give the node NAME a new key, and retire the old one."""
    with Authority.of(folder) as authority:
        entry = authority.rekey(name, public_key)
    _report("Re-keyed", authority.directory, entry)


@directory.command()
@_folder
@_name
def remove(folder: AuthorityFolder, name: str) -> None:
    """Remove the node NAME and its key file, and retire its id and key."""
    with Authority.of(folder) as authority:
        entry = authority.remove(name)
    _report("Removed", authority.directory, entry)


def _headline(current: Directory) -> str:
    return (
        f"Network {current.network_id.hex()}, serial {current.serial}, {len(current.nodes)} nodes"
    )


def _describe(current: Directory, node: Entry) -> tuple[str, str, str, str, str]:
    roles = ",".join(str(role.name).lower() for role in node.roles)
    fingerprint = current.suite.fingerprint(node.public_key)
    return str(node.id), node.name, roles, str(node.endpoint), fingerprint


def _report(verb: str, current: Directory, node: Entry) -> None:
    node_id, name, roles, endpoint, fingerprint = _describe(current, node)
    click.echo(f"{verb} {name}: id {node_id}, {roles}, {endpoint}, fingerprint {fingerprint}")
    click.echo(f"{_headline(current)}: give this directory to every node")
