"""summary.json, messages.csv and nodes.csv. docs/experiments.md describes them."""

import csv
import io
import json
import statistics
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, fields
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

from ...model import files
from ...model.boards import BOARDS
from ...model.directory import Role
from .conduct import Findings
from .ledger import Message
from .platform import Platform, Run
from .timeline import TIMELINE

FORMAT_VERSION = 1
SUMMARY, MESSAGES, NODES, LOG = "summary.json", "messages.csv", "nodes.csv", "nodes.log"
_HIGH_WATER = ("pool_max", "tags_max", "in_flight_max", "stack_max")


def clear(folder: Path) -> None:
    """Remove an earlier run's files, as this one may not write them all."""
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
    stats = [findings.stats[name] for name in sorted(findings.stats)]
    totals: Counter[str] = Counter()
    for node in stats:
        totals.update({k: v for k, v in node.items() if not k.startswith(("rtt_", "version"))})
    return {
        "version": FORMAT_VERSION,
        "testbed": platform.name,
        "basis": platform.basis,
        "seed": run.seed,
        "complete": findings.complete and not run.watch.fault,
        "runner_fault": run.watch.fault and (str(run.watch.fault) or repr(run.watch.fault)),
        "clients": run.plan.count(Role.CLIENT),
        **counts(messages, findings.ledger.wrong_payloads),
        "latency_s": _latency(messages),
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
        **_client_energy(_node_rows(run, findings)),
        "dead_nodes": sorted(findings.dead),
        "failed_nodes": dict(sorted(findings.failed.items())),
        **run.extras,
        "settings": run.plan.model_dump(mode="json"),
        "parameters": asdict(run.plan.params),
        "versions": {"sphinxnet": version("sphinxnet"), "python": python_version()},
    }


def _latency(messages: Sequence[Message]) -> dict[str, float]:
    times = sorted(
        message.finished_s - message.offered_s
        for message in messages
        if message.outcome == "acknowledged" and message.finished_s is not None
    )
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
    columns = [field.name for field in fields(Message)] + list(next(iter(more.values()), ()))
    rows = ({**asdict(message), **more.get(message.payload, {})} for message in messages)
    write_table(folder / MESSAGES, columns, rows)


def write_nodes(run: Run, findings: Findings) -> None:
    rows = [row | findings.stats.get(row["name"], {}) for row in _node_rows(run, findings)]
    columns = dict.fromkeys(key for row in rows for key in row if key != "version")
    write_table(run.out / NODES, columns, rows)


def _node_rows(run: Run, findings: Findings) -> list[dict[str, Any]]:
    board, seconds = BOARDS[run.plan.radio.board], findings.end_s - findings.start_s
    rows = []
    for member in run.plan.members:
        row: dict[str, Any] = {"name": member.name, "roles": role_label(member.roles)}
        if seconds and (usage := findings.usage.get(member.name)):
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


def _client_energy(nodes: Sequence[Mapping[str, Any]]) -> dict[str, float | None]:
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
