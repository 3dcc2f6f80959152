"""A border router's part in a network of rounds, played on the modelled channel."""

import asyncio
from collections.abc import Callable, Mapping

from ..model import lowpan
from ..model.endpoint import Endpoint
from .channel import Channel
from .stack import Stack

_REASSEMBLY_SLOTS = 8


class Router:
    """On the radio it has the lower half of the gateway's address."""

    def __init__(self, channel: Channel, gateway: Endpoint, uplink_ms: float) -> None:
        self.uplink: Callable[[Endpoint, bytes], None] = lambda *_: None
        """Takes each datagram to the gateway."""
        self._port, self._delay_s = lowpan.ALL_ROUTERS.port, uplink_ms / 1000
        self._loop = asyncio.get_running_loop()
        self._stack = Stack(channel, lowpan.radio_address(gateway), _REASSEMBLY_SLOTS)
        self._stack.is_router = True
        self._stack.sockets[self._port] = self._receive

    def send(self, sensor: Endpoint, datagram: bytes) -> None:
        self._stack.queue(self._port, sensor, datagram)

    def counters(self) -> Mapping[str, int]:
        return self._stack.counters()

    def _receive(self, sensor: Endpoint, datagram: bytes) -> None:
        self._loop.call_later(self._delay_s, self.uplink, sensor, datagram)
