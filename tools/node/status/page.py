"""A report as one page of HTML, without scripts or further files."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from html import escape
from importlib import resources
from itertools import groupby

from . import sheet, words
from .journal import ROUNDS_KEPT
from .report import Cause, Level, Problem, Report, Round

HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:",
    "Cache-Control": "no-store",
}
RELOAD_S = 10

_NAMES_MAX = 200
_OUTAGES_MAX = 5
_HEIGHT = 100
_LOST_HEIGHT = 25
"""A lost round is low as well as red, so that it needs no eye for colour."""


def render(report: Report) -> str:
    # Whether a client has a message to send is what the network hides, and the page has no login.
    report = report.model_copy(update={"waiting": None})
    now = datetime.fromtimestamp(report.time).astimezone()
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="refresh" content="{RELOAD_S}">
<title>{report.level.upper()}: {escape(report.name)}</title>
<link rel="icon" href="data:,">
<style>{_style()}</style>
</head>
<body>
<header><h1>{escape(report.name)}</h1><p>{escape(sheet.identity(report))}</p></header>
<main>
{"".join(_verdict(report))}
{_chart(report) if report.has_rounds and report.rounds else ""}
<section><dl>{"".join(_facts(report))}</dl></section>
</main>
<footer>As of {now:%H:%M:%S %Z}, by the node's clock. It reloads every {RELOAD_S} s.</footer>
</body>
</html>
"""


@cache
def _style() -> str:
    return resources.files(__package__).joinpath("page.css").read_text()


def _prose(text: str) -> str:
    return re.sub("`([^`]+)`", r"<code>\1</code>", escape(text))


def _card(level: Level, heading: str, body: str = "") -> str:
    badge = f'<p class="level">{level}</p>'
    return f'<section class="verdict {level}">{badge}<h2>{_prose(heading)}</h2>{body}</section>'


def _verdict(report: Report) -> Iterator[str]:
    if not report.problems:
        yield _card(Level.OK, report.verdict)
    for problem in report.problems:
        yield _card(problem.level, problem.text, _advice(problem, report.time))


def _advice(problem: Problem, now: int) -> str:
    since = (
        f'<p class="faint">Since {words.moment(problem.since, now)}</p>' if problem.since else ""
    )
    return f"<p>{_prose(problem.remedy)}</p>{since}"


def _facts(report: Report) -> Iterator[str]:
    for label, rows in groupby(sheet.rows(report, _NAMES_MAX), key=lambda row: row[0]):
        yield f"<dt>{escape(label)}</dt>"
        yield from (f"<dd>{_prose(text)}</dd>" for _, text in rows)


def _chart(report: Report) -> str:
    rounds, beat = report.rounds, words.beat(report)
    most = max(round_.packets_in or 0 for round_ in rounds)
    slots = max(len(rounds), ROUNDS_KEPT // 3)
    bars = (
        _bar(round_, place, most, report.time)
        for place, round_ in enumerate(rounds, slots - len(rounds))
    )
    through = sum(round_.cause == Cause.THROUGH for round_ in rounds)
    summary = f"{through} of the last {words.count(len(rounds), beat)} got through"
    first = rounds[-1].start - round((slots - 1) * report.round_s)
    left, right = (words.local(start, report.time) for start in (first, rounds[-1].start))
    key = {"ok": f"through, up to {words.count(most, 'packet')}" if most else "through"}
    key |= {"warning": "held back"} if report.sees_members else {}
    key |= {"critical": "lost", "starting": "joining"}
    legend = "".join(f'<span class="{level}">{text}</span>' for level, text in key.items())
    return f"""<section id="rounds"><h2>{summary}</h2>
<svg role="img" aria-label="{summary}" viewBox="0 0 {slots} {_HEIGHT}" preserveAspectRatio="none">
{"".join(bars)}</svg>
<div class="axis faint"><span>{left}</span><span>{right}</span></div>
<div class="key faint">{legend}</div>
{_outages(report)}</section>"""


def _bar(round_: Round, place: int, most: int, now: int) -> str:
    def rectangle(height: float, kind: str = "") -> str:
        size = f'y="{_HEIGHT - height:.1f}" width=".8" height="{height:.1f}"'
        return f'<rect class="{kind}" x="{place + 0.1:.1f}" {size}/>'

    title = f"{words.local(round_.start, now)}: {words.cause(round_)}"
    if round_.cause != Cause.THROUGH:
        level = Level.CRITICAL if round_.lost else Level.STARTING
        shapes = rectangle(_LOST_HEIGHT)
    elif most and round_.packets_in is not None and round_.packets_out is not None:
        level, scale = Level.OK, _HEIGHT / most
        title += f", with {round_.packets_out:,} of {words.count(round_.packets_in, 'packet')}"
        withheld = rectangle(scale * round_.packets_in, "withheld")
        shapes = withheld if round_.packets_in > round_.packets_out else ""
        shapes += rectangle(scale * round_.packets_out)
    else:
        level, shapes = Level.OK, rectangle(_HEIGHT)
    return f'<g class="{level}"><title>{escape(title)}</title>{shapes}</g>\n'


def _outages(report: Report) -> str:
    """The chart's losses in words, the latest first, as a phone shows no tooltips."""
    items = []
    for _, run in groupby(report.rounds, key=lambda round_: round_.reason):
        if (rounds := list(run))[0].lost:
            length = words.count(len(rounds), words.beat(report))
            start, why = words.local(rounds[0].start, report.time), words.cause(rounds[-1])
            items.append(f"<li>{start}, {length}: {escape(why)}</li>")
    return f'<ul class="faint">{"".join(items[::-1][:_OUTAGES_MAX])}</ul>' if items else ""
