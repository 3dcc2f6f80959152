"""What the runner adds for a network of rounds: who was present, and the observer's figures."""

import asyncio
import struct
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model.boards import Board
from ...model.directory import Directory, Params, Role
from ...model.plan import Plan
from ..observer import rounds as observer
from ..observer.rounds import Bools
from .ledger import Message

_UPLOAD = struct.Struct(">BHI")
_UPLOAD_TYPE, _RESPONSE_TYPE, _TAKEN = 0x22, 0x29, 0
_QUIET = 0.1
"""The point of a round at which the runner starts and ends: the results are out, no upload is due,
and the radios' times so cover whole rounds."""
_JOIN_ROUNDS, _JOIN_S = 16, 30
_CROWDED_JOIN_ROUNDS = 56
"""Only the simulator has channels so full that groups take shifts."""
_SYMMETRIC_A_HOP, _SYMMETRIC_BESIDES = 8, 3


class Attendance:
    """Whose packet got through in each round. It reads the gateways' datagrams, with no key."""

    def __init__(self, directory: Directory, unix_s: Callable[[], float]) -> None:
        self.unix_s = unix_s
        self.is_told = False
        """Whether the platform calls passed(), which only the simulator can."""
        self.origins: dict[str, int] = {}
        """By payload, the member to whom the dishonest mixes' permutations lead, if each honest
        mix is taken to keep the order."""
        self.stamps: dict[str, int] = {}
        """By payload, the round whose tick has stamped the message, where that is known."""
        self.sensors = directory.having(Role.CLIENT)
        self._params, self._min_batch = directory.params, directory.min_batch
        self._columns = {sensor.id: column for column, sensor in enumerate(self.sensors)}
        self._groups = np.array([sensor.group for sensor in self.sensors])
        self._requests: dict[Hashable, bytes] = {}
        self._taken: defaultdict[int, Bools] = defaultdict(self._nobody)
        self._passed: defaultdict[int, Bools] = defaultdict(self._nobody)

    def asked(self, sensor: Hashable, datagram: bytes) -> None:
        self._requests[sensor] = datagram[: _UPLOAD.size]

    def answered(self, sensor: Hashable, datagram: bytes) -> None:
        request = self._requests.get(sensor, b"")
        is_taken = datagram[0] == _RESPONSE_TYPE and datagram[1] >> 4 == _TAKEN
        if is_taken and len(request) == _UPLOAD.size:
            kind, member, start = _UPLOAD.unpack(request)
            if kind == _UPLOAD_TYPE:
                self._taken[start // self._params.round_s][self._columns[member]] = True

    @property
    def round(self) -> int:
        return int(self.unix_s() // self._params.round_s)

    def passed(self, members: Iterable[int]) -> None:
        """The server has just got these members' packets of the last round."""
        self._passed[self.round - 1][[self._columns[member] for member in members]] = True

    def batch(self, round_: int) -> Bools:
        """Unless it is told, it takes all that the first mix should admit to arrive."""
        if self.is_told:
            return self._passed[round_]
        return admitted(self._taken[round_], self._groups, self._min_batch)

    def gauge(self) -> dict[str, float]:
        return {"batch": int(self.batch(self.round - 1).sum())}

    async def settle(self) -> dict[str, Any]:
        """Wait until every group has got through in both lanes, as a fresh mark drops what was sent
        before it. Returns how many rounds that took, and the sensors that would not."""
        first = self.round
        give_up_s = self.unix_s() + settling_s(self._params, simulated=self.is_told)
        lanes = [self._nobody(), self._nobody()]
        while not np.all(lanes) and self.unix_s() + self._params.round_s < give_up_s:
            await self.next_pause()
            for round_ in (self.round - 2, self.round - 1):
                lanes[round_ % 2] |= self.batch(round_)
        flowing = zip(self.sensors, lanes[0] & lanes[1], strict=True)
        return {
            "starting_rounds": self.round - first,
            "not_joined": [sensor.name for sensor, flows in flowing if not flows],
        }

    async def next_pause(self) -> None:
        round_s = self._params.round_s
        await asyncio.sleep(round_s - (self.unix_s() - _QUIET * round_s + 0.001) % round_s + 0.001)

    def _nobody(self) -> Bools:
        return np.zeros(len(self.sensors), bool)


def settling_s(params: Params, *, simulated: bool = False) -> float:
    """The longest that Attendance.settle() takes."""
    return (_CROWDED_JOIN_ROUNDS if simulated else _JOIN_ROUNDS) * params.round_s + _JOIN_S


def admitted(taken: Bools, groups: NDArray[np.int64], min_batch: int) -> Bools:
    """The first mix's rules, which anyone who has the directory can follow. The last axis has the
    sensors, whose groups are all 0 where there are none."""
    whole = taken.copy()
    for group in np.unique(groups[groups > 0]):
        whole[..., groups == group] = taken[..., groups == group].all(axis=-1, keepdims=True)
    return np.asarray(whole & (whole.sum(axis=-1, keepdims=True) >= min_batch))


def packet_s(board: Board, params: Params) -> float:
    """A sensor's processor time in a round, where the simulator does not count it."""
    hops, sensor = params.max_mixes + 1, board.for_sensor()
    tabled = 1 + min(hops, sensor.key_tables)
    return sensor.work_s(hops + 1, _SYMMETRIC_A_HOP * hops + _SYMMETRIC_BESIDES, tabled)


def measure(
    plan: Plan, attendance: Attendance, messages: Sequence[Message], zero_unix_s: float
) -> tuple[dict[str, Any], dict[str, dict[str, float]]]:
    """The observer's figures for summary.json, and each delivered message's, by payload."""
    round_s, sensors = plan.params.round_s, attendance.sensors
    first = int(zero_unix_s // round_s)

    def row(time_s: float) -> int:
        return int((zero_unix_s + time_s) // round_s) - first

    last_s = max((m.finished_s or m.delivered_s or m.offered_s for m in messages), default=0)
    present = np.array([attendance.batch(first + n) for n in range(row(last_s) + 3)])
    carried, due, traced = (np.zeros_like(present) for _ in range(3))
    columns = {sensor.name: column for column, sensor in enumerate(sensors)}
    places, on_time = {}, 0
    histories: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    for message in messages:
        column, next_round = columns[message.sender], first + row(message.offered_s) + 1
        stamp = attendance.stamps.get(message.payload, next_round) - first
        if message.delivered_s is not None:
            # a batch is mixed as the next round begins
            place = places[message.payload] = row(message.delivered_s + round_s / 2) - 1, column
            present[place] = carried[place] = True
            traced[place] = attendance.origins.get(message.payload) == sensors[column].id
            histories[message.sender].append((stamp, place[0]))
            on_time += place[0] <= stamp
        # a record shows its age, but only a schedule shows that one is missing
        if message.delivered_s is not None or plan.traffic.periodic:
            due[stamp, column] = True
    if not attendance.is_told:
        present[~carried.any(axis=1)] = False  # such a round may have been void

    told_all = plan.faults.dishonest_mixes == plan.params.max_mixes
    record = observer.Record(
        present, carried, due, (traced if attendance.origins else carried) if told_all else None
    )
    summary = observer.score(record)
    summary["on_time"] = round(on_time / len(places), 6) if places else None
    if attendance.origins:
        summary["observer_order_top1"] = round(float(traced.sum() / max(1, carried.sum())), 4)
    if attendance.is_told and plan.traffic.periodic and plan.traffic.interval_s == round_s:
        alike = Counter(map(tuple, histories.values()))
        summary["observer_alike_min"] = min(alike.values(), default=None)
    return summary, {payload: observer.single(record, *place) for payload, place in places.items()}
