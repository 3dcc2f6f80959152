"""Plots that compare several cases, with a row for each."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .cases import Case
from .style import BLUE, GREY, ORANGE, RED, SKY, bars, legend, rows


def _rows(cases: Sequence[Case], *x_labels: str) -> tuple[Figure, list[Axes]]:
    return rows([case.label for case in cases], *x_labels)


def outcomes(cases: Sequence[Case]) -> Figure:
    figure, (axes,) = _rows(cases, "% of the offered messages")

    def share(key: str) -> np.ndarray:
        return np.array([100 * case.total(key) / (case.total("offered") or 1) for case in cases])

    acknowledged, at_once = share("acknowledged"), share("acknowledged_at_first_try")
    left = np.zeros(len(cases))
    for label, widths, colour in (
        ("acknowledged", at_once, BLUE),
        ("retransmitted, then acknowledged", acknowledged - at_once, SKY),
        ("discarded", share("discarded"), RED),
        ("refused", share("refused"), ORANGE),
        ("no result", share("without_result"), GREY),
    ):
        axes.barh(range(len(cases)), widths, left=left, label=label, color=colour)
        left = left + widths
    for row, value in enumerate(acknowledged):
        axes.text(101, row, f"{value:.1f} %", va="center")
    axes.set_xlim(0, 100)
    legend(figure, axes)
    return figure


def latency(cases: Sequence[Case]) -> Figure | None:
    times = [case.latencies_s for case in cases]
    if not any(times):
        return None
    label = "seconds from the offer: the median, the middle 50 %, the middle 90 % and all"
    figure, (axes,) = _rows(cases, label)
    for row, values in enumerate(times):
        if values:
            least, p5, p25, median, p75, p95, most = np.percentile(
                values, [0, 5, 25, 50, 75, 95, 100]
            )
            for low, high, width in ((least, most, 0.7), (p5, p95, 3), (p25, p75, 9)):
                axes.hlines(row, low, high, color=BLUE, linewidth=width)
            axes.plot(median, row, "|", color=ORANGE, markersize=13, markeredgewidth=2)
    medians = [values[len(values) // 2] for values in times if values]
    if max(medians) > 10 * min(medians) > 0:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
    else:
        axes.set_xlim(left=0)
    return figure


def losses(cases: Sequence[Case]) -> Figure | None:
    causes = sorted({cause for case in cases for cause in case.drops})
    if not causes:
        return None
    figure, (axes,) = _rows(cases, "drops for each 100 offered messages")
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


def channel(cases: Sequence[Case]) -> Figure | None:
    uses = [case.channel_use for case in cases]
    if all(use is None for use in uses):
        return None
    figure, (axes,) = _rows(cases, "airtime of all frames, in % of the run")
    bars(axes, [None if use is None else 100 * use for use in uses], "{:.1f} %")
    axes.set_xlim(0, max(100, *(110 * (use or 0) for use in uses)))
    return figure


def anonymity(cases: Sequence[Case]) -> Figure | None:
    right = [case.observed("observer_top1") for case in cases]
    if all(share is None for share in right):
        return None
    figure, (top1, entropy) = _rows(cases, "first guess is right (%)", "entropy (bits)")
    bars(top1, [None if share is None else 100 * share for share in right], "{:.1f} %")
    bars(entropy, [case.observed("observer_entropy_bits") for case in cases], "{:.2f}")
    clients = np.array([case.first.clients for case in cases])
    middles = np.arange(len(cases))
    for axes, blind in ((top1, 100 / clients), (entropy, np.log2(clients))):
        axes.vlines(blind, middles - 0.5, middles + 0.5, color=ORANGE, label="a blind guess")
    top1.set_xlim(0, 119)
    entropy.set_xlim(0, 1.15 * math.log2(max(2, clients.max())))
    legend(figure, top1)
    return figure


def sleep(cases: Sequence[Case]) -> Figure | None:
    shares = [case.of_clients("radio_on_share") for case in cases]
    if all(share is None or share > 0.99 for share in shares):
        return None
    figure, (radio, current) = _rows(cases, "radio on (% of the time)", "estimated current (µA)")
    bars(radio, [share and 100 * share for share in shares], "{:.3g} %")
    bars(current, [case.of_clients("client_current_ua") for case in cases], "{:,.1f}")
    return figure
