"""From the facts to a verdict: each way in which data stops or soon will, and what mends it.

Within a level, a problem comes before those that it may be the cause of. Each kind has a rule in
examples/alerts.yml.
"""

from collections import defaultdict
from collections.abc import Iterator

from ...model.directory.expiry import WARNING_S
from . import words
from .report import (
    Absentee,
    Cause,
    Facts,
    Fault,
    GroupState,
    Level,
    Problem,
    Report,
    Round,
    Verdict,
)

SPOOL_AGE_S = 300
SPOOL_SHARE = 0.8
NAMED_MAX = 10
"""Problems of one kind that name single nodes. More than that are told by zone."""

_LOOK_BACK_ROUNDS = 10
_STALE_ROUNDS = 5
_ASK_FIRST_MIX = "`sphinxnet status` at the first mix names who is absent"
_ALL_BACK = (
    "Nobody is absent now, so wait three {beat}s. If it goes on, see that all have the latest "
    "directory."
)
_CURES = {
    Cause.TOO_SMALL: f"Bring the absent back: {_ASK_FIRST_MIX}.",
    Cause.WRONG_SUM: (
        "A sensor cheats, or a mix before {at}. The first mix finds a sensor's group in a few "
        "rounds. If the losses go on, replace that mix."
    ),
    Cause.NO_KEY: "Put the seed that the directory names into keys/ on {at}, or renew its keys.",
    Cause.TOO_LATE: "Check the clocks (NTP) and the load of {at} and the nodes before it.",
    Cause.OTHER_SERIAL: "Give {at} the latest directory, and run `sphinxnet reload` there.",
    Cause.REFUSED: "`sphinxnet status` at {at} says why. Check its clock, directory and spool.",
    Cause.NO_RESPONSE: (
        "Start {at}, or mend the way to it. If it is gone for good, use `sphinxnet directory "
        "replace`."
    ),
    Cause.NO_BATCH: "Start {at}, or mend the way from there.",
    Cause.INCOMPLETE: "Check that each mix and server runs, and hears its neighbours.",
    Cause.NO_TICKET: "Check its gateway, and `sphinxnet status` there.",
    Cause.HELD_BACK: f"Its messages wait. {_ASK_FIRST_MIX}, or where the cascade fails.",
}
_FAULTS = {
    Fault.STATE_NOT_WRITTEN: (Level.CRITICAL, "Free the disk, or make state/ writable."),
    Fault.SEED_MISSING: (
        Level.CRITICAL,
        "Put that seed into keys/ before the change-over, or renew again with this node's keys.",
    ),
    Fault.SERVICE_FAILING: (Level.CRITICAL, "Bring the service back, or correct its settings."),
    Fault.CHANNEL_FULL: (Level.CRITICAL, "Add a channel, or make the rounds longer."),
    Fault.MESSAGES_LOST: (Level.WARNING, "Mend what holds them up. They are not sent again."),
    Fault.PACKETS_DROPPED: (
        Level.WARNING,
        "Look the counter up under Drops in docs/reference/shell.md.",
    ),
    Fault.DIRECTORY_REFUSED: (Level.WARNING, "Copy the latest file, and run `sphinxnet reload`."),
    Fault.SEED_NOT_ERASED: (Level.WARNING, "Make keys/ writable, and remove damaged seeds."),
    Fault.NOT_READY: (Level.STARTING, "Wait for it."),
}
_RUNS_OUT = {"directory": "The directory", "packet_keys": "The last packet key"}


def judge(facts: Facts) -> Report:
    too_small = facts.rounds and facts.rounds[-1].cause in (Cause.TOO_SMALL, Cause.HELD_BACK)
    losses = (_absent, _groups, _rounds) if too_small else (_rounds, _absent, _groups)
    finders = (_deadlines, _faults, _spool, _silent_nodes, *losses, _batteries)
    found = [problem for find in finders for problem in find(facts)] if facts.running else []
    if not facts.running:
        text, remedy = f"{facts.name} is stopped.", "Type `sphinx start`, or restart it."
        found.append(_critical("node_down", facts.name, text, remedy))
    return Report(**dict(facts), **dict(Verdict.on(found)))


def not_answering(name: str, why: str) -> Problem:
    return _critical("node_down", name, f"{why}.", f"Start {name}.")


def _critical(kind: str, subject: str, text: str, remedy: str, since: int | None = None) -> Problem:
    level = Level.CRITICAL
    return Problem(kind=kind, level=level, subject=subject, text=text, remedy=remedy, since=since)


def _warning(kind: str, subject: str, text: str, remedy: str) -> Problem:
    return Problem(kind=kind, level=Level.WARNING, subject=subject, text=text, remedy=remedy)


def _deadlines(facts: Facts) -> Iterator[Problem]:
    ends = [deadline for deadline in facts.deadlines if deadline.what in _RUNS_OUT]
    first = min(ends, key=lambda deadline: deadline.at, default=None)
    if not first or first.at - facts.time > WARNING_S:
        return
    what, when = _RUNS_OUT[first.what], words.relative(first.at, facts.time)
    remedy = "Run `sphinxnet directory renew`."
    if first.at > facts.time:
        yield _warning("running_out", first.what, f"{what} runs out {when}.", remedy)
    else:
        yield _critical("running_out", first.what, f"{what} ran out {when}.", remedy, first.at)


def _faults(facts: Facts) -> Iterator[Problem]:
    for fault, (level, remedy) in _FAULTS.items():
        if fault in facts.faults:
            text = f"{facts.name}: {facts.faults[fault]}."
            yield Problem(kind=fault, level=level, subject=facts.name, text=text, remedy=remedy)


def _spool(facts: Facts) -> Iterator[Problem]:
    if not (spool := facts.spool):
        return
    remedy = "Bring the service back, free the disk, or raise --spool-mb."
    whose = f"The spool of {facts.name}"
    if spool.full:
        yield _critical("spool_filling", facts.name, f"{whose} is full, and takes nothing.", remedy)
    elif spool.bytes > SPOOL_SHARE * spool.limit_bytes:
        text = f"{whose} is {spool.bytes / spool.limit_bytes:.0%} full."
        yield _warning("spool_filling", facts.name, text, remedy)
    elif spool.age_s > SPOOL_AGE_S:
        text = f"{whose} has held a message for {words.span(spool.age_s)}."
        yield _warning("spool_filling", facts.name, text, "See why the service is behind.")


def _silent_nodes(facts: Facts) -> Iterator[Problem]:
    for gateway in facts.silent_gateways:
        if gateway.lasting:
            text = f"No batch comes from {gateway.name}."
            remedy = f"Start {gateway.name}, or check its clock and its way to the first mix."
            yield _critical("node_silent", gateway.name, text, remedy, gateway.last_seen)
    for server in facts.silent_servers:
        remedy = f"Start {server}, or mend the way to it."
        yield _critical("node_silent", server, f"{server} does not reply.", remedy)


def _rounds(facts: Facts) -> Iterator[Problem]:
    if not facts.has_rounds or Fault.NOT_READY in facts.faults:
        return
    beat, last = words.beat(facts), facts.rounds[-1] if facts.rounds else None
    if last and facts.kind == "rounds" and facts.time > last.start + _STALE_ROUNDS * facts.round_s:
        text, remedy = f"{facts.name} has not closed a round.", "Check its clock, or restart it."
        yield _critical("rounds_lost", facts.name, text, remedy, last.start)
    elif not last or last.cause == Cause.WARMING_UP:
        yield Problem(
            kind="starting",
            level=Level.STARTING,
            text=f"The {words.client(facts)}s are joining, and no {beat} gets through yet.",
            remedy=f"Wait a few {beat}s; one takes {words.span(facts.round_s)}.",
        )
    elif last.lost:
        yield _lost_rounds(facts, last)


def _lost_rounds(facts: Facts, last: Round) -> Problem:
    """A restart of any node costs one round. Only a second one is an alarm."""
    beat, why = words.beat(facts), words.cause(last)
    repeated = sum(round_.lost for round_ in facts.rounds[-_LOOK_BACK_ROUNDS:]) > 1
    group = f"group {facts.own.group}" if facts.own and facts.own.group else facts.name
    own_fault = last.cause in (Cause.HELD_BACK, Cause.NO_TICKET)
    cure = _CURES[last.cause]
    if facts.kind == "cascade" and last.cause == Cause.NO_BATCH:
        cure = f"Check that {{at}} runs. If it does, {_ASK_FIRST_MIX}."
    elif last.cause == Cause.TOO_SMALL and facts.sees_members:
        cure = "Bring the absent back." if facts.absent else _ALL_BACK.format(beat=beat)
    return Problem(
        kind="held_back" if own_fault else "rounds_lost",
        level=Level.CRITICAL if repeated else Level.WARNING,
        subject=group if own_fault else last.at,
        cause=last.cause,
        text=f"{beat.capitalize()}s are lost: {why}." if repeated else f"A {beat} is lost: {why}.",
        remedy=cure.format(at=last.at or "the gateways"),
        since=facts.failing_since,
    )


def _absent(facts: Facts) -> Iterator[Problem]:
    absent = [member for member in facts.absent if member.lasting]
    zones = defaultdict[str, list[Absentee]](list)
    for member in absent:
        zones[member.zone].append(member)
    for zone, members in zones.items():
        if len(members) > NAMED_MAX or len(members) == facts.zones[zone] > 1:
            yield _absent_zone(facts, zone, members)
        else:
            yield from (_absent_member(facts, member) for member in members)


def _absent_zone(facts: Facts, zone: str, members: list[Absentee]) -> Problem:
    total = facts.zones[zone]
    share = "All" if len(members) == total else f"{len(members):,} of the"
    text = f"{share} {total:,} {words.client(facts)}s{f' of {zone}' if zone else ''} are absent."
    remedy = "Check what they share: their gateway and its status, the router, and their power."
    since = max((member.last_seen for member in members if member.last_seen), default=None)
    return _critical("zone_silent", zone or "all", text, remedy, since)


def _absent_member(facts: Facts, member: Absentee) -> Problem:
    who = f"{member.name} in {member.zone}" if member.zone else member.name
    effect = f", which holds back group {member.group}" if member.group else ""
    state = "is heard but sends no packet" if member.heard else "is absent"
    check = "Give it three rounds to join" if member.heard else "Check its battery and its radio"
    return Problem(
        kind="member_absent",
        level=Level.CRITICAL if member.group else Level.WARNING,
        subject=member.name,
        text=f"{who} {state}{effect}.",
        remedy=f"{check}, or run `sphinxnet directory replace DIR {member.name}`.",
        since=member.last_seen,
    )


def _groups(facts: Facts) -> Iterator[Problem]:
    """One that is held back has an absent member, who is the problem."""
    for group in facts.groups:
        if group.state == GroupState.SHUT_OUT:
            name = f"group {group.number}"
            where = f" in {group.zone}" if group.zone else ""
            text = f"Group {group.number}{where} is shut out: one of its sensors spoils the rounds."
            remedy = "Look for a stolen or faulty sensor there, and replace it, or all of them."
            yield _critical("group_shut_out", name, text, remedy)
    if shed := sum(group.state == GroupState.SHED for group in facts.groups):
        text = (
            f"The cascade has no time for {words.count(shed, 'group')} a round, so all take turns."
        )
        remedy = "Give the slowest mix or the server more cores, or make the rounds longer."
        yield _warning("overloaded", facts.name, text, remedy)


def _batteries(facts: Facts) -> Iterator[Problem]:
    remedy = "Change it soon: an absent member holds its group back."
    low = facts.low_batteries
    for member in low[:NAMED_MAX]:
        who = f"{member.name} in {member.zone}" if member.zone else member.name
        yield _warning("battery_low", member.name, f"The battery of {who} is low.", remedy)
    if more := len(low[NAMED_MAX:]):
        yield _warning("battery_low", "others", f"So are {more:,} more batteries.", remedy)
