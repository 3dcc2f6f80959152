"""A gateway's, mix's or server's account of each round, and its check of the coming routes."""

import asyncio
import logging
import time

from ...binding.wired import Wired
from ...model.directory import Role
from ...model.errors import SphinxnetError
from ..status import words
from ..status.report import Cause, Fault, Round
from .host import WireHost
from .inquiry import Inquiry
from .packet_keys import PacketKeys

AUDIT_SHARE = 0.25
"""Of a round, after its end. By then every node's deadlines have passed, whatever its skew."""

_NAP_S = 1
_SEED_CHECK_S = 5
_DAY_S = 86_400
_log = logging.getLogger("sphinxnet")


class Health:
    def __init__(
        self, host: WireHost, wired: Wired, inquiry: Inquiry, keys: PacketKeys | None
    ) -> None:
        self._host, self._wired, self._inquiry, self._keys = host, wired, inquiry, keys
        self._journal = host.journal
        self._started = time.time()
        self._link_fault: tuple[Cause, str, str] | None = None
        self._callers: set[int] = set()
        self._gateways_seen: dict[int, int] = {}
        self._own: Round | None = None
        self._next_seed_check = self._next_seed_warning = 0.0
        self._counters = dict[str, int]()

    def gauges(self) -> dict[str, int]:
        now, ends = int(time.time()), self._host.latest.routes.expires
        keys_left_s = max(0, (self._journal.keys_end or 0) - now)
        return {"keys_left_s": keys_left_s, "directory_left_s": max(0, ends - now)}

    def took_batch(self, peer: int) -> None:
        self._callers.add(peer)

    def link_failed(self, cause: Cause, at: str, detail: str) -> None:
        self._link_fault = cause, at, detail

    def account(self, start: int) -> Round | None:
        """What this node alone knows of a round; None unless that is the latest to be over."""
        if start == self._latest_over() and not (self._own and self._own.start == start):
            self._own = self._settle(start)
        return self._own if self._own and self._own.start == start else None

    def check_keys(self) -> None:
        """That the seed behind the latest routes is here, long before they start."""
        latest, faults = self._host.latest, self._journal.faults
        periods = latest.routes.first_period + latest.routes.periods
        self._journal.keys_end = periods * latest.params.key_period_s
        self._next_seed_check = time.monotonic() + _SEED_CHECK_S
        try:
            if self._keys:
                self._keys.check(latest)
        except SphinxnetError as error:
            self._journal.keys_end = latest.routes.start
            fault = f"{error}, which directory {latest.serial} names"
            if (
                faults.get(Fault.SEED_MISSING) != fault
                or time.monotonic() > self._next_seed_warning
            ):
                self._next_seed_warning = time.monotonic() + _DAY_S
                _log.warning("%s", fault)
            faults[Fault.SEED_MISSING] = fault
        else:
            faults.pop(Fault.SEED_MISSING, None)

    async def keep_journal(self) -> None:
        done, done_at = self._latest_over(), self._host.now()
        while True:
            # in short naps, as the clock and the length of a round may change
            left_s = (AUDIT_SHARE * self._round_s - time.time()) % self._round_s
            await asyncio.sleep(min(left_s, _NAP_S))
            if (start := self._latest_over()) != done:
                self._note_standstill(start, min(start - done, (self._host.now() - done_at) / 1000))
                done, done_at = start, self._host.now()
                await self._audit(start)
            seed_matters = Fault.SEED_MISSING in self._journal.faults or self._has_next_routes
            if seed_matters and time.monotonic() >= self._next_seed_check:
                self.check_keys()

    @property
    def _round_s(self) -> int:
        return self._host.directory.params.round_s

    @property
    def _has_next_routes(self) -> bool:
        return self._host.latest.routes.serial != self._host.directory.routes.serial

    def _latest_over(self) -> int:
        return (int(time.time() / self._round_s - AUDIT_SHARE) - 1) * self._round_s

    def _is_on_duty(self, start: int) -> bool:
        has_begun = self._host.directory.routes.start <= start or self._journal.rounds
        return bool(has_begun) and start + self._round_s > self._started

    def _note_standstill(self, start: int, gap_s: float) -> None:
        """Rounds that went by while the process did not run. A step of the clock skips none."""
        for back in range(round(gap_s / self._round_s) - 1, 0, -1):
            if self._is_on_duty(missed := start - back * self._round_s):
                name, detail = self._host.entry.name, "its process stood still"
                self._keep(Round(start=missed, cause=Cause.TOO_LATE, at=name, detail=detail))

    async def _audit(self, start: int) -> None:
        if not (own := self.account(start)) or not self._is_on_duty(start):
            return
        self._keep(await self._inquiry.explain(own))
        cascade = self._host.directory.cascade
        if cascade[0].id == self._host.entry.id:
            gateways = (node.id for node in self._host.directory.having(Role.GATEWAY))
            seen = {gateway: self._gateways_seen.get(gateway) for gateway in gateways}
            self._journal.gateways.note({key: last for key, last in seen.items() if last != start})

    def _keep(self, round_: Round) -> None:
        """The log gets the first of a run of rounds that are lost for the same cause."""
        before = self._journal.rounds[-1] if self._journal.rounds else None
        kept = self._journal.add(round_)
        if kept.lost and not (before and before.reason == kept.reason):
            _log.warning("rounds are lost from now on, as %s", words.cause(kept))

    def _settle(self, start: int) -> Round:
        fault, self._link_fault = self._link_fault, None
        self._gateways_seen |= dict.fromkeys(self._callers, start)
        self._callers.clear()
        found = self._by_engine(start)
        if found and found.cause not in (Cause.TOO_SMALL, Cause.NO_RESPONSE):
            return found
        if fault and not (found and fault[1] == self._host.entry.name):
            facts = dict(zip(("cause", "at", "detail"), fault, strict=True))
            return found.model_copy(update=facts) if found else Round(start=start, **facts)
        return found or Round(start=start, cause=Cause.NO_BATCH, at=self._predecessor())

    def _predecessor(self) -> str:
        """The first mix has several, and a gateway none."""
        names = [node.name for node in self._host.directory.cascade]
        place = names.index(self._host.entry.name) if self._host.entry.name in names else 0
        return names[place - 1] if place else ""

    def _by_engine(self, start: int) -> Round | None:
        before, name = self._counters, self._host.entry.name
        now = self._counters = self._host.node.counters() | self._wired.counters()
        rose = {key for key, value in now.items() if value != before.get(key, 0)}
        if "last_round" not in now:
            lost = "rounds_missed" in rose
            return Round(start=start, cause=Cause.NO_RESPONSE if lost else Cause.THROUGH)
        if now["last_round"] != start:
            return None
        sizes = {"packets_in": now["batch_in"], "packets_out": now["batch_out"]}
        cause = Cause.THROUGH if "rounds" in rose else Cause.NO_RESPONSE
        if "drop_unopened" in rose:
            cause = Cause.NO_KEY if Fault.SEED_MISSING in self._journal.faults else Cause.TOO_LATE
        elif "rounds_too_small" in rose:
            cause = Cause.TOO_SMALL
        return Round(start=start, cause=cause, at="" if cause == Cause.THROUGH else name, **sizes)
