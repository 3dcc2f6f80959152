"""Periodic traffic in rounds, sent as a sensor's application does: from the tick."""

import asyncio
from collections import deque
from collections.abc import Iterable, Iterator

from .ledger import Message
from .platform import Run
from .protocols import Sphinx
from .rounds import Attendance
from .traffic import Offer


class Ticker:
    """What is planned for one round's time goes in the next round's tick."""

    def __init__(
        self, run: Run, attendance: Attendance, sphinx: Sphinx, name: str, planned: Iterable[Offer]
    ) -> None:
        self._run, self._attendance, self._sphinx, self._name = run, attendance, sphinx, name
        self._round_s, self._first = run.plan.params.round_s, attendance.round + 1
        self._planned = deque(planned)

    def tick(self, start: int) -> Iterator[str]:
        round_ = start // self._round_s
        self._skip(round_)
        while self._planned and self._round_of(self._planned[0]) == round_:
            message = self._offer()
            self._attendance.stamps[message.payload] = round_
            yield self._sphinx.for_tick(message)

    async def finish(self) -> None:
        """Returns when the last tick has come, or is more than two rounds late."""
        await asyncio.sleep(self._run.plan.traffic.duration_s)
        while self._planned:
            await self._attendance.next_pause()
            self._skip(self._attendance.round - 2)

    def _skip(self, round_: int) -> None:
        while self._planned and self._round_of(self._planned[0]) < round_:
            self._run.ledger.refused(self._offer(), "the sensor had no tick")

    def _round_of(self, offer: Offer) -> int:
        return self._first + int(offer.time_s // self._round_s)

    def _offer(self) -> Message:
        offer = self._planned.popleft()
        return self._run.ledger.offer(self._name, offer.recipient, offer.payload)
