"""The counters that a Linux node adds to the engine's, and the warnings that go with them."""

import logging
import time
from typing import NamedTuple

_NAMES = (
    "handler_failed",
    "history_failed",
    "parts_failed",
    "drop_log",
    "drop_answer_too_large",
    "forward_slow",
    "forward_failed",
    "drop_plain_coap",
    "tunnel_answered",
    "tunnel_unanswered",
    "drop_tunnel_too_large",
    "drop_tunnel_busy",
    "drop_tunnel_failed",
)
_GAP_S = 10
_log = logging.getLogger("sphinxnet")


class Incident(NamedTuple):
    at: float
    """On the monotonic clock."""
    text: str


class Tally:
    def __init__(self) -> None:
        self.counts = dict.fromkeys(_NAMES, 0)
        self.latest: dict[str, Incident] = {}
        self._quiet_until: dict[str, float] = {}

    def warn(self, name: str, text: str, error: Exception | None = None) -> None:
        """Count, and log unless the same counter has just done so."""
        self.counts[name] += 1
        now = time.monotonic()
        self.latest[name] = Incident(now, text)
        if now >= self._quiet_until.get(name, now):
            self._quiet_until[name] = now + _GAP_S
            _log.warning("%s (%d so far)", text, self.counts[name], exc_info=error)
