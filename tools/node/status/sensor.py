"""Keeps the journal of a sensor, whose engine only tells the last round that got through."""

import errno
import time

from ...binding import CNode
from .journal import ROUNDS_KEPT, Journal
from .report import Cause, Round

_KNOWN_AFTER_ROUNDS = 2.5
"""From a round's start. A sensor hears of it with its ticket for the next but one."""


class SensorTracker:
    def __init__(self, node: CNode, journal: Journal) -> None:
        self._node, self._journal = node, journal
        self._judged = int(time.time())
        """Rounds that began by then are in the journal, or were before the node's time."""

    def sample(self) -> float:
        """Returns the seconds until it is due again."""
        status, now = self._node.status(), time.time()
        round_s = self._node.directory.params.round_s
        self._judged = min(self._judged, int(now))  # the clock may have been set back
        latest = max(status.last_passed, int(now - _KNOWN_AFTER_ROUNDS * round_s))
        first = max(self._judged, latest - ROUNDS_KEPT * round_s) // round_s * round_s + round_s
        for start in range(first, min(latest, int(now)) + 1, round_s):
            if start == status.last_passed:
                found = Round(start=start, cause=Cause.THROUGH)
            else:
                cause = Cause.HELD_BACK if status.has_tickets else Cause.NO_TICKET
                is_news = status.obstacle not in (0, errno.EINPROGRESS, errno.ETIME)
                detail = self._node.strerror(status.obstacle) if is_news else ""
                found = Round(start=start, cause=cause, detail=detail)
            self._journal.add(found, self._node.directory)
            self._judged = start
        return round_s / 2
