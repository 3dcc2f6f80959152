"""The report's tables. A row has its cells by heading."""

from collections.abc import Iterator, Sequence

from .cases import Case, Energy, RoleEnergy, Summary

Row = dict[str, object]
_COUNTS = ("offered", "refused", "delivered", "acknowledged", "discarded", "retransmitted")
_NEVER = {
    "without_result": "messages had no result when the run ended",
    "duplicates": "messages were delivered twice",
    "wrong_payloads": "deliveries were of what nobody sent",
}


def overview(cases: Sequence[Case]) -> list[Row]:
    """Without the columns that tell nothing."""
    testbeds = {case.first.testbed for case in cases}
    has_seeds = any(len(case.runs) > 1 for case in cases)
    rows: list[Row] = [
        {
            "": case.label,
            "on": case.first.testbed if len(testbeds) > 1 else "",
            "runs": len(case.runs) if has_seeds else "",
            **{key: case.total(key) for key in _COUNTS},
            "in their first round": _shown(case.observed("on_time"), ".2%"),
            "median s to the result": _shown(case.median_latency_s, ".2f"),
            "channel use": _shown(case.channel_use, ".1%"),
            "observer is right": _shown(case.observed("observer_top1"), ".1%"),
            "at best, with linked ones": _shown(case.best_linked, ".1%"),
            "by chance": _shown(_chance(case), ".1%"),
            "a client's radio is on": _percent(case.of_clients("radio_on_share")),
            "its current (µA, estimated)": _shown(case.of_clients("client_current_ua"), ",.1f"),
            "on the board": case.board if case.of_clients("client_current_ua") else "",
        }
        for case in cases
    ]
    kept = [heading for heading in rows[0] if any(row[heading] != "" for row in rows)]
    return [{heading: row[heading] for heading in kept} for row in rows]


def warnings(cases: Sequence[Case]) -> Iterator[str]:
    for case in cases:
        for run in case.runs.values():
            causes = [*run.failed_nodes.values(), *run.iotlab.warnings]
            causes += [f"{count} refused: {cause}" for cause, count in run.refusals.items()]
            causes += [f"{n} {text}" for key, text in _NEVER.items() if (n := getattr(run, key))]
            if run.not_joined:
                causes.append(
                    f"{len(run.not_joined)} sensors had not got through when the traffic began"
                )
            causes += [f"group {group} was shut out for a wrong sum" for group in run.shut_out]
            if run.runner_fault:
                causes[:0] = [f"the runner failed, so the figures mean nothing: {run.runner_fault}"]
            elif not run.complete:
                causes[:0] = ["the run ended early."]
            yield from (f"{case.label}, seed {run.seed}: {cause}" for cause in causes)


def energy(cases: Sequence[Case]) -> list[Row]:
    def row(title: str, role: str, figures: Energy | RoleEnergy) -> Row:
        one = figures if isinstance(figures, RoleEnergy) else None
        return {
            "": title,
            "role": role,
            "nodes measured": f"{one.measured_nodes} of {one.nodes}" if one else "",
            "idle (mW)": f"{one.idle_mw:.3f}" if one else "",
            "with traffic (mW)": f"{one.traffic_mw:.3f}" if one else "",
            "mJ a message": _shown(figures.mj_per_message, ",.2f"),
            "standard error (mJ)": _shown(figures.error_mj, ",.2f"),
        }

    rows = []
    for title, run in _runs(cases):
        if run.energy:
            rows += [row(title, role, figures) for role, figures in run.energy.roles.items()]
            rows.append(row(title, "all", run.energy))
    return rows


def bench(cases: Sequence[Case]) -> list[Row]:
    return [
        {
            "": title,
            "operation": label,
            "boards": times.boards,
            "fastest (ms)": f"{times.min_ms:,.3f}",
            "slowest (ms)": f"{times.max_ms:,.3f}",
            "measured (ms)": f"{times.measured_ms:,.3f}",
            "estimated (ms)": _shown(times.estimated_ms, ",.3f"),
            "measured / estimated": (
                f"{times.measured_ms / times.estimated_ms:.2f}" if times.estimated_ms else ""
            ),
        }
        for title, run in _runs(cases)
        for label, times in run.bench.items()
    ]


def _chance(case: Case) -> float | None:
    return None if case.observed("observer_top1") is None else 1 / max(1, case.first.clients)


def _runs(cases: Sequence[Case]) -> Iterator[tuple[str, Summary]]:
    for case in cases:
        for run in case.runs.values():
            yield case.label + f", seed {run.seed}" * (len(case.runs) > 1), run


def _shown(value: float | None, style: str) -> str:
    return "" if value is None else format(value, style)


def _percent(share: float | None) -> str:
    return "" if share is None else f"{100 * share:.3g}%"
