"""What an engine needs from whoever runs it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

from ..model.directory import Entry
from ..model.endpoint import Endpoint


class Host(ABC):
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

    def counters(self) -> Mapping[str, int]:
        """What `sphinx stats` adds to the engine's own."""
        return {}
