"""What a client has been given to send, until its engine can take that without losing any.

In rounds and in a cascade an engine sends one packet at each tick, and keeps only its latest
messages. So they are handed over at that pace, and never at that of the results: whoever delays one
client's results would see which stream pauses. In rounds they also wait while the engine is full of
messages that the whole group has yet to get through.
"""

import errno
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate

from ..binding import CNode, Result
from ..binding.node import NodeError
from ..model.directory import Role
from ..model.directory.params import PART_HEADER, RECORD_EXTRA
from ..model.errors import Discarded, SphinxnetError

FEW = 8
"""Up to so many waiting messages each get a packet, and so their answers. More share packets."""

BULK = 4
"""In a cascade, while more packets than these wait, some periods are left for repeats."""

_REFUSALS = (errno.ENXIO, errno.ESTALE)
"""The network does not know the node; its directory has expired."""


@dataclass(eq=False)
class Message:
    recipient: int
    data: bytes
    on_refusal: Callable[[SphinxnetError], None]
    on_result: Callable[[Result], None] | None = None
    on_accepted: Callable[[bytes], None] = lambda message_id: None
    needs_answer: bool = False
    """In rounds, only the first message in a packet gets one."""
    shares: bool = False


class Outbox:
    """Call it only inside a transaction of the node."""

    def __init__(self, node: CNode) -> None:
        self._node = node
        self._waiting: deque[Message] = deque()
        self._owed = Fraction(0)
        """Packets that the engine has yet to fill with what it was given."""
        self._has_news = False
        """Whether a message has come since the last tick."""
        self._held_ticks = 0

    def __len__(self) -> int:
        return len(self._waiting)

    @property
    def is_paced(self) -> bool:
        params = self._node.directory.params
        return params.rounds or params.cascade

    @property
    def is_held(self) -> bool:
        """A group begins by dropping what its members have accepted, so first messages wait."""
        params = self._node.directory.params
        # A cascade's message lives for `tries` periods, so it ends even if the network never works.
        is_patient = params.rounds or self._held_ticks < 2 * params.tries
        return is_patient and self._is_starting()

    def takes(self, sender: Role, recipient: int, data: bytes) -> bool:
        """False if the message is for the engine to take or to refuse at once."""
        if not self._node.running or not self.is_paced:
            return False
        directory = self._node.directory
        server = directory.by_id.get(recipient)
        is_valid = server and server.roles & Role.SERVER and sender & Role.CLIENT
        return bool(is_valid) and len(data) <= directory.params.message_size

    def add(self, message: Message) -> bool:
        """True if it has to wait."""
        self._has_news = True
        self._waiting.append(message)
        self.review()
        if len(self._waiting) == 1:
            self._fill()
        elif len(self._waiting) > FEW:
            for index in range(-1, -FEW - 2, -1):
                self._waiting[index].shares = not self._waiting[index].needs_answer
        return bool(self._waiting)

    def add_to_tick(self, message: Message) -> None:
        """It goes in the open tick whatever waits, as it does at the group's other members."""
        message.shares = True
        try:
            self.hand_over(message)
        except NodeError as error:
            if error.errno != errno.ENOBUFS:
                raise
            self.add(message)

    def hand_over(self, message: Message) -> None:
        """Raises SphinxnetError."""
        message.on_accepted(self._node.send(message.recipient, message.data, message.on_result))
        self._owed += self._packets(message) if self.is_paced else 0

    def withdraw(self, message: Message) -> None:
        if message in self._waiting:
            self._waiting.remove(message)

    def open_tick(self) -> None:
        self._held_ticks = self._held_ticks + 1 if self._waiting and self._is_starting() else 0
        self._fill()

    def close_tick(self, start: int) -> None:
        """A cascade's message has few tries, and a client that is always busy never catches up.
        So bulk rests in every fourth period. A steady sender does not, or it would fall behind."""
        params = self._node.directory.params
        may_rest = not params.rounds and not self._has_news and start // params.epoch_s % 4 == 0
        if not (may_rest and self._is_bulk()):
            self._owed = max(Fraction(0), self._owed - 1)
        self._has_news = False

    def review(self) -> None:
        """Lets go of all that waits, if no tick will take it."""
        if not self._waiting:
            return
        status = self._node.status()
        if status.running and status.obstacle not in _REFUSALS and self.is_paced:
            return
        while self._waiting:
            message = self._waiting.popleft()
            if not status.running:
                message.on_refusal(Discarded("the node stopped before it sent the message"))
            elif status.obstacle in _REFUSALS:
                message.on_refusal(NodeError(status.obstacle, self._node.strerror(status.obstacle)))
            else:
                self._try(message)

    def _is_starting(self) -> bool:
        return self._node.status().obstacle in (errno.ETIME, errno.EINPROGRESS)

    def _is_bulk(self) -> bool:
        return any(total > BULK for total in accumulate(map(self._packets, self._waiting)))

    def _fill(self) -> None:
        if not self._waiting or self.is_held:
            return
        while self._waiting and self._has_room_for(self._waiting[0]):
            self._try(self._waiting.popleft())

    def _has_room_for(self, message: Message) -> bool:
        if self._owed and self._owed + self._packets(message) > 1:
            return False
        params, length = self._node.directory.params, len(message.data)
        # at most so much, as even a short message may go as a part
        size = length + params.packets_for(length) * (RECORD_EXTRA + PART_HEADER)
        return not params.rounds or size <= self._node.status().backlog.room

    def _try(self, message: Message) -> None:
        try:
            self.hand_over(message)
        except SphinxnetError as error:
            message.on_refusal(error)

    def _packets(self, message: Message) -> Fraction:
        params, length = self._node.directory.params, len(message.data)
        if params.rounds and message.shares and length <= params.data_size:
            return Fraction(RECORD_EXTRA + length, RECORD_EXTRA + params.data_size)
        return Fraction(params.packets_for(length))
