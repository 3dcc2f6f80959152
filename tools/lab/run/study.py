"""Running each plan of a file with each seed, and keeping the results."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...interrupt import run_interruptible
from ...model.errors import SphinxnetError
from ...model.plan import Plan, Study
from . import anonymity, periods, results, rounds
from .conduct import Findings, conduct
from .platform import Platform, Run
from .progress import Display

Runner = Callable[[Plan, int, Path, Display, Mapping[str, Any]], dict[str, Any]]
"""Like run_plan, with its platform."""


def run_plan(
    platform: Platform,
    plan: Plan,
    seed: int,
    out: Path,
    display: Display | None = None,
    swept: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Returns the summary. Once the traffic has begun, results are written whatever happens."""
    results.clear(out)
    begun: list[tuple[Run, Findings]] = []

    async def main() -> None:
        run = Run(plan, seed, out, log)
        findings = Findings(run.ledger)
        begun.append((run, findings))
        await conduct(
            platform, run, findings, lambda: display.update(run, findings) if display else None
        )

    summary: dict[str, Any] = {}
    try:
        with (out / results.LOG).open("w") as log:
            run_interruptible(main(), platform.loop_factory)
    except SphinxnetError:
        raise  # the platform's, and the findings know whether it came in time to matter
    except Exception as error:
        for run, _ in begun:
            run.watch.fault = run.watch.fault or error
        raise
    finally:
        for run, findings in begun:
            if findings.deployment:
                summary = _keep(platform, run, findings, swept or {})
    return summary


def _keep(
    platform: Platform, run: Run, findings: Findings, swept: Mapping[str, Any]
) -> dict[str, Any]:
    assert findings.deployment
    messages = list(findings.ledger.messages.values())
    summary = results.summarise(platform, run, findings) | {"swept": dict(swept)}
    # written twice, so that a Ctrl-C during the analysis loses only the analysis
    results.write_messages(run.out, messages, {})
    results.write_nodes(run, findings)
    results.write_summary(run.out, summary)
    # the observers take a message for one packet, and would understate what parts give away
    if run.watch.fault or run.plan.parts > 1:
        return summary
    if attendance := findings.deployment.attendance:
        means, columns = rounds.measure(run.plan, attendance, messages, findings.zero_unix_s)
    elif run.plan.params.cascade:
        means, columns = periods.measure(run, findings.deployment, findings.ledger)
    else:
        means, columns = anonymity.measure(run, findings.deployment, findings.ledger)
    summary |= means
    results.write_messages(run.out, messages, columns)
    results.write_summary(run.out, summary)
    return summary


def run_study(runner: Runner, study: Study, first_seed: int, out: Path, display: Display) -> None:
    """A single run goes straight into `out`; several get a folder each, and a total."""
    runs = list(_runs(study, first_seed))
    if len(runs) == 1:
        _, plan, seed, swept = runs[0]
        display.begin("")
        display.end(runner(plan, seed, out, display, swept))
        return
    for folder in (out, *(out / name for name, *_ in runs)):
        # or a study that ends early would count an earlier one's runs as its own
        (folder / results.SUMMARY).unlink(missing_ok=True)
    try:
        for number, (name, plan, seed, swept) in enumerate(runs, 1):
            display.begin(f"{name} ({number} of {len(runs)})")
            display.end(runner(plan, seed, out / name, display, swept))
    finally:
        results.write_total(out, [name for name, *_ in runs])


def _runs(study: Study, first_seed: int) -> Iterator[tuple[str, Plan, int, Mapping[str, Any]]]:
    for number, point in enumerate(study.points, 1):
        values: Sequence[str] = [f"{k.split('.')[1]}-{v}" for k, v in point.settings.items()]
        for seed in range(first_seed, first_seed + study.seeds):
            name = "_".join([f"{number:02}", *values, f"seed-{seed}"])
            yield re.sub(r"[^\w.-]", "", name), point.plan, seed, point.settings
