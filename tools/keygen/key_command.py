"""The command `sphinxnet key`."""

import os
import time
from dataclasses import replace
from pathlib import Path

import click

from ..model import files, pem
from ..model.directory import Params, Role, authority_point
from ..model.directory.expiry import moment
from ..model.errors import SphinxnetError
from ..model.plan import Study
from ..model.seeds import Seeds
from ..model.suites import BY_ID, BY_NAME, P256, Suite, fingerprint
from . import options
from .authority import caught_up
from .folder import AuthorityFolder
from .generate import NodeKeys, in_cascade, new_seed
from .public import PublicAuthority, PublicFile, PublicNode

_public = click.option(
    "--public",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Where the public file goes. By default DIR/public.json.",
)


@click.group()
def key() -> None:
    """Make keys on the machine that uses them, so that nobody else sees them."""


@key.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--suite", type=click.Choice(BY_NAME, case_sensitive=False), default="x25519", show_default=True
)
def generate(file: Path, suite: str) -> None:
    """Write a new private key to FILE, and print its public key."""
    if os.path.lexists(file):
        raise SphinxnetError(f"{file} exists: a key is never overwritten")
    chosen = BY_NAME[suite]
    private_key = chosen.generate(os.urandom)
    pem.write(file, chosen.wrap(private_key))
    _print(chosen, private_key)


@key.command()
@click.argument("file", type=click.Path(path_type=Path))
def show(file: Path) -> None:
    """Print the public key of the private key in FILE."""
    _print(*pem.read(file, *BY_NAME.values()))


@key.command()
@options.folder
@click.option(
    "--plan",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The network's plan. Nodes need it, unless DIR has the network's directory.",
)
@click.option("--authority", type=options.parse_name, metavar="NAME", help="Make a signing key.")
@click.option(
    "--node", "nodes", multiple=True, type=options.parse_name, metavar="NAME", help="Make its keys."
)
@_public
def make(
    folder: AuthorityFolder,
    plan: Path | None,
    authority: str | None,
    nodes: tuple[str, ...],
    public: Path | None,
) -> None:
    """Make an operator's keys in DIR, and the one public file to hand over.

    It keeps the keys that DIR has, so it can be run again.
    """
    if not (authority or nodes):
        raise click.UsageError("give --authority or --node")
    params, known = _network(folder, plan) if nodes else (None, {})
    # In rounds, a node that the network does not have yet may be a new mix.
    wanted = dict(known.get(name.lower(), (name, Role.MIX)) for name in nodes)
    paths = [*map(folder.key_file, wanted), *[folder.authority_key_file] * bool(authority)]
    public = public or folder.public_file
    with folder.locked(make=True):
        kept = list(filter(os.path.lexists, paths))
        if kept and os.path.lexists(folder.directory_file):
            _refuse_enrolled(folder, kept)
        older = _older(public)
        # The public file comes last: it never names a key whose secret is not on the disk.
        file = PublicFile(
            authority=_authority(folder, authority) if authority else None,
            nodes=[_node(folder, name, params, roles) for name, roles in wanted.items() if params],
        )
        files.write(public, older.updated(file).encode())
    for path in kept:
        click.echo(f"Kept {path}: a key is never overwritten")
    _tell(file, public)


@key.command()
@options.folder
@click.option(
    "--key-period-s",
    type=click.IntRange(2, 366 * 86_400),
    metavar="S",
    help="Only if the network is about to change its key_period_s.",
)
@_public
def renew(folder: AuthorityFolder, key_period_s: int | None, public: Path | None) -> None:
    """Make new packet keys for the mixes and the server of DIR, from fresh seeds."""
    directory = caught_up(folder)
    with folder.locked():
        params = replace(
            directory.params, key_period_s=key_period_s or directory.params.key_period_s
        )
        own = list(filter(folder.has_key, directory.cascade))
        if not own:
            raise SphinxnetError(f"{folder.path} has no mix or server of a network of rounds")
        public = public or folder.public_file
        older, nodes = _older(public), []
        for node in own:
            private_key, seed = (
                folder.private_key(node, directory.suite),
                new_seed(params, time.time()),
            )
            Seeds(folder, node).add(seed)
            keys = NodeKeys.of(directory.suite, private_key, True, seed)
            nodes.append(PublicNode.of(node.name, params, keys))
        file = PublicFile(nodes=nodes)
        files.write(public, older.updated(file).encode())
    _tell(file, public)


def _refuse_enrolled(folder: AuthorityFolder, paths: list[Path]) -> None:
    """Whoever asks for the keys of a node or an authority that is in use wants new ones."""
    directory = folder.directory()
    in_use = {folder.key_file(node) for node in directory.nodes} | {folder.authority_key_file}
    for path in in_use.intersection(paths):
        if path == folder.authority_key_file:
            point = authority_point(folder.signing_key().public_key())
            enrolled = point in directory.routes.authorities.keys
        else:
            enrolled = folder.holds_key(directory.find(path.stem), directory.suite)
        if enrolled:
            raise SphinxnetError(f"{path} is in use: a key is never overwritten")


def _authority(folder: AuthorityFolder, name: str) -> PublicAuthority:
    if not os.path.lexists(folder.authority_key_file):
        folder.write_signing_key(P256.wrap(P256.generate(os.urandom)))
    return PublicAuthority(name=name, key=authority_point(folder.signing_key().public_key()))


def _node(folder: AuthorityFolder, name: str, params: Params, roles: Role) -> PublicNode:
    suite, seeds, seed = BY_ID[params.suite], Seeds(folder, name), None
    if not os.path.lexists(folder.key_file(name)):
        folder.write_key(name, suite, suite.generate(os.urandom))
    _, private_key = pem.read(folder.key_file(name), suite)
    if in_cascade(params, roles):
        fresh = new_seed(params, time.time())
        like = {"secret": fresh.secret}
        seed = next((s for s in seeds.load().values() if s.model_copy(update=like) == fresh), None)
        if not seed:
            seeds.add(seed := fresh)
    return PublicNode.of(name, params, NodeKeys.of(suite, private_key, True, seed))


def _network(
    folder: AuthorityFolder, plan: Path | None
) -> tuple[Params, dict[str, tuple[str, Role]]]:
    """Its parameters, and each node's name and roles by its name in lower case."""
    if plan:
        made = Study.load(plan).plan
        return made.params, {m.name.lower(): (m.name, m.roles) for m in made.members}
    if not os.path.lexists(folder.directory_file):
        raise SphinxnetError(f"give --plan, as {folder.path} has no directory")
    directory = folder.directory()
    return directory.params, {n.name.lower(): (n.name, n.roles) for n in directory.nodes}


def _older(path: Path) -> PublicFile:
    """New keys are added to a public file, and replace no other file."""
    try:
        return PublicFile.load(path) if os.path.lexists(path) else PublicFile()
    except SphinxnetError:
        raise SphinxnetError(f"{path} exists, and is no public file: choose another name") from None


def _tell(file: PublicFile, path: Path) -> None:
    if file.authority:
        click.echo(
            f"Authority {file.authority.name}: fingerprint {fingerprint(0, file.authority.key)}"
        )
    for node in file.nodes:
        line = f"Node {node.name}: fingerprint {BY_NAME[node.suite].fingerprint(node.public_key)}"
        if keys := node.packet_keys:
            end = (keys.first_period + len(keys.keys)) * keys.key_period_s
            line += f", packet keys until {moment(end)}"
        click.echo(line)
    click.echo(f"Hand over {path}, which holds no secret")


def _print(suite: Suite, private_key: bytes) -> None:
    public_key = suite.public_key(private_key)
    click.echo(f"public key: {public_key.hex()}")
    click.echo(f"fingerprint: {suite.fingerprint(public_key)} ({suite.name})")
