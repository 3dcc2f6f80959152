"""The observer of rounds: it has the radio, the gateways, the server and the dishonest mixes.

One honest mix leaves it only the list of who was in each batch, so its belief is even over a set.
That gives the figures of score.py in closed form, with no table of messages by clients. Linked
messages narrow the set to those who were present for each of them. Each gap in the stream, which a
late message's age or a known schedule shows, narrows the set to those who were absent.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .score import HEADLINE, LINKED

Bools = NDArray[np.bool_]
_Indices = NDArray[np.intp]
_Sets = NDArray[np.uint8]
"""Sets of clients, as packed bits along the last axis."""

_LONGER = (1000, 10_000, 100_000)
_SENDERS_MAX = 200
_WINDOWS_MAX = 10
"""Of each length, for each of those senders. Both are spread evenly, and keep the cost linear."""
_BITS = np.array([byte.bit_count() for byte in range(256)])


@dataclass(frozen=True)
class Record:
    """Each table has a row for each round and a column for each client."""

    present: Bools
    """Its packet was in the batch."""
    carried: Bools
    """That packet brought messages, which count as one."""
    due: Bools | None = None
    """The observer knows that it should have."""
    traced: Bools | None = None
    """The permutations lead from that message to it. None unless every mix tells its own."""

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        return np.asarray(self.present.sum(axis=1))


def single(record: Record, round_: int, client: int) -> dict[str, float]:
    """The figures of one message."""
    if record.traced is not None:
        return _figures(float(record.traced[round_, client]), 0, 1)
    size = int(record.sizes[round_])
    return _figures(1 / size, math.log2(size), 1 / size)


def score(record: Record) -> dict[str, Any]:
    """For summary.json."""
    counts = record.carried.sum(axis=1)
    senders = np.flatnonzero(record.carried.any(axis=0))
    if not len(senders):
        figures: dict[str, Any] = dict.fromkeys(_figures(0, 0, 0))
    elif record.traced is not None:
        figures = _figures(float(record.traced.sum() / counts.sum()), 0, 1)
    else:
        sizes = np.maximum(record.sizes, 1)
        chance = float(np.average(1 / sizes, weights=counts))
        figures = _figures(chance, float(np.average(np.log2(sizes), weights=counts)), chance)

    present = np.packbits(record.present, axis=1)
    spells = np.append(0, (present[1:] != present[:-1]).any(axis=1)).cumsum()
    right: dict[int, list[float]] = {length: [] for length in (*LINKED, *_LONGER)}
    wholes, named_after = [], []
    for sender in senders[_spread(len(senders), _SENDERS_MAX)]:
        stream = _Stream(record, present, spells, int(sender))
        for length, shares in right.items():
            starts = _spread(len(stream) - length + 1, _WINDOWS_MAX)
            shares += [stream.top1(start, start + length) for start in starts]
        whole, after = stream.followed()
        wholes.append(whole)
        named_after.append(after)

    curve = {str(k): _mean(shares) for k, shares in right.items() if shares or k in LINKED}
    median = np.median(named_after) if named_after else math.inf
    return figures | {
        "observer_linked_top1": {str(length): curve[str(length)] for length in HEADLINE},
        "observer_linked_curve": curve,
        "observer_stream_top1": _mean(wholes),
        "observer_stream_top1_max": round(max(wholes), 4) if wholes else None,
        "observer_named_after": round(median) if math.isfinite(median) else None,
    }


class _Stream:
    """One sender's messages, and the gaps between them, as the sets of clients that fit each."""

    def __init__(self, record: Record, present: _Sets, spells: _Indices, sender: int) -> None:
        """`spells` numbers the runs of rounds with the same clients, of which one round will do."""
        carried = record.carried[:, sender].copy()
        rounds = np.flatnonzero(carried if record.due is None else carried | record.due[:, sender])
        is_gap = ~carried[rounds]
        is_news = np.diff(2 * spells[rounds] + is_gap, prepend=-1) != 0
        self._sender = sender
        self._messages = (is_news.cumsum() - 1)[~is_gap]
        """For each, its row of the sets."""
        self._traced = None if record.traced is None else record.traced[carried, sender]
        sets, gaps = present[rounds[is_news]], 0xFF * is_gap[is_news, None].astype(np.uint8)
        self._by_presence: _Sets = sets | gaps
        self._by_absence: _Sets = ~sets | ~gaps

    def __len__(self) -> int:
        return len(self._messages)

    def top1(self, first: int, end: int) -> float:
        """From these messages, and the gaps among them."""
        if self._traced is not None:
            return float(self._traced[first:end].mean() > 0.5)
        span = slice(self._messages[first], self._messages[end - 1] + 1)
        present, absent = (
            np.bitwise_and.reduce(sets[span], keepdims=True)
            for sets in (self._by_presence, self._by_absence)
        )
        return float(self._shares(present, absent)[0])

    def followed(self) -> tuple[float, float]:
        """The first guess from all of it, and at which message the sender is alone."""
        if self._traced is not None:
            return self.top1(0, len(self)), 1 if self._traced[0] else math.inf
        shares = self._shares(
            np.bitwise_and.accumulate(self._by_presence),
            np.bitwise_and.accumulate(self._by_absence),
        )
        alone = np.flatnonzero(shares == 1)
        after = np.searchsorted(self._messages, alone[0]) + 1 if len(alone) else math.inf
        return float(shares[-1]), float(after)

    def _shares(self, present: _Sets, absent: _Sets) -> NDArray[np.float64]:
        """Gaps that nobody's absence explains have another cause, and count for nothing."""
        both = present & absent
        sets = np.where(both.any(axis=1, keepdims=True), both, present)
        has_sender = sets[:, self._sender // 8] >> (7 - self._sender % 8) & 1
        shares: NDArray[np.float64] = has_sender / _BITS[sets].sum(axis=1)
        return shares


def _figures(top1: float, bits: float, confidence: float) -> dict[str, Any]:
    """An even belief that holds the sender has its entropy as its log-loss."""
    figures = {"top1": top1, "entropy_bits": bits, "confidence": confidence, "log_loss_bits": bits}
    return {f"observer_{name}": round(value, 4) for name, value in figures.items()}


def _spread(count: int, most: int) -> _Indices:
    return np.linspace(0, count - 1, max(0, min(count, most))).round().astype(np.intp)


def _mean(shares: list[float]) -> float | None:
    return round(float(np.mean(shares)), 4) if shares else None
