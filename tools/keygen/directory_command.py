"""The command `sphinxnet directory`."""

import time
from collections.abc import Iterator

import click

from ..model.directory import NEVER, Directory
from ..model.directory.expiry import expiry_warning, moment
from ..model.errors import SphinxnetError
from ..model.plan import promise
from . import changes, member_commands, network_commands, options, signing_commands
from .audit import audit
from .authority import caught_up
from .folder import AuthorityFolder

_FAULTS_TOLD = 20


@click.group(
    commands=[*member_commands.COMMANDS, *network_commands.COMMANDS, *signing_commands.COMMANDS]
)
def directory() -> None:
    """Show, verify and change the network that keygen wrote to DIR.

    Where several authorities sign, a change goes into DIR/proposal.cbor, for them to review, sign
    and accept.
    """


@directory.command()
@options.folder
def show(folder: AuthorityFolder) -> None:
    """List the parameters and the nodes."""
    current = caught_up(folder)
    click.echo(options.headline(current))
    click.echo(", ".join(f"{key} {value}" for key, value in changes.settings(current).items()))
    click.echo("".join(f"{line}\n" for line in _routes(current)))
    more = [
        key for key in ("gateway", "zone", "group") if any(getattr(n, key) for n in current.nodes)
    ]
    rows = [("id", "name", "roles", "address", *more, "fingerprint", "key file")]
    for node in current.nodes:
        facts = changes.facts(current, node) | {"id": str(node.id)}
        has_key = "yes" if folder.has_key(node) else "no"
        rows.append((*(facts[column] or "-" for column in rows[0][:-1]), has_key))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    click.echo("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))
    options.warn([*promise.gaps(current).values(), expiry_warning(current, time.time())])


def _routes(current: Directory) -> Iterator[str]:
    routes = current.routes
    start = f"from {moment(routes.start)} " if routes.start else ""
    end = "without an expiry" if routes.expires == NEVER else f"until {moment(routes.expires)}"
    if current.version_1:
        yield "Version 1. The next change makes it version 2"
    else:
        yield f"Version 2. Routes: serial {routes.serial}, {start}{end}"
    yield f"Authorities: {changes.authorities_line(current)}"
    if current.rounds:
        yield f"Cascade: {' > '.join(node.name for node in current.cascade)}"
    yield promise.statement(current)
    if routes.notice_serial:
        yield f"Notice: {str(routes.notice)[1:]}"


@directory.command()
@options.folder
def verify(folder: AuthorityFolder) -> None:
    """Check the signatures, the entries, the expiry and every file that is there."""
    current, now = caught_up(folder), time.time()
    if faults := audit(folder, current, now):
        more = len(faults) - _FAULTS_TOLD
        raise SphinxnetError("\n".join(faults[:_FAULTS_TOLD]) + f"\nand {more} more" * (more > 0))
    click.echo(f"{options.headline(current)}: verified")
    click.echo(promise.statement(current))
    options.warn([*promise.gaps(current).values(), expiry_warning(current, now)])
