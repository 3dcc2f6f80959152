"""The host of a node on Linux: clock, sockets, history and directory, in asyncio."""

import asyncio
import contextlib
import errno
import logging
import time
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from ..binding import CNode, Host, Tables, Topic, _linux  # type: ignore[attr-defined]
from ..binding.node import NodeError
from ..binding.pump import Pump
from ..model import files
from ..model.directory import Directory, Entry, Role
from ..model.directory.expiry import expiry_warning
from ..model.endpoint import Endpoint
from ..model.errors import SphinxnetError
from ..model.folder import Folder
from .address import Address
from .history import RETRY_S, DiskHistory
from .kept import KeptDirectories
from .outbox import Message, Outbox
from .parts import StoredParts
from .reach import check_reach
from .resolver import Resolver
from .rounds.wire import Wire
from .status.journal import Journal
from .status.monitor import Monitor
from .status.report import Fault
from .switch import DIRECT, Detour, Plug
from .tally import Tally
from .ticks import Ticks
from .transport import Transport
from .udp import Udp

if TYPE_CHECKING:
    from .bridge.spool.spooler import Spooler

TABLES = Tables(
    pool=1024,
    recent=1024,
    tags=524_288,
    ids=16_384,
    answers=1024,
    messages=256,
    reply_keys=1024,
    transfers=256,
    assemblies=4096,
    staged_bytes=4 << 20,
)

_CLOCK_STEP_MS = 50
_DAY_S = 86_400
_UNLISTED = "the key is not in the directory"
_log = logging.getLogger("sphinxnet")


class LinuxNode(Host):
    """Make it in a running event loop, and call `node` only inside `with linux.transaction()`.

    It serves, or it has ended: then `failure` says why, and `ended` is set.
    """

    hides_contents = True

    def __init__(
        self,
        folder: Folder,
        name: str,
        on_line: Callable[[Topic, str], None],
        tally: Tally,
        *,
        listen: Address | None = None,
        trace: bool = False,
        detour: Detour = DIRECT,
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self.folder, self.tally, self._listen = folder, tally, listen
        self.detour, self.traces = detour, trace
        self.journal = Journal()
        self._on_line = on_line
        self._lines: list[tuple[Topic, str]] = []
        self._transports: list[Transport] = []
        self._history: DiskHistory | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._expiry_timer: asyncio.TimerHandle | None = None
        self._left_stopped = False
        """By a command of the shell. Only then does a node that is not running live on."""
        self._clock_offset: int | None = None
        self._asked_of: tuple[Directory | None, bool] = None, False
        self._open_error: OSError | None = None
        self._pump = Pump(transmits=not self.detour.switch)
        self.failure: SphinxnetError | None = None
        self.ended = asyncio.Event()
        self.admits: Callable[[], bool] = lambda: True
        """While False, packets get no receipt, so the previous hop keeps them."""
        self.spool: Spooler | None = None

        self.node = CNode(_linux, self, TABLES, trace=trace, pump=self._pump)
        self.outbox = Outbox(self.node)
        self.ticks = Ticks(self._pump, self.outbox, self.transaction, self._work)
        self.node.on_round(self.ticks.begin)
        self._kept = KeptDirectories(folder, name, self.node, tally)
        self.entry = self.directory.find(name)
        self.resolver = Resolver(folder.state_file(self.entry).with_suffix(".addresses"))
        self._parts = StoredParts(folder.state_file(self.entry).with_suffix(".parts"), tally)
        self.monitor = Monitor(self)

    @property
    def directory(self) -> Directory:
        return self.node.directory

    @property
    def latest(self) -> Directory:
        """The newest that the node has accepted."""
        return self.node.latest

    @property
    def cannot_store(self) -> bool:
        return self._kept.failing or bool(self._history and self._history.failing)

    def start(self) -> None:
        """Raises SphinxnetError."""
        self._follow_clock()
        if self.detour is DIRECT:
            check_reach(self.entry, self.directory)
        self._start()
        self._warn_of_expiry()
        self._settle()
        if self.failure:
            raise self.failure
        self.monitor.start()

    def shut_down(self) -> None:
        """Give each message its result, save the node's history and destroy its key."""
        for timer in self._timer, self._expiry_timer:
            if timer:
                timer.cancel()
        self.ticks.close()
        self.monitor.close()
        try:
            self.node.close()
        except SphinxnetError as error:
            self.failure = self.failure or error
        self.ended.set()
        self.outbox.review()
        self._release_lines()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Afterwards the history is stored, the node's output sent and its next step planned."""
        self._follow_clock()
        try:
            yield
        finally:
            self._settle()

    def reload(self) -> bool:
        """Take the folder's directory again. False after an error line, or if the node ends."""
        if self.ended.is_set():
            return False
        with self.transaction():
            try:
                self.node.load(self._read_directory())
            except SphinxnetError as error:
                self.report(Topic.TROUBLE, f"sphinx: error: {error}")
                self.journal.faults[Fault.DIRECTORY_REFUSED] = str(error)
                return False
            self.journal.faults.pop(Fault.DIRECTORY_REFUSED, None)
            self.node.show_directory()
            if not self.node.running and not self._left_stopped:
                cause = "the directory has changed for this node"
                self.print(f"sphinx: stopped: {cause if self.node.status().listed else _UNLISTED}")
        return not self.failure

    async def reload_gently(self) -> bool:
        """The same, while the node goes on serving: a large directory takes a while to check."""
        trust = self.node.trusted
        with contextlib.suppress(SphinxnetError):
            await asyncio.to_thread(lambda: self.node.prepare(trust, self._read_directory()))
        return self.reload()

    def offer(self, signed: bytes, source: str, *, in_force: bool = False) -> bool:
        """Take a directory that another node has sent: a newer one, or the one in force."""
        with self.transaction():
            try:
                (self._kept.take_in_force if in_force else self._kept.take_newer)(signed)
            except SphinxnetError as error:
                self.tally.warn("drop_link_directory", f"from {source}: {error}")
                return False
            self.node.show_directory()
        return True

    def send(self, message: Message) -> None:
        """Raises SphinxnetError, or has one of the message's functions called in the end."""
        with self.transaction():
            if not self.outbox.takes(self.entry.roles, message.recipient, message.data):
                self.outbox.hand_over(message)
            elif self.ticks.is_inside:
                self.outbox.add_to_tick(message)
            else:
                self.outbox.add(message)

    def take_message(self, recipient: int, data: bytes) -> bool:
        if not self.outbox.takes(self.entry.roles, recipient, data):
            return False
        message = Message(
            recipient,
            data,
            on_refusal=lambda error: self.print(f"sphinx: error: {error}"),
            on_accepted=lambda id_: self.print(f"sphinx: {id_.hex()}: message queued"),
        )
        if self.outbox.add(message):
            cause = "its group has got through" if self.outbox.is_held else "there is room"
            self.print(f"sphinx: message waits until {cause} ({len(self.outbox)} waiting)")
        return True

    def takes_batch(self, packets: int) -> bool:
        return not self.spool or self.spool.intake.takes_batch(packets)

    def command(self, line: str) -> None:
        try:
            with self.transaction():
                if line.split() == ["sphinx", "status"]:
                    self.print(f"sphinx: verdict: {self.monitor.report().verdict}")
                self.node.command(line)
                self._left_stopped = not self.node.running
        except SphinxnetError as error:
            self._fail(error)

    def stats(self) -> dict[str, int]:
        held = self.node.status().held
        return {"version": 1, **self.node.counters(), "pool": held, **self.counters()}

    def counters(self) -> Mapping[str, int]:
        counts = self.tally.counts | {"drop_paused": self._pump.paused}
        for transport in self._transports:
            counts |= transport.counters()
        if self.spool:
            counts |= self.spool.gauges()
        return counts

    def now(self) -> int:
        return time.clock_gettime_ns(time.CLOCK_BOOTTIME) // 1_000_000

    def transmit(self, to: Endpoint, datagram: bytes) -> bool:
        """Only on a switch. Otherwise the pump transmits."""
        self._plug.waiting.append((to, datagram))
        return True

    def print(self, line: str) -> None:
        self.report(Topic.NODE, line)

    def report(self, topic: Topic, line: str) -> None:
        self._lines.append((topic, line))

    def open(self, entry: Entry) -> None:
        self.entry = entry
        try:
            self._open_transports()
            self._history = DiskHistory(
                self.folder, entry, self.node, self.tally, self._write_messages
            )
            self._parts.restore(self.node)
        except BaseException as error:
            self._open_error = error if isinstance(error, OSError) else None
            self.close()
            raise

    def close(self) -> None:
        history, self._history = self._history, None
        try:
            if history:
                history.close()
        finally:
            while self._transports:
                self._transports.pop().close()

    def keep_part(self, message: bytes, part: bytes | None) -> None:
        self._parts.note(message, part)

    def save_directory(self, signed: bytes) -> None:
        self.journal.faults.pop(Fault.DIRECTORY_REFUSED, None)
        if self._expiry_timer:
            self._loop.call_soon(self._warn_of_expiry)

    @property
    def address(self) -> Address:
        """Where it listens."""
        if self._listen:
            return self._listen.with_ipv4()
        host, port = self.detour.locate(self.entry)
        if not port:  # a sensor needs no address, as it only gets answers
            return Address.of("::", 0).with_ipv4()
        return self.resolver.address(host, port)

    @property
    def _in_cascade(self) -> bool:
        return self.entry in self.directory.cascade

    def _open_transports(self) -> None:
        if not self._in_cascade and self.detour.switch:
            self._plug = Plug(self.detour.switch, self.entry, self._take_in)
            self._transports.append(self._plug)
        elif not self._in_cascade:
            gateway = Role.GATEWAY in self.entry.roles
            self._transports.append(Udp(self._pump, self.address, self._work, gateway=gateway))
        if self.entry.link_key:
            key = self.folder.private_key(self.entry, self.directory.suite)
            self._transports.append(Wire(self, key, self.address if self._in_cascade else None))

    def _read_directory(self) -> bytes:
        try:
            return files.read(self.folder.directory_file)
        except SphinxnetError as error:
            raise SphinxnetError(f"directory refused: {error}") from error

    def _start(self) -> None:
        self._open_error = None
        try:
            self.node.start()
        except NodeError as error:
            if not self._open_error:
                raise
            hint = "" if self._listen else "; behind NAT or in a container, use --listen"
            if error.errno == self._open_error.errno == errno.EADDRINUSE:
                cause = "the node's TCP port is in use" if self._in_cascade else str(error)
                raise SphinxnetError(f"{cause}: {self.address}") from error
            cause = f"cannot listen on {self.address}: {self._open_error.strerror}{hint}"
            raise SphinxnetError(cause if self._listen else f"{error}: {cause}") from error

    def _take_in(self, source: Endpoint, datagram: bytes) -> None:
        self.node.input(source, datagram)
        self._work()

    def _work(self) -> None:
        self._pump.pause(0 if self.admits() else self.directory.params.packet_size)
        try:
            with self.transaction():
                self.node.pump()
        except SphinxnetError as error:
            self._fail(error)

    def _on_timer(self) -> None:
        self._timer = None
        self._work()

    def _settle(self) -> None:
        if self.ended.is_set():
            return
        self._kept.store()
        if self._amid_a_batch():
            self._plan()
            return
        try:
            if not self.node.running and not self._left_stopped:
                self._start()  # a new directory has stopped it
            self.outbox.review()
            if self._history:
                self._history.commit()
        except SphinxnetError as error:
            self._fail(error)
            return
        for transport in self._transports:
            transport.flush()
        self._release_lines()
        self._plan()

    def _write_messages(self) -> None:
        """Before the history has a message's id, as that would drop its copy after a crash."""
        if self.spool:
            self.spool.intake.write()
        self._parts.write()

    def _amid_a_batch(self) -> bool:
        """Then nothing is stored or sent, so that the spool takes the whole batch in one sync."""
        if not (self.spool and self.spool.intake.unwritten and self._in_cascade):
            return False
        due = self.node.deadline()
        return due is not None and due <= self.now()

    def _warn_of_expiry(self) -> None:
        if self._expiry_timer:
            self._expiry_timer.cancel()
        if not self.ended.is_set():
            self._expiry_timer = self._loop.call_later(_DAY_S, self._warn_of_expiry)
            if warning := expiry_warning(self.latest, time.time()):
                _log.warning("%s", warning)

    def _fail(self, error: SphinxnetError) -> None:
        # they may tell of what the history does not have
        self._lines = [line for line in self._lines if line[0] != Topic.MESSAGE]
        self.failure = self.failure or error
        self.shut_down()

    def _release_lines(self) -> None:
        lines, self._lines = self._lines, []
        for topic, line in lines:
            self._on_line(topic, line)

    def _plan(self) -> None:
        due = self.node.deadline()
        wait_s = None if due is None else max(0, due - self.now()) / 1000
        if self.cannot_store:
            wait_s = RETRY_S if wait_s is None else min(wait_s, RETRY_S)
        if wait_s is None:
            return
        when = self._loop.time() + wait_s
        # An earlier timer stays: if each datagram replaced it, a flood would put it off for ever.
        if not self._timer or when < self._timer.when():
            if self._timer:
                self._timer.cancel()
            self._timer = self._loop.call_at(when, self._on_timer)

    def _asks_a_clock(self) -> bool:
        """In a cascade, the system's time serves only until the network's first clock answers."""
        directory = self.directory
        if self._asked_of[0] is not directory:
            clocks = directory.having(Role.CLOCK) if directory.params.cascade else []
            self._asked_of = directory, bool(clocks) and clocks[0].id != self.entry.id
        return self._asked_of[1]

    def _follow_clock(self) -> None:
        if self._clock_offset is not None and self._asks_a_clock():
            return
        unix_ms = time.time_ns() // 1_000_000
        offset = unix_ms - self.now()
        if self._clock_offset is None or abs(offset - self._clock_offset) > _CLOCK_STEP_MS:
            self._clock_offset = offset
            try:
                self.node.set_time(unix_ms)
            except SphinxnetError:
                self.report(
                    Topic.TROUBLE, "sphinx: error: the system's clock is past the year 2106"
                )
