"""The wired side of a gateway, mix or server: rounds/wired.h. It does no I/O of its own."""

from collections.abc import Iterator
from enum import IntEnum
from itertools import count, takewhile
from types import ModuleType
from typing import Any, NamedTuple

from .node import CNode


class Outcome(IntEnum):
    """sphinx_outcome_t: how a round has ended."""

    TAKEN = 0
    REFUSED = 1
    WRONG_SUM = 2
    OTHER_SERIAL = 3
    TOO_SMALL = 4
    WRONG_COUNT = 5
    NO_KEY = 6
    TOO_LATE = 7
    NO_RESPONSE = 8
    NO_REQUEST = 9
    TOO_EARLY = 10
    EXPIRED = 11


class Report(NamedTuple):
    """A round that has ended at this node."""

    round: int
    outcome: Outcome
    place: int
    """Where a round was lost: from 0 for the first mix to the number of mixes for the server."""
    packets_in: int
    packets_out: int
    groups: int
    admitted: int
    """At a mix: the groups, and how many of them were in the batch."""
    load: int
    """At a mix or the server: per cent of the server's time that a round has needed."""


class Standing(IntEnum):
    """sphinx_standing_t: how a group fared in the first mix's last round."""

    ADMITTED = 0
    INCOMPLETE = 1
    WAITING = 2
    SUSPECTED = 3
    SHUT_OUT = 4
    SHED = 5


class Presence(NamedTuple):
    """What a gateway or the first mix knows of a member. A round of 0 is none since the start."""

    id: int
    gateway: int
    heard: int
    """The last round in which it joined or uploaded."""
    present: int
    """The last in which its packet came."""
    battery_low: bool
    standing: Standing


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

    def refuse(self) -> None:
        """At the server, before the commit: deliver nothing, so that the senders repeat it all."""
        self._lib.sphinx_batch_refuse(self._batch)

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

    def reports(self) -> Iterator[Report]:
        """The rounds that have ended since the last call, up to the latest 16."""
        r = self._ffi.new("sphinx_report_t *")
        while self._lib.sphinx_wired_report(self._node, r):
            fate = Outcome(r.fate.outcome), r.fate.place
            sizes = r.packets_in, r.packets_out, r.groups, r.admitted
            yield Report(r.round, *fate, *sizes, r.load)

    def members(self) -> Iterator[Presence]:
        """By rising id. Only a gateway and the first mix have any."""
        p = self._ffi.new("sphinx_presence_t *")
        for index in count():
            if not self._lib.sphinx_wired_presence(self._node, index, p):
                return
            yield Presence(p.id, p.gateway, p.heard, p.present, p.battery_low, Standing(p.standing))

    def origins(self) -> list[int]:
        """With `trace`, while a mix awaits its replies: where each packet that it sent came from.

        That is a member's id at the first mix, and else an index into the predecessor's request.
        """
        origins = (self._lib.sphinx_wired_origin(self._node, index) for index in count())
        return list(takewhile(lambda origin: origin >= 0, origins))

    def position(self, message_id: bytes) -> int:
        """While a server delivers a message: its packet's index in the batch."""
        pointer = self._ffi.new("sphinx_id_t *", [message_id])
        return int(self._lib.sphinx_wired_position(self._node, pointer))

    def _input(self, kind: int, peer: int, data: bytes | bytearray) -> str | None:
        with self._ffi.from_buffer("uint8_t[]", data) as view:
            fault = self._lib.sphinx_wired_input(self._node, kind, peer, view, len(data))
        return self._ffi.string(fault).decode() if fault else None
