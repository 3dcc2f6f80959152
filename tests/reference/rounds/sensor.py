"""A sensor in a group: its ticks, starts, ring and marks, and so what its packets carry.

It has no radio and no keys, and `round_s` never changes. Rounds are numbers, their start divided by
`round_s`, also in marks. Times are rounds by the crystal. Each rule is a method or a constant, so
that a test can show what happens without it.
"""

from collections.abc import Callable
from dataclasses import dataclass

from .packet import RECORD_HEAD
from .tickets import DONE, FRESH, Mark


@dataclass(eq=False)
class Kept:
    data: bytes
    is_part: bool = False
    stamp: int = 0
    due: int = 0
    finished: bool = False

    @property
    def size(self) -> int:
        return RECORD_HEAD + len(self.data)


@dataclass
class Lane:
    mark: Mark | None = None
    built: int | None = None
    carried: tuple[Kept, ...] = ()


class Sensor:
    CRYSTAL = 1.001
    RING = 2048
    WAIT = 5
    LATE = 2
    IDLE = 8

    def __init__(self, data_size: int, on_tick: Callable[["Sensor", int], None]) -> None:
        """As it boots."""
        self.room, self.on_tick = RECORD_HEAD + data_size, on_tick
        self.count: int | None = None
        """The round of the last tick."""
        self.ticked_at, self.origin = 0.0, (0, 0.0)
        self.since = self.idle = 0
        self.accepted: list[Kept] = []
        self.ring: list[Kept] = []
        self.stamping: set[int] = set()
        """The ticks that have stamped something."""
        self.lanes = Lane(), Lane()
        self.changes: list[int] = []
        """The starts of routes with other parameters or another notice that it waits for."""

    def send(self, data: bytes, is_part: bool = False) -> None:
        self.accepted.append(Kept(data, is_part))

    def run(self, now: float) -> None:
        """Fire the crystal's ticks."""
        while self.count is not None and now >= self.ticked_at + self.CRYSTAL:
            self.tick(self.ticked_at + self.CRYSTAL)

    def take_routes(self, now: float, start: int) -> None:
        """Routes with other parameters or another notice have arrived."""
        self.run(now)
        if self.count is not None and start <= self.count:
            self.changes.clear()
            self.start(self.count + self.LATE)
        else:
            self.changes.append(start)

    def use(self, now: float, round_: int, mark: Mark) -> list[tuple[int, bytes]] | None:
        """Use a valid ticket. Returns the ages and data of the packet's records, if it builds."""
        self.run(now)
        if self.count is None:
            self.count_from(now, round_, 1)
        elif self.is_ahead(now, round_) or (round_ < self.count and self.idle >= self.IDLE):
            self.count_from(now, round_, self.WAIT)
        lane = self.lanes[round_ % 2]
        if round_ < self.count or round_ == lane.built:
            return None
        while self.count < round_:
            self.tick(now)
        if not self.follow(lane, round_, mark):
            return None
        lane.mark, lane.built, lane.carried, self.idle = mark, round_, self.choose(round_), 0
        return [(round_ - kept.stamp, kept.data) for kept in lane.carried]

    def is_ahead(self, now: float, round_: int) -> bool:
        first, at = self.origin
        return round_ - first > 2 + self.CRYSTAL * (now - at)

    def count_from(self, now: float, round_: int, wait: int) -> None:
        self.count, self.origin, self.since = round_ - 1, (round_, now), 0
        self.changes = [start for start in self.changes if start > round_]
        self.start(round_ + wait)

    def start(self, since: int) -> None:
        self.since, self.idle = max(since, self.since), 0
        self.ring, self.stamping, self.lanes = [], set(), (Lane(), Lane())

    def tick(self, now: float) -> None:
        self.count, self.ticked_at = self.count + 1, now
        if any(start <= self.count for start in self.changes):
            self.changes = [start for start in self.changes if start > self.count]
            self.start(self.count + 1)
        self.idle += 1
        self.on_tick(self, self.count)
        self.stamp()

    def stamp(self) -> None:
        due, used = self.count, 0
        for kept in self.accepted:
            if used + self.weight(kept) > self.room:
                due, used = due + 1, 0
            kept.stamp, kept.due, used = self.count, due, used + self.weight(kept)
            self.stamping.add(self.count)
            self.keep(kept)
        self.accepted = []

    def weight(self, kept: Kept) -> int:
        return self.room if kept.is_part else kept.size

    def keep(self, kept: Kept) -> None:
        self.ring.append(kept)
        while sum(each.size for each in self.ring) > self.RING:
            del self.ring[0]

    def follow(self, lane: Lane, round_: int, mark: Mark) -> bool:
        if mark == lane.mark:
            finished = []
        elif mark == (DONE, lane.built):
            finished = list(lane.carried)
        elif mark.kind == FRESH and self.is_fresh(lane, round_, mark.round):
            finished = [k for k in self.ring if k.due % 2 == round_ % 2 and k.stamp < mark.round]
        else:
            return False
        for kept in finished:
            kept.finished = True
        return True

    def is_fresh(self, lane: Lane, round_: int, d: int) -> bool:
        return self.since <= d <= round_ and (lane.mark is None or d > lane.mark.round)

    def choose(self, round_: int) -> tuple[Kept, ...]:
        due = [k for k in self.ring if not k.finished and k.due in range(round_, -1, -2)]
        own = [kept for kept in due if kept.stamp == round_]
        older = sorted((kept for kept in due if kept.stamp != round_), key=lambda kept: kept.due)
        first = older[:1] if older and self.goes_first(older[0], own, round_) else []
        chosen, used = [], 0
        for kept in first + own + older[len(first) :]:
            if used + self.weight(kept) <= self.room:
                chosen.append(kept)
                used += self.weight(kept)
        return tuple(sorted(chosen, key=lambda k: (k.stamp != round_, self.ring.index(k))))

    def goes_first(self, earliest: Kept, own: list[Kept], round_: int) -> bool:
        used = sum(map(self.weight, own))
        return (
            round_ - earliest.due >= 8
            and used + self.weight(earliest) > self.room
            and 2 * used <= self.room
            and self.stamping.issuperset(range(round_, round_ - 8, -2))
            and round_ // 2 % 2 == 0
        )
