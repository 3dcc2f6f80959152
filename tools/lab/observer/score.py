"""How well the observer does. Only this file sees who really sent what."""

import bisect
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from ...model.directory import Directory
from .inference import Inference
from .model import Floats, Model
from .sniffer import Transfer


class Delivery(NamedTuple):
    sender: int
    recipient: int
    time_s: float


class Guess(NamedTuple):
    """The observer's belief about one message."""

    top1: float
    """1 if its first guess is right; shared out if it has several."""
    entropy_bits: float
    confidence: float
    """The probability that it gives its first guess."""


def observe(
    transfers: Sequence[Transfer],
    deliveries: Sequence[Delivery],
    directory: Directory,
    forward_s: float,
) -> list[tuple[Guess, Guess]]:
    """For each delivery, the guess from the forward leg, and the guess from both legs."""
    if not deliveries:
        return []
    carriers = np.array(_carriers(transfers, deliveries, forward_s))
    inference = Inference(transfers, carriers, directory, Model(directory.params, forward_s))
    return [
        (_judge(one_leg, truth), _judge(both_legs, truth))
        for truth, one_leg, both_legs in zip(
            (inference.clients.index(delivery.sender) for delivery in deliveries),
            *inference.senders(),
            strict=True,
        )
    ]


def _carriers(
    transfers: Sequence[Transfer], deliveries: Sequence[Delivery], forward_s: float
) -> list[int]:
    """The transfer that brought each message, which its recipient could tell the observer."""
    arrivals: defaultdict[int, list[tuple[float, int]]] = defaultdict(list)
    for index, transfer in enumerate(transfers):
        arrivals[transfer.destination].append((transfer.arrived_s + forward_s, index))
    for row in arrivals.values():
        row.sort()

    carriers = []
    for delivery in deliveries:
        row = arrivals[delivery.recipient]
        after = bisect.bisect(row, (delivery.time_s, 0))
        nearby = [
            (abs(time - delivery.time_s), i) for time, i in row[max(0, after - 1) : after + 1]
        ]
        carriers.append(min(nearby)[1])
    return carriers


def _judge(belief: Floats, truth: int) -> Guess:
    best = np.isclose(belief, belief.max(), rtol=1e-6, atol=0)
    return Guess(
        float(best[truth] / best.sum()), float(entr(belief).sum() / np.log(2)), float(belief.max())
    )
