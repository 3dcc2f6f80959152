"""Takes a server's messages into its spool, and gives their senders the answers."""

import asyncio
import contextlib
import time
from collections.abc import Callable

from ....binding.node import NodeError
from ....model.errors import SphinxnetError
from ...linux import LinuxNode
from .store import OVERHEAD, Arrival, Item, Spool, SpoolError

STORED = b"ok"
SPAN_S = 10
"""What stands for a round with free routes, which have neither rounds nor periods."""
_RECORD_MIN = 11
"""The fewest bytes that a message takes in a packet of rounds."""
_TURN_MESSAGES = 256
"""More than a continuous node delivers between two writes."""


class Intake:
    """With `service_answers`, a sender gets what the service says, and else STORED."""

    def __init__(
        self,
        linux: LinuxNode,
        spool: Spool,
        limit_bytes: int,
        on_written: Callable[[], None],
        *,
        decode: bool,
        service_answers: bool,
    ) -> None:
        self._linux, self._spool, self._limit_bytes = linux, spool, limit_bytes
        self._on_written, self._decode, self._service_answers = on_written, decode, service_answers
        self._arrivals: list[Arrival] = []
        self._arrived_bytes = 0
        self._waiting: set[bytes] = set()
        """The messages whose senders can still get the service's answer."""
        self._disk_full = False

    @property
    def full(self) -> bool:
        return self._disk_full or self._at_limit

    @property
    def unwritten(self) -> bool:
        return bool(self._arrivals)

    @property
    def round_s(self) -> int:
        params = self._linux.directory.params
        return params.round_s or params.period_ms // 1000 or SPAN_S

    def open_for_s(self, round_: int) -> float:
        """How long that round can still get messages. A batch is written at once."""
        if self._in_rounds or round_ != self._present_round():
            return 0
        return -time.time() % self.round_s

    def takes_batch(self, packets: int) -> bool:
        size = self._linux.directory.params.data_size
        if self._has_room(packets * (size + OVERHEAD * (1 + size // _RECORD_MIN))):
            return True
        self._say_full("a batch is refused, so its senders keep their messages")
        return False

    def receive(self, message_id: bytes, data: bytes) -> bool:
        """No reply leaves the node before write() has run, so it may be given here."""
        node = self._linux.node
        if not self._spool.stored_before(message_id):
            if not self._in_rounds and not self._takes_message():
                self._say_full("a sender is told that its message has failed")
                node.reply_failed(message_id)
                return True
            arrived = self._present_round()
            sent = node.message_round if self._in_rounds else arrived
            self._arrivals.append(Arrival(message_id, sent, time.time(), data, arrived))
            self._arrived_bytes += len(data) + OVERHEAD
        if not self._service_answers:
            node.reply(message_id, STORED)
        return True

    def write(self) -> None:
        """After a failure the arrivals stay, so that no later call lets their ids pass either."""
        if not self._arrivals:
            return
        try:
            self._spool.add(self._arrivals, decode=self._decode)
        except SpoolError as error:
            raise SphinxnetError(
                f"{error}; the node stops, as it could acknowledge what it has not stored"
            ) from error
        ids = [arrival.id for arrival in self._arrivals]
        self._arrivals, self._arrived_bytes = [], 0
        if self._service_answers:
            # After answer_ms, the node acknowledges them by itself.
            self._waiting.update(ids)
            answer_s = self._linux.directory.params.answer_ms / 1000
            asyncio.get_running_loop().call_later(answer_s, self._waiting.difference_update, ids)
        self._on_written()

    def answer(self, item: Item, answer: bytes | None) -> None:
        """None if the service has refused it."""
        linux = self._linux
        if item.id not in self._waiting or linux.ended.is_set():
            return
        if answer and len(answer) > (limit := self._message_size):
            text = f"answer too large: it has more than {limit} bytes"
            linux.tally.warn("drop_answer_too_large", text)
            return  # the service has it, and "failed" would have it sent again: it will be "late"
        # The node may have stopped, or given the acknowledgement just now.
        with contextlib.suppress(NodeError), linux.transaction():
            if answer is None:
                linux.node.reply_failed(item.id)
            else:
                linux.node.reply(item.id, answer)

    @property
    def _in_rounds(self) -> bool:
        return self._linux.directory.rounds

    @property
    def _message_size(self) -> int:
        params = self._linux.directory.params
        return params.message_size or params.data_size

    @property
    def _at_limit(self) -> bool:
        return self._spool.used_bytes + self._arrived_bytes >= self._limit_bytes

    def _present_round(self) -> int:
        if not self._in_rounds:
            return int(time.time()) // self.round_s * self.round_s
        return self._arrivals[0].round if self._arrivals else self._linux.counters()["last_round"]

    def _takes_message(self) -> bool:
        if self._arrivals:  # the disk has been asked in this transaction
            return not self._at_limit
        return self._has_room(_TURN_MESSAGES * (self._message_size + OVERHEAD))

    def _has_room(self, size: int) -> bool:
        self._disk_full = not self._spool.disk_takes(size)
        return not self.full

    def _say_full(self, effect: str) -> None:
        what = f"the disk of {self._spool.path}" if self._disk_full else "the spool"
        self._linux.tally.warn("spool_full", f"{what} is full: {effect}")
