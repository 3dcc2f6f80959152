"""What a node tells its operator. `sphinxnet status --json` prints a Report as it is.

Times are Unix seconds. A period of a continuous cascade counts as a round.
"""

import enum
from typing import Literal

from pydantic import BaseModel, ConfigDict


class Level(enum.StrEnum):
    """From the best to the worst."""

    OK = "ok"
    STARTING = "starting"
    WARNING = "warning"
    CRITICAL = "critical"

    @property
    def rank(self) -> int:
        return list(Level).index(self)


class Cause(enum.StrEnum):
    """What became of a round. Nodes tell each other these names."""

    THROUGH = "through"
    WARMING_UP = "warming_up"
    TOO_SMALL = "too_small"
    WRONG_SUM = "wrong_sum"
    NO_KEY = "no_key"
    TOO_LATE = "too_late"
    OTHER_SERIAL = "other_serial"
    REFUSED = "refused"
    NO_RESPONSE = "no_response"
    NO_BATCH = "no_batch"
    INCOMPLETE = "incomplete"
    NO_TICKET = "no_ticket"
    HELD_BACK = "held_back"


class GroupState(enum.StrEnum):
    HELD_BACK = "held_back"
    SUSPECTED = "suspected"
    SHUT_OUT = "shut_out"
    SHED = "shed"


class Fault(enum.StrEnum):
    """What a node can find wrong with itself."""

    NOT_READY = "not_ready"
    SEED_MISSING = "seed_missing"
    SEED_NOT_ERASED = "seed_not_erased"
    DIRECTORY_REFUSED = "directory_refused"
    STATE_NOT_WRITTEN = "state_not_written"
    SERVICE_FAILING = "service_failing"
    CHANNEL_FULL = "channel_full"
    MESSAGES_LOST = "messages_lost"
    PACKETS_DROPPED = "packets_dropped"


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Round(_Record):
    start: int
    cause: Cause
    at: str = ""
    """The node at which it failed, if that is known."""
    detail: str = ""
    packets_in: int | None = None
    packets_out: int | None = None

    @property
    def reason(self) -> tuple[Cause, str]:
        return self.cause, self.at

    @property
    def lost(self) -> bool:
        return self.cause not in (Cause.THROUGH, Cause.WARMING_UP)


class Member(_Record):
    name: str
    zone: str = ""
    group: int = 0


class Absentee(Member):
    last_seen: int | None
    """None if the node has not seen it since its own start."""
    heard: bool = False
    """It asks its gateway for tickets, but sends no packet."""
    lasting: bool
    """It has missed more than a radio does now and then."""


class Group(_Record):
    number: int
    zone: str
    size: int
    state: GroupState


class Hiding(_Record):
    message: int | None
    """Senders in the last round; None if that did not get through."""
    message_is_exact: bool
    """Otherwise it is the least that the mixes pass on."""
    stream: int
    """The least: this client's group, or the network's smallest."""


class Spool(_Record):
    messages: int
    age_s: int
    bytes: int
    limit_bytes: int
    full: bool


class Deadline(_Record):
    what: Literal["directory", "packet_keys", "change_over"]
    at: int


class Facts(_Record):
    name: str
    roles: list[str]
    kind: Literal["rounds", "cascade", "free"]
    time: int
    running: bool = True
    serial: int
    round_s: float = 0
    has_rounds: bool
    """Not with free routes, and not for a spare mix or a mere clock."""
    min_batch: int = 0
    zones: dict[str, int] = {}
    """How many clients each has. Those without a zone are under the empty name."""
    own: Member | None = None
    """If the node is a client."""

    rounds: list[Round] = []
    """The recent ones, the latest last."""
    last_through: int | None = None
    failing_since: int | None = None
    lost: dict[Cause, int] = {}
    """Rounds since the node's start."""
    hidden_among: Hiding | None = None
    """None with free routes, which promise no number."""
    caveats: list[str] = []
    """Settings that give up some of the hiding."""

    sees_members: bool = False
    absent: list[Absentee] = []
    silent_gateways: list[Absentee] = []
    silent_servers: list[str] = []
    low_batteries: list[Member] = []
    groups: list[Group] = []
    """Only those that do not simply get through."""
    waiting: int | None = None
    """A client's messages without a result."""
    spool: Spool | None = None
    deadlines: list[Deadline] = []
    faults: dict[Fault, str] = {}


class Problem(_Record):
    kind: str
    level: Level
    subject: str = ""
    """The node, zone or group that it is about."""
    cause: str = ""
    text: str
    remedy: str
    since: int | None = None


class Verdict(_Record):
    version: Literal[1] = 1
    level: Level
    verdict: str
    problems: list[Problem]
    """The worst first."""

    @staticmethod
    def on(problems: list[Problem]) -> "Verdict":
        ranked = sorted(problems, key=lambda problem: -problem.level.rank)
        if not ranked:
            return Verdict(level=Level.OK, verdict="All is well.", problems=[])
        return Verdict(level=ranked[0].level, verdict=ranked[0].text, problems=ranked)


class Report(Facts, Verdict):
    """One node's."""


class Overview(Verdict):
    """Of all nodes that run from a folder."""

    nodes: list[Report]
    no_answer: dict[str, str]
    """Why not, by name."""
