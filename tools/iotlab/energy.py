"""Energy above idle, for each role and message. docs/guides/iotlab.md gives the method."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .oml import Samples

_COVERAGE = 0.9
_POINTS = 120


@dataclass(frozen=True)
class Window:
    """In Unix seconds."""

    start: float
    end: float

    @property
    def seconds(self) -> float:
        return self.end - self.start


def covers(samples: Samples, window: Window, period_s: float) -> bool:
    """Whether the window has nine in ten of the samples that it should have, and at least two."""
    expected = math.floor(_COVERAGE * window.seconds / period_s) - 1
    return len(samples.between(window.start, window.end)) >= max(2, expected)


def account(
    roles: Mapping[str, str],
    samples: Mapping[str, Samples],
    idle: Window | None,
    traffic: Window,
    messages: int,
) -> dict[str, Any]:
    """Both mappings are by node. A node with no samples counts as the mean of its role.

    With no `idle` time the nodes sleep, and a node's idle power is the median of its samples.
    """
    before = idle or Window(traffic.start, traffic.start)
    figures, series = {}, {}
    edges = np.linspace(before.start, traffic.end, _POINTS + 1)
    for role in dict.fromkeys(roles.values()):
        names = [name for name in roles if roles[name] == role]
        if measured := [samples[name] for name in names if name in samples]:
            figures[role] = _role(measured, len(names), idle, traffic, messages)
            series[role] = [_mean_mw(measured, *edge) for edge in itertools.pairwise(edges)]

    total = error = None
    if messages and figures.keys() == set(roles.values()):
        total = round(sum(role["mj_per_message"] for role in figures.values()), 3)
        error = round(math.hypot(*(role["error_mj"] for role in figures.values())), 3)
    return {
        "messages": messages,
        "mj_per_message": total,
        "error_mj": error,
        "roles": figures,
        "idle_s": [round(before.start - traffic.start, 3), round(before.end - traffic.start, 3)],
        "traffic_s": round(traffic.seconds, 3),
        "power_mw": series,
    }


def _role(
    measured: Sequence[Samples], nodes: int, idle: Window | None, traffic: Window, messages: int
) -> dict[str, Any]:
    working = [node.between(traffic.start, traffic.end) for node in measured]
    resting = (
        [node.between(idle.start, idle.end) for node in measured]
        if idle
        else list(map(_asleep, working))
    )
    idle_w, traffic_w = (float(np.mean([w.mean() for w in each])) for each in (resting, working))
    # the meter's noise, as seen at rest, is in both means
    variance = sum(
        rest.var(ddof=1) * (1 / len(rest) + 1 / len(work))
        for rest, work in zip(resting, working, strict=True)
    )
    to_mj = 1000 * traffic.seconds * nodes
    above_mj, error_mj = to_mj * (traffic_w - idle_w), to_mj * math.sqrt(variance) / len(measured)
    return {
        "nodes": nodes,
        "measured_nodes": len(measured),
        "idle_mw": round(1000 * idle_w, 4),
        "traffic_mw": round(1000 * traffic_w, 4),
        "above_idle_mj": round(above_mj, 3),
        "mj_per_message": round(above_mj / messages, 3) if messages else None,
        "error_mj": round(error_mj / messages, 3) if messages else None,
    }


def _asleep(watts: NDArray[np.float64]) -> NDArray[np.float64]:
    """The lower half of the samples and its mirror image: the meter's noise around the median."""
    median = np.median(watts)
    lower = watts[watts <= median]
    return np.concatenate([lower, 2 * median - lower])


def _mean_mw(measured: Sequence[Samples], start: float, end: float) -> float | None:
    """None unless every node has a sample, as their idle powers differ by more than their work."""
    parts = [node.between(start, end) for node in measured]
    if not all(map(len, parts)):
        return None
    return round(1000 * float(np.mean([part.mean() for part in parts])), 4)
