"""The report's plots. Each has a row for each case, and is None if no case has its figures."""

import math
from collections.abc import Callable, Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .cases import Case

_BLUE, _SKY, _ORANGE, _RED, _GREY = "#0072b2", "#56b4e9", "#e69f00", "#d55e00", "#999999"
_POWER_CASES_MAX = 12


class Plot(NamedTuple):
    name: str
    title: str
    caption: str
    draw: Callable[[Sequence[Case]], Figure | None]


def rows(cases: Sequence[Case], *x_labels: str) -> tuple[Figure, list[Axes]]:
    """A panel for each label, with the first case at the top."""
    figure = Figure(figsize=(9, 1.5 + min(0.36 * len(cases), 60)), layout="constrained")
    panels = list(figure.subplots(1, len(x_labels), sharey=True, squeeze=False)[0])
    for axes, label in zip(panels, x_labels, strict=True):
        axes.set_xlabel(label)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="x", alpha=0.3)
        axes.set_axisbelow(True)
    panels[0].set_yticks(range(len(cases)), [case.label for case in cases])
    panels[0].set_ylim(len(cases) - 0.4, -0.6)
    return figure, panels


def _legend(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper right", ncols=5, frameon=False, fontsize=9)


def _outcomes(cases: Sequence[Case]) -> Figure:
    figure, (axes,) = rows(cases, "% of the offered messages")

    def share(key: str) -> np.ndarray:
        return np.array([100 * case.total(key) / (case.total("offered") or 1) for case in cases])

    acknowledged, at_once = share("acknowledged"), share("acknowledged_at_first_try")
    left = np.zeros(len(cases))
    for label, widths, colour in (
        ("acknowledged", at_once, _BLUE),
        ("retransmitted, then acknowledged", acknowledged - at_once, _SKY),
        ("discarded", share("discarded"), _RED),
        ("refused", share("refused"), _ORANGE),
        ("no result", share("without_result"), _GREY),
    ):
        axes.barh(range(len(cases)), widths, left=left, label=label, color=colour)
        left = left + widths
    for row, value in enumerate(acknowledged):
        axes.text(101, row, f"{value:.1f} %", va="center")
    axes.set_xlim(0, 100)
    _legend(figure, axes)
    return figure


def _latency(cases: Sequence[Case]) -> Figure | None:
    times = [case.latencies_s for case in cases]
    if not any(times):
        return None
    figure, (axes,) = rows(cases, "seconds from the offer to the acknowledgement")
    for row, values in enumerate(times):
        if values:
            least, p5, p25, median, p75, p95, most = np.percentile(
                values, [0, 5, 25, 50, 75, 95, 100]
            )
            for low, high, width in ((least, most, 0.7), (p5, p95, 3), (p25, p75, 9)):
                axes.hlines(row, low, high, color=_BLUE, linewidth=width)
            axes.plot(median, row, "|", color=_ORANGE, markersize=13, markeredgewidth=2)
    medians = [values[len(values) // 2] for values in times if values]
    if max(medians) > 10 * min(medians) > 0:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
    else:
        axes.set_xlim(left=0)
    return figure


def _losses(cases: Sequence[Case]) -> Figure | None:
    causes = sorted({cause for case in cases for cause in case.drops})
    if not causes:
        return None
    figure, (axes,) = rows(cases, "drops for each 100 offered messages")
    table = np.array(
        [[100 * case.drops[c] / (case.total("offered") or 1) for c in causes] for case in cases]
    )
    axes.grid(visible=False)
    shades = np.log10(1 + table)
    axes.imshow(shades, cmap="Oranges", vmin=0, vmax=1.5 * max(2, shades.max()), aspect="auto")
    axes.set_xticks(range(len(causes)), causes, rotation=20, ha="right")
    for (row, column), value in np.ndenumerate(table):
        if value:
            text = f"{value:.0f}" if value >= 10 else f"{value:.2g}"
            axes.text(column, row, text, ha="center", va="center")
    return figure


def _channel(cases: Sequence[Case]) -> Figure | None:
    uses = [case.channel_use for case in cases]
    if all(use is None for use in uses):
        return None
    figure, (axes,) = rows(cases, "airtime of all frames, in % of the run")
    _bars(axes, [None if use is None else 100 * use for use in uses], "{:.1f} %")
    axes.set_xlim(0, max(100, *(110 * (use or 0) for use in uses)))
    return figure


def _anonymity(cases: Sequence[Case]) -> Figure | None:
    right = [case.observed("observer_top1") for case in cases]
    if all(share is None for share in right):
        return None
    figure, (top1, entropy) = rows(cases, "first guess is right (%)", "entropy (bits)")
    _bars(top1, [None if share is None else 100 * share for share in right], "{:.0f} %")
    _bars(entropy, [case.observed("observer_entropy_bits") for case in cases], "{:.2f}")
    clients = np.array([case.first.clients for case in cases])
    middles = np.arange(len(cases))
    for axes, blind in ((top1, 100 / clients), (entropy, np.log2(clients))):
        axes.vlines(blind, middles - 0.5, middles + 0.5, color=_ORANGE, label="a blind guess")
    top1.set_xlim(0, 119)
    entropy.set_xlim(0, 1.15 * math.log2(max(2, clients.max())))
    _legend(figure, top1)
    return figure


def _energy(cases: Sequence[Case]) -> Figure | None:
    named = dict.fromkeys(role for case in cases for run in case.energies for role in run.roles)
    if not (roles := [role for role in named if any(case.energy_mj(role) for case in cases)]):
        return None
    figure, panels = rows(cases, *["mJ a message"] * len(roles))
    for axes, role in zip(panels, roles, strict=True):
        found = [case.energy_mj(role) for case in cases]
        means, errors = zip(*(each or (0, 0) for each in found), strict=True)
        bars = axes.barh(range(len(cases)), means, xerr=errors, color=_BLUE, ecolor=_ORANGE)
        axes.bar_label(bars, [f"{each[0]:,.1f}" if each else "" for each in found], padding=3)
        axes.set_title(role, fontsize="medium")
        axes.margins(x=0.3)
        if axes is not panels[0]:
            axes.sharex(panels[0])
    return figure


def _power(cases: Sequence[Case]) -> Figure | None:
    measured = [(case.label, case.energies[0]) for case in cases if case.energies]
    if not (measured := measured[:_POWER_CASES_MAX]):
        return None
    figure = Figure(figsize=(9, 0.8 + 2.2 * len(measured)), layout="constrained")
    panels = figure.subplots(len(measured), squeeze=False)[:, 0]
    for axes, (label, run) in zip(panels, measured, strict=True):
        axes.axvspan(*run.idle_s, color=_GREY, alpha=0.2, linewidth=0, label="idle")
        axes.axvline(0, color=_GREY, linewidth=1)
        for (role, figures), colour in zip(run.roles.items(), cycle((_BLUE, _ORANGE, _SKY, _RED))):
            above = np.array(run.power_mw.get(role, []), dtype=float) - figures.idle_mw
            edges = np.linspace(run.idle_s[0], run.traffic_s, len(above) + 1)
            middles, known = (edges[:-1] + edges[1:]) / 2, np.isfinite(above)
            axes.plot(middles[known], above[known], color=colour, label=role)
        axes.set_title(label, fontsize="medium", loc="left")
        axes.set_ylabel("mW above idle")
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9)
    panels[-1].set_xlabel("seconds from the start of the traffic")
    return figure


def _bars(axes: Axes, values: Sequence[float | None], style: str) -> None:
    bars = axes.barh(range(len(values)), [value or 0 for value in values], color=_BLUE)
    axes.bar_label(bars, ["" if v is None else style.format(v) for v in values], padding=3)


PLOTS = [
    Plot(
        "outcomes",
        "What became of the messages",
        "The figure is the acknowledged share.",
        _outcomes,
    ),
    Plot(
        "latency",
        "Latency",
        "The mark is the median. The bars hold the middle 50 %, the middle 90 % and all.",
        _latency,
    ),
    Plot(
        "losses",
        "Losses by cause",
        "Datagrams and frames that nodes dropped, as their counters name them. Most are repaired.",
        _losses,
    ),
    Plot("channel", "Channel use", "With link-layer acknowledgements and repeats.", _channel),
    Plot(
        "anonymity",
        "Anonymity",
        "An observer of all frames tries to name the sender of each delivered message.",
        _anonymity,
    ),
    Plot(
        "energy",
        "Energy",
        "What all nodes of a role spent above idle, for each acknowledged message. The line is the "
        "standard error from the meter's noise.",
        _energy,
    ),
    Plot(
        "power",
        "Power",
        f"The mean node of each role, in the first run of up to {_POWER_CASES_MAX} cases. The "
        "nodes are set up between the idle time and the traffic.",
        _power,
    ),
]
