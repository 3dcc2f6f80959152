"""Telling the operator what stops the network, or will: small batches, and missing seeds."""

import logging
import time
from collections.abc import Mapping

from ...model.errors import SphinxnetError
from .host import WireHost
from .opening import Opener

_GAP_S = 86400
_log = logging.getLogger("sphinxnet")


class Health:
    def __init__(self, host: WireHost, opener: Opener | None) -> None:
        self._host, self._opener = host, opener
        self._quiet_until = 0.0
        self._small_rounds, self._was_small = 0, False

    def gauges(self) -> dict[str, int]:
        now = int(time.time())
        keys, directory = (max(0, end - now) for end in self._ends())
        return {"keys_left_s": keys, "directory_left_s": directory}

    def note_batch(self, counters: Mapping[str, int]) -> None:
        """Warns at the first of a run of rounds below min_batch."""
        small = counters.get("rounds_too_small", 0) != self._small_rounds
        if small and not self._was_small:
            _log.warning(
                "nothing is passed on while fewer than min_batch = %d packets count; %d came",
                self._host.directory.params.min_batch,
                counters["batch_in"],
            )
        self._small_rounds, self._was_small = counters.get("rounds_too_small", 0), small

    def renew(self) -> None:
        """The node has another directory."""
        self._quiet_until = 0
        self.warn()

    def warn(self) -> None:
        """At most once a day."""
        if time.monotonic() < self._quiet_until:
            return
        self._quiet_until = time.monotonic() + _GAP_S
        try:
            if self._opener:
                self._opener.keys.check(self._host.latest)
        except SphinxnetError as error:
            _log.warning("%s, which directory %d names", error, self._host.latest.serial)

    def _ends(self) -> tuple[int, int]:
        latest = self._host.latest
        periods = latest.routes.first_period + latest.routes.periods
        return periods * latest.params.key_period_s, latest.routes.expires
