"""A node's memory of the recent rounds, and of who was missing in them."""

from collections import Counter, deque
from collections.abc import Collection, Iterator, Mapping

from ...model.directory import Directory
from .report import Cause, Fault, GroupState, Round

ROUNDS_KEPT = 60
WARM_UP_ROUNDS = 5
"""That clients may need for tickets and marks after a start, an outage or a change-over."""

_LACK_OF_CLIENTS = (Cause.TOO_SMALL, Cause.NO_TICKET, Cause.HELD_BACK)
_WITH_TICKETS = (Cause.THROUGH, Cause.WRONG_SUM, Cause.NO_KEY)
_ROLLS_KEPT = 6


class Attendance:
    """Who is missing, by id. A radio loses a single packet now and then, and that is no news."""

    def __init__(self) -> None:
        self._rolls: deque[Mapping[int, int]] = deque(maxlen=_ROLLS_KEPT)

    @property
    def is_kept(self) -> bool:
        return bool(self._rolls)

    def note(self, missing: Mapping[int, int]) -> None:
        """Those who missed a round, each with the last one in which it was seen, or 0."""
        self._rolls.appendleft(missing)

    def missing(self) -> Iterator[tuple[int, int, bool]]:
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
        self.joining: Collection[int] = ()
        """Missing members that are heard."""
        self.batch = 0
        """The senders in the latest round, if the node knows."""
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

    def add(self, round_: Round, directory: Directory) -> Round:
        """Returns it as it is kept. `directory` is the one in force by now."""
        at_server = [node.name for node in directory.cascade[-1:]] == [round_.at]
        # In a continuous cascade, nothing at all comes from a first mix that lacks clients.
        is_empty = directory.params.cascade and round_.cause == Cause.NO_BATCH
        lacks_clients = is_empty or round_.cause in _LACK_OF_CLIENTS
        is_outage = not (lacks_clients or at_server or round_.cause in _WITH_TICKETS)
        # Nodes that start together still do so one after the other.
        excused = is_outage and not self.rounds
        if is_outage:
            self._grace = WARM_UP_ROUNDS
        elif round_.cause == Cause.THROUGH:
            self._grace = 0
        elif self._grace:
            self._grace -= 1
            excused = lacks_clients
        if excused:
            round_ = round_.model_copy(update={"cause": Cause.WARMING_UP, "at": "", "detail": ""})
        if directory.routes.start > round_.start:  # new routes may start all anew
            self._grace = WARM_UP_ROUNDS
        self.rounds.append(round_)
        if round_.cause == Cause.THROUGH:
            self.last_through, self.failing_since = round_.start, None
        else:
            self.lost[round_.cause] += 1
            self.failing_since = self.failing_since or round_.start
        return round_
