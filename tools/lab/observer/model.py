"""What the observer knows beforehand: how paths are drawn, and how long a node holds a packet."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...model.directory import Params, Role
from .score import Floats

# What a node adds to its mixing delay: the wait for the channel, and for packets ahead of this one
_ACCESS_S, _QUEUE_S = 0.015, 0.04
# Now and then it is held up for longer, or its first frame never reaches the air
_LATE_SHARE, _LATE_S = 0.02, 0.5
# Or the packet was taken earlier than it seems, as its first receipt never reached the air
_EARLY_SHARE = 0.002


@dataclass(frozen=True)
class Model:
    """A packet's stage says whom it goes to: the k-th forward mix, the recipient, the k-th return
    mix, or the sender."""

    params: Params
    forward_s: float
    """A node's time for the cryptography of one hop."""

    @property
    def delivery(self) -> int:
        return self.params.max_mixes

    @property
    def home(self) -> int:
        return 2 * self.params.max_mixes + 1

    @property
    def roles(self) -> list[Role]:
        """Of the node that gets a packet, by stage."""
        mixes = [Role.MIX] * self.params.max_mixes
        return [*mixes, Role.SERVER, *mixes, Role.CLIENT]

    @cached_property
    def transitions(self) -> Floats:
        """The probability of a packet's next stage (column), given its stage (row)."""
        shortest, longest = self.params.min_mixes, self.params.max_mixes
        matrix = np.zeros((self.home + 1, self.home + 1))
        matrix[self.delivery, self.delivery + 1] = 1
        for first, end in ((0, self.delivery), (self.delivery + 1, self.home)):
            for mixes in range(1, longest + 1):
                stage = first + mixes - 1
                last = 1 / (longest - mixes + 1) if mixes >= shortest else 0
                matrix[stage, stage + 1] += 1 - last
                matrix[stage, end] += last
        return matrix

    @property
    def window_s(self) -> tuple[float, float]:
        """The times from an arrival to a departure that are worth considering."""
        longest = 10 * (self.params.delay_ms / 1000 + _LATE_S / 2)
        return -_LATE_S, self.forward_s + self._answer_s + longest

    @property
    def trip_s(self) -> float:
        """A time that few round trips exceed."""
        return 2 * self.home * (self._hold_s + _LATE_S) + self._answer_s

    @property
    def _hold_s(self) -> float:
        return self.forward_s + self.params.delay_ms / 1000 + _QUEUE_S

    def still_held(self, seconds: Floats) -> Floats:
        """About the share of packets that a node holds for longer than this."""
        share: Floats = np.exp(-np.maximum(seconds, 0) / (self._hold_s + _LATE_S))
        return share

    @property
    def _answer_s(self) -> float:
        """With cover, a recipient holds every packet for this long before its mixing delay."""
        return self.params.answer_ms / 1000 if self.params.cover_ms else 0

    def hold_density(self, seconds: Floats, roles: Role) -> Floats:
        """Of the time from a packet's arrival at such a node to its departure."""
        if not roles & Role.SERVER or not self._answer_s:
            return self._delay_density(seconds)
        replies = self._delay_density(seconds - self._answer_s)
        if not roles & Role.MIX:
            return replies
        mixes = self.params.min_mixes + self.params.max_mixes
        return (replies + mixes * self._delay_density(seconds)) / (1 + mixes)

    def _delay_density(self, seconds: Floats) -> Floats:
        delay = self.params.delay_ms / 1000
        held = np.maximum(seconds - 0.9 * self.forward_s, 0)
        mean = delay + _QUEUE_S
        usual = (np.exp(-held / mean) - np.exp(-held / _ACCESS_S)) / (mean - _ACCESS_S)
        late = np.exp(-held / (delay + _LATE_S)) / (delay + _LATE_S)
        density: Floats = usual + np.where(held > 0, _LATE_SHARE, _EARLY_SHARE) * late
        return density
