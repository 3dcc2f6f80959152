"""The facts of a report as rows of words, which the terminal and the page both show."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from . import words
from .report import Absentee, Cause, Facts, GroupState, Hiding, Member

Row = tuple[str, str]

_GROUPS = {
    GroupState.HELD_BACK: "Held back",
    GroupState.SUSPECTED: "Suspected",
    GroupState.SHUT_OUT: "Shut out",
    GroupState.SHED: "Put off",
}
_DEADLINES = {
    "change_over": "Change-over",
    "packet_keys": "Packet keys end",
    "directory": "Directory ends",
}


def rows(facts: Facts, names_max: int) -> Iterator[Row]:
    """A label may come several times in a row. Each lists up to `names_max` nodes or groups."""
    if facts.has_rounds:
        yield from _rounds(facts)
    yield from _hiding(facts, facts.hidden_among)
    yield from (("Caveat", caveat) for caveat in facts.caveats)
    if facts.sees_members:
        yield from _members(facts, names_max)
    yield from own_rows(facts)
    for deadline in sorted(facts.deadlines, key=lambda deadline: deadline.at):
        yield _DEADLINES[deadline.what], words.moment(deadline.at, facts.time)


def own_rows(facts: Facts) -> Iterator[Row]:
    """What no other node knows."""
    if facts.waiting:
        yield "Waiting", words.count(facts.waiting, "message")
    if spool := facts.spool:
        age = f", the oldest for {words.span(spool.age_s)}" if spool.messages else ""
        share = f"{spool.bytes / spool.limit_bytes:.0%} of {spool.limit_bytes / 10**6:,.0f} MB"
        yield "Spool", f"{words.count(spool.messages, 'message')}{age}; {share}"


def identity(facts: Facts) -> str:
    kind = {
        "rounds": f"rounds of {words.span(facts.round_s)}",
        "cascade": f"a cascade with periods of {words.span(facts.round_s)}",
        "free": "free routes",
    }
    return f"{', '.join(facts.roles)}; {kind[facts.kind]}; directory {facts.serial}"


def _rounds(facts: Facts) -> Iterator[Row]:
    beat, through = words.beat(facts), facts.last_through
    when = f"the {beat} of {words.moment(through, facts.time)}" if through else ""
    yield "Last through", when or f"no {beat} since the node's start"
    lost = {cause: count for cause, count in facts.lost.items() if cause != Cause.WARMING_UP}
    if lost:
        causes = ", ".join(f"{count:,} {cause.replace('_', ' ')}" for cause, count in lost.items())
        yield "Lost", f"{words.count(sum(lost.values()), beat)} since the node's start: {causes}"


def _hiding(facts: Facts, hiding: Hiding | None) -> Iterator[Row]:
    if not hiding:
        yield "Hidden among", "no number: with free routes, who hears all links can name a sender"
        return
    least = "" if hiding.message_is_exact else "at least "
    senders = f"{least}{words.count(hiding.message, 'sender')}" if hiding.message else ""
    if facts.has_rounds:
        yield "Hidden among", f"a message: {senders or 'none gets through now'}"
    yield "Hidden among", f"a stream: at least {words.count(hiding.stream, 'sender')}"


def _members(facts: Facts, names_max: int) -> Iterator[Row]:
    if not facts.absent:
        yield "Absent", "nobody"
    for zone, absent in groupby(sorted(facts.absent, key=_zone), key=_zone):
        yield "Absent", _absent(facts, zone, list(absent), names_max)
    for zone, low in groupby(sorted(facts.low_batteries, key=_zone), key=_zone):
        names = words.some([member.name for member in low], names_max)
        yield "Low battery", f"{zone}: {names}" if zone else names
    for state, label in _GROUPS.items():
        if groups := [group for group in facts.groups if group.state == state]:
            numbers = words.some([str(group.number) for group in groups], names_max)
            clients = words.count(sum(group.size for group in groups), words.client(facts))
            yield label, f"group{'s' if groups[1:] else ''} {numbers}, with {clients}"


def _zone(member: Member) -> str:
    return member.zone


def _absent(facts: Facts, zone: str, absent: Sequence[Absentee], names_max: int) -> str:
    def name(member: Absentee) -> str:
        seen = member.last_seen and words.relative(member.last_seen, facts.time)
        return f"{member.name} ({f'seen {seen}' if seen else 'not yet seen'})"

    share = f"{len(absent):,} of {facts.zones[zone]:,}{f' in {zone}' if zone else ''}"
    if len(absent) == facts.zones[zone] > 1:
        return share
    return f"{share}: {words.some([name(member) for member in absent], names_max)}"
