"""A stand-in for the network, between the nodes of one process.

With it a node runs under its entry in the directory, though this machine lacks that address.
"""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ..model.directory import Entry
from ..model.endpoint import Endpoint
from ..model.plan.member import default_endpoint

Receiver = Callable[[Endpoint, bytes], None]
"""Takes a datagram, and where it comes from."""


def stand_in(entry: Entry) -> Endpoint:
    """A node's endpoint on a switch or a modelled channel. A sensor's entry need not have one."""
    return entry.endpoint if entry.endpoint.port else default_endpoint(entry.id)


def is_loopback(entry: Entry) -> bool:
    return entry.host == "localhost" if entry.host else entry.endpoint.ip.is_loopback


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

    def __init__(self, switch: Switch, entry: Entry, receiver: Receiver) -> None:
        self._switch, self._endpoint = switch, stand_in(entry)
        self.waiting: list[tuple[Endpoint, bytes]] = []
        """What the node has transmitted since the last flush, and to whom."""
        switch.receivers[self._endpoint] = receiver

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
    confined: bool = False
    """A node on another machine, as a later directory may bring, is not called."""

    def locate(self, entry: Entry) -> tuple[str, int]:
        """The host and the port at which a node listens."""
        if entry.name in self.ports or (self.confined and not is_loopback(entry)):
            return "127.0.0.1", self.ports.get(entry.name, 0)
        return entry.host or str(entry.endpoint.ip), entry.endpoint.port


DIRECT = Detour()
