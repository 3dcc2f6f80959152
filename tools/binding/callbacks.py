"""The functions that the C code calls: sphinx_host_t, sphinx_shell_host_t and the application's."""

import errno
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from types import ModuleType
from typing import Any

from ..model.endpoint import Endpoint
from .directories import Directories
from .host import Host, Topic
from .structs import to_bytes, to_endpoint

_NODE = (
    "now",
    "allocate",
    "release",
    "open",
    "close",
    "transmit",
    "radio",
    "observe",
    "remember",
    "keep_part",
    "save_directory",
    "stored_directory",
)
_DIRECTORIES = (
    "stage",
    "staged",
    "read_directory",
    "keep_directory",
    "keep_waiting",
    "end_waiting",
)
_SHELL = (
    "print",
    "format_endpoint",
    "parse_endpoint",
    "add_entropy",
    "print_stats",
    "print_backends",
    "take_message",
)
_APPLICATION = ("result", "receive", "notice", "tick")


class AnswerStatus(IntEnum):
    """sphinx_answer_status_t."""

    COMPLETE = 0
    LOST = 1
    FAILED = 2
    LATE = 3
    TOO_LONG = 4


@dataclass(frozen=True)
class Result:
    """How a message ended."""

    id: bytes
    acknowledged: bool
    answer: bytes
    answer_status: AnswerStatus


class Callbacks:
    def __init__(self, binding: ModuleType, host: Host, directories: Directories) -> None:
        self._ffi, self._lib = binding.ffi, binding.lib
        self._host = host
        self._line = b""
        self._topic: Topic | None = None
        self._blocks: list[Any] = []
        self._stored: Any = None
        self.facts = bytearray()
        self.directories = directories
        self.shell = self._ffi.new("sphinx_shell_t *")
        self.listener: Callable[[bytes], None] | None = None
        self.ticker: Callable[[int], None] | None = None
        self.event_round = 0
        self.receiver: Callable[[bytes, bytes], bool] | None = None
        self.waiting: dict[bytes, Callable[[Result], None]] = {}
        self.raised: BaseException | None = None
        """An exception cannot pass through C, so it waits here for the call to return."""

    def now(self) -> int:
        return self._host.now()

    def allocate(self, size: int) -> Any:
        self._blocks.append(self._ffi.new("uint64_t[]", -(-size // 8)))
        return self._blocks[-1]

    def release(self) -> None:
        self._blocks.clear()

    def remember(self, fact: Any) -> None:
        if self._host.keeps_history:
            self.facts += self._ffi.buffer(fact)

    def keep_part(self, message: Any, part: Any, length: int) -> None:
        data = to_bytes(self._ffi, part, length) if part else None
        self._host.keep_part(bytes(message.bytes), data)

    def open(self, node: Any) -> int:
        try:
            self._host.open(self.directories.current.find(self._ffi.string(node.name).decode()))
        except OSError as error:
            in_use = error.errno == errno.EADDRINUSE
            return int(self._lib.SPHINX_ERR_PORT if in_use else self._lib.SPHINX_ERR_ADDRESS)
        return 0

    def close(self) -> None:
        self._host.close()

    def transmit(self, to: Any, data: Any, length: int) -> bool:
        return self._host.transmit(to_endpoint(self._ffi, to), to_bytes(self._ffi, data, length))

    def radio(self, on: bool) -> None:
        self._host.radio(on)

    def observe(self, event: Any) -> None:
        self.event_round = event.round
        if self._host.hides_contents:
            if event.kind == self._lib.SPHINX_EVENT_RECEIVED and self.receiver:
                return
            if event.callback:
                event = self._ffi.new("sphinx_event_t *", event[0])
                event.length, event.whole = 0, self._ffi.NULL
        self._topic = _topics(self._lib).get(event.kind, Topic.NODE)
        self._lib.sphinx_shell_event(self.shell, event)
        self._topic = None

    def print(self, text: Any) -> None:
        *lines, self._line = (self._line + self._ffi.string(text)).split(b"\n")
        for line in lines:
            if self._topic:
                self._host.report(self._topic, line.decode())
            else:
                self._host.print(line.decode())

    def format_endpoint(self, endpoint: Any, text: Any) -> None:
        # The endpoint is part of an entry, whose host name only Python knows.
        start = self._ffi.cast("char *", endpoint) - self._ffi.offsetof("pki_node_t", "endpoint")
        place = self.directories.current.by_id[self._ffi.cast("pki_node_t *", start).id].place
        room = self._lib.SPHINX_ENDPOINT_TEXT_SIZE
        formatted = (place if len(place) < room else f"...{place[4 - room :]}").encode() + b"\0"
        self._ffi.buffer(text, room)[: len(formatted)] = formatted

    def parse_endpoint(self, text: Any, endpoint: Any) -> bool:
        try:
            endpoint[0] = tuple(Endpoint.parse(self._ffi.string(text).decode()))
        except ValueError:
            return False
        return True

    def add_entropy(self, _data: Any, _length: int) -> int:
        return 0  # random bytes come straight from the kernel

    def save_directory(self, _trust: Any, data: Any, length: int) -> None:
        if data:
            self._host.save_directory(to_bytes(self._ffi, data, length))

    def stored_directory(self, length: Any) -> Any:
        self._stored = self._ffi.from_buffer("uint8_t[]", self._host.stored_directory())
        length[0] = len(self._stored)
        return self._stored if length[0] else self._ffi.NULL

    def print_stats(self) -> None:
        for name, value in self._host.counters().items():
            self._line += f',"{name}":{value}'.encode()

    def print_backends(self) -> None:
        sodium = self._ffi.string(self._lib.sodium_version_string())
        mbedtls = self._ffi.string(self._lib.MBEDTLS_VERSION_STRING)
        self._line += b"libsodium " + sodium + b", Mbed TLS " + mbedtls

    def take_message(self, recipient: int, data: Any, length: int) -> bool:
        return self._host.take_message(recipient, to_bytes(self._ffi, data, length))

    def result(self, result: Any) -> None:
        message_id = bytes(result.id.bytes)
        answer = to_bytes(self._ffi, result.answer, result.answer_length)
        status = AnswerStatus(result.answer_status)
        self.waiting.pop(message_id)(Result(message_id, result.acknowledged, answer, status))

    def notice(self, data: Any, length: int) -> None:
        if self.listener:
            self.listener(to_bytes(self._ffi, data, length))

    def tick(self, start: int) -> None:
        if self.ticker:
            self.ticker(start)

    def receive(self, message_id: Any, data: Any, length: int) -> bool:
        assert self.receiver  # without one, the node has no callback
        return self.receiver(bytes(message_id.bytes), to_bytes(self._ffi, data, length))


@cache
def _topics(lib: Any) -> dict[int, Topic]:
    kinds = ("SENT", "RETRANSMITTED", "ACKNOWLEDGED", "DISCARDED", "RECEIVED")
    messages = {getattr(lib, f"SPHINX_EVENT_{kind}"): Topic.MESSAGE for kind in kinds}
    troubles = ("DROPPED", "REFUSED", "STRANGER", "HELD_BACK")
    return messages | {getattr(lib, f"SPHINX_EVENT_{kind}"): Topic.TROUBLE for kind in troubles}


@cache
def host_structs(binding: ModuleType) -> tuple[Any, Any]:
    """A sphinx_host_t and a sphinx_shell_host_t whose argument points to Callbacks' handle."""
    ffi, lib = binding.ffi, binding.lib
    for name in (*_NODE, *_DIRECTORIES, *_SHELL, *_APPLICATION):
        _connect(ffi, name)
    return (
        ffi.new(
            "sphinx_host_t *", {name: getattr(lib, f"on_{name}") for name in _NODE + _DIRECTORIES}
        ),
        ffi.new("sphinx_shell_host_t *", {name: getattr(lib, f"on_{name}") for name in _SHELL}),
    )


def _connect(ffi: Any, name: str) -> None:
    method = getattr(Directories if name in _DIRECTORIES else Callbacks, name)
    handle_at = -1 if name in _APPLICATION else 0
    failed = {"open": -errno.EIO, "read_directory": ffi.new("char[]", b"the host failed")}

    def call(*arguments: Any) -> Any:
        rest = list(arguments)
        callbacks = ffi.from_handle(ffi.cast("void **", rest.pop(handle_at))[0])
        try:
            return method(callbacks.directories if name in _DIRECTORIES else callbacks, *rest)
        except BaseException as error:
            callbacks.raised = callbacks.raised or error
            raise

    # C then goes on with a result that means failure
    ffi.def_extern(f"on_{name}", error=failed.get(name), onerror=lambda *_: None)(call)
