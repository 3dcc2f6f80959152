"""`sphinxnet run --on model`: a network of rounds without cryptography, one step a round.

It follows the rules of docs/rounds.md for all sensors at once. Each attempt succeeds, and costs, as
the simulator's channel does with one sensor on it, so it knows nothing of sensors that get in each
other's way, nor of fetching.
"""

import math
from collections import Counter
from collections.abc import Mapping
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
from .exchange import Exchange, sample

NAME, BASIS = "model", "simulated, by a model without cryptography"
UPLOADS_MAX = 120_000_000

# The sensor's, as in docs/rounds.md
_ATTEMPTS, _SILENT_ROUNDS, _GAP_SHARE, _GAP_MAX_S = 12, 2, 1 / 16, 300
_JOIN_SIZES = 59, 23
_UNMODELLED = (
    *("traffic.burst_s", "radio.loss_burst_ms", "radio.hidden"),
    *("faults.dead_mixes", "faults.router_restart_s", "faults.update_s"),
)

_Ints = NDArray[np.int64]


def check(plan: Plan) -> None:
    if not plan.params.rounds:
        raise SphinxnetError("--on model is for networks of rounds: set network.round_s")
    faults.refuse(plan, "--on model", *_UNMODELLED)
    if plan.params.tries > 1:
        raise SphinxnetError("--on model cannot have network.tries above 1")
    uploads = plan.count(Role.CLIENT) * plan.traffic.duration_s / plan.params.round_s
    refuse_above(UPLOADS_MAX, uploads, "uploads")


def run(
    plan: Plan, seed: int, out: Path, display: Display | None, swept: Mapping[str, Any]
) -> dict[str, Any]:
    """Writes and returns the summary."""
    results.clear(out)
    network = _Network(plan, seed)
    moments, step = [network.moment()], math.ceil(network.traffic_rounds / timeline.STEPS)
    while not network.done:
        network.play()
        if network.done or network.round % step == 0:
            moments.append(network.moment())
            if display:
                display.show(
                    network.round * plan.params.round_s,
                    plan,
                    network.counts["offered"],
                    network.in_flight,
                )

    seconds = network.round * plan.params.round_s
    nodes = results.node_rows(plan, BOARDS[plan.radio.board], network.usage(), seconds)
    counts = results.counts([], 0) | network.counts
    summary = {
        **results.heading(NAME, BASIS, plan, seed, complete=True),
        **counts,
        "acknowledged_at_first_try": counts["acknowledged"],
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


def _count(flags: Bools) -> int:
    return int(np.count_nonzero(flags))


class _Network:
    def __init__(self, plan: Plan, seed: int) -> None:
        params, radio = plan.params, plan.radio
        self._plan, self._board = plan, BOARDS[radio.board]
        self._sensors = [member for member in plan.members if member.roles == Role.CLIENT]
        count = len(self._sensors)
        self._random = np.random.default_rng(seed)
        self._groups = np.array([sensor.group for sensor in self._sensors])
        self._phases_s = self._random.random(count) * plan.traffic.interval_s

        self.round = 0
        self.traffic_rounds = math.ceil(plan.traffic.duration_s / params.round_s)
        self.counts: Counter[str] = Counter()
        shape = (self.traffic_rounds + self._board.tables.messages + 3, count)
        self._present, self._due = np.zeros(shape, bool), np.zeros(shape, bool)
        self._reachable = self._plan_outages(shape, seed)
        self._waiting, self._packets = np.zeros(count, int), np.zeros(count, int)
        self._silent_rounds, self._next_join = np.zeros(count, int), np.zeros(count, int)

        self._exchanges = {
            (kind, reachable): sample(radio, seed, request, answer if reachable else None)
            for kind, (request, answer) in (
                ("upload", (params.upload_size, params.response_size)),
                ("join", _JOIN_SIZES),
            )
            for reachable in (False, True)
        }
        self._attempts = {key: np.zeros(count, int) for key in self._exchanges}

    @property
    def in_flight(self) -> int:
        ended = sum(self.counts[key] for key in ("acknowledged", "discarded", "refused"))
        return self.counts["offered"] - ended

    @property
    def done(self) -> bool:
        return self.round >= self.traffic_rounds and not self.in_flight

    def play(self) -> None:
        now, counts = self.round, self.counts
        due = self._due[now] = self._waiting > 0
        self._waiting -= due
        sent, taken, answered = self._upload()
        present = self._present[now] = admitted(taken, self._groups, self._plan.params)
        counts["sent"] += _count(due & sent)
        counts["delivered"] += _count(due & present)

        # the row before the first is the last, which is still empty
        awaited = self._due[now - 1]
        acknowledged = _count(awaited & self._present[now - 1] & answered)
        counts["acknowledged"] += acknowledged
        counts["discarded"] += _count(awaited) - acknowledged

        if now < self.traffic_rounds:
            offered = self._offers()
            room = self._board.tables.messages - self._waiting - due - awaited
            accepted = np.minimum(offered, room)
            self._waiting += accepted
            counts["offered"] += int(offered.sum())
            counts["refused"] += int((offered - accepted).sum())
        self.round += 1

    def moment(self) -> dict[str, float | None]:
        """A row of timeline.csv."""
        airtime_s = self.total("airtime_s").sum() / self._plan.count(Role.GATEWAY)
        return {
            "time_s": self.round * self._plan.params.round_s,
            **{
                key: self.counts[key] for key in ("offered", "acknowledged", "discarded", "refused")
            },
            "airtime_s": round(airtime_s, 6),
            "batch": _count(self._present[self.round - 1]) if self.round else None,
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
        carried = self._due & self._present
        return observer.Record(
            self._present,
            carried,
            self._due if self._plan.traffic.periodic else None,
            carried if self._plan.faults.dishonest_mixes == self._plan.params.max_mixes else None,
        )

    def _plan_outages(self, shape: tuple[int, int], seed: int) -> Bools:
        """A sensor misses the rounds in whose middle it is away."""
        table, round_s = self._plan.faults, self._plan.params.round_s
        reachable = np.ones(shape, bool)
        reachable[: round(table.gateway_gone_s / round_s)] = False
        for column, sensor in enumerate(self._sensors):
            for start_s, end_s in faults.outages(table, sensor.id, seed):
                if start_s > shape[0] * round_s:
                    break
                reachable[round(start_s / round_s) : round(end_s / round_s), column] = False
        return reachable

    def _offers(self) -> _Ints:
        traffic, round_s = self._plan.traffic, self._plan.params.round_s
        start_s = self.round * round_s
        end_s = min(start_s + round_s, traffic.duration_s)
        if not traffic.periodic:
            return self._random.poisson((end_s - start_s) / traffic.interval_s, len(self._sensors))
        before, after = (
            np.ceil((t - self._phases_s) / traffic.interval_s) for t in (start_s, end_s)
        )
        return np.asarray(after - before, int)

    def _upload(self) -> tuple[Bools, Bools, Bools]:
        """Who has tried, whose packet the gateway has, and who has its response."""
        lost = self._silent_rounds >= _SILENT_ROUNDS
        joined = np.zeros_like(lost)
        if lost.any():
            asking = lost & (self._next_join <= self.round)
            _, joined = self._attempt("join", asking, 1)
            longest = _GAP_MAX_S / self._plan.params.round_s
            gaps = np.minimum(_GAP_SHARE * self._silent_rounds[asking], longest)
            self._next_join[asking] = self.round + 1 + gaps.astype(int)
        trying = ~lost | joined
        self._packets += trying
        taken, answered = self._attempt("upload", trying, _ATTEMPTS)
        self._silent_rounds += 1
        self._silent_rounds[answered | joined] = self._next_join[answered | joined] = 0
        return trying, taken, answered

    def _attempt(self, kind: str, trying: Bools, most: int) -> tuple[Bools, Bools]:
        """Whose request arrives, and who has an answer, within that many attempts."""
        exchange: Exchange = self._exchanges[kind, True]
        near = trying & self._reachable[self.round]
        needed = self._random.geometric(exchange.answered or 1e-12, len(trying))
        self._attempts[kind, True] += np.minimum(needed, most) * near
        self._attempts[kind, False] += most * (trying ^ near)
        arrived = answered = near & (needed <= most)
        if (unanswered := near ^ answered).any():
            never = ((1 - exchange.arrived) / (1 - exchange.answered)) ** most
            arrived = answered | unanswered & (self._random.random(len(trying)) >= never)
        return arrived, answered
