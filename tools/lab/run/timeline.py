"""timeline.csv: the run's counters and gauges at even steps."""

import asyncio
import csv
import itertools
import math
from collections.abc import Collection

from .platform import Run

TIMELINE = "timeline.csv"
STEPS = 120
"""In the time of the traffic. More follow until the last result."""


def step_s(run: Run) -> float:
    """Whole rounds, where there are any, as all results of one come at once."""
    step_s, round_s = run.plan.traffic.duration_s / STEPS, run.plan.params.round_s
    return math.ceil(step_s / round_s) * round_s if round_s else max(1, step_s)


def pool_gauge(held: Collection[int]) -> dict[str, float]:
    """From the packets that each mix holds."""
    return {"pool_mean": round(sum(held) / (len(held) or 1), 2), "pool_max": max(held, default=0)}


async def keep(run: Run) -> None:
    """Write rows until cancelled."""
    start_s, ledger = run.now(), run.ledger

    def row() -> dict[str, float]:
        values: dict[str, float] = {
            "time_s": round(run.now() - start_s, 3),
            "offered": len(ledger.messages),
            "acknowledged": ledger.outcomes["acknowledged"],
            "discarded": ledger.outcomes["discarded"],
            "refused": ledger.outcomes["refused"],
        }
        for gauge in run.gauges:
            values |= gauge()
        return values

    with (run.out / TIMELINE).open("w", newline="") as file:
        table = csv.DictWriter(file, list(row()))
        table.writeheader()
        try:
            for step in itertools.count(1):
                table.writerow(row())
                await asyncio.sleep(start_s + step * step_s(run) - run.now())
        finally:
            table.writerow(row())
