"""What a node needs from whoever runs it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from enum import Enum, auto

from ..model.directory import Entry
from ..model.endpoint import Endpoint


class Topic(Enum):
    """What an event's line is about."""

    MESSAGE = auto()
    TROUBLE = auto()
    NODE = auto()


class Host(ABC):
    keeps_history = False
    """Whether it takes the node's facts, with CNode.new_facts()."""
    hides_contents = False
    """Whether its lines leave out the messages and answers that go to a program."""

    @abstractmethod
    def now(self) -> int:
        """Milliseconds on a clock that never falls."""

    @abstractmethod
    def transmit(self, to: Endpoint, datagram: bytes) -> bool:
        """False if the datagram was not sent."""

    @abstractmethod
    def print(self, line: str) -> None: ...

    @abstractmethod
    def open(self, entry: Entry) -> None:
        """Start listening, or raise OSError."""

    @abstractmethod
    def close(self) -> None: ...

    def report(self, topic: Topic, line: str) -> None:
        """A line that no command has asked for."""
        self.print(line)

    def radio(self, on: bool) -> None:  # noqa: B027
        """A sensor in rounds needs its radio, or no longer. It is on after open()."""

    def keep_part(self, message: bytes, part: bytes | None) -> None:  # noqa: B027
        """A server has a new part of an unfinished long message, or with None is done with it."""

    def save_directory(self, signed: bytes) -> None:  # noqa: B027
        """The node has accepted it."""

    def stored_directory(self) -> bytes:
        """The last of those, as a board has it in flash."""
        return b""

    def take_message(self, recipient: int, data: bytes) -> bool:
        """One of `sphinx send`. True if the host will pass it to the node, and say so."""
        return False

    def counters(self) -> Mapping[str, int]:
        """What `sphinx stats` adds to the node's own."""
        return {}
