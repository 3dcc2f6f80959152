"""The commands of `sphinxnet directory` that change a network as a whole."""

import math
import os
import re

import click

from ..model.directory import NEVER, Role
from ..model.directory.authorities import AUTHORITIES_MAX
from ..model.errors import SphinxnetError, brief
from . import options, renewing, revision
from .authority import Authority, caught_up
from .folder import AuthorityFolder
from .public import Operators

_renewed = options.operators("Take the packet keys that `sphinxnet key renew` wrote to this file.")


def parse_setting(text: str) -> tuple[str, float | str]:
    if found := re.fullmatch(r"\s*routing\s*=\s*(cascade|free)\s*", text.lower()):
        return "routing", found[1]
    if not (found := re.fullmatch(r"\s*(\w{1,32})\s*=\s*([0-9]{1,10}(\.[0-9]{1,6})?)\s*", text)):
        raise ValueError(f"{brief(text)} is not like round_s=120 or routing=cascade")
    return found[1].lower(), float(found[2]) if found[3] else int(found[2])


@click.command("set")
@options.folder
@click.argument("settings", metavar="KEY=VALUE...", nargs=-1, required=True, type=parse_setting)
@_renewed
@options.start
def set_(
    folder: AuthorityFolder,
    settings: tuple[tuple[str, float | str], ...],
    operators: Operators | None,
    start: float | None,
) -> None:
    """Change parameters. The keys are those of a plan's [network]."""
    with options.changing(folder, start) as draft:
        draft.set(dict(settings), operators or Operators(), folder)


@click.command()
@options.folder
@click.argument("text")
@click.option("--hex", "is_hex", is_flag=True, help="TEXT is hex digits.")
@options.start
def notice(folder: AuthorityFolder, text: str, is_hex: bool, start: float | None) -> None:
    """Tell every node's application TEXT, of up to 64 bytes."""
    try:
        contents = bytes.fromhex(text) if is_hex else os.fsencode(text)
    except ValueError:
        raise SphinxnetError(f"{brief(text)} is not pairs of hex digits") from None
    with options.changing(folder, start) as draft:
        draft.announce(contents)


@click.command()
@options.folder
@click.option(
    "--days",
    type=click.IntRange(1, 25_000),
    help="How long it lasts: by default 400. In rounds, no longer than its packet keys.",
)
@click.option("--forever", is_flag=True, help="In a continuous network, do away with the expiry.")
@_renewed
@options.start
def renew(
    folder: AuthorityFolder,
    days: int | None,
    forever: bool,
    operators: Operators | None,
    start: float | None,
) -> None:
    """Put off the expiry, and in rounds give the mixes and the server new packet keys.

    Where some of them run from other folders, the proposal collects their keys as it is signed.
    """
    current = caught_up(folder)
    if forever and (days or current.rounds):
        raise SphinxnetError("--forever is for a continuous network, and goes without --days")
    lifetime_s = 86_400 * days if days else revision.LIFETIME_S
    if not operators and not all(folder.runs(node, current.suite) for node in current.cascade):
        _propose_renewal(folder, lifetime_s, start)
        return
    with options.changing(folder, start) as draft:
        stays = not days and draft.directory.routes.expires == NEVER
        draft.renew(math.inf if forever or stays else lifetime_s, operators or Operators(), folder)


def _propose_renewal(folder: AuthorityFolder, lifetime_s: int, start: float | None) -> None:
    with Authority.of(folder) as authority:
        unseen = authority.unseen()
        request = renewing.propose(authority, lifetime_s, start)
    assert authority.current
    click.echo("\n".join([*unseen, *renewing.describe(request, authority.current)]))
    click.echo(f"{folder.proposal_file} {'; '.join(renewing.needs(request, authority.current))}")


@click.command()
@options.folder
@options.operators("Add the authority in this public file, or give it this key.", "--add")
@click.option("--remove", multiple=True, metavar="NAME", help="Remove this authority.")
@click.option(
    "--threshold",
    type=click.IntRange(1, AUTHORITIES_MAX),
    metavar="K",
    help="How many must sign. By default as before, but a majority if there are more than before.",
)
@options.start
def authorities(
    folder: AuthorityFolder,
    operators: Operators | None,
    remove: tuple[str, ...],
    threshold: int | None,
    start: float | None,
) -> None:
    """Change who signs. Both the old and the new authorities have to agree."""
    if not (operators or remove or threshold):
        raise click.UsageError("give --add, --remove or --threshold")
    if operators and not operators.authorities:
        raise SphinxnetError("the file has no authority's key: see `key make --authority`")
    with options.changing(folder, start) as draft:
        draft.appoint(operators or Operators(), remove, threshold)


@click.command()
@options.folder
@click.option(
    "--refresh-s",
    type=click.IntRange(0, 7 * 86_400),
    metavar="S",
    help=f"How often a node asks a clock for updates. By default {revision.REFRESH_S}, or 0 "
    "(never) in a network without a clock.",
)
def upgrade(folder: AuthorityFolder, refresh_s: int | None) -> None:
    """Sign a stored directory in today's format, and turn on updates over the air."""
    with options.changing(folder, None) as draft:
        if draft.directory.rounds:
            raise SphinxnetError("a network of rounds has both already")
        if refresh_s is None:
            usual = revision.REFRESH_S if draft.directory.having(Role.CLOCK) else 0
            refresh_s = draft.directory.params.refresh_s or usual
        draft.set({"refresh_s": refresh_s}, Operators(), folder)


COMMANDS = (set_, notice, renew, authorities, upgrade)
