"""One node's engine and shell. It does no I/O of its own."""

import shlex
from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

from ..model.directory import Directory
from ..model.endpoint import Endpoint
from ..model.errors import SphinxnetError
from ..model.history import History
from ..model.tables import Tables
from .callbacks import Callbacks, Result, host_structs
from .host import Host
from .structs import CDirectory

__all__ = ["CNode", "Result"]


class Mark(NamedTuple):
    """How far a node's history has come."""

    epochs: tuple[int, int]
    tag_counts: tuple[int, int]
    id_next: int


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
    ) -> None:
        ffi, lib = self._ffi, self._lib = binding.ffi, binding.lib
        self._host = host
        self._callbacks = Callbacks(binding, host)
        self._handle = ffi.new_handle(self._callbacks)
        self._arrays = {
            "cell": ffi.new("sphinx_cell_t[]", tables.pool),
            "recent": ffi.new("uint32_t[]", tables.recent),
            "tag": ffi.new("uint32_t[]", 2 * tables.tags),
            "id": ffi.new("sphinx_id_t[]", tables.ids),
            "answer": ffi.new("sphinx_answer_t[]", tables.answers),
            "message": ffi.new("sphinx_message_t[]", tables.messages),
            "ticket": ffi.new("sphinx_ticket_t[]", tables.tickets),
        }
        self._builder = ffi.new("sphinx_builder_t *")
        self._staged = ffi.new("uint8_t[]", tables.staged_bytes)
        self._node = ffi.new("sphinx_node_t *")
        self._engine = ffi.addressof(self._node, "engine")

        # sphinx_memory_t has each table's address and length, in this order
        fields = [field for array in self._arrays.values() for field in (array, len(array))]
        memory = ffi.new("sphinx_memory_t *", [*fields, self._builder])
        node_host, shell_host = host_structs(binding)
        lib.sphinx_node_init(self._node, memory, node_host, self._handle)
        lib.sphinx_shell_init(
            self._callbacks.shell, self._node, shell_host, self._staged, len(self._staged)
        )
        self._node.receiver, self._node.receiver_arg = lib.on_receive, self._handle
        self._engine.pace_ms = pace_ms
        self._engine.ask_clocks = ask_clocks
        self._engine.trace = trace

    def close(self) -> None:
        """Stop the node and destroy its key."""
        self._call(self._lib.sphinx_node_deinit, self._node)

    def set_directory(self, directory: CDirectory, authority: bytes = b"") -> None:
        """Give a stopped node its directory, and the point that must sign its successors."""
        fault = self._lib.sphinx_node_check_directory(self._node, directory.pointer)
        if fault:
            raise SphinxnetError(f"directory refused: {self._ffi.string(fault).decode()}")
        self._callbacks.directory = directory
        self._node.directory = directory.pointer
        self._callbacks.shell.authority = authority

    def load(self, signed: bytes) -> bool:
        """Take a newer directory, as `sphinx pki load` does; False if it printed a refusal."""
        shell = self._callbacks.shell
        return not self._call(self._lib.sphinx_shell_reload, shell, signed, len(signed))

    @property
    def directory(self) -> Directory:
        """The one in use, which a command may replace."""
        assert self._callbacks.directory
        return self._callbacks.directory.directory

    def set_key(self, private_key: bytes, *, unused: bool) -> None:
        self._check(self._lib.sphinx_node_set_key, self._node, private_key, unused)

    def set_time(self, unix_ms: int) -> None:
        self._check(self._lib.sphinx_node_set_time, self._node, unix_ms)

    def start(self) -> None:
        self._check(self._lib.sphinx_node_start, self._node)
        self._call(self._lib.sphinx_shell_announce, self._callbacks.shell)

    def command(self, line: str) -> bool:
        """Run a line of the shell; False if it printed an error."""
        try:
            words = [word.encode(errors="surrogateescape") for word in shlex.split(line)]
        except ValueError:
            return self._refuse("a quotation or an escape is not closed")
        if "\0" in line:
            return self._refuse("a line cannot hold a zero byte: use `sphinx send --hex`")
        if words[:1] not in ([], [b"sphinx"], [b"help"]):
            return self._refuse("unknown command: see `sphinx help`")
        argv = [self._ffi.new("char[]", word) for word in words]
        shell = self._callbacks.shell
        return not words or not self._call(self._lib.sphinx_shell_command, shell, len(argv), argv)

    def input(self, source: Endpoint, datagram: bytes) -> None:
        sender = self._ffi.new("pki_endpoint_t *", tuple(source))
        self._call(self._lib.sphinx_node_input, self._node, sender, datagram, len(datagram))

    def step(self) -> None:
        """Do one piece of work, if one is due."""
        self._call(self._lib.sphinx_node_step, self._node)

    def deadline(self) -> int | None:
        """When the next step is due. Any other call may change it."""
        due = self._lib.sphinx_engine_deadline(self._engine)
        return None if due == self._lib.SPHINX_NEVER else int(due)

    def send(self, recipient: int, data: bytes, on_result: Callable[[Result], None]) -> bytes:
        """Accept a message and return its id."""
        message_id = self._ffi.new("sphinx_id_t *")
        self._check(
            self._lib.sphinx_engine_send,
            *(self._engine, self._host.now(), recipient, data, len(data)),
            *(self._lib.on_result, self._handle, message_id),
        )
        self._callbacks.waiting[bytes(message_id.bytes)] = on_result
        return bytes(message_id.bytes)

    def receive(self, receiver: Callable[[bytes, bytes], bool] | None) -> None:
        """Pass each message's id and data to `receiver`, which says whether a reply will follow."""
        self._callbacks.receiver = receiver

    def reply(self, message_id: bytes, data: bytes) -> None:
        request = self._ffi.new("sphinx_id_t *", [message_id])
        self._check(self._lib.sphinx_engine_reply, self._engine, request, data, len(data))

    def holds_packets(self) -> bool:
        return any(cell.state != self._lib.SPHINX_CELL_FREE for cell in self._arrays["cell"])

    def mark(self) -> Mark:
        replay = self._engine.replay
        return Mark((replay.epoch, replay.first_epoch), tuple(replay.count), self._engine.id_next)

    def history(self, public_key: bytes, since: Mark | None = None) -> History | None:
        """What the key has done; None if the node has not yet settled what it may have lost.

        With `since`, a mark of the same epochs, only the tags and ids that have come after it.
        """
        engine, replay, ids = self._engine, self._engine.replay, self._arrays["id"]
        if engine.history_lost:
            return None
        even, odd = (
            tuple((replay.tags + side * replay.capacity)[known : replay.count[side]])
            for side, known in enumerate(since.tag_counts if since else (0, 0))
        )
        new_ids = (engine.id_next - since.id_next) % len(ids) if since else engine.ids_stored
        places = range(engine.id_next - new_ids, engine.id_next)
        delivered = tuple(bytes(ids[place % len(ids)].bytes) for place in places)
        return History(public_key, replay.epoch, replay.first_epoch, (even, odd), delivered)

    def restore(self, history: History | None) -> None:
        """Before a start: take up a history, or with None, assume that one was lost."""
        engine, replay, ids = self._engine, self._engine.replay, self._arrays["id"]
        engine.history_lost = history is None or max(map(len, history.tags)) > replay.capacity
        if history is None or engine.history_lost:
            return
        replay.epoch, replay.first_epoch = history.epoch, history.first_epoch
        for side, tags in enumerate(history.tags):
            start = side * replay.capacity
            replay.tags[start : start + len(tags)] = tags
            replay.count[side] = len(tags)
        delivered = history.ids[-len(ids) :]
        ids[0 : len(delivered)] = [[message_id] for message_id in delivered]
        engine.ids_stored, engine.id_next = len(delivered), len(delivered) % len(ids)

    def _refuse(self, cause: str) -> bool:
        self._host.print(f"sphinx: error: {cause}")
        return False

    def _call(self, function: Any, *arguments: Any) -> Any:
        result = function(*arguments)
        error, self._callbacks.raised = self._callbacks.raised, None
        if error:
            raise error
        return result

    def _check(self, function: Any, *arguments: Any) -> None:
        if code := self._call(function, *arguments):
            raise NodeError(-code, self._ffi.string(self._lib.sphinx_strerror(code)).decode())


class NodeError(SphinxnetError):
    """A sphinx_error_t."""

    def __init__(self, errno: int, cause: str) -> None:
        super().__init__(cause)
        self.errno = errno
