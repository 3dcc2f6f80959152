"""How a Linux node reaches its peers."""

from typing import Protocol


class Transport(Protocol):
    """It listens from its construction, which raises OSError if it cannot."""

    def flush(self) -> None:
        """Send what the node has for it. The history behind that has been stored."""

    def counters(self) -> dict[str, int]:
        """What it adds to `sphinx stats`."""

    def close(self) -> None: ...
