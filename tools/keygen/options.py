"""The arguments, options and lines that several commands share."""

import contextlib
import re
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from ..model.directory import NAME_PATTERN, NAME_RULE, Directory
from ..model.directory.expiry import expiry_warning
from ..model.errors import brief
from ..model.plan import Member, advice, promise
from . import changes, groups, own_nodes, proposal
from .authority import Authority
from .draft import Draft
from .folder import AuthorityFolder
from .public import Operators

_UNITS_S = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


def parse_name(text: str) -> str:
    if not re.fullmatch(NAME_PATTERN, text):
        raise ValueError(f"{brief(text)}: {NAME_RULE}")
    return text


def parse_start(text: str) -> float:
    if span := re.fullmatch(r"\+?([0-9]{1,9})([smhd])", text.lower()):
        return time.time() + int(span[1]) * _UNITS_S[span[2]]
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = None
    if not moment or not moment.tzinfo:
        raise ValueError(f"{brief(text)} is neither like +90m nor like 2027-03-01T02:00Z")
    if moment.timestamp() < time.time():
        raise ValueError(f"{text} has passed")
    return moment.timestamp()


folder = click.argument("folder", metavar="DIR", type=lambda text: AuthorityFolder(Path(text)))
start = click.option(
    "--start",
    type=parse_start,
    metavar="WHEN",
    help="When new routes take over: +90m, +2d or 2027-03-01T02:00Z. By default three rounds or "
    "refresh_s from now, or a day if others have to sign.",
)


def operators(help: str, name: str = "--operator") -> Callable[[Any], Any]:
    return click.option(
        name,
        "operators",
        multiple=True,
        type=click.Path(path_type=Path),
        metavar="FILE",
        callback=lambda _context, _option, paths: Operators.load(paths) if paths else None,
        help=help,
    )


def warn(warnings: Iterable[str | None]) -> None:
    for warning in filter(None, warnings):
        click.echo(f"Warning: {warning}", err=True)


def headline(directory: Directory) -> str:
    count = len(directory.nodes)
    return f"Network {directory.network_id.hex()}, serial {directory.serial}, {count} nodes"


def put_into_force(place: AuthorityFolder, old: Directory | None, new: Directory) -> None:
    """Hand the folder's new directory to its running nodes, and say what the others need."""
    reached, faults = own_nodes.hand_out(place, old or new, new)
    first, *others = changes.needs(old, new, reached) if old else ["the nodes can start with it"]
    click.echo("\n".join([f"{headline(new)}: {first}", *others]))
    warn(faults)


def tell_lacking(path: Path, lacking: list[str]) -> None:
    if lacking:
        wanted = " and of ".join(lacking)
        click.echo(f"{path} needs the signatures of {wanted}: see `sphinxnet directory sign`")
    else:
        click.echo(
            f"{path} has its signatures: put it into force with `sphinxnet directory accept`"
        )


@contextlib.contextmanager
def changing(place: AuthorityFolder, when: float | None) -> Iterator[Draft]:
    """Issues what the body makes of the draft, and says what came of it."""
    with Authority.of(place) as authority:
        draft, unseen = authority.draft(), authority.unseen()
        yield draft
        new, old = authority.issue(draft, when), authority.current
    assert old
    for line in [*unseen, *draft.remarks, *changes.describe(old, new)]:
        click.echo(line)
    if lacking := proposal.lacking(new, old):
        tell_lacking(place.proposal_file, lacking)
    else:
        put_into_force(place, old, new)
    for node in filter(None, map(old.get, draft.seeds)):
        if not place.history_file(node).exists():
            click.echo(
                f"{node.name} has never run from {place.path}. If it runs from a copy, give it "
                f"its new seed with `sphinxnet export {place.path} {node.name} COPY`"
            )
    if when and new.routes == old.routes:
        warn(["--start has no effect, as the routes stay: this holds as soon as a node has it"])
    warn(risks(old, new, authority.now))


def risks(old: Directory | None, new: Directory, now: float) -> Iterator[str | None]:
    """Those that `old` had already are told no more, but for its end."""

    def of(directory: Directory) -> dict[str, str]:
        members = list(map(Member.of, directory.nodes))
        return advice.about(members, directory.params) | promise.gaps(directory)

    known = of(old) if old else {}
    yield from (risk for kind, risk in of(new).items() if kind not in known)
    if old:
        yield from groups.warnings(old, new)
        if new.rounds and (
            old.params != new.params or old.routes.notice_serial != new.routes.notice_serial
        ):
            yield (
                "with another notice or other parameters, every sensor starts anew at the "
                "change-over: the messages of about four rounds are lost"
            )
        if now < old.routes.start != new.routes.start:
            yield (
                "the last routes have not started yet, and these take their place. If those were "
                "handed out, messages may be lost until these start"
            )
    yield expiry_warning(new, now)
