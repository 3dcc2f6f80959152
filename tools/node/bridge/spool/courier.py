"""Hands a spool's items to the service, oldest first, until each is taken or refused for good.

After a failure, the oldest item is offered alone, with growing pauses. If the failure is a Doubt,
later items are then tried as witnesses. The oldest is given up only if it still fails right after
the service has taken one of those. So a wrong password costs no message, and a message that breaks
the service holds up no other.
"""

import asyncio
import contextlib
import logging
import re
import time
from collections import Counter
from collections.abc import Callable, Sequence

from ...tally import Tally
from ..url import Url
from .recipient import Doubt, Outage, Outcome, Recipient, Refusal
from .store import Item, Spool, SpoolError

FIRST_PAUSE_S = 0.05
LONGEST_PAUSE_S = 2.0
PATIENCE = 4
"""The tries that an item has before a later one may overtake it."""
WITNESSES = 16
"""The most that are tried between two pauses."""
_QUIET_S = 10
_log = logging.getLogger("sphinxnet")

OnEnd = Callable[[Item, bytes | None], None]
"""Gets each item that leaves the spool, with its answer, or None if it is refused."""


class Courier:
    def __init__(
        self, spool: Spool, url: Url, recipient: Recipient, tally: Tally, on_end: OnEnd
    ) -> None:
        self._spool, self._url, self._tally, self._on_end = spool, url, tally, on_end
        self._recipient = self._next_recipient = recipient
        self._failures = 0
        """In a row, of the oldest items."""
        self._alone_until = 0
        """Up to this number, items have been in a window that failed."""
        self._doubted_until = 0
        """Up to this number, items have had their patience."""
        self._last_witness = 0
        self._overtaken = False
        self._strikes = Counter[int]()
        self._quiet_until = 0.0
        self.fault = ""
        """Why the service takes nothing; empty if it does."""
        self.stored = asyncio.Event()
        """Set it when the outbox has more."""
        self.busy = asyncio.Lock()
        """Held while items are with the service. To stop then may deliver them twice."""

    def replace(self, recipient: Recipient) -> None:
        """It takes over at the next try."""
        self._next_recipient = recipient
        self.stored.set()

    async def close(self) -> None:
        await self._recipient.close()

    async def step(self) -> None:
        """Hand on the oldest items, or wait a while. Raises SpoolError."""
        self.stored.clear()
        await self._change_over()
        if not (items := self._spool.first(self._recipient.window)):
            self._note(await self._recipient.check())
            await self._wait_for_more(LONGEST_PAUSE_S)
            return
        if items[0].number <= self._alone_until:
            del items[1:]
        overtaken, self._overtaken = self._overtaken, False
        failure = _first_failure(await self._offer(items))
        if failure is None:
            self._failures = 0
            self._note(None)
        elif len(items) > 1:
            self._alone_until = items[-1].number
        elif isinstance(failure, Doubt):
            await self._doubt(items[0], failure, overtaken)
        else:
            self._note(failure)
            await asyncio.sleep(max(self._next_pause_s(), failure.wait_s))

    async def _doubt(self, oldest: Item, doubt: Doubt, overtaken: bool) -> None:
        if overtaken:
            self._strikes[oldest.number] += 1
            if self._strikes[oldest.number] >= doubt.proof:
                await self._end([(oldest, Refusal(doubt.cause))])
                return
        pause_s = self._next_pause_s()
        if self._failures < PATIENCE and oldest.number > self._doubted_until:
            await asyncio.sleep(pause_s)
            return
        self._doubted_until = max(self._doubted_until, oldest.number)
        self._overtaken = await self._takes_a_witness(oldest)
        if self._overtaken:
            self._failures = 0
        else:
            self._note(doubt)
            await self._wait_for_more(pause_s)

    async def _takes_a_witness(self, oldest: Item) -> bool:
        witnesses = self._spool.first(WITNESSES, after=self._doubted_until)
        if (
            not witnesses
        ):  # those that have failed take turns, as the service may have been at fault
            witnesses = self._spool.first(1, after=max(oldest.number, self._last_witness))
            self._last_witness = witnesses[0].number if witnesses else 0
        for witness in witnesses:
            (outcome,) = await self._offer([witness])
            if isinstance(outcome, bytes | Outage):
                return isinstance(outcome, bytes)
            self._doubted_until = max(self._doubted_until, witness.number)
        return False

    def _next_pause_s(self) -> float:
        self._failures += 1
        return min(FIRST_PAUSE_S * (1 << min(self._failures - 1, 16)), LONGEST_PAUSE_S)

    async def _wait_for_more(self, longest_s: float) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(longest_s):
                await self.stored.wait()

    async def _offer(self, items: Sequence[Item]) -> list[Outcome]:
        async with self.busy:
            outcomes = await self._recipient.offer(items)
            pairs = zip(items, outcomes, strict=True)
            await self._end([(i, o) for i, o in pairs if isinstance(o, bytes | Refusal)])
        return outcomes

    async def _change_over(self) -> None:
        if self._recipient is not self._next_recipient:
            old, self._recipient = self._recipient, self._next_recipient
            await old.close()

    async def _end(self, ended: Sequence[tuple[Item, bytes | Refusal]]) -> None:
        while ended:
            try:
                self._spool.remove([item for item, _ in ended])
                break
            except SpoolError as error:  # to go on would offer the same items again
                self.fault = str(error)
                self._tally.warn("spool_failed", self.fault)
                await asyncio.sleep(LONGEST_PAUSE_S)
        for item, outcome in ended:
            del self._strikes[item.number]
            if isinstance(outcome, Refusal):
                self._count(outcome)
            self._on_end(item, outcome if isinstance(outcome, bytes) else None)

    def _count(self, refusal: Refusal) -> None:
        counter = "drop_service_" + "_".join(re.findall("[a-z0-9]+", refusal.cause.lower()))
        self._tally.counts["forward_refused"] += 1
        self._tally.counts.setdefault(counter, 0)
        self._tally.warn(counter, f"{self._url} has refused a message for good: {refusal.cause}")

    def _note(self, failure: Doubt | Outage | None) -> None:
        if failure:
            waiting = f"the spool keeps {self._spool.depth} for it"
            text = f"{self._url} does not take messages: {failure.cause}; {waiting}"
            self._tally.warn("forward_failed", text)
        elif self.fault and time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + _QUIET_S
            _log.warning("%s is back", self._url)
        self.fault = failure.cause if failure else ""


def _first_failure(outcomes: Sequence[Outcome]) -> Doubt | Outage | None:
    return next((outcome for outcome in outcomes if isinstance(outcome, Doubt | Outage)), None)
