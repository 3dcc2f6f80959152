"""What lies between two stations: loss, in fades or frame by frame, and hidden terminals."""

import math
import random
from collections.abc import Hashable

from ..model.plan.experiment import Radio

_Pair = frozenset[Hashable]


class Links:
    """A link is the same in both directions, and is drawn when it is first used."""

    def __init__(self, radio: Radio, source: random.Random) -> None:
        self._loss, self._hidden_share = radio.frame_loss, radio.hidden
        self._memory_us = 1000 * radio.loss_burst_ms * (1 - radio.frame_loss)
        self._random = source
        self._faded: dict[_Pair, tuple[int, bool]] = {}
        self._hidden: dict[_Pair, bool] = {}

    def carries(self, one: Hashable, other: Hashable, now_us: int) -> bool:
        """Fades are Gilbert's model in continuous time: two states, of which one loses all."""
        if not self._memory_us:
            return self._random.random() >= self._loss
        pair, chance = frozenset((one, other)), self._loss
        if pair in self._faded:
            then_us, faded = self._faded[pair]
            chance += (faded - self._loss) * math.exp((then_us - now_us) / self._memory_us)
        faded = self._random.random() < chance
        self._faded[pair] = now_us, faded
        return not faded

    def senses(self, one: Hashable, other: Hashable) -> bool:
        """A radio decodes frames some 20 dB below those that make it call the channel busy."""
        if not self._hidden_share or one is other:
            return True
        pair = frozenset((one, other))
        if pair not in self._hidden:
            self._hidden[pair] = self._random.random() < self._hidden_share
        return not self._hidden[pair]
