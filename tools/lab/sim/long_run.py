"""`sphinxnet run --on model`: a network of rounds without cryptography, for runs of months.

It follows docs/specs/rounds.md for all sensors at once. Each attempt succeeds, and costs, as
the simulator's channel does with one sensor on it, so it knows nothing of sensors that get in each
other's way, nor of fetching.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model.boards import BOARDS, Usage
from ...model.directory import Role
from ...model.errors import SphinxnetError
from ...model.plan import Plan
from ..observer import rounds as observer
from ..observer.rounds import Bools
from ..run import faults, results, timeline
from ..run.limits import refuse_above
from ..run.progress import Display
from ..run.rounds import admitted, packet_s
from .exchange import sample
from .rings import Rings

NAME, BASIS = "model", "simulated, by a model without cryptography"
UPLOADS_MAX = 120_000_000

# The sensor's, as in docs/specs/rounds.md
_UPLOADS, _JOINS, _SILENT_ROUNDS, _GAP_SHARE, _GAP_MAX_S = 12, 6, 2, 1 / 16, 300
_JOIN_SIZES = 64, 35
_LAST_ROUNDS = 24
"""After the traffic, for what is left in the rings."""
_UNMODELLED = (
    *("traffic.burst_s", "radio.loss_burst_ms", "radio.hidden"),
    *("faults.dead_mixes", "faults.router_restart_s", *faults.SIMULATED_ONLY),
)

_Ints = NDArray[np.int64]


def check(plan: Plan) -> None:
    if not plan.params.rounds:
        raise SphinxnetError("--on model is for networks of rounds: set network.round_s")
    faults.refuse(plan, "--on model", *_UNMODELLED)
    uploads = plan.count(Role.CLIENT) * plan.traffic.duration_s / plan.params.round_s
    refuse_above(UPLOADS_MAX, uploads, "uploads")


def run(
    plan: Plan, seed: int, out: Path, display: Display | None, swept: Mapping[str, Any]
) -> dict[str, Any]:
    """Writes and returns the summary."""
    results.clear(out)
    network = _Network(plan, seed)
    moments = [network.moment()]
    for rounds in network.stretches():
        network.play(rounds)
        moments.append(network.moment())
        if display:
            seconds = network.round * plan.params.round_s
            display.show(seconds, plan, network.counts["offered"], network.waiting)

    seconds, counts = network.round * plan.params.round_s, network.counts
    nodes = results.node_rows(plan, BOARDS[plan.radio.board], network.usage(), seconds)
    on_time = counts.pop("on_time", 0)
    summary = {
        **results.heading(NAME, BASIS, plan, seed, complete=True),
        **results.counts([], 0) | counts,
        "sent": counts["delivered"],
        "acknowledged_at_first_try": min(on_time, counts["acknowledged"]),
        "without_result": network.waiting,
        "on_time": round(on_time / counts["delivered"], 6) if counts["delivered"] else None,
        "traffic_start_s": 0,
        "end_s": seconds,
        **{key: {} for key in ("latency_s", "refusals", "drops", "failed_nodes")},
        **results.client_energy(nodes),
        "channel": {
            "frames": round(network.total("frames").sum()),
            "airtime_us": round(network.total("airtime_s").sum() * 1e6),
        },
        "channels": plan.count(Role.GATEWAY),
        **results.settings(plan),
        "swept": dict(swept),
        **observer.score(network.record()),
    }
    results.write_table(out / timeline.TIMELINE, moments[0], moments)
    results.write_table(out / results.NODES, nodes[0], nodes)
    results.write_summary(out, summary)
    return summary


class _Network:
    """Its tables have a row for each round and a column for each sensor."""

    def __init__(self, plan: Plan, seed: int) -> None:
        params, radio = plan.params, plan.radio
        self._plan, self._board = plan, BOARDS[radio.board]
        self._sensors = [member for member in plan.members if member.roles == Role.CLIENT]
        count = len(self._sensors)
        self._random = np.random.default_rng(seed)
        self._groups = np.array([sensor.group for sensor in self._sensors])
        self._phases_s = self._random.random(count) * plan.traffic.interval_s
        self._rings = Rings(count, plan.traffic.size, params.data_size, repeats=params.group > 1)

        self.round = 0
        self.counts: Counter[str] = Counter()
        self._traffic_rounds = math.ceil(plan.traffic.duration_s / params.round_s)
        shape = (self._traffic_rounds + _LAST_ROUNDS, count)
        self._present, self._carried, self._due = (np.zeros(shape, bool) for _ in range(3))
        self._packets, self._unanswered = np.zeros(count, int), np.zeros(count, int)

        self._exchanges = {
            (kind, reachable): sample(radio, seed, request, answer if reachable else None)
            for kind, (request, answer) in (
                ("upload", (params.upload_size, params.response_size)),
                ("join", _JOIN_SIZES),
            )
            for reachable in (False, True)
        }
        self._attempts = {key: np.zeros(count, int) for key in self._exchanges}
        self._reachable = np.ones(shape, bool)
        self._failures: dict[int, list[tuple[str, int, int]]] = {}
        """By round: the kind, the sensor and the number of requests that find no gateway."""
        for column, sensor in enumerate(self._sensors):
            for start, end in self._outages(sensor.id, seed):
                self._stay_away(column, start, end)

    @property
    def waiting(self) -> int:
        ended = sum(self.counts[key] for key in ("acknowledged", "discarded", "refused"))
        return self.counts["offered"] - ended

    def stretches(self) -> Iterator[range]:
        """Of rounds, to be played one after another."""
        step = math.ceil(self._traffic_rounds / timeline.STEPS)
        while self.round < self._traffic_rounds:
            yield range(self.round, min(self.round + step, self._traffic_rounds))
        while self.round < len(self._present) and self.waiting:
            yield range(self.round, self.round + 1)

    def play(self, rounds: range) -> None:
        span, counts = slice(rounds.start, rounds.stop), self.counts
        taken, answered = self._upload(rounds)
        least = self._plan.params.least_batch(len(self._sensors))
        present = self._present[span] = admitted(taken, self._groups, least)
        offered = self._offers(rounds)
        accepted = np.minimum(offered, self._rings.size)
        delivered, dropped = self._rings.play(rounds, accepted, present)
        self._carried[span], self._due[span] = delivered > 0, accepted > 0

        # A reply comes with the next round's response, or never.
        awaited = np.vstack([self._unanswered, delivered[:-1]])
        self._unanswered, self.round = delivered[-1], rounds.stop
        counts["offered"] += int(offered.sum())
        counts["refused"] += int((offered - accepted).sum())
        counts["delivered"] += int(delivered.sum())
        counts["on_time"] += int(np.minimum(accepted, delivered).sum())
        counts["acknowledged"] += int(awaited[answered].sum())
        counts["discarded"] += int(awaited[~answered].sum()) + dropped

    def moment(self) -> dict[str, float | None]:
        """A row of timeline.csv."""
        airtime_s = self.total("airtime_s").sum() / self._plan.count(Role.GATEWAY)
        return {
            "time_s": self.round * self._plan.params.round_s,
            **{
                key: self.counts[key] for key in ("offered", "acknowledged", "discarded", "refused")
            },
            "airtime_s": round(airtime_s, 6),
            "batch": int(self._present[self.round - 1].sum()) if self.round else None,
        }

    def total(self, figure: str) -> NDArray[np.float64]:
        """One of an Exchange's, summed over each sensor's attempts."""
        parts = [n * getattr(self._exchanges[key], figure) for key, n in self._attempts.items()]
        return np.asarray(np.sum(parts, axis=0))

    def usage(self) -> dict[str, Usage]:
        packets_s = self._packets * packet_s(self._board, self._plan.params)
        processor_s = self.total("processor_s") + packets_s
        columns = self.total("radio_s"), self.total("transmit_s"), processor_s
        return {
            sensor.name: Usage(float(radio_s), float(transmit_s), float(busy_s), round(frames))
            for sensor, frames, radio_s, transmit_s, busy_s in zip(
                self._sensors, self.total("sensor_frames"), *columns, strict=True
            )
        }

    def record(self) -> observer.Record:
        plan = self._plan
        # a late record shows its age, and without repeats only a schedule shows a gap
        sees_gaps = plan.traffic.periodic or plan.params.group > 1
        told_all = plan.faults.dishonest_mixes == plan.params.max_mixes
        return observer.Record(
            *(self._present, self._carried),
            self._due if sees_gaps else None,
            self._carried if told_all else None,
        )

    def _outages(self, sensor_id: int, seed: int) -> Iterator[tuple[int, int]]:
        """A sensor misses the rounds in whose middle it is away."""
        table, round_s = self._plan.faults, self._plan.params.round_s
        yield 0, round(table.gateway_gone_s / round_s)
        for start_s, end_s in faults.outages(table, sensor_id, seed):
            if start_s > len(self._reachable) * round_s:
                return
            yield round(start_s / round_s), round(end_s / round_s)

    def _stay_away(self, column: int, start: int, end: int) -> None:
        """It is back with its first join after the outage. A seek counts as one more."""
        now, gap_max = start, _GAP_MAX_S / self._plan.params.round_s
        while now < min(end, len(self._reachable)):
            silent = now - start
            kind, count = ("join", _JOINS) if silent else ("upload", _UPLOADS)
            count = count if silent < _SILENT_ROUNDS else 2
            self._failures.setdefault(now, []).append((kind, column, count))
            now += 1 + int(min(_GAP_SHARE * silent, gap_max))
        self._reachable[start:now, column] = False

    def _offers(self, rounds: range) -> _Ints:
        traffic = self._plan.traffic
        edges = np.arange(rounds.start, rounds.stop + 1)[:, None] * self._plan.params.round_s
        edges_s = np.minimum(edges, traffic.duration_s)
        if not traffic.periodic:
            means = np.diff(edges_s, axis=0) / traffic.interval_s
            return self._random.poisson(means, (len(rounds), len(self._sensors)))
        return np.diff(np.ceil((edges_s - self._phases_s) / traffic.interval_s).astype(int), axis=0)

    def _upload(self, rounds: range) -> tuple[Bools, Bools]:
        """Whose packet the gateway has, and who has its response."""
        for now in rounds:
            for kind, column, count in self._failures.pop(now, ()):
                self._attempts[kind, False][column] += count
        near, exchange = (
            self._reachable[rounds.start : rounds.stop],
            self._exchanges["upload", True],
        )
        was_near = self._reachable[np.maximum(np.array(rounds) - 1, 0)]
        needed = self._random.geometric(exchange.answered or 1e-12, near.shape)
        self._packets += near.sum(axis=0)
        self._attempts["join", True] += (near & ~was_near).sum(axis=0)
        self._attempts["upload", True] += (np.minimum(needed, _UPLOADS) * near).sum(axis=0)
        arrived = answered = near & (needed <= _UPLOADS)
        if (unanswered := near ^ answered).any():
            never = ((1 - exchange.arrived) / (1 - exchange.answered)) ** _UPLOADS
            arrived = answered | unanswered & (self._random.random(near.shape) >= never)
        return arrived, answered
