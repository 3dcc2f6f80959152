"""The command `sphinxnet key`."""

import os
import time
from dataclasses import replace
from pathlib import Path

import click

from ..model import files, pem
from ..model.directory import PERIODS_MAX, Params, Role, authority_point
from ..model.directory.expiry import moment
from ..model.errors import SphinxnetError
from ..model.plan import Study
from ..model.seeds import Seed, Seeds
from ..model.suites import BY_ID, BY_NAME, P256, Suite, fingerprint
from . import options
from .folder import AuthorityFolder
from .generate import NodeKeys, in_cascade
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
    """Make an operator's keys in DIR, and the one public file to hand over."""
    if not (authority or nodes):
        raise click.UsageError("give --authority or --node")
    params, known = _network(folder, plan) if nodes else (None, {})
    # In rounds, a node that the network does not have yet may be a new mix.
    wanted = dict(known.get(name.lower(), (name, Role.MIX)) for name in nodes)
    paths = [*map(folder.key_file, wanted), *[folder.authority_key_file] * bool(authority)]
    with folder.locked(make=True):
        if taken := next(filter(os.path.lexists, paths), None):
            raise SphinxnetError(f"{taken} exists: a key is never overwritten")
        secrets = {name: _Secrets(params, roles) for name, roles in wanted.items() if params}
        signing_key = P256.wrap(P256.generate(os.urandom))
        point = authority_point(signing_key.public_key())
        signer = PublicAuthority(name=authority, key=point) if authority else None
        file = PublicFile(authority=signer, nodes=[s.public(name) for name, s in secrets.items()])
        public = _write_public(folder, public, file)
        if authority:
            pem.write(folder.authority_key_file, signing_key)
        for name, secret in secrets.items():
            folder.write_key(name, secret.suite, secret.private_key)
            if secret.seed:
                Seeds(folder, name).add(secret.seed)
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
    with folder.locked():
        directory = folder.directory()
        params = replace(
            directory.params, key_period_s=key_period_s or directory.params.key_period_s
        )
        secrets = {
            node.name: _Secrets(params, node.roles, folder.private_key(node, directory.suite))
            for node in directory.cascade
            if folder.has_key(node)
        }
        if not secrets:
            raise SphinxnetError(f"{folder.path} has no mix or server of a network of rounds")
        for name, secret in secrets.items():
            assert secret.seed
            Seeds(folder, name).add(secret.seed)
        file = PublicFile(nodes=[secret.public(name) for name, secret in secrets.items()])
        _tell(file, _write_public(folder, public, file))


class _Secrets:
    """One node's."""

    def __init__(self, params: Params, roles: Role, private_key: bytes | None = None) -> None:
        self._params, self.suite = params, BY_ID[params.suite]
        self.private_key = private_key or self.suite.generate(os.urandom)
        self.seed = None
        if in_cascade(params, roles):
            period_s = params.key_period_s
            self.seed = Seed.starting(
                time.time(), os.urandom(32), self.suite, period_s, PERIODS_MAX
            )

    def public(self, name: str) -> PublicNode:
        keys = NodeKeys.of(self.suite, self.private_key, True, self.seed)
        return PublicNode.of(name, self._params, keys)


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


def _write_public(folder: AuthorityFolder, path: Path | None, file: PublicFile) -> Path:
    """It adds to an older public file, and replaces no other file."""
    path = path or folder.public_file
    try:
        older = PublicFile.load(path) if os.path.lexists(path) else PublicFile()
    except SphinxnetError:
        raise SphinxnetError(f"{path} exists, and is no public file: choose another name") from None
    kept = [node for node in older.nodes if all(node.name != new.name for new in file.nodes)]
    whole = PublicFile(authority=file.authority or older.authority, nodes=kept + file.nodes)
    files.write(path, whole.encode())
    return path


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
