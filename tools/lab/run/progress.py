"""What a user sees while runs go on."""

import time
from collections.abc import Mapping
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from ...model.plan import Plan
from .conduct import Findings
from .platform import Run

_BAR_GAP_S, _LINE_GAP_S = 0.2, 30


class Display:
    """A bar on a terminal, else a line now and then; on standard error."""

    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self._bar = Progress(
            BarColumn(),
            TextColumn("{task.description}", markup=False),
            TimeElapsedColumn(),
            console=self._console,
            transient=True,
            disable=not self._console.is_terminal,
        )
        self._task = self._bar.add_task("")
        self._due = 0.0

    def __enter__(self) -> "Display":
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._console.is_terminal:
            self._bar.stop()

    def begin(self, title: str) -> None:
        if title:
            self._console.print(title)
        self._bar.reset(self._task, description="starting the nodes")

    def update(self, run: Run, findings: Findings) -> None:
        ledger = findings.ledger
        self.show(run.now() - findings.start_s, run.plan, len(ledger.messages), len(ledger.open))

    def show(self, elapsed: float, plan: Plan, offered: int, in_flight: int) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + (_BAR_GAP_S if self._console.is_terminal else _LINE_GAP_S)
        duration = plan.traffic.duration_s
        text = (
            f"{elapsed:.0f} of {duration:.10g} s: {offered} messages offered, {in_flight} in flight"
        )
        self._bar.update(self._task, description=text, total=duration, completed=elapsed)
        if not self._console.is_terminal:
            self._console.print(text)

    def end(self, summary: Mapping[str, Any]) -> None:
        names = ("offered", "refused", "acknowledged", "discarded", "retransmitted")
        self._console.print(", ".join(f"{summary[name]} {name}" for name in names))
        for cause in summary["failed_nodes"].values():
            self._console.print(f"Warning: {cause}")
        if late := summary.get("not_joined"):
            self._console.print(f"Warning: {len(late)} sensors had not joined, such as {late[0]}")
