"""Plots with a line for each case."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from .cases import Case
from .style import BLUE, GREY, ORANGE, RED, coloured, legend, panels

_UNITS = (("days", 86_400), ("hours", 3600), ("minutes", 60), ("seconds", 1))
_OUTCOMES = {"offered": GREY, "acknowledged": BLUE, "discarded": RED, "refused": ORANGE}
_LABELS = {
    "offered": "messages\na minute",
    "airtime_s": "channel in\nuse (%)",
    "pool_max": "packets in\na pool",
    "batch": "packets in\nthe batch",
}
_EVENTS_A_STEP = 20
"""Steps are merged until they have about this many, or a rate would show only its noise."""


def over_time(cases: Sequence[Case]) -> Figure | None:
    lines = [(case, colour) for case, colour in coloured(cases) if case.timeline]
    if not lines:
        return None
    shown = [key for key in _LABELS if any(key in case.timeline for case, _ in lines)]
    figure, drawn = panels(1 + 1.6 * len(shown), down=len(shown), sharex=True)
    panel = dict(zip(shown, drawn, strict=True))
    longest_s = max(case.timeline["time_s"][-1] for case, _ in lines)
    unit, unit_s = next((u for u in _UNITS if longest_s >= 4 * u[1]), _UNITS[-1])
    for case, colour in lines:
        _draw_timeline(panel, case, unit_s, colour, alone=len(cases) == 1)
    for key, axes in panel.items():
        axes.set_ylabel(_LABELS[key])
        axes.set_ylim(0, 1.08 * axes.get_ylim()[1])
    if len(cases) > 1:
        drawn[0].set_ylabel("acknowledged\na minute")
    drawn[-1].set_xlabel(f"{unit} from the start of the traffic")
    drawn[-1].set_xlim(0, longest_s / unit_s)
    legend(figure, drawn[0])
    return figure


def _draw_timeline(
    panel: dict[str, Axes], case: Case, unit_s: int, colour: str, *, alone: bool
) -> None:
    columns = case.timeline
    times = columns["time_s"]
    steps = int(np.clip(columns["offered"][-1] // _EVENTS_A_STEP, 12, len(times)))
    edges = np.append(np.arange(0, len(times) - 1, -(-len(times) // steps)), len(times) - 1)
    widths = np.diff(times[edges])
    if len(widths) > 1 and widths[-1] < widths[0] / 2:  # it would have a wild rate
        edges = np.delete(edges, -2)

    def rate(key: str) -> NDArray[np.float64]:
        rates: NDArray[np.float64] = np.diff(columns[key][edges]) / np.diff(times[edges])
        return rates

    def stairs(key: str, values: NDArray[np.float64], shade: str, label: str = "") -> None:
        panel[key].stairs(
            values, times[edges] / unit_s, baseline=None, color=shade, label=label, linewidth=1.5
        )

    if alone:
        for outcome, shade in _OUTCOMES.items():
            stairs("offered", 60 * rate(outcome), shade, outcome)
    else:
        stairs("offered", 60 * rate("acknowledged"), colour, case.label)
    if "airtime_s" in columns:
        stairs("airtime_s", 100 * rate("airtime_s"), colour)
    if "batch" in columns:
        panel["batch"].plot(times / unit_s, columns["batch"], color=colour)
    if "pool_max" in columns:
        axes = panel["pool_max"]
        axes.plot(times / unit_s, columns["pool_mean"], color=colour, label="the mean mix")
        if alone:
            axes.plot(times / unit_s, columns["pool_max"], ":", color=RED, label="the fullest")
            axes.legend(loc="upper right", ncols=2, frameon=False, fontsize=9, borderaxespad=-1)


def linked(cases: Sequence[Case]) -> Figure | None:
    figure, (axes,) = panels(3.4)
    counts = set()
    for case, colour in coloured(cases):
        curve = {1: case.observed("observer_top1")} | (case.observed("observer_linked_curve") or {})
        if points := {k: 100 * share for k, share in sorted(curve.items()) if share is not None}:
            label = case.label if len(cases) > 1 else "the observer"
            axes.plot(list(points), list(points.values()), "o-", color=colour, label=label)
            counts |= set(points)
            if len(cases) == 1:
                for point in points.items():
                    axes.annotate(
                        f"{point[1]:.3g} %", point, (0, 7), textcoords="offset points", ha="center"
                    )
    if len(counts) < 2:
        return None
    for number, clients in enumerate({case.first.clients for case in cases}):
        axes.axhline(100 / clients, color=GREY, ls="--", label="" if number else "a blind guess")
    axes.set_xscale("log")
    axes.set_xticks(sorted(counts), [f"{count:,}" for count in sorted(counts)])
    axes.minorticks_off()
    axes.set(xlabel="linked messages of one sender", ylabel="first guess is right (%)")
    axes.set_ylim(-3, 112)
    legend(figure, axes)
    return figure
