"""A node's memory of the recent rounds, and of who was missing in them."""

from collections import Counter, deque
from collections.abc import Collection, Iterator, Mapping

from .report import Cause, Fault, GroupState, Round

ROUNDS_KEPT = 60
WARM_UP_ROUNDS = 5
"""After a start or an outage, clients need up to so many to have their tickets and marks."""

_LACK_OF_CLIENTS = (Cause.TOO_SMALL, Cause.NO_TICKET, Cause.HELD_BACK)
_OUTAGES = (Cause.NO_RESPONSE, Cause.NO_BATCH, Cause.OTHER_SERIAL, Cause.INCOMPLETE)
_ROLLS_KEPT = 6


class Attendance:
    """Who is missing, by id. A radio loses a single packet now and then, and that is no news."""

    def __init__(self) -> None:
        self._rolls: deque[Mapping[int, int | None]] = deque(maxlen=_ROLLS_KEPT)

    @property
    def is_kept(self) -> bool:
        return bool(self._rolls)

    def note(self, missing: Mapping[int, int | None]) -> None:
        """Those who missed a round, each with the last one in which it was seen."""
        self._rolls.appendleft(missing)

    def missing(self) -> Iterator[tuple[int, int | None, bool]]:
        """For the latest round: each id, when it was last seen, and whether its absence lasts."""
        for node_id, last_seen in self._rolls[0].items() if self._rolls else ():
            misses = [node_id in roll for roll in self._rolls]
            twice_running = misses[:2] == [True, True]
            yield node_id, last_seen, twice_running or 2 * sum(misses) >= _ROLLS_KEPT


class Journal:
    def __init__(self) -> None:
        self.rounds: deque[Round] = deque(maxlen=ROUNDS_KEPT)
        self.lost: Counter[Cause] = Counter()
        self.last_through: int | None = None
        self.failing_since: int | None = None
        self.members, self.gateways = Attendance(), Attendance()
        self.low_batteries: Collection[int] = ()
        self.groups: Mapping[int, GroupState] = {}
        self.silent_servers: Collection[int] = ()
        self.faults: dict[Fault, str] = {}
        """Those that last until whoever has found one takes it back."""
        self.keys_end: int | None = None
        self._grace = WARM_UP_ROUNDS

    @property
    def is_fair(self) -> bool:
        """Whether every client has had its chance to be in the latest round."""
        return not self._grace

    def has(self, start: int) -> bool:
        return any(round_.start == start for round_ in self.rounds)

    def add(self, round_: Round) -> Round:
        """Returns it as it is kept."""
        # Nodes that start together still do so one after the other.
        excused = not self.rounds and round_.cause == Cause.NO_BATCH
        if round_.cause in _OUTAGES:
            self._grace = WARM_UP_ROUNDS
        elif round_.cause == Cause.THROUGH:
            self._grace = 0
        elif self._grace:
            self._grace -= 1
            excused = round_.cause in _LACK_OF_CLIENTS
        if excused:
            round_ = round_.model_copy(update={"cause": Cause.WARMING_UP, "at": "", "detail": ""})
        self.rounds.append(round_)
        if round_.cause == Cause.THROUGH:
            self.last_through, self.failing_since = round_.start, None
        else:
            self.lost[round_.cause] += 1
            self.failing_since = self.failing_since or round_.start
        return round_
