"""Watches a Linux node, and gathers the facts of its report."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator
from typing import TYPE_CHECKING

from ...model.directory import NEVER, Directory, Entry, Role
from ...model.errors import SphinxnetError
from ...model.plan import groups, promise
from ..control import Control
from . import problems, words
from .journal import Attendance
from .periods import PeriodTracker, takes_part
from .report import (
    Absentee,
    Cause,
    Deadline,
    Facts,
    Fault,
    Group,
    Hiding,
    Member,
    Report,
    Spool,
)
from .sensor import SensorTracker

if TYPE_CHECKING:
    from ..linux import LinuxNode

RECENT_S = 60
RECENT_ROUNDS = 2
"""A fault that the node only counts is told for this long after it last happened: so many rounds,
or with free routes so many seconds."""

_SAMPLE_S = 5
_SHIFT_ROUNDS = 16
"""On a channel that is too full, a gateway sends further groups to rest at least this often."""
_SERVICE_FAULTS = ("forward_failed", "forward_slow", "handler_failed")
_SPOOL_FAULTS = ("drop_service_", "spool_failed")
_DROPS = {
    "drop_no_receipt": "a neighbour does not confirm packets",
    "drop_send_failed": "the system refuses to send packets",
    "drop_wrong_epoch": "packets are refused, as clocks differ",
    "drop_unknown_hop": "packets are for a node that its directory lacks",
    "drop_tags_full": "its table of replay tags is full",
}


class Monitor:
    def __init__(self, linux: "LinuxNode") -> None:
        self._linux, self._journal = linux, linux.journal
        self._timer: asyncio.TimerHandle | None = None
        self._counters: dict[str, int] = {}
        self._rose_at: dict[str, float] = {}
        self._sensor = SensorTracker(linux.node, linux.journal)
        self._periods = PeriodTracker(linux.node, linux.journal)
        self._control: Control | None = None
        self.reload: Callable[[], Awaitable[bool]] = linux.reload_gently

    def start(self) -> None:
        path = self._linux.folder.socket_file(self._linux.entry)
        self._control = Control(path, {"status": self._on_status, "reload": self._on_reload})
        self._sample()

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._control:
            self._control.close()
            self._control = None

    def report(self) -> Report:
        linux, journal, directory = self._linux, self._journal, self._linux.directory
        clients = groups.by_zone(directory.nodes)
        is_client = Role.CLIENT in linux.entry.roles
        facts = Facts(
            name=linux.entry.name,
            roles=linux.entry.roles.words.split(","),
            kind="rounds" if directory.rounds else "cascade" if self._round_s else "free",
            time=int(time.time()),
            running=linux.node.running,
            serial=directory.serial,
            round_s=self._round_s,
            has_rounds=directory.rounds or takes_part(linux.entry, directory),
            min_batch=directory.min_batch if self._round_s else 0,
            zones={zone: len(members) for zone, members in clients.items()},
            own=_member(linux.entry) if is_client else None,
            rounds=list(journal.rounds),
            last_through=journal.last_through,
            failing_since=journal.failing_since,
            lost=journal.lost,
            hidden_among=self._hiding(),
            caveats=list(self._caveats()),
            sees_members=journal.members.is_kept,
            absent=_absentees(journal.members, directory, journal.joining),
            silent_gateways=_absentees(journal.gateways, directory),
            silent_servers=[node.name for node in _listed(journal.silent_servers, directory)],
            low_batteries=[_member(node) for node in _listed(journal.low_batteries, directory)],
            groups=self._groups(),
            waiting=len(linux.outbox) + linux.node.status().backlog.waiting if is_client else None,
            spool=self._spool(),
            deadlines=list(self._deadlines()),
            faults=journal.faults | dict(self._faults()),
        )
        return problems.judge(facts)

    @property
    def _round_s(self) -> int:
        """0 with free routes."""
        params = self._linux.directory.params
        return params.round_s or params.period_ms // 1000

    async def _on_status(self) -> object:
        return self.report().model_dump(mode="json")

    async def _on_reload(self) -> int:
        if not await self.reload():
            refusal = self._journal.faults.get(Fault.DIRECTORY_REFUSED)
            raise SphinxnetError(refusal or "the reload has failed: its log says why")
        return self._linux.latest.serial

    def _sample(self) -> None:
        linux, gap_s = self._linux, math.inf
        counters = linux.node.counters()
        rose = {name for name, value in counters.items() if value != self._counters.get(name, 0)}
        self._counters = counters
        self._rose_at |= dict.fromkeys(rose, time.monotonic())
        if linux.node.running and linux.directory.params.cascade:
            gap_s = self._periods.sample(linux.entry)
        elif linux.node.running and linux.directory.rounds and Role.CLIENT in linux.entry.roles:
            gap_s = self._sensor.sample()
        self._timer = asyncio.get_running_loop().call_later(min(gap_s, _SAMPLE_S), self._sample)

    def _is_recent(self, counter: str, rounds: int = RECENT_ROUNDS) -> bool:
        latest = self._linux.tally.latest.get(counter)
        at = latest.at if latest else self._rose_at.get(counter)
        window_s = rounds * self._round_s or RECENT_S
        return at is not None and time.monotonic() - at < window_s

    def _faults(self) -> Iterator[tuple[Fault, str]]:
        linux, latest = self._linux, self._linux.tally.latest
        if wait := self._awaited():
            yield Fault.NOT_READY, wait
        if linux.cannot_store:
            yield Fault.STATE_NOT_WRITTEN, latest["history_failed"].text
        if self._is_recent("drop_link_directory"):
            yield Fault.DIRECTORY_REFUSED, latest["drop_link_directory"].text
        if linux.spool and linux.spool.fault:
            yield Fault.SERVICE_FAILING, f"its service takes nothing: {linux.spool.fault}"
        for counter, incident in latest.items():
            of_service = counter.startswith(_SPOOL_FAULTS if linux.spool else _SERVICE_FAULTS)
            if of_service and self._is_recent(counter):
                yield Fault.SERVICE_FAILING, incident.text
        if self._is_recent("rests", _SHIFT_ROUNDS + RECENT_ROUNDS):
            cause = "its channel has more sensors than turns, so groups take shifts and look absent"
            yield Fault.CHANNEL_FULL, cause
        if self._is_recent("discarded"):
            lost = words.count(self._counters["discarded"], "message")
            yield Fault.MESSAGES_LOST, f"it has given up on {lost} so far"
        if not self._round_s:
            for counter in filter(self._is_recent, _DROPS):
                yield Fault.PACKETS_DROPPED, f"{_DROPS[counter]} ({counter})"

    def _awaited(self) -> str | None:
        status, start = self._linux.node.status(), self._linux.directory.routes.start
        if start > time.time() and self._linux.directory.rounds:
            return f"its routes start {words.relative(start, int(time.time()))}"
        if status.wait_ms:
            return f"it refuses packets for {words.span(status.wait_ms // 1000)}, as replays"
        return None

    def _hiding(self) -> Hiding | None:
        if not self._round_s:
            return None
        directory, own = self._linux.directory, self._linux.entry.group
        sizes = groups.sizes(directory.nodes)
        stream = sizes[own] if own else min(sizes.values(), default=1)
        last = self._journal.rounds[-1] if self._journal.rounds else None
        if not last or last.cause != Cause.THROUGH:
            return Hiding(message=None, message_is_exact=True, stream=stream)
        exact, least = self._journal.batch, max(directory.min_batch, stream)
        return Hiding(message=exact or least, message_is_exact=bool(exact), stream=stream)

    def _caveats(self) -> Iterator[str]:
        directory = self._linux.directory
        yield from promise.gaps(directory).values()
        for node in () if self._round_s else directory.having(Role.CLOCK):
            if Role.SERVER in node.roles:
                yield f"{node.name} is a server and a clock, so it sees which client has booted"
        if self._linux.traces:
            yield "--trace is on, so this node's log undoes its mixing"

    def _groups(self) -> list[Group]:
        nodes = self._linux.directory.nodes
        sizes, zones = groups.sizes(nodes), {node.group: node.zone for node in nodes}
        return [
            Group(number=number, zone=zones[number], size=sizes[number], state=state)
            for number, state in sorted(self._journal.groups.items())
            if number in sizes
        ]

    def _spool(self) -> Spool | None:
        if not (spool := self._linux.spool):
            return None
        gauges = {name.removeprefix("spool_"): value for name, value in spool.gauges().items()}
        return Spool.model_validate({"age_s": 0, "full": spool.full} | gauges)

    def _deadlines(self) -> Iterator[Deadline]:
        routes, keys_end = self._linux.latest.routes, self._journal.keys_end
        if routes.start > time.time():
            yield Deadline(what="change_over", at=routes.start)
        if keys_end and keys_end != routes.expires:
            yield Deadline(what="packet_keys", at=keys_end)
        if routes.expires != NEVER:
            yield Deadline(what="directory", at=routes.expires)


def _listed(ids: Iterable[int], directory: Directory) -> list[Entry]:
    """The directory may have changed since the journal took these."""
    return [directory.by_id[node_id] for node_id in sorted(ids) if node_id in directory.by_id]


def _member(node: Entry) -> Member:
    return Member(name=node.name, zone=node.zone, group=node.group)


def _absentees(
    attendance: Attendance, directory: Directory, heard: Collection[int] = ()
) -> list[Absentee]:
    return [
        Absentee(
            **dict(_member(node)),
            last_seen=last_seen or None,
            heard=node_id in heard,
            lasting=lasting,
        )
        for node_id, last_seen, lasting in attendance.missing()
        if (node := directory.by_id.get(node_id))
    ]
