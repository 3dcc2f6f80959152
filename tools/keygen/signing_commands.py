"""The commands of `sphinxnet directory` by which several operators agree on a directory."""

from pathlib import Path

import click

from ..model.directory import Directory
from ..model.directory.expiry import expiry_warning
from ..model.errors import SphinxnetError
from . import changes, options, proposal
from .authority import Authority
from .folder import AuthorityFolder
from .public import Operators
from .review import check_packet_keys, compare, own_faults, unmatched

_file = click.argument("file", required=False, type=click.Path(path_type=Path))
_yes = click.option("--yes", is_flag=True, help="Do not ask.")
_operators = options.operators("Compare with this public file, as it came from its operator.")


def _show(
    folder: AuthorityFolder, authority: Authority, offered: Directory, operators: Operators | None
) -> None:
    old = authority.current
    compared = list(compare(offered, operators or Operators()))
    check_packet_keys(folder, old, offered, operators or Operators())
    since = (
        f"Since serial {old.serial}, which {folder.path} has" if old else "All of it is new here"
    )
    click.echo(f"{options.headline(offered)}. {since}:")
    for line in [*changes.describe(old, offered), *compared] or ["Nothing changes"]:
        click.echo(f"  {line}")
    options.warn(unmatched(offered, operators or Operators()))
    options.warn(own_faults(folder, offered, authority.now))
    options.warn(options.risks(old, offered, authority.now))


def _ask(question: str, yes: bool) -> None:
    try:
        agreed = yes or click.confirm(question)
    except click.Abort:
        agreed = False
    if not agreed:
        raise SphinxnetError("nothing was done: answer yes, or give --yes")


@click.command()
@options.folder
@_file
@_operators
def review(folder: AuthorityFolder, file: Path | None, operators: Operators | None) -> None:
    """Say what the proposal in FILE changes, and who has yet to sign it."""
    file = file or folder.proposal_file
    with Authority.of(folder, new=True) as authority:
        authority.check(offered := proposal.read(file), file)
        _show(folder, authority, offered, operators)
    options.tell_lacking(file, proposal.lacking(offered, authority.current))


@click.command()
@options.folder
@_file
@_operators
@_yes
def sign(
    folder: AuthorityFolder, file: Path | None, operators: Operators | None, yes: bool
) -> None:
    """Review the proposal in FILE, and add the signature of DIR's authority to that file."""
    file = file or folder.proposal_file
    with Authority.of(folder, new=True) as authority:
        authority.check(offered := proposal.read(file), file)
        authority.signer(offered)
        _show(folder, authority, offered, operators)
        _ask("Sign it?", yes)
        signed = authority.sign(offered, file)
    options.tell_lacking(file, proposal.lacking(signed, authority.current))


@click.command()
@options.folder
@click.argument("files", metavar="[FILE...]", nargs=-1, type=click.Path(path_type=Path))
@_yes
def accept(folder: AuthorityFolder, files: tuple[Path, ...], yes: bool) -> None:
    """Make a proposal that has its signatures, or a newer directory.cbor, the directory of DIR.

    Several FILEs are copies that were signed side by side. A folder's first directory needs a yes,
    unless it was signed there.
    """
    files = files or (folder.proposal_file,)
    with Authority.of(folder, new=True) as authority:
        authority.check(offered := proposal.merged(files), files[0])
        old = authority.current
        if lacking := proposal.lacking(offered, old):
            raise SphinxnetError(f"{files[0]} needs the signatures of {' and of '.join(lacking)}")
        if not (folder.authority_file.exists() or authority.has_signed(offered)):
            _ask(f"Trust {changes.authorities_line(offered)}?", yes)
        authority.accept(offered)
    options.tell_needs(old, offered)
    options.warn(
        [*own_faults(folder, offered, authority.now), expiry_warning(offered, authority.now)]
    )
    routes = offered.routes
    if old and routes != old.routes and 0 < routes.start < authority.now:
        options.warn(["its start has passed, so each node changes over as it gets it"])


@click.command()
@options.folder
def withdraw(folder: AuthorityFolder) -> None:
    """Delete the proposal that is being made in DIR, and the node keys that were made for it."""
    with Authority.of(folder, new=True) as authority:
        authority.withdraw()
    click.echo(f"Removed {folder.proposal_file}")


COMMANDS = (review, sign, accept, withdraw)
