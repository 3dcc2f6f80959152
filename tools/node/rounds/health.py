"""A gateway's, mix's or server's account of each round, and of who has missed it."""

import asyncio
import logging
import time
from collections.abc import Iterable

from ...binding.wired import Outcome, Presence, Report, Standing, Wired
from ...model.directory import Role
from ..status import words
from ..status.report import Cause, GroupState, Round
from .host import WireHost
from .inquiry import Account, Inquiry, Missing

AUDIT_SHARE = 0.25
"""Of a round, after its end. By then every node's deadlines have passed, whatever its skew."""

_NAP_S = 1
_CAUSES = {
    Outcome.TAKEN: Cause.THROUGH,
    Outcome.REFUSED: Cause.REFUSED,
    Outcome.WRONG_SUM: Cause.WRONG_SUM,
    Outcome.WRONG_COUNT: Cause.WRONG_SUM,
    Outcome.OTHER_SERIAL: Cause.OTHER_SERIAL,
    Outcome.TOO_SMALL: Cause.TOO_SMALL,
    Outcome.NO_KEY: Cause.NO_KEY,
    Outcome.TOO_LATE: Cause.TOO_LATE,
    Outcome.NO_RESPONSE: Cause.NO_RESPONSE,
}
"""The other outcomes are of rounds without a batch, of which the links know more."""
_UNANSWERED = (Cause.NO_RESPONSE, Cause.TOO_SMALL)
_STATES = {
    Standing.SUSPECTED: GroupState.SUSPECTED,
    Standing.SHUT_OUT: GroupState.SHUT_OUT,
    Standing.SHED: GroupState.SHED,
}
_log = logging.getLogger("sphinxnet")


class Health:
    def __init__(self, host: WireHost, wired: Wired, inquiry: Inquiry) -> None:
        self._host, self._wired, self._inquiry = host, wired, inquiry
        self._journal = host.journal
        self._started = time.time()
        self._link_fault: Round | None = None
        self._callers: set[int] = set()
        self._gateways_seen: dict[int, int] = {}
        self._own: Round | None = None
        self._members: list[Presence] = []
        """As they were after that round."""

    def took_batch(self, peer: int) -> None:
        self._callers.add(peer)

    def link_failed(self, cause: Cause, at: str, detail: str) -> None:
        self._link_fault = Round(start=0, cause=cause, at=at, detail=detail)

    def account(self, start: int, asker: int) -> Account | None:
        """For another node. None unless that round is the latest to be over."""
        if not (own := self._settle(start)):
            return None
        directory = self._host.directory
        at, caller = directory.get(own.at), directory.by_id.get(asker)
        account = Account(cause=own.cause, at=at.id if at else 0)
        if self._is_first_mix and caller and caller.roles == Role.GATEWAY:
            account.passed = own.packets_out or 0
            account.missing = _missing((m for m in self._members if m.gateway in (0, asker)), start)
        return account

    async def keep_journal(self) -> None:
        done, done_at = self._latest_over(), self._host.now()
        while True:
            # in short naps, as the clock and the length of a round may change
            left_s = (AUDIT_SHARE * self._round_s - time.time()) % self._round_s
            await asyncio.sleep(min(left_s, _NAP_S))
            if (start := self._latest_over()) != done:
                self._note_standstill(start, min(start - done, (self._host.now() - done_at) / 1000))
                done, done_at = start, self._host.now()
                if (own := self._settle(start)) and self._is_on_duty(start):
                    await self._audit(own)

    @property
    def _round_s(self) -> int:
        return self._host.directory.params.round_s

    @property
    def _is_first_mix(self) -> bool:
        return self._host.directory.routes.cascade[0] == self._host.entry.id

    def _latest_over(self) -> int:
        return (int(time.time() / self._round_s - AUDIT_SHARE) - 1) * self._round_s

    def _is_on_duty(self, start: int) -> bool:
        has_begun = self._host.directory.routes.start <= start or self._journal.rounds
        return bool(has_begun) and start + self._round_s > self._started

    def _settle(self, start: int) -> Round | None:
        """What this node alone knows of a round. It is worked out once, for whoever asks first."""
        if start == self._latest_over() and not (self._own and self._own.start == start):
            self._own = self._fate(start)
            self._members = list(self._wired.members())
            self._gateways_seen |= dict.fromkeys(self._callers, start)
            self._callers.clear()
            self._link_fault = None
        return self._own if self._own and self._own.start == start else None

    def _fate(self, start: int) -> Round:
        reports = {each.round: each for each in self._wired.reports() if each.outcome in _CAUSES}
        found, fault = (
            self._as_round(reports[start]) if start in reports else None,
            self._link_fault,
        )
        if not found:
            fault = fault or Round(start=0, cause=Cause.NO_BATCH, at=self._predecessor())
            return fault.model_copy(update={"start": start})
        # The link knows why there was no response, also to a batch that was void already.
        if fault and fault.at != self._host.entry.name and found.cause in _UNANSWERED:
            return found.model_copy(update=fault.model_dump(include={"cause", "at", "detail"}))
        return found

    def _as_round(self, report: Report) -> Round:
        cause, cascade = _CAUSES[report.outcome], self._host.directory.cascade
        has_place = cause != Cause.THROUGH and report.place < len(cascade)
        return Round(
            start=report.round,
            cause=cause,
            at=cascade[report.place].name if has_place else "",
            packets_in=report.packets_in,
            packets_out=report.packets_out,
        )

    def _predecessor(self) -> str:
        """The first mix has several, and a gateway none."""
        names = [node.name for node in self._host.directory.cascade]
        place = names.index(self._host.entry.name) if self._host.entry.name in names else 0
        return names[place - 1] if place else ""

    def _note_standstill(self, start: int, gap_s: float) -> None:
        """Rounds that went by while the process did not run. A step of the clock skips none."""
        for back in range(round(gap_s / self._round_s) - 1, 0, -1):
            if self._is_on_duty(missed := start - back * self._round_s):
                name, detail = self._host.entry.name, "its process stood still"
                self._keep(Round(start=missed, cause=Cause.TOO_LATE, at=name, detail=detail))

    async def _audit(self, own: Round) -> None:
        directory, journal, start = self._host.directory, self._journal, own.start
        found, missing = await self._inquiry.explain(own), None
        if self._is_first_mix:
            missing = _missing(self._members, start)
            gateways = (node.id for node in directory.having(Role.GATEWAY))
            seen = {gateway: self._gateways_seen.get(gateway, 0) for gateway in gateways}
            journal.gateways.note({key: last for key, last in seen.items() if last != start})
        elif self._members and found.reason != (Cause.NO_RESPONSE, directory.cascade[0].name):
            account = await self._inquiry.ask(directory.cascade[0], start)
            missing = account.missing if account else None
            journal.batch = account.passed if account else 0
        if self._host.entry.in_routes:
            journal.batch = own.packets_out or 0
        self._keep(found)
        if missing is not None and journal.is_fair:
            self._call_roll(missing, found)

    def _call_roll(self, missing: list[Missing], round_: Round) -> None:
        journal, by_id = self._journal, self._host.directory.by_id
        journal.members.note({each.id: each.last_seen for each in missing})
        journal.joining = {each.id for each in missing if each.heard}
        lately = round_.start - 2 * self._round_s
        journal.low_batteries = [m.id for m in self._members if m.battery_low and m.heard >= lately]

        states = {each.id: GroupState.HELD_BACK for each in missing}
        states |= {m.id: _STATES[m.standing] for m in self._members if m.standing in _STATES}
        groups = {by_id[key].group: state for key, state in states.items() if key in by_id}
        if round_.cause == Cause.WRONG_SUM:  # a group that is shut out has been tried again
            groups |= {n: s for n, s in journal.groups.items() if s == GroupState.SHUT_OUT}
        journal.groups = groups

    def _keep(self, round_: Round) -> None:
        """The log gets the first of a run of rounds that are lost for the same cause."""
        before = self._journal.rounds[-1] if self._journal.rounds else None
        kept = self._journal.add(round_, self._host.directory)
        if kept.lost and not (before and before.reason == kept.reason):
            _log.warning("rounds are lost from now on, as %s", words.cause(kept))


def _missing(members: Iterable[Presence], start: int) -> list[Missing]:
    return [Missing(m.id, m.present, m.heard >= start) for m in members if m.present < start]
