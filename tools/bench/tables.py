"""The figures as tables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple

from rich import box
from rich.table import Column, Table

from . import footprint, scalarmult
from .baseline import Baseline
from .cores import Core
from .firmware import Report, split
from .linux import Figures as LinuxFigures

_COUNTS = ("instr.\n(counted)", "cycles\n(est.)", "with flash\n(est.)")
_PROFILED = ("create mixes=2", "forward", "round mixes=3")
_PROFILE_ROWS = 12


def _table(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    first, *others = headings
    columns = [Column(heading, justify="right", overflow="fold") for heading in others]
    table = Table(Column(first, overflow="fold"), *columns, title=title, box=box.SIMPLE_HEAD)
    table.pad_edge = table.show_edge = False
    for row in rows:
        table.add_row(*map(_cell, row))
    return table


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.{1 if value >= 10 else 2}f}"
    if isinstance(value, int):
        return f"{value:,}"
    return "" if value is None else str(value)


def x25519(figures: Mapping[str, scalarmult.Figures]) -> Table:
    headings = ["core", *_COUNTS, "code\n(bytes)", "stack\n(bytes)"]
    rows = [(name, *astuple(row)) for name, row in figures.items()]
    return _table("One X25519 scalar multiplication", headings, rows)


def x25519_fixed(figures: Mapping[str, scalarmult.FixedFigures]) -> Table:
    headings = ["core", *_COUNTS, "table\n(bytes)", "building it\n(cycles)"]
    rows = [(name, *astuple(row)) for name, row in figures.items()]
    return _table("The same with the point's table", headings, rows)


def linux(figures: LinuxFigures) -> Table:
    headings = ["", "packets", "processor\n(us)", "2 X25519\n(us)", "ratio", "memory\n(MB)"]
    rows = [(*astuple(r)[:-1], r.peak_bytes and r.peak_bytes // 10**6) for r in figures.rows]
    table = _table("One packet in a Linux node, against libsodium alone", headings, rows)
    table.caption = f"Rounds multiply with {figures.instructions}."
    return table


def whole_cascade(figures: LinuxFigures) -> Table:
    headings = ["sensors", "acknow-\nledged", "after\n(s)", "of\n(s)", "published", "after\n(s)"]
    rows = [astuple(round_)[:-1] for round_ in figures.rounds]
    table = _table("A round of three mixes and a server", headings, rows)
    if len(rows) == 1:
        table.caption = "With Mosquitto installed, a second round would publish."
    return table


def heading(number: int, report: Report) -> str:
    clock = f" at {report.hz / 1e6:g} MHz" if report.hz else ""
    return (
        f"Image {number}: {report.path}\n"
        f"{report.board}, {report.core.name}{clock}, X25519 {report.backend}\n"
        f"{report.flash_bytes:,} bytes of flash, {report.ram_bytes:,} of RAM"
    )


def operations(report: Report) -> Table:
    def row(label: str) -> tuple[object, ...]:
        cost, direct = report.costs[label], report.direct.get(label)
        layer = cost.cycles - direct.cycles if direct else None
        milliseconds = report.milliseconds(label)
        counts = cost.instructions, cost.cycles, cost.board_cycles
        return label, *counts, milliseconds, cost.stack_bytes, layer

    headings = [*_COUNTS, "ms\n(est.)", "stack\n(bytes)"]
    table = _table("", ["", *headings, "PSA adds\n(cycles)"], map(row, report.costs))
    table.caption = "Unless untabled, create and round are with a table for every hop's key."
    return table


def memory(parts: Mapping[str, footprint.Size]) -> Table:
    rows = [(part, *astuple(size)) for part, size in parts.items()]
    total = ("total", *map(sum, zip(*map(astuple, parts.values()), strict=True)))
    return _table("", ["", "flash\n(bytes)", "RAM\n(bytes)"], [*rows, total])


def profiles(report: Report) -> list[Table]:
    return [
        _table(
            f"Where {label} spends its time",
            ["function", "cycles", "%"],
            [
                (function, cycles, 100 * cycles / cost.cycles)
                for function, cycles in list(cost.profile.items())[:_PROFILE_ROWS]
            ],
        )
        for label, cost in report.costs.items()
        if label in _PROFILED
    ]


def _columns(reports: Sequence[Report]) -> list[str]:
    return ["", *(f"image {n}\n{report.board}" for n, report in enumerate(reports, 1))]


def _labels(reports: Sequence[Report]) -> list[str]:
    labels = list(dict.fromkeys(label for report in reports for label in report.costs))
    names = [split(label)[0] for label in labels]
    return sorted(labels, key=lambda label: (names.index(split(label)[0]), split(label)[1]))


def side_by_side(reports: Sequence[Report]) -> Table:
    rows = [
        [label, *(r.costs[label].board_cycles if label in r.costs else None for r in reports)]
        for label in _labels(reports)
    ]
    return _table("Estimated cycles, with the flash", _columns(reports), rows)


def speedup(report: Report, label: str, baselines: Mapping[Core, Baseline]) -> float | None:
    baseline = baselines.get(report.core)
    cycles = baseline.cycles_for(label) if baseline and label in report.costs else None
    return cycles / report.costs[label].board_cycles if cycles else None


def speedups(reports: Sequence[Report], baselines: Mapping[Core, Baseline]) -> Table:
    rows: list[list[object]] = [
        [label, *ratios]
        for label in _labels(reports)
        if any(ratios := [speedup(report, label, baselines) for report in reports])
    ]
    used = [baselines.get(report.core) for report in reports]
    rows.append(["baseline's X25519", *(b and b.backend for b in used)])
    rows.append(["  its cycles", *(b and b.cycles for b in used)])
    return _table("Times faster than the baseline", _columns(reports), rows)
