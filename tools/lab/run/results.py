"""summary.json, messages.csv and nodes.csv. docs/reference/experiments.md describes them."""

import csv
import io
import json
import statistics
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

from ...model import files
from ...model.boards import Board, Usage
from ...model.directory import Role
from ...model.plan import Plan
from .conduct import Findings
from .ledger import Message
from .platform import Platform, Run
from .timeline import TIMELINE

FORMAT_VERSION = 1
SUMMARY, MESSAGES, NODES, LOG = "summary.json", "messages.csv", "nodes.csv", "nodes.log"
_HIGH_WATER = ("pool_max", "tags_max", "in_flight_max", "stack_max")
_MOMENTARY = (
    "version",
    "pool",
    "last_round",
    "batch_in",
    "batch_out",
    "groups_held",
    "groups_shut_out",
)


def clear(folder: Path) -> None:
    """Remove an earlier run's files, as this one may not write them all."""
    folder.mkdir(parents=True, exist_ok=True)
    for pattern in (SUMMARY, MESSAGES, NODES, TIMELINE, LOG, "radio.pcap", "radio-[0-9]*.pcap"):
        for path in folder.glob(pattern):
            path.unlink()


def counts(messages: Sequence[Message], wrong_payloads: int) -> dict[str, int]:
    outcomes = Counter(message.outcome for message in messages)
    acknowledged = [message for message in messages if message.outcome == "acknowledged"]
    return {
        "offered": len(messages),
        "refused": outcomes["refused"],
        "sent": sum(message.transmissions > 0 for message in messages),
        "acknowledged": len(acknowledged),
        "acknowledged_at_first_try": sum(message.transmissions == 1 for message in acknowledged),
        "discarded": outcomes["discarded"],
        "without_result": outcomes["open"],
        "retransmitted": sum(max(0, message.transmissions - 1) for message in messages),
        "delivered": sum(message.deliveries > 0 for message in messages),
        "duplicates": sum(max(0, message.deliveries - 1) for message in messages),
        "wrong_payloads": wrong_payloads,
        "acknowledged_undelivered": sum(not message.deliveries for message in acknowledged),
        "extra_results": sum(max(0, message.results - 1) for message in messages),
    }


def summarise(platform: Platform, run: Run, findings: Findings) -> dict[str, Any]:
    messages = list(findings.ledger.messages.values())
    stats = [_stats(findings, name) for name in sorted(findings.stats)]
    totals: Counter[str] = Counter()
    for node in stats:
        totals.update({k: v for k, v in node.items() if not k.startswith("rtt_")})
    complete = findings.complete and not run.watch.fault
    return {
        **heading(platform.name, platform.basis, run.plan, run.seed, complete=complete),
        "runner_fault": run.watch.fault and (str(run.watch.fault) or repr(run.watch.fault)),
        **counts(messages, findings.ledger.wrong_payloads),
        "latency_s": _spread(
            m.finished_s - m.offered_s
            for m in messages
            if m.outcome == "acknowledged" and m.finished_s is not None
        ),
        "delivery_s": _spread(
            m.delivered_s - m.offered_s for m in messages if m.delivered_s is not None
        ),
        "traffic_start_s": round(findings.start_s, 3),
        "end_s": round(findings.end_s, 3),
        "refusals": dict(Counter(message.refusal for message in messages if message.refusal)),
        "drops": {
            k.removeprefix("drop_"): v for k, v in totals.items() if k.startswith("drop_") and v
        },
        "counters": {
            k: v for k, v in totals.items() if k not in _HIGH_WATER and not k.startswith("drop_")
        },
        "high_water": {
            k: max(node.get(k, 0) for node in stats) for k in _HIGH_WATER if k in totals
        },
        **client_energy(_nodes(run, findings)),
        "dead_nodes": sorted(findings.dead),
        "failed_nodes": dict(sorted(findings.failed.items())),
        **run.extras,
        **settings(run.plan),
    }


def heading(platform: str, basis: str, plan: Plan, seed: int, *, complete: bool) -> dict[str, Any]:
    return {
        "version": FORMAT_VERSION,
        "testbed": platform,
        "basis": basis,
        "seed": seed,
        "complete": complete,
        "clients": plan.count(Role.CLIENT),
    }


def settings(plan: Plan) -> dict[str, Any]:
    return {
        "settings": plan.model_dump(mode="json"),
        "parameters": plan.params.named(),
        "versions": {"sphinxnet": version("sphinxnet"), "python": python_version()},
    }


def _stats(findings: Findings, name: str) -> dict[str, int]:
    """A node's counters since the start of the traffic, and its high-water marks."""
    before = {} if name in findings.restarted else findings.stats_before.get(name, {})
    return {
        key: value if key in _HIGH_WATER or key.startswith("rtt_") else value - before.get(key, 0)
        for key, value in findings.stats.get(name, {}).items()
        if key not in _MOMENTARY
    }


def _spread(seconds: Iterable[float]) -> dict[str, float]:
    times = sorted(seconds)
    if not times:
        return {}
    figures = {
        "mean": statistics.fmean(times),
        "median": statistics.median(times),
        "p95": times[len(times) * 95 // 100],
        "max": times[-1],
    }
    return {name: round(value, 3) for name, value in figures.items()}


def write_messages(
    folder: Path, messages: Sequence[Message], more: Mapping[str, Mapping[str, Any]]
) -> None:
    """`more` has further columns for some messages, by payload."""
    own = [field.name for field in fields(Message)]
    rows = ({key: getattr(m, key) for key in own} | dict(more.get(m.payload, {})) for m in messages)
    write_table(folder / MESSAGES, [*own, *next(iter(more.values()), ())], rows)


def write_nodes(run: Run, findings: Findings) -> None:
    rows = [row | _stats(findings, row["name"]) for row in _nodes(run, findings)]
    columns = dict.fromkeys(key for row in rows for key in row)
    write_table(run.out / NODES, columns, rows)


def _nodes(run: Run, findings: Findings) -> list[dict[str, Any]]:
    return node_rows(run.plan, run.board, findings.usage, findings.end_s - findings.start_s)


def node_rows(
    plan: Plan, board: Board, usages: Mapping[str, Usage], seconds: float
) -> list[dict[str, Any]]:
    rows = []
    for member in plan.members:
        row: dict[str, Any] = {"name": member.name, "roles": role_label(member.roles)}
        if seconds and (usage := usages.get(member.name)):
            current_ua = board.current_ua(usage, seconds)
            row |= {
                "frames": usage.frames,
                "transmit_share": round(usage.transmit_s / seconds, 8),
                "radio_on_share": round(min(1, usage.radio_s / seconds), 8),
                "processor_share": round(usage.processor_s / seconds, 8),
                "current_ua": current_ua and round(current_ua, 3),
            }
        rows.append(row)
    return rows


def client_energy(nodes: Sequence[Mapping[str, Any]]) -> dict[str, float | None]:
    def mean(key: str, digits: int) -> float | None:
        values = [n[key] for n in nodes if "client" in n["roles"] and n.get(key) is not None]
        return round(statistics.fmean(values), digits) if values else None

    return {"radio_on_share": mean("radio_on_share", 8), "client_current_ua": mean("current_ua", 3)}


def role_label(roles: Role) -> str:
    return "+".join(str(role.name).lower() for role in roles)


def write_table(path: Path, columns: Iterable[str], rows: Iterable[Mapping[str, Any]]) -> None:
    """Whole or not at all, so that a full disk leaves no shorter table."""
    text = io.StringIO()
    table = csv.DictWriter(text, list(columns), extrasaction="ignore")
    table.writeheader()
    table.writerows(rows)
    files.write(path, text.getvalue().encode())


def write_summary(folder: Path, summary: Mapping[str, Any]) -> None:
    files.write(folder / SUMMARY, (json.dumps(summary, indent=2) + "\n").encode())


def write_total(folder: Path, names: Sequence[str]) -> None:
    """Add up those of the named runs below `folder` that have a summary."""
    done = [name for name in names if (folder / name / SUMMARY).exists()]
    runs = [json.loads(files.read_text(folder / name / SUMMARY)) for name in done]
    if not runs:
        return
    total = {key: runs[0][key] for key in ("version", "testbed", "basis", "versions")}
    total["complete"] = done == list(names) and all(run["complete"] for run in runs)
    total |= {key: sum(run[key] for run in runs) for key in counts([], 0)}
    for key in runs[0]:
        if key.startswith("observer_"):
            total[key] = mean_figure([(run.get(key), run["delivered"]) for run in runs])
    for key in ("radio_on_share", "client_current_ua"):
        total[key] = mean_figure([(run[key], run["clients"]) for run in runs], digits=8)
    write_summary(folder, total | {"runs": done})


def mean_figure(weighted: Sequence[tuple[Any, int]], digits: int = 4) -> Any:
    """The weighted mean of several runs' figure, or table of figures. Any may be None."""
    rated = [(value, weight) for value, weight in weighted if value is not None]
    if rated and isinstance(rated[0][0], dict):
        return {key: mean_figure([(v.get(key), w) for v, w in rated]) for key in rated[0][0]}
    if not any(weight for _, weight in rated):
        return None
    return round(statistics.fmean(*zip(*rated, strict=True)), digits)
