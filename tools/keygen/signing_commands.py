"""The commands of `sphinxnet directory` by which several operators agree on a directory."""

from collections.abc import Iterable
from pathlib import Path

import click

from ..model.directory import Directory
from ..model.directory.expiry import expiry_warning
from ..model.errors import SphinxnetError
from ..model.files import write
from . import changes, options, proposal, renewal, renewing
from .authority import Authority
from .folder import AuthorityFolder
from .public import Operators
from .renewal import Renewal
from .review import check_packet_keys, compare, own_faults, unmatched

_file = click.argument("file", required=False, type=click.Path(path_type=Path))
_yes = click.option("--yes", is_flag=True, help="Do not ask.")
_operators = options.operators("Compare with this public file, as it came from its operator.")


def _tell(authority: Authority, what: str, lines: Iterable[str]) -> None:
    old, path = authority.current, authority.folder.path
    for line in authority.unseen():
        click.echo(line)
    since = f"Since serial {old.serial}, which {path} has" if old else "All of it is new here"
    click.echo(f"{what}. {since}:")
    for line in list(lines) or ["Nothing changes"]:
        click.echo(f"  {line}")


def _show(authority: Authority, offered: Directory, operators: Operators | None) -> None:
    folder, old = authority.folder, authority.current
    compared = list(compare(offered, operators or Operators()))
    check_packet_keys(folder, old, offered, operators or Operators())
    _tell(authority, options.headline(offered), [*changes.describe(old, offered), *compared])
    options.warn(unmatched(offered, operators or Operators()))
    options.warn(own_faults(folder, offered, authority.now))
    options.warn(options.risks(old, offered, authority.now))


def _show_renewal(authority: Authority, request: Renewal) -> None:
    current, what = authority.current, f"A renewal, serial {request.serial}"
    assert current
    if request.lacking(current):
        _tell(authority, what, renewing.describe(request, current))
    else:
        _tell(authority, what, changes.describe(current, request.directory(current)))


def _tell_needs(authority: Authority, request: Renewal, file: Path) -> None:
    assert authority.current
    click.echo(f"{file} {'; '.join(renewing.needs(request, authority.current))}")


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
        if renewal.is_renewal(file):
            _show_renewal(authority, request := renewal.read([file], authority.current))
            _tell_needs(authority, request, file)
            return
        authority.check(offered := proposal.read(file), file)
        _show(authority, offered, operators)
    options.tell_lacking(file, proposal.lacking(offered, authority.current))


@click.command()
@options.folder
@_file
@_operators
@_yes
def sign(
    folder: AuthorityFolder, file: Path | None, operators: Operators | None, yes: bool
) -> None:
    """Review the proposal in FILE, and add the signature of DIR's authority to that file.

    A renewal also gets new packet keys for the mixes and the server that run from DIR.
    """
    file = file or folder.proposal_file
    with Authority.of(folder, new=True) as authority:

        def agree(request: Renewal) -> None:
            _show_renewal(authority, request)
            _ask("Sign it?", yes)

        if renewal.is_renewal(file):
            _tell_needs(authority, renewing.sign(authority, file, agree), file)
            return
        authority.check(offered := proposal.read(file), file)
        authority.signer(offered)
        _show(authority, offered, operators)
        _ask("Sign it?", yes)
        write(file, (signed := authority.sign(offered)).signed)
        authority.looked()
    options.tell_lacking(file, proposal.lacking(signed, authority.current))


@click.command()
@options.folder
@click.argument("files", metavar="[FILE...]", nargs=-1, type=click.Path(path_type=Path))
@_yes
def accept(folder: AuthorityFolder, files: tuple[Path, ...], yes: bool) -> None:
    """Put a proposal that has its signatures, or a newer directory.cbor, into force.

    It becomes the directory of DIR, and of the nodes that run from there. Several FILEs are copies
    that were signed side by side. A folder's first directory needs a yes, unless it was signed
    there.
    """
    with Authority.of(folder, new=True) as authority:
        old = authority.current
        if authority.caught_up_with_own and not files:
            return  # another operator has put this folder's proposal into force
        files = files or (folder.proposal_file,)
        if renewal.is_renewal(files[0]):
            offered = renewing.finish(authority, files)
        else:
            authority.check(offered := proposal.merged(files), files[0])
        if lacking := proposal.lacking(offered, old):
            raise SphinxnetError(f"{files[0]} needs the signatures of {' and of '.join(lacking)}")
        news, is_known = authority.unseen(), authority.has_signed(offered)
        if not (folder.authority_file.exists() or is_known):
            _ask(f"Trust {changes.authorities_line(offered)}?", yes)
        if old and not is_known:
            news += changes.describe(old, offered)
        authority.accept(offered)
        authority.looked()
    for line in news:
        click.echo(line)
    options.put_into_force(folder, old, offered)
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
