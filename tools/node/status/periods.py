"""Keeps the journal of a node in a continuous cascade, from what it has counted in each period."""

import time
from collections.abc import Mapping

from ...binding import CNode
from ...model.directory import Directory, Entry, Role
from .journal import WARM_UP_ROUNDS, Journal
from .report import Cause, GroupState, Round

_SURELY = 14
"""A server among several that misses this many packets that it can expect is not just unlucky:
chance does that once in a million times."""


def takes_part(entry: Entry, directory: Directory) -> bool:
    """A spare mix does not, and nor does a node that is only a clock."""
    has_role = entry in _mixes(directory) or bool(entry.roles & (Role.CLIENT | Role.SERVER))
    return directory.params.cascade and has_role


def _mixes(directory: Directory) -> list[Entry]:
    return directory.having(Role.MIX)[: directory.params.max_mixes]


class PeriodTracker:
    def __init__(self, node: CNode, journal: Journal) -> None:
        self._node, self._journal = node, journal
        self._period: int | None = None
        self._counters: Mapping[str, int] = {}
        self._idle = 0
        self._began = time.time()

    def sample(self, entry: Entry) -> float:
        """Returns the seconds until it is due again.

        That is in a period's first phase, when the engine still has all of the one before.
        """
        params, now = self._node.directory.params, time.time()
        period = int(now) // params.epoch_s
        if period != self._period:
            before, self._counters = self._counters, self._node.counters()
            if self._period is not None and takes_part(entry, self._node.directory):
                rose = {name for name, value in before.items() if self._counters[name] != value}
                self._close(entry, (period - 1) * params.epoch_s, rose)
            self._period = period
        return (period + 1) * params.epoch_s + params.phase_ms / 2000 - now

    def _close(self, entry: Entry, start: int, rose: set[str]) -> None:
        directory, journal, periods = self._node.directory, self._journal, self._node.periods()
        is_first = entry == _mixes(directory)[0]
        clients = len(directory.having(Role.CLIENT))
        journal.batch = clients - len(periods.held) if is_first else 0
        journal.silent_servers = periods.paused
        through = self._node.status().last_passed >= start
        self._idle = 0 if through else self._idle + 1
        cause, at = (Cause.THROUGH, "") if through else self._fault(entry, rose)
        if cause:
            sizes = {"packets_in": clients - len(periods.absent), "packets_out": journal.batch}
            journal.add(
                Round(start=start, cause=cause, at=at, **sizes if is_first else {}), directory
            )
        if is_first and (journal.is_fair or len(journal.rounds) >= WARM_UP_ROUNDS):
            seen = {key: start - n * directory.params.epoch_s for key, n in periods.absent.items()}
            journal.members.note({key: at if at >= self._began else 0 for key, at in seen.items()})
            held = (directory.by_id[key] for key in periods.absent if key in directory.by_id)
            journal.groups = {node.group: GroupState.HELD_BACK for node in held}

    def _fault(self, entry: Entry, rose: set[str]) -> tuple[Cause | None, str]:
        """A node knows only whether packets came from before it, and receipts from behind it."""
        directory = self._node.directory
        mixes, servers = _mixes(directory), directory.having(Role.SERVER)
        if entry == mixes[0] and not self._journal.batch:
            return Cause.TOO_SMALL, entry.name
        if Role.CLIENT in entry.roles:
            return Cause.HELD_BACK, ""
        if entry not in mixes:
            expected = self._idle * directory.min_batch / len(servers)
            by_chance = len(servers) > 1 and expected < _SURELY
            return None if by_chance else Cause.NO_BATCH, mixes[-1].name
        place = mixes.index(entry)
        if place and "taken" not in rose:
            return Cause.NO_BATCH, mixes[place - 1].name
        behind = mixes[place + 1 : place + 2] or servers
        if "transmitted" in rose and "receipts" not in rose and len(behind) == 1:
            return Cause.NO_RESPONSE, behind[0].name
        return Cause.INCOMPLETE, ""
