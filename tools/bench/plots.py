"""The figures as plots, with one panel for each board."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from matplotlib import rc_context, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..model.errors import SphinxnetError
from .baseline import Baseline
from .cores import Core
from .firmware import Report, split

_COLOURS = {
    **{"create": "C0", "forward": "C1", "acknowledge": "C2"},
    **{"chacha20": "C3", "hmac": "C4", "aes128": "C5"},
}
_MARKERS = "os^Dv"
_PATH = ("create", "forward", "acknowledge")
_SYMMETRIC = ("chacha20", "hmac", "aes128")


def draw(reports: Sequence[Report], baselines: Mapping[Core, Baseline], folder: Path) -> list[Path]:
    """Write the plots and return their files."""
    plots = {
        folder / "path-length.png": (_PATH, "mixes on each leg"),
        folder / "symmetric.png": (_SYMMETRIC, "bytes"),
    }
    boards = list(dict.fromkeys((report.board, report.hz) for report in reports))
    with rc_context({"text.parse_math": False}):
        for file, (names, x_label) in plots.items():
            figure = Figure(figsize=(2.6 + 3.2 * len(boards), 4), layout="constrained")
            panels = figure.subplots(1, len(boards), sharey=True, squeeze=False)[0]
            for axes, board in zip(panels, boards, strict=True):
                images = {n: r for n, r in enumerate(reports, 1) if (r.board, r.hz) == board}
                _panel(axes, images, baselines, names)
                axes.set_xlabel(x_label)
            panels[0].set_ylabel("estimated time (ms)")
            _save(figure, file)
    return list(plots)


def _panel(
    axes: Axes,
    images: Mapping[int, Report],
    baselines: Mapping[Core, Baseline],
    names: Sequence[str],
) -> None:
    first = next(iter(images.values()))
    ticks = sorted({x for r in images.values() for n, x in map(split, r.costs) if n in names and x})

    def line(name: str, cycles: Callable[[str], int | None], report: Report, **style: str) -> None:
        points = [
            (x, 1000 * count / report.hz)
            for label in report.costs
            if split(label)[0] == name and (count := cycles(label))
            # a mix does the same work on a path of any length
            for x in ([split(label)[1]] if split(label)[1] else ticks)
        ]
        if points:
            axes.plot(*zip(*points, strict=True), color=_COLOURS[name], **style)  # type: ignore[arg-type]

    for place, (number, report) in enumerate(images.items()):
        suffix = f", image {number}" if len(images) > 1 else ""
        cycles = {label: cost.board_cycles for label, cost in report.costs.items()}
        for name in names:
            line(
                name,
                cycles.get,
                report,
                label=name + suffix,
                marker=_MARKERS[place % len(_MARKERS)],
            )
    if baseline := baselines.get(first.core):
        for name in names:
            line(name, baseline.cycles_for, first, label=f"{name}, baseline", linestyle="--")

    axes.set_title(f"{first.board}\n{first.core.name}, {first.hz / 1e6:g} MHz", fontsize="medium")
    axes.set_yscale("log")
    axes.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 3)))
    axes.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,g}"))
    axes.yaxis.set_minor_formatter(ticker.NullFormatter())
    axes.set_xticks(ticks)
    axes.grid(alpha=0.3)


def _save(figure: Figure, file: Path) -> None:
    lines = {str(line.get_label()): line for axes in figure.axes for line in axes.get_lines()}
    if lines:
        figure.legend(lines.values(), lines, loc="outside right center", frameon=False)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(file, dpi=110)
    except OSError as error:
        raise SphinxnetError(f"cannot write {file}: {error.strerror}") from error
