"""The wired side of a gateway, mix or server: rounds/wired.h. It does no I/O of its own."""

from collections.abc import Iterator
from itertools import count, takewhile
from types import ModuleType
from typing import Any, NamedTuple

from .node import CNode


class Request(NamedTuple):
    """For the host to send. It passes what comes back, or b"", to Wired.response()."""

    peer: int
    data: bytes
    deadline: int


class Response(NamedTuple):
    """For the host to send, unless it is empty."""

    peer: int
    data: bytes


class Batch:
    """For the host to open and commit. The keys before `period` are of no more use."""

    def __init__(self, lib: Any, node: Any, output: Any) -> None:
        self._lib, self._node, self._batch = lib, node, output.batch
        self.count: int = output.length
        self.period: int = output.period
        self.deadline: int = output.deadline

    def set_key(self, private_key: bytes) -> None:
        self._lib.sphinx_batch_set_key(self._batch, private_key)

    def open(self, first: int, count: int) -> None:
        """Threads may open ranges that are apart. It runs without the interpreter's lock."""
        self._lib.sphinx_batch_open(self._batch, first, count)

    def commit(self) -> None:
        batch, self._batch = self._batch, None
        self._lib.sphinx_wired_commit(self._node, batch)


class Wired:
    def __init__(self, binding: ModuleType, node: CNode) -> None:
        self._ffi, self._lib, self._node = binding.ffi, binding.lib, node.pointer

    def request_max(self, peer: int) -> int:
        return int(self._lib.sphinx_wired_request_max(self._node, peer))

    def response_max(self) -> int:
        return int(self._lib.sphinx_wired_response_max(self._node))

    def request(self, peer: int, data: bytes | bytearray) -> str | None:
        """Take a predecessor's batch, or return why not."""
        return self._input(self._lib.SPHINX_WIRED_REQUEST, peer, data)

    def response(self, peer: int, data: bytes | bytearray) -> str | None:
        """Take the successor's replies, or return why not."""
        return self._input(self._lib.SPHINX_WIRED_RESPONSE, peer, data)

    def outputs(self) -> Iterator[Request | Response | Batch]:
        """All that is to be done. Ask after each step and input, once the history is on disk."""
        out = self._ffi.new("sphinx_wired_output_t *")
        while self._lib.sphinx_wired_output(self._node, out):
            if out.kind == self._lib.SPHINX_WIRED_OPEN:
                yield Batch(self._lib, self._node, out)
            elif out.kind == self._lib.SPHINX_WIRED_REQUEST:
                yield Request(out.peer, self._ffi.buffer(out.data, out.length)[:], out.deadline)
            else:
                yield Response(out.peer, self._ffi.buffer(out.data, out.length)[:])

    def counters(self) -> dict[str, int]:
        """Empty unless the node has run as a mix or a server."""
        stats = self._lib.sphinx_wired_stats(self._node)
        fields = self._ffi.typeof("sphinx_wired_stats_t").fields if stats else []
        return {name: getattr(stats, name) for name, _ in fields}

    def origins(self) -> list[int]:
        """With `trace`, while a mix awaits its replies: where each packet that it sent came from.

        That is a member's id at the first mix, and else an index into the predecessor's request.
        """
        origins = (self._lib.sphinx_wired_origin(self._node, index) for index in count())
        return list(takewhile(lambda origin: origin >= 0, origins))

    def position(self, message_id: bytes) -> int:
        """While a server delivers a message: its index in the batch."""
        pointer = self._ffi.new("sphinx_id_t *", [message_id])
        return int(self._lib.sphinx_wired_position(self._node, pointer))

    def _input(self, kind: int, peer: int, data: bytes | bytearray) -> str | None:
        with self._ffi.from_buffer("uint8_t[]", data) as view:
            fault = self._lib.sphinx_wired_input(self._node, kind, peer, view, len(data))
        return self._ffi.string(fault).decode() if fault else None
