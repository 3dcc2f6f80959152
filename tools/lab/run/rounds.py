"""What the runner adds for a network of rounds: who was present, and the observer's figures."""

import asyncio
import struct
from collections import defaultdict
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
_UPLOAD_TYPE, _TAKEN = 0x11, b"\x18\x00"
_QUIET = 0.1
"""The point of a round at which the runner starts and ends: the results are out, no upload is due,
and the radios' times so cover whole rounds."""
_JOIN_ROUNDS, _JOIN_S = 7, 30
_SYMMETRIC_A_HOP, _SYMMETRIC_BESIDES = 6, 8


class Attendance:
    """Whose packet the gateways took in each round. It reads their datagrams, with no key."""

    def __init__(self, directory: Directory, unix_s: Callable[[], float]) -> None:
        self.unix_s = unix_s
        self.origins: dict[str, int] = {}
        """By payload, the member to whom the dishonest mixes' permutations lead, if each honest
        mix is taken to keep the order. Only the simulator knows permutations."""
        self.sensors = directory.having(Role.CLIENT)
        self._params = directory.params
        self._columns = {sensor.id: column for column, sensor in enumerate(self.sensors)}
        self._groups = np.array([sensor.group for sensor in self.sensors])
        self._requests: dict[Hashable, bytes] = {}
        self._taken: defaultdict[int, Bools] = defaultdict(self._nobody)
        self._batches: dict[int, Bools] = {}
        self._joined = self._nobody()

    def asked(self, sensor: Hashable, datagram: bytes) -> None:
        self._requests[sensor] = datagram[: _UPLOAD.size]

    def answered(self, sensor: Hashable, datagram: bytes) -> None:
        request = self._requests.get(sensor, b"")
        if datagram.startswith(_TAKEN) and len(request) == _UPLOAD.size:
            kind, member, start = _UPLOAD.unpack(request)
            if kind == _UPLOAD_TYPE:
                column = self._columns[member]
                self._taken[start // self._params.round_s][column] = self._joined[column] = True

    @property
    def round(self) -> int:
        return int(self.unix_s() // self._params.round_s)

    def passed(self, members: Iterable[int]) -> None:
        """The first mix has just passed on these members' packets of the last round."""
        batch = self._batches[self.round - 1] = self._nobody()
        batch[[self._columns[member] for member in members]] = True

    def batch(self, round_: int) -> Bools:
        """Where the first mix does not tell, all that was taken is assumed to open."""
        if round_ in self._batches:
            return self._batches[round_]
        return admitted(self._taken.get(round_, self._nobody()), self._groups, self._params)

    def gauge(self) -> dict[str, float]:
        return {"batch": int(self.batch(self.round - 1).sum())}

    async def settle(self) -> list[str]:
        """Wait until every sensor has uploaded, and has had another round to fetch the next keys.
        Returns those that would not."""
        give_up_s = self.unix_s() + settling_s(self._params) - 2 * self._params.round_s
        while not self._joined.all() and self.unix_s() < give_up_s:
            await self.next_pause()
        await self.next_pause()
        return [s.name for s, joined in zip(self.sensors, self._joined, strict=True) if not joined]

    async def next_pause(self) -> None:
        round_s = self._params.round_s
        await asyncio.sleep(round_s - (self.unix_s() - _QUIET * round_s + 0.001) % round_s + 0.001)

    def _nobody(self) -> Bools:
        return np.zeros(len(self.sensors), bool)


def settling_s(params: Params) -> float:
    """The longest that Attendance.settle() takes."""
    return _JOIN_ROUNDS * params.round_s + _JOIN_S


def admitted(taken: Bools, groups: NDArray[np.int64], params: Params) -> Bools:
    """The first mix's rules, which anyone who has the directory can follow."""
    if params.group > 1:
        taken = np.bincount(groups, ~taken)[groups] == 0
    return taken & (np.count_nonzero(taken) >= params.min_batch)


def packet_s(board: Board, params: Params) -> float:
    """A sensor's processor time in a round, where the simulator does not count it."""
    hops = params.max_mixes + 1
    tabled = 1 + min(hops, board.sensor_key_tables)
    return board.work_s(hops + 1, _SYMMETRIC_A_HOP * hops + _SYMMETRIC_BESIDES, tabled)


def measure(
    plan: Plan, attendance: Attendance, messages: Sequence[Message], zero_unix_s: float
) -> tuple[dict[str, Any], dict[str, dict[str, float]]]:
    """The observer's figures for summary.json, and each delivered message's, by payload."""
    round_s, sensors = plan.params.round_s, attendance.sensors
    first = int(zero_unix_s // round_s)

    def row(time_s: float) -> int:
        return int((zero_unix_s + time_s) // round_s) - first

    last_s = max((m.finished_s or m.delivered_s or m.offered_s for m in messages), default=0)
    present = np.array([attendance.batch(first + n) for n in range(row(last_s) + 2)])
    carried, due, traced = (np.zeros_like(present) for _ in range(3))
    columns = {sensor.name: column for column, sensor in enumerate(sensors)}
    places = {}
    for message in messages:
        column = columns[message.sender]
        if message.delivered_s is not None:
            # a batch is mixed as the next round begins
            place = places[message.payload] = row(message.delivered_s + round_s / 2) - 1, column
            present[place] = carried[place] = True
            traced[place] = attendance.origins.get(message.payload) == sensors[column].id
        elif message.outcome != "refused":
            due[row(message.offered_s) + 1, column] = True

    told_all = plan.faults.dishonest_mixes == plan.params.max_mixes
    record = observer.Record(
        present,
        carried,
        due if plan.traffic.periodic else None,
        (traced if attendance.origins else carried) if told_all else None,
    )
    summary = observer.score(record)
    if attendance.origins:
        summary["observer_order_top1"] = round(float(traced.sum() / max(1, carried.sum())), 4)
    return summary, {payload: observer.single(record, *place) for payload, place in places.items()}
