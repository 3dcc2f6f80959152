"""What GNRC does between the radio and a socket, with its limits."""

import asyncio
import itertools
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from ..model import lowpan, mac
from ..model.endpoint import Endpoint
from .channel import Channel, Station

_REASSEMBLY_TIMEOUT_S = 1


@dataclass
class _Partial:
    pieces: dict[int, lowpan.Piece]
    latest: float


class Stack:
    def __init__(self, channel: Channel, address: bytes, reassembly_slots: int) -> None:
        self.sockets: dict[int, Callable[[Endpoint, bytes], None]] = {}
        self.drops: Counter[str] = Counter()
        self.is_router = False
        """Whether it takes broadcasts, which are all for routers."""
        self._channel = channel
        self._address = address
        self._slots = reassembly_slots
        self._loop = asyncio.get_running_loop()
        self._idle = asyncio.Event()
        self.station = channel.stations[address] = Station(self._receive, self._idle.set)
        self._partial: dict[tuple[bytes, int], _Partial] = {}
        self._tags, self._sequence = itertools.count(1), itertools.count()

    def counters(self) -> dict[str, int]:
        """Named as on RIOT."""
        self._expire()
        names = ("queue_full", "reassembly_full", "lone_fragments")
        counts = {"radio": self.station.failures} | {name: self.drops[name] for name in names}
        return {f"drop_gnrc_{name}": count for name, count in counts.items()}

    async def send(self, port: int, to: Endpoint, datagram: bytes) -> None:
        """Returns when the last frame has gone."""
        self.queue(port, to, datagram)
        self._idle.clear()
        await self._idle.wait()

    def queue(self, port: int, to: Endpoint, datagram: bytes) -> None:
        destination = None if to == lowpan.ALL_ROUTERS else lowpan.radio_address(to)
        source = lowpan.link_local(self._address, port)
        frames = [
            mac.build(self._address, destination, next(self._sequence), payload)
            for payload in lowpan.cut(source, to, datagram, next(self._tags))
        ]
        self._channel.send(self.station, *frames)

    def _receive(self, data: bytes) -> None:
        frame = mac.parse(data)
        if not frame or not (frame.destination or self.is_router):
            return
        if not (piece := lowpan.parse(frame.payload)):
            return
        whole = piece if piece.tag is None else self._reassemble((frame.source, piece.tag), piece)
        if whole and whole.ports and (socket := self.sockets.get(whole.ports[1])):
            socket(lowpan.link_local(frame.source, whole.ports[0]), whole.data)

    def _reassemble(self, key: tuple[bytes, int], piece: lowpan.Piece) -> lowpan.Piece | None:
        self._expire()
        if key not in self._partial and len(self._partial) == self._slots:
            self.drops["reassembly_full"] += 1
            self._discard(next(iter(self._partial)))
        # put back at the end, so the first entry is always the stalest
        pieces = self._partial.pop(key).pieces if key in self._partial else {}
        pieces[piece.offset] = piece
        if sum(len(p.data) for p in pieces.values()) < piece.size:
            self._partial[key] = _Partial(pieces, self._loop.time())
            return None
        return pieces[0]._replace(data=b"".join(pieces[offset].data for offset in sorted(pieces)))

    def _expire(self) -> None:
        for key, partial in list(self._partial.items()):
            if self._loop.time() - partial.latest > _REASSEMBLY_TIMEOUT_S:
                self._discard(key)

    def _discard(self, key: tuple[bytes, int]) -> None:
        self.drops["lone_fragments"] += len(self._partial.pop(key).pieces)
