"""A stand-in for the network, between the nodes of one process.

With it a node runs under its entry in the directory, though this machine lacks that address.
"""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ..model.directory import Entry
from ..model.endpoint import Endpoint

Receiver = Callable[[Endpoint, bytes], None]
"""Takes a datagram, and where it comes from."""


class Switch:
    """Carries datagrams by their endpoints. One that nobody waits for is lost, as with UDP."""

    def __init__(self) -> None:
        self.receivers: dict[Endpoint, Receiver] = {}
        self.elsewhere: Callable[[Endpoint, Endpoint, bytes], None] = lambda *_: None
        """Takes the source, the destination and the datagram, if no receiver is there."""

    def send(self, source: Endpoint, to: Endpoint, datagram: bytes) -> None:
        asyncio.get_running_loop().call_soon(self._deliver, source, to, datagram)

    def _deliver(self, source: Endpoint, to: Endpoint, datagram: bytes) -> None:
        if receiver := self.receivers.get(to):
            receiver(source, datagram)
        else:
            self.elsewhere(source, to, datagram)


class Plug:
    """A node's transport on a switch."""

    def __init__(self, switch: Switch, endpoint: Endpoint, receiver: Receiver) -> None:
        self._switch, self._endpoint = switch, endpoint
        self.waiting: list[tuple[Endpoint, bytes]] = []
        """What the node has transmitted since the last flush, and to whom."""
        switch.receivers[endpoint] = receiver

    def flush(self) -> None:
        for to, datagram in self.waiting:
            self._switch.send(self._endpoint, to, datagram)
        self.waiting.clear()

    def counters(self) -> dict[str, int]:
        return {}

    def close(self) -> None:
        del self._switch.receivers[self._endpoint]


@dataclass(frozen=True)
class Detour:
    """Where a node's traffic goes, if not to the addresses in the directory."""

    switch: Switch | None = None
    """For all of its datagrams."""
    ports: Mapping[str, int] = field(default_factory=dict)
    """For the links of a cascade: the port on 127.0.0.1 at which a node listens, by its name."""

    def locate(self, entry: Entry) -> tuple[str, int]:
        """The host and the port at which a node listens."""
        if entry.name in self.ports:
            return "127.0.0.1", self.ports[entry.name]
        return entry.host or str(entry.endpoint.ip), entry.endpoint.port


DIRECT = Detour()
