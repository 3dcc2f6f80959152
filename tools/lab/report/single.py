"""Plots of one case in detail."""

from collections.abc import Callable, Sequence
from itertools import cycle

import numpy as np
from matplotlib.figure import Figure

from .cases import Case
from .records import Node
from .style import BLUE, ORANGE, PALETTE, bars, legend, panels, rows

_NAMED_MAX = 64
_NODE_FIGURES: dict[str, Callable[[Node], float | None]] = {
    "frames sent": lambda node: node.frames,
    "most packets\nin its pool": lambda node: node.pool_max,
    "radio on (%)": lambda node: node.radio_on_share and 100 * node.radio_on_share,
    "processor\nbusy (%)": lambda node: node.processor_share and 100 * node.processor_share,
    "estimated µA,\nBOARD": lambda node: node.current_ua,
}


def latency(cases: Sequence[Case]) -> Figure | None:
    if not (times := cases[0].latencies_s):
        return None
    figure, (axes,) = panels(2.8)
    axes.hist(times, bins=60, range=(0, 1.02 * times[-1] or 1), color=BLUE)
    for name, share, style in (("median", 50, "-"), ("95 %", 95, "--"), ("longest", 100, ":")):
        seconds = np.percentile(times, share)
        axes.axvline(seconds, color=ORANGE, linestyle=style, label=f"{name}: {seconds:,.2f} s")
    axes.set(xlabel="seconds from the offer to the acknowledgement", ylabel="messages")
    axes.set_xlim(left=0)
    legend(figure, axes)
    return figure


def losses(cases: Sequence[Case]) -> Figure | None:
    if not (drops := cases[0].drops.most_common()):
        return None
    figure, (axes,) = rows([cause for cause, _ in drops], "drops")
    bars(axes, [count for _, count in drops], "{:,}")
    return figure


def nodes(cases: Sequence[Case]) -> Figure | None:
    listed = [node for node in cases[0].nodes if node.frames is not None or node.pool_max]
    columns = {
        label.replace("BOARD", cases[0].board): list(map(read, listed))
        for label, read in _NODE_FIGURES.items()
    }
    # a radio that is always on says nothing
    columns = {label: v for label, v in columns.items() if any(v) and set(v) != {100}}
    if not columns:
        return None
    figure, drawn = panels(1.3 + 1.3 * len(columns), down=len(columns), sharex=True)
    roles = dict(zip(dict.fromkeys(node.roles for node in listed), cycle(PALETTE)))
    edges = np.arange(len(listed) + 1) - 0.5
    for axes, (label, values) in zip(drawn, columns.items(), strict=True):
        for role, colour in roles.items():
            heights = [(v or 0) * (n.roles == role) for n, v in zip(listed, values, strict=True)]
            axes.stairs(heights, edges, fill=True, color=colour, label=role)
        if len(listed) <= _NAMED_MAX:
            axes.vlines(edges, 0, 1, color="white", transform=axes.get_xaxis_transform())
        axes.set_ylabel(label)
        axes.grid(axis="x", visible=False)
    named = range(0, len(listed), -(-len(listed) // _NAMED_MAX) * (1 + (len(listed) > _NAMED_MAX)))
    drawn[-1].set_xticks(named, [listed[n].name for n in named], rotation=90, fontsize=8)
    drawn[-1].set_xlim(edges[0], edges[-1])
    legend(figure, drawn[0])
    return figure
