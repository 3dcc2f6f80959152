"""What the report's plots share."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .cases import Case

BLUE, SKY, ORANGE, RED, GREY = "#0072b2", "#56b4e9", "#e69f00", "#d55e00", "#999999"
GREEN, PINK = "#009e73", "#cc79a7"
PALETTE = (BLUE, ORANGE, GREEN, RED, SKY, PINK)
CASES_MAX = 12
"""In a plot with a line or a panel for each."""
_WIDTH = 9.6


class Plot(NamedTuple):
    name: str
    title: str
    caption: str
    draw: Callable[[Sequence[Case]], Figure | None]
    """None if the plot does not suit the cases, or none has its figures."""


def panels(
    height: float, down: int = 1, across: int = 1, **shared: Any
) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(_WIDTH, height), layout="constrained")
    drawn = list(figure.subplots(down, across, squeeze=False, **shared).flat)
    for axes in drawn:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.3)
        axes.set_axisbelow(True)
    return figure, drawn


def rows(names: Sequence[str], *x_labels: str) -> tuple[Figure, list[Axes]]:
    """A panel for each label, with a row for each name from the top."""
    figure, drawn = panels(1.2 + min(0.34 * len(names), 60), across=len(x_labels), sharey=True)
    for axes, label in zip(drawn, x_labels, strict=True):
        axes.set_xlabel(label)
        axes.grid(axis="y", visible=False)
    drawn[0].set_yticks(range(len(names)), names)
    drawn[0].set_ylim(len(names) - 0.4, -0.6)
    return figure, drawn


def coloured(cases: Sequence[Case]) -> Iterator[tuple[Case, Any]]:
    """The first CASES_MAX."""
    colours = PALETTE if len(cases) <= len(PALETTE) else colormaps["Paired"](range(CASES_MAX))
    return zip(cases, colours, strict=False)


def legend(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    columns = max(1, min(5, 110 // (8 + max(map(len, labels), default=0))))
    figure.legend(
        handles, labels, loc="outside upper right", ncols=columns, frameon=False, fontsize=9
    )


def bars(axes: Axes, values: Sequence[float | None], style: str) -> None:
    drawn = axes.barh(range(len(values)), [value or 0 for value in values], color=BLUE)
    axes.bar_label(drawn, ["" if v is None else style.format(v) for v in values], padding=3)
    axes.margins(x=0.2)
