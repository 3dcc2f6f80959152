"""Reports for a terminal."""

import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator

import click

from . import sheet, words
from .report import Cause, Level, Overview, Problem, Report, Verdict

_WIDTH = 100
_NAMES_MAX = 12
_PROBLEMS_MAX = 12
_CLIENTS_LISTED = 8
_COLOURS = {
    Level.OK: "green",
    Level.STARTING: "blue",
    Level.WARNING: "yellow",
    Level.CRITICAL: "red",
}


def of_node(report: Report) -> Iterator[str]:
    yield from _verdict(report, report.time)
    yield ""
    yield from _table([("Node", f"{report.name}: {sheet.identity(report)}"), *_facts(report)])


def of_folder(overview: Overview, now: int) -> Iterator[str]:
    yield from _verdict(overview, now)
    if overview.nodes:
        best = overview.nodes[0]
        others = [
            (label, f"{node.name}: {text}")
            for node in overview.nodes[1:]
            if node.spool
            for label, text in sheet.own_rows(node)
        ]
        yield ""
        seen_from = ("Seen from", f"{best.name}: {sheet.identity(best)}")
        yield from _table([seen_from, *_facts(best), *others])
    yield ""
    yield from _table(_nodes(overview))


def _verdict(verdict: Verdict, now: int) -> Iterator[str]:
    if not verdict.problems:
        yield f"{_badge(Level.OK)} {verdict.verdict}"
    for problem in verdict.problems[:_PROBLEMS_MAX]:
        yield from _problem(problem, now)
    if more := len(verdict.problems[_PROBLEMS_MAX:]):
        yield f"and {words.count(more, 'further problem')}, which --json lists"


def _badge(level: Level) -> str:
    return click.style(f"{level.upper():<8}", fg=_COLOURS[level], bold=True)


def _problem(problem: Problem, now: int) -> Iterator[str]:
    since = f" Since {words.moment(problem.since, now)}." if problem.since else ""
    first, *rest = _wrap(problem.text + since, 9) + _wrap(problem.remedy, 9)
    yield f"{_badge(problem.level)} {first}"
    yield from (f"{'':9}{line}" for line in rest)


def _facts(report: Report) -> Iterator[sheet.Row]:
    if report.has_rounds and report.rounds:
        marks = {Cause.THROUGH: "+", Cause.WARMING_UP: "."}
        strip = "".join(marks.get(round_.cause, "x") for round_ in report.rounds)
        yield f"Recent {words.beat(report)}s", f"{strip}  (+ through, x lost, . joining)"
    yield from sheet.rows(report, _NAMES_MAX)


def _nodes(overview: Overview) -> Iterator[sheet.Row]:
    clients = [node for node in overview.nodes if node.roles == ["client"]]
    summed_up = clients if len(clients) > _CLIENTS_LISTED else []
    yield from ((name, "no answer") for name in overview.no_answer)
    for node in overview.nodes:
        if not summed_up or node.roles != ["client"]:
            yield node.name, node.level
    if states := Counter(node.level for node in summed_up):
        yield "clients", ", ".join(f"{count:,} {state}" for state, count in states.items())


def _wrap(text: str, indent: int) -> list[str]:
    return textwrap.wrap(text, _WIDTH - indent, break_on_hyphens=False, break_long_words=False)


def _table(rows: Iterable[sheet.Row]) -> Iterator[str]:
    listed = list(rows)
    width, before = max(len(label) for label, _ in listed) + 2, ""
    for label, text in listed:
        for line in _wrap(text, width):
            yield f"{'' if label == before else label:<{width}}{line}"
            before = label
