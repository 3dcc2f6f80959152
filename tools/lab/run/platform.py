"""What the runner and a platform offer each other."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, TextIO

from ...console import Console
from ...model.boards import BOARDS, Board, Usage
from ...model.directory import Directory
from ...model.plan import Plan
from .ledger import Ledger
from .rounds import Attendance
from .watch import Watch


@dataclass
class Run:
    """One plan with one seed. Make it in the event loop that runs it."""

    plan: Plan
    seed: int
    out: Path
    log: TextIO
    extras: dict[str, Any] = field(default_factory=dict)
    """What the platform adds to summary.json, until its deployment has ended."""
    origin: float = field(default_factory=lambda: asyncio.get_running_loop().time())
    gauges: list[Callable[[], Mapping[str, float]]] = field(default_factory=list)
    """What the platform adds to each row of timeline.csv."""
    at_start: list[Callable[[], None]] = field(default_factory=list)
    """Called as the traffic begins."""
    watch: Watch = field(default_factory=Watch)
    start_s: float | None = None
    """When the traffic began."""
    ledger: Ledger = field(init=False)
    board: Board = field(init=False)
    """Whose currents count."""

    def __post_init__(self) -> None:
        self.ledger, self.board = Ledger(self.now), BOARDS[self.plan.radio.board]
        if self.plan.params.cascade:
            self.board = self.board.for_cascade()

    def now(self) -> float:
        """The seconds that the log, the capture and the table of messages show."""
        return asyncio.get_running_loop().time() - self.origin

    def record(self, console: Console) -> None:
        """Log all that a node prints. What it is told, which has its key, is never logged."""

        def write(line: str) -> None:
            self.log.write(f"{self.now():.3f} {console.name} {line}\n")

        console.listeners.append(self.watch.guarded(write))


async def _unmetered() -> Mapping[str, Usage]:
    return {}


@dataclass(frozen=True)
class Deployment:
    """Nodes that have all started."""

    directory: Directory
    consoles: Mapping[str, Console]
    kill: Callable[[str], Awaitable[object]]
    """Takes the named node out of the network."""
    forward_s: float = 0
    """How long a node's cryptography takes for one hop, which the observer knows."""
    keys: Mapping[str, bytes] = field(default_factory=dict)
    """The private keys, by name. Dishonest nodes give theirs to the observer."""
    usage: Callable[[], Awaitable[Mapping[str, Usage]]] = _unmetered
    """Of each node that has a radio, so far."""
    reach: Callable[[str, bool], None] | None = None
    """Takes the named node out of the radio's reach, or with True, back into it."""
    restart_routers: Callable[[], Awaitable[object]] | None = None
    """Where real ones run."""
    update: Callable[[Collection[str]], None] | None = None
    """Signs a directory without the named nodes, and gives it to those that pass it on."""
    attendance: Attendance | None = None
    """In rounds."""
    each_tick: Callable[[str, Callable[[int], Iterable[str]]], None] | None = None
    """Gives the named client an application: it gets each tick's round, and returns commands."""
    revive: Callable[[str], Awaitable[object]] | None = None
    """Starts a node that has been killed, with what it has stored."""
    wire: Callable[[str, str, bool], None] | None = None
    """Cuts the link between two wired nodes, or with True, mends it."""


class Platform(ABC):
    __test__ = False

    name: ClassVar[str]
    basis: ClassVar[str]
    """What kind of figures it gives."""
    loop_factory: ClassVar[type[asyncio.AbstractEventLoop] | None] = None

    def check(self, plan: Plan) -> None:  # noqa: B027 (most can run any)
        """Refuse a plan that this platform cannot run."""

    @abstractmethod
    def deploy(self, run: Run) -> AbstractAsyncContextManager[Deployment]:
        """Bring the plan's nodes up. Leave nothing running at the exit, however it comes."""
