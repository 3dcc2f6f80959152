"""A node of node/node.h, with its shell. It does no I/O of its own."""

from collections.abc import Callable
from dataclasses import asdict
from itertools import count
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from ..model.directory import Directory, Form, Trust
from ..model.endpoint import Endpoint
from ..model.errors import SphinxnetError
from ..model.tables import Tables
from .callbacks import Callbacks, Result, host_structs
from .directories import Directories
from .host import Host, Topic
from .structs import CDirectory, from_trust

if TYPE_CHECKING:
    from .pump import Pump


class Backlog(NamedTuple):
    """What a sensor's ring holds. Bytes count each message with the 11 of its record."""

    waiting: int
    """Messages and parts that have had no result."""
    unstamped: int
    """Bytes accepted since the last tick."""
    room: int
    """Bytes that it can accept before it drops what has yet to get through."""


class Periods(NamedTuple):
    """How a continuous cascade goes. Nodes are given by their ids."""

    paused: frozenset[int]
    """At a client or a mix: servers that get nothing for now, as they have not replied."""
    absent: dict[int, int]
    """At the first mix: for how many periods in a row each missing client has been."""
    held: frozenset[int]
    """At the first mix: the clients that were not admitted in the latest period."""


class Status(NamedTuple):
    running: bool
    listed: bool
    """Whether the directory has the node's key."""
    has_time: bool
    wait_ms: int
    """Until it accepts packets that could now be replays."""
    held: int
    """Packets."""
    obstacle: int
    """The errno that says why a client's message would not get through now, or 0."""
    has_tickets: bool
    held_back: bool
    last_passed: int
    """The Unix second of the last round or period in which the client's group got through, or that
    has passed this hop of a continuous cascade; 0 if none has since the node started anew."""
    backlog: Backlog


class CNode:
    def __init__(
        self,
        binding: ModuleType,
        host: Host,
        tables: Tables,
        *,
        pace_ms: int = 0,
        ask_clocks: bool = False,
        trace: bool = False,
        keeps_files: bool = True,
        seek: Endpoint | None = None,
        pump: "Pump | None" = None,
    ) -> None:
        ffi, lib = self._ffi, self._lib = binding.ffi, binding.lib
        self._host = host
        self.pointer = self._node = ffi.new("sphinx_node_t *")
        self._directories = Directories(binding, self._node, tables.staged_bytes)
        self._restored = b""
        self._callbacks = Callbacks(binding, host, self._directories)
        self._pump = pump
        self._python = ffi.new_handle(self._callbacks)
        self._handle = pump.pointer if pump else ffi.new("void **", self._python)
        options = asdict(tables) | {"pace_ms": pace_ms, "ask_clocks": ask_clocks}
        options |= {"trace": trace, "keeps_files": keeps_files}
        options |= {"seek": tuple(seek)} if seek else {}
        node_host, shell_host = host_structs(binding)
        if pump:
            node_host = self._own_host = ffi.new("sphinx_host_t *", node_host[0])
            pump.attach(self._node, self._python, node_host)
        lib.sphinx_node_init(
            self._node, ffi.new("sphinx_options_t *", options), node_host, self._handle
        )
        lib.sphinx_shell_init(self._callbacks.shell, self._node, shell_host, self._handle)
        lib.sphinx_node_on_notice(self._node, lib.on_notice, self._handle)
        lib.sphinx_node_on_round(self._node, lib.on_tick, self._handle)

    def close(self) -> None:
        """Stop the node and destroy its key."""
        self._call(self._lib.sphinx_node_deinit, self._node)

    def trust(self, authority: bytes) -> None:
        self._accept("authority", self._lib.sphinx_node_trust, authority, len(authority))

    def set_directory(self, directory: CDirectory) -> None:
        """Take one that the caller has verified."""
        pointer = self._directories.vouch_for(directory)
        self._accept("directory", self._lib.sphinx_node_set_directory, pointer)

    def set_interim(self, interim: Directory, own_id: int) -> None:
        """Use earlier routes, which the caller has verified, until the start of the latest."""
        pointer = self._directories.keep(CDirectory(self._ffi, interim))
        self._accept("directory", self._lib.sphinx_node_set_interim, pointer, own_id)

    def load(self, signed: bytes) -> None:
        """Take a signed directory, or raise SphinxnetError and keep the old one."""
        self._accept("directory", self._lib.sphinx_node_load_directory, signed, len(signed))

    def restore(self, trust: Trust, signed: bytes) -> None:
        """Take back one that the node had accepted, with what it trusted then."""
        restore = self._lib.sphinx_node_restore_directory
        self._accept("directory", restore, from_trust(self._ffi, trust), signed, len(signed))
        self._restored = signed  # without keeps_files, the node points into these bytes

    def prepare(self, trust: Trust, signed: bytes) -> None:
        """In any thread: do the slow part of a load() ahead of it."""
        self._directories.verify(trust, signed, Form.ANY & ~Form.ROUTES)

    @property
    def trusted(self) -> Trust:
        return self._directories.trust

    @property
    def next_directory(self) -> Directory | None:
        """The one whose routes wait for their start."""
        return self._directories.next

    @property
    def latest(self) -> Directory:
        """The newest that the node has accepted."""
        return self.next_directory or self.directory

    @property
    def directory_changes(self) -> int:
        """Rises whenever `directory` or `next_directory` may have changed."""
        return self._directories.changes

    def show_directory(self) -> None:
        self._call(self._lib.sphinx_shell_show_directory, self._callbacks.shell)

    @property
    def directory(self) -> Directory:
        """The routes in force, with the latest members."""
        return self._directories.current

    def set_key(self, private_key: bytes, *, unused: bool) -> None:
        self._check(self._lib.sphinx_node_set_key, self._node, private_key, unused, False)

    def set_time(self, unix_ms: int) -> None:
        self._check(self._lib.sphinx_node_set_time, self._node, unix_ms)

    def start(self) -> None:
        self._check(self._lib.sphinx_node_start, self._node)
        self._call(self._lib.sphinx_shell_announce, self._callbacks.shell)

    @property
    def running(self) -> bool:
        return bool(self._lib.sphinx_node_running(self._node))

    def status(self) -> Status:
        status = self._ffi.new("sphinx_status_t *")
        self._call(self._lib.sphinx_node_status, self._node, status)
        return Status(
            *(status.running, bool(status.self), status.has_time),
            *(status.wait_ms, status.held, -status.obstacle),
            *(status.has_tickets, status.held_back, status.last_passed),
            Backlog(status.backlog.waiting, status.backlog.unstamped, status.backlog.room),
        )

    def strerror(self, errno: int) -> str:
        return str(self._ffi.string(self._lib.sphinx_strerror(-errno)).decode())

    def periods(self) -> Periods:
        status = self._ffi.new("sphinx_status_t *")
        self._call(self._lib.sphinx_node_status, self._node, status)
        periods = status.periods
        seats = [periods.seats[i] for i in range(periods.seat_count)]
        return Periods(
            paused=frozenset(filter(None, periods.paused)),
            absent={seat.id: seat.absent for seat in seats if seat.absent},
            held=frozenset(seat.id for seat in seats if not seat.admitted),
        )

    def counters(self) -> dict[str, int]:
        """Those of `sphinx stats` that the node keeps itself."""
        value, counters = self._ffi.new("uint32_t *"), {}
        for index in count():
            if not (name := self._lib.sphinx_node_counter(self._node, index, value)):
                break
            counters[self._ffi.string(name).decode()] = value[0]
        return counters

    def command(self, line: str) -> bool:
        """Run a line of the shell; False if it printed an error."""
        if "\0" in line:
            cause = "a line cannot hold a zero byte: use `sphinx send --hex`"
            self._host.print(f"sphinx: error: {cause}")
            return False
        text = self._ffi.new("char[]", line.encode(errors="surrogateescape"))
        return not self._call(self._lib.sphinx_shell_line, self._callbacks.shell, text)

    def input(self, source: Endpoint, datagram: bytes) -> None:
        sender = self._ffi.new("pki_endpoint_t *", tuple(source))
        self._call(self._lib.sphinx_node_input, self._node, sender, datagram, len(datagram))

    def step(self) -> None:
        """Do one piece of work, if one is due."""
        self._call(self._lib.sphinx_node_step, self._node)

    def pump(self) -> None:
        """Take in a batch of datagrams, and do a batch of steps."""
        assert self._pump
        self._call(self._lib.pump_work, self._handle)
        for line in self._pump.take_lines():
            self._host.report(Topic.MESSAGE, line)

    def deadline(self) -> int | None:
        """When the next step is due. Any other call may change it."""
        due = self._lib.sphinx_node_deadline(self._node)
        return None if due == self._lib.SPHINX_NEVER else int(due)

    def send(
        self, recipient: int, data: bytes, on_result: Callable[[Result], None] | None
    ) -> bytes:
        """Accept a message and return its id."""
        message_id = self._ffi.new("sphinx_id_t *")
        self._check(
            self._lib.sphinx_node_send,
            *(self._node, recipient, data, len(data)),
            *(self._lib.on_result if on_result else self._ffi.NULL, self._handle, message_id),
        )
        if on_result:
            self._callbacks.waiting[bytes(message_id.bytes)] = on_result
        return bytes(message_id.bytes)

    def on_notice(self, listener: Callable[[bytes], None] | None) -> None:
        self._callbacks.listener = listener

    def on_round(self, ticker: Callable[[int], None] | None) -> None:
        """Pass each tick's round, in Unix seconds, to `ticker`."""
        self._callbacks.ticker = ticker

    def set_battery_low(self, low: bool) -> None:
        self._lib.sphinx_node_set_battery_low(self._node, low)

    @property
    def message_round(self) -> int:
        """While a message is being received: the round in which it was sent, or 0 if unknown."""
        return self._callbacks.event_round

    def receive(self, receiver: Callable[[bytes, bytes], bool] | None) -> None:
        """Pass each message's id and data to `receiver`, which says whether a reply will follow."""
        self._callbacks.receiver = receiver
        callback = self._lib.on_receive if receiver else self._ffi.NULL
        self._lib.sphinx_node_receive(self._node, callback, self._handle)

    def reply(self, message_id: bytes, data: bytes) -> None:
        request = self._ffi.new("sphinx_id_t *", [message_id])
        self._check(self._lib.sphinx_node_reply, self._node, request, data, len(data))

    def reply_failed(self, message_id: bytes) -> None:
        request = self._ffi.new("sphinx_id_t *", [message_id])
        self._check(self._lib.sphinx_node_reply_failed, self._node, request)

    def new_facts(self) -> bytes:
        """What has been added to the history since the last call."""
        if self._pump:
            return self._pump.take_facts()
        facts = bytes(self._callbacks.facts)
        self._callbacks.facts.clear()
        return facts

    def export_history(self) -> bytes | None:
        """Facts that replace all earlier ones; None if the node does not know its history."""
        self.new_facts()
        complete = self._call(self._lib.sphinx_node_export_history, self._node)
        facts = self.new_facts()
        return facts if complete else None

    def import_history(self, facts: bytes, *, complete: bool) -> None:
        """Only from the host's open()."""
        array = self._ffi.from_buffer("sphinx_fact_t[]", facts)
        self._lib.sphinx_node_import_history(self._node, array, len(array), complete)

    def restore_part(self, part: bytes) -> bool:
        """Only from the host's open(). False if the part is of no use."""
        return bool(self._call(self._lib.sphinx_node_restore_part, self._node, part, len(part)))

    def _accept(self, what: str, function: Any, *arguments: Any) -> None:
        if fault := self._call(function, self._node, *arguments):
            raise SphinxnetError(f"{what} refused: {self._ffi.string(fault).decode()}")

    def _call(self, function: Any, *arguments: Any) -> Any:
        result = function(*arguments)
        error, self._callbacks.raised = self._callbacks.raised, None
        if error:
            raise error
        return result

    def _check(self, function: Any, *arguments: Any) -> None:
        if code := self._call(function, *arguments):
            raise NodeError(-code, self.strerror(-code))


class NodeError(SphinxnetError):
    """A sphinx_error_t."""

    def __init__(self, errno: int, cause: str) -> None:
        super().__init__(cause)
        self.errno = errno
