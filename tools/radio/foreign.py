"""Traffic of others on the channel, such as Wi-Fi: bursts that wait for nobody."""

import random

_FORGETS_AFTER = 20  # mean cycles, after which the last burst says nothing about the next


class Foreign:
    """Bursts and pauses have exponential lengths. Every station senses them, and loses to them."""

    def __init__(self, share: float, burst_ms: float, draws: random.Random) -> None:
        self._share, self._random = share, draws
        self._burst_us = 1000 * burst_ms
        self._start = self._end = float("-inf")

    def overlaps(self, start_us: int, end_us: int) -> bool:
        """Questions come in the order of their starts, give or take a turnaround."""
        if not self._share:
            return False
        pause_us = self._burst_us * (1 - self._share) / self._share
        if start_us - self._end > _FORGETS_AFTER * (self._burst_us + pause_us):
            self._begin(start_us, 0 if self._random.random() < self._share else pause_us)
        while self._end <= start_us:
            self._begin(self._end, pause_us)
        return self._start < end_us

    def _begin(self, now_us: float, pause_us: float) -> None:
        self._start = now_us + pause_us * self._random.expovariate(1)
        self._end = self._start + self._burst_us * self._random.expovariate(1)
