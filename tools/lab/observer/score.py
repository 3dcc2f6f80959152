"""How well an observer does, in either kind of network. No observer sees who sent what."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

Floats = NDArray[np.float64]

LINKED = (2, 5, 10, 20, 50, 100)
"""The lengths of the streams that are scored."""
HEADLINE = (5, 20, 100)
_FIGURES = ("top1", "entropy_bits", "confidence", "log_loss_bits")
_LEAST = 1e-12
"""No belief counts as less, so that one mistake does not outweigh any number of messages."""


@dataclass(frozen=True)
class Score:
    summary: dict[str, Any]
    """For summary.json."""
    rows: list[dict[str, float]]
    """For messages.csv."""


def score(beliefs: Floats, senders: Sequence[int]) -> Score:
    """`beliefs` has a row for each message, in the order of delivery, and a column for each
    client. `senders` are the columns that are right."""
    single = score_singly(beliefs, senders, "observer_")
    curve = {str(count): _linked_top1(beliefs, senders, count) for count in LINKED}
    linked = {
        "observer_linked_top1": {str(count): curve[str(count)] for count in HEADLINE},
        "observer_linked_curve": curve,
    }
    return Score(single.summary | linked, single.rows)


def score_singly(beliefs: Floats, senders: Sequence[int], prefix: str) -> Score:
    names = [prefix + figure for figure in _FIGURES]
    if not len(senders):
        return Score(dict.fromkeys(names), [])
    evidence = _evidence(beliefs)
    table = np.column_stack(
        [
            top1(evidence, senders),
            entr(beliefs).sum(axis=1) / np.log(2),
            beliefs.max(axis=1),
            -evidence[np.arange(len(senders)), senders] / np.log(2),
        ]
    )

    def named(figures: Floats) -> dict[str, float]:
        return {name: round(float(x), 4) + 0.0 for name, x in zip(names, figures, strict=True)}

    return Score(named(table.mean(axis=0)), [named(row) for row in table])


def top1(evidence: Floats, truths: Sequence[int]) -> Floats:
    """For each row, 1 if its highest column is the right one; shared out if there are several."""
    best = evidence >= evidence.max(axis=1, keepdims=True) - 1e-5
    right: Floats = best[np.arange(len(truths)), truths] / best.sum(axis=1)
    return right


def _linked_top1(beliefs: Floats, senders: Sequence[int], count: int) -> float | None:
    """Over every `count` messages in a row from one sender, whose beliefs are multiplied."""
    right: list[float] = []
    for sender in np.unique(senders):
        stream = _evidence(beliefs[np.equal(senders, sender)])
        if len(stream) >= count:
            sums = np.vstack([np.zeros_like(stream[:1]), stream.cumsum(axis=0)])
            runs = sums[count:] - sums[:-count]
            right.extend(top1(runs, [sender] * len(runs)))
    return round(float(np.mean(right)), 4) if right else None


def _evidence(beliefs: Floats) -> Floats:
    logarithms: Floats = np.log(np.maximum(beliefs, _LEAST))
    return logarithms
