"""The model's sensors' rings, which hold messages of one size and so need only count them."""

import numpy as np
from numpy.typing import NDArray

from ..observer.rounds import Bools

_RING_BYTES, _RECORD_BYTES = 2048, 11

_Ints = NDArray[np.int64]


class Rings:
    """It takes a full ring for one of messages that all still wait, which is so in an outage."""

    def __init__(self, count: int, message_size: int, data_size: int, *, repeats: bool) -> None:
        self.size = _RING_BYTES // (_RECORD_BYTES + message_size)
        self._packetful = (_RECORD_BYTES + data_size) // (_RECORD_BYTES + message_size)
        self._repeats = repeats
        self._lanes = np.zeros((2, count), int)

    def play(self, rounds: range, accepted: _Ints, present: Bools) -> tuple[_Ints, int]:
        """From the new messages and the batches: what each round delivers, and all that is lost."""
        delivered = np.zeros_like(accepted)
        before = self._lanes.sum() + accepted.sum()
        for now, new, passes, out in zip(rounds, accepted, present, delivered, strict=True):
            lane, other = self._lanes[now % 2], self._lanes[1 - now % 2]
            first = np.minimum(new, self._packetful)
            lane += first
            other += new - first
            if (excess := lane + other - self.size).max() > 0:
                from_lane = np.clip(excess, 0, lane - first)
                lane -= from_lane
                other -= np.maximum(excess - from_lane, 0)
            carried = np.minimum(lane, self._packetful)
            out[:] = carried * passes
            lane -= out if self._repeats else carried
        return delivered, int(before - delivered.sum() - self._lanes.sum())
