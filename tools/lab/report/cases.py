"""Finished runs, read from their folders. Runs that differ only in their seed make one case."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ValidationError

from ...model import files
from ...model.errors import SphinxnetError
from ..run.results import SUMMARY, mean_figure
from . import records

_Model = TypeVar("_Model", bound=BaseModel)
_HARMLESS = {
    *("gnrc_lone_fragments", "stray_reply", "stray_block"),  # left over from what was repeated
    *("clock_busy", "withheld", "held_back"),  # only wait
}


class _Total(BaseModel):
    version: Literal[1]
    runs: list[str] | None = None


class RoleEnergy(BaseModel):
    nodes: int
    measured_nodes: int
    idle_mw: float
    traffic_mw: float
    mj_per_message: float | None
    error_mj: float | None


class Energy(BaseModel):
    messages: int
    mj_per_message: float | None
    error_mj: float | None
    roles: dict[str, RoleEnergy]
    idle_s: tuple[float, float]
    traffic_s: float
    power_mw: dict[str, list[float | None]]


class Timing(BaseModel):
    boards: int
    measured_ms: float
    min_ms: float
    max_ms: float
    estimated_ms: float | None


class _Booking(BaseModel):
    warnings: list[str] = []


class Summary(BaseModel):
    """What the report needs of summary.json."""

    testbed: str
    basis: str
    seed: int
    complete: bool
    runner_fault: str | None = None
    offered: int
    refused: int
    acknowledged: int
    acknowledged_at_first_try: int
    discarded: int
    without_result: int
    retransmitted: int
    delivered: int
    duplicates: int
    wrong_payloads: int
    traffic_start_s: float
    end_s: float
    drops: dict[str, int]
    refusals: dict[str, int]
    failed_nodes: dict[str, str]
    channel: dict[str, int] | None = None
    channels: int = 1
    not_joined: list[str] = []
    shut_out: dict[int, int] = {}
    on_time: float | None = None
    clients: int
    latency_s: dict[str, float]
    radio_on_share: float | None = None
    client_current_ua: float | None = None
    observer_linked_curve: dict[int, float | None] | None = None
    observer_top1: float | None = None
    observer_stream_top1_max: float | None = None
    observer_entropy_bits: float | None = None
    observer_forward_top1: float | None = None
    observer_forward_entropy_bits: float | None = None
    iotlab: _Booking = _Booking()
    energy: Energy | None = None
    bench: dict[str, Timing] = {}
    swept: dict[str, Any]
    settings: dict[str, Any]
    parameters: dict[str, Any]
    versions: dict[str, str]


@dataclass(frozen=True)
class Case:
    label: str
    runs: dict[Path, Summary]

    @property
    def first(self) -> Summary:
        return next(iter(self.runs.values()))

    def total(self, key: str) -> int:
        return sum(getattr(run, key) for run in self.runs.values())

    def observed(self, key: str) -> Any:
        """The mean of one of the observer's figures over all delivered messages."""
        return mean_figure([(getattr(run, key), run.delivered) for run in self.runs.values()], 6)

    def of_clients(self, key: str) -> Any:
        return mean_figure([(getattr(run, key), run.clients) for run in self.runs.values()], 8)

    @property
    def drops(self) -> Counter[str]:
        """Those that cost a packet."""
        total = sum((Counter(run.drops) for run in self.runs.values()), Counter[str]())
        return Counter({cause: n for cause, n in total.items() if cause not in _HARMLESS})

    @property
    def best_linked(self) -> float | None:
        """The observer's best score from linked messages, or from a whole stream."""
        scores = [
            *(self.observed("observer_linked_curve") or {}).values(),
            *(run.observer_stream_top1_max for run in self.runs.values()),
        ]
        return max(filter(None, scores), default=None)

    @property
    def board(self) -> str:
        """Whose currents the estimates have."""
        return str(self.first.settings.get("radio", {}).get("board", ""))

    @property
    def channel_use(self) -> float | None:
        """The frames' time on the air, as a share of the run's from the start of its traffic."""
        airtime_us = [run.channel["airtime_us"] for run in self.runs.values() if run.channel]
        seconds = sum(
            (run.end_s - run.traffic_start_s) * run.channels for run in self.runs.values()
        )
        return sum(airtime_us) / 1e6 / seconds if airtime_us and seconds else None

    @property
    def energies(self) -> list[Energy]:
        return [run.energy for run in self.runs.values() if run.energy]

    def energy_mj(self, role: str) -> tuple[float, float] | None:
        """A role's mean over the acknowledged messages of all runs, and its standard error."""
        parts = [
            (run.messages, figures.mj_per_message, figures.error_mj or 0)
            for run in self.energies
            if run.messages and (figures := run.roles.get(role))
            if figures.mj_per_message is not None
        ]
        if not (messages := sum(count for count, _, _ in parts)):
            return None
        return (
            sum(count * mean for count, mean, _ in parts) / messages,
            math.hypot(*(count * error for count, _, error in parts)) / messages,
        )

    @cached_property
    def latencies_s(self) -> list[float]:
        """From the offer to the acknowledgement, in rising order."""
        listed = {folder: run for folder, run in self.runs.items() if run.testbed != "model"}
        return sorted(
            time
            for folder, run in listed.items()
            for time in records.latencies_s(folder, run.offered, run.acknowledged)
        )

    @property
    def median_latency_s(self) -> float | None:
        if self.latencies_s:
            return statistics.median(self.latencies_s)
        return self.first.latency_s.get("median")

    @cached_property
    def timeline(self) -> records.Columns:
        """Of the first run."""
        return records.timeline(next(iter(self.runs)))

    @cached_property
    def nodes(self) -> list[records.Node]:
        """Of the first run."""
        return records.nodes(next(iter(self.runs)))


def load(folders: Sequence[Path]) -> list[Case]:
    cases = []
    for folder in folders:
        points: defaultdict[str, dict[Path, Summary]] = defaultdict(dict)
        for name in _read(folder, _Total).runs or ["."]:
            summary = _read(folder / name, Summary)
            values = [f"{key.split('.')[-1]} = {value}" for key, value in summary.swept.items()]
            title = [folder.resolve().name] if len(folders) > 1 or not values else []
            points[", ".join(title + values)][folder / name] = summary
        cases += [Case(label, runs) for label, runs in points.items()]
    return cases


def _read(folder: Path, model: type[_Model]) -> _Model:
    path = folder / SUMMARY
    try:
        return model.model_validate_json(files.read_text(path))
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join([*map(str, first["loc"]), first["msg"]])
        raise SphinxnetError(f"{path} is not a run's summary of version 1: {cause}") from None
