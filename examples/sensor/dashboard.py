"""Plots each zone's readings, which `sphinxnet node --forward http://...` posts to it.

It keeps them in memory only. Senders are anonymous and may send anything, so all that it keeps is
bounded, and all that it shows is escaped.
"""

import itertools
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from string import Template

from sphinxnet import senml

MESSAGE_MAX = 8192
SERIES_MAX = 100
ROUNDS_MAX = 720
KEYS_MAX = 10_000
VALUE_MAX = 1e15
AGE_MAX_S = 86_400
TRUTH = "1 is true"
"""In the place of a unit. Such readings may be single events, so no line joins them."""
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#8c6bb1", "#888888")
PAGE = Template(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"))


@dataclass
class Figure:
    """One round's readings of one zone and name."""

    count: int
    total: float
    least: float
    most: float

    @property
    def mean(self) -> float:
        return self.total / self.count


Series = dict[int, Figure]
"""By the round's time."""


class Readings:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.charts: dict[tuple[str, str], dict[str, Series]] = {}
        """By name and unit, and then by zone."""
        self.counts = Counter[str]()
        self._keys: dict[str, None] = {}

    def take(self, message: bytes, key: str | None, round_: int) -> None:
        """Raises NotSenml."""
        if key in self._keys:  # the server was killed before it had noted the response
            return
        try:
            readings = senml.readings(message, round_)
        except senml.NotSenml:
            self.counts["undecoded"] += 1
            raise
        for reading in readings:
            self.counts["plotted" if self._add(reading, round_) else "other"] += 1
        if key:
            self._keys[key] = None
        if len(self._keys) > KEYS_MAX:
            del self._keys[next(iter(self._keys))]

    def _add(self, reading: senml.Reading, round_: int) -> bool:
        if isinstance(reading.value, str) or abs(reading.value) > VALUE_MAX:
            return False
        if reading.time < round_ - AGE_MAX_S:
            return False
        chart = reading.name, TRUTH if reading.kind == "boolean" else reading.unit
        is_new = reading.zone not in self.charts.get(chart, {})
        if is_new and sum(map(len, self.charts.values())) >= SERIES_MAX:
            return False
        series = self.charts.setdefault(chart, {}).setdefault(reading.zone, {})
        value, at = float(reading.value), int(min(reading.time, round_))
        old = series.get(at, Figure(0, 0, value, value))
        least, most = min(old.least, value), max(old.most, value)
        series[at] = Figure(old.count + 1, old.total + value, least, most)
        if len(series) > ROUNDS_MAX:
            del series[min(series)]
        return True


def clock(unix_s: float) -> str:
    is_today = time.localtime(unix_s)[:3] == time.localtime()[:3]
    return time.strftime("%X" if is_today else "%b %d %H:%M", time.localtime(unix_s))


def number(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def runs(series: Series) -> Iterator[list[int]]:
    """Its rounds, cut where it was silent for far longer than usual."""
    times = sorted(series)
    gaps = sorted(later - earlier for earlier, later in itertools.pairwise(times))
    run: list[int] = []
    for at in times:
        if run and at - run[-1] > 3 * gaps[len(gaps) // 2]:
            yield run
            run = []
        run.append(at)
    yield run


def chart(name: str, unit: str, zones: dict[str, Series], colours: dict[str, str]) -> str:
    figures = [figure for series in zones.values() for figure in series.values()]
    low, high = min(f.least for f in figures), max(f.most for f in figures)
    margin = max((high - low) / 20, abs(high) / 1000) or 1
    low, high = (0, 1) if unit == TRUTH else (low - margin, high + margin)
    end = max(map(max, zones.values()))
    start = min(*map(min, zones.values()), end - 60)

    def point(at: int, value: float) -> str:
        return f"{100 * (at - start) / (end - start):.2f},{100 * (high - value) / (high - low):.2f}"

    shapes, rows = "", ""
    for zone, series in sorted(zones.items()):
        style = f'style="color:{colours[zone]}"'
        for run in [[at] for at in series] if unit == TRUTH else runs(series):
            outline = [point(at, series[at].most) for at in run]
            outline += [point(at, series[at].least) for at in reversed(run)]
            line = [point(at, series[at].mean) for at in (run[0], *run)]
            shapes += f'<polygon {style} points="{" ".join(outline)}"/>'
            kind = "line" if len(run) > 1 else "dot"
            shapes += f'<polyline class="{kind}" {style} points="{" ".join(line)}"/>'
        last = series[max(series)]
        rows += (
            f"<tr><th><i {style}></i>{escape(zone)}<td><b>{number(last.mean)}</b>"
            f"<td>{number(last.least)} to {number(last.most)}"
            f"<td>{last.count}<td>{clock(max(series))}"
        )
    values = "".join(f"<span>{number(v)}</span>" for v in (high, (low + high) / 2, low))
    times = "".join(f"<span>{clock(at)}</span>" for at in (start, (start + end) / 2, end))
    return f"""<section><h2>{escape(name)} <small>{escape(unit)}</small></h2>
        <figure><div class="values">{values}</div>
        <svg viewBox="0 0 100 100" preserveAspectRatio="none">{shapes}</svg>
        <div class="times">{times}</div></figure>
        <table><tr><th>zone<th>mean<th>range<th>readings<th>round{rows}</table></section>"""


def page(readings: Readings) -> str:
    zones = dict.fromkeys(zone for zones in readings.charts.values() for zone in zones)
    colours = dict(zip(zones, itertools.cycle(COLOURS)))
    charts = [chart(*about, zones, colours) for about, zones in readings.charts.items()]
    return PAGE.substitute(readings.counts, charts="".join(charts) or "<p>Nothing has come yet.")


class Dashboard(BaseHTTPRequestHandler):
    readings = Readings()
    timeout = 10

    def do_POST(self) -> None:
        now = int(time.time())
        try:
            length = int(self.headers.get("Content-Length", 0))
            round_ = max(0, min(int(self.headers.get("Sphinx-Time", now)), now))
            message = self.rfile.read(max(0, min(length, MESSAGE_MAX)))
            with self.readings.lock:
                self.readings.take(message, self.headers["Idempotency-Key"], round_)
        except ValueError:
            return self.send_error(HTTPStatus.BAD_REQUEST, "not SenML")
        self.send_response(HTTPStatus.NO_CONTENT)
        return self.end_headers()

    def do_GET(self) -> None:
        with self.readings.lock:
            text = page(self.readings)
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_: object) -> None:
        pass


if __name__ == "__main__":
    if len(sys.argv) != 2 or not sys.argv[1].isdecimal():
        sys.exit("usage: dashboard.py PORT")
    try:
        server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Dashboard)
    except (OSError, OverflowError) as error:
        sys.exit(f"cannot listen on port {sys.argv[1]}: {error}")
    print(f"http://127.0.0.1:{server.server_port}/", flush=True)
    server.serve_forever()
