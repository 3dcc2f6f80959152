"""The channel as the medium of RIOT native nodes, which send their frames in ZEP over UDP."""

import asyncio
import socket
import sys

from ..model import mac
from ..model.errors import SphinxnetError
from .channel import Channel, Station

_HEADER_SIZE = 32
_DATA, _HELLO = b"EX\x02\x01", b"EX\x02\xff"
_RADIO_CHANNEL = 26
_BUFFER_BYTES = 4 << 20
_SO_RXQ_OVFL = 40  # Linux then says with each datagram how many it has dropped


class Medium:
    """Listens on ::1. socket_zep announces each long address that it takes in a hello."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._stations: dict[int, Station] = {}
        self._header = _DATA + bytes([_RADIO_CHANNEL, 0, 0, 1, 255]) + bytes(22)
        self._socket = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
        self._socket.setsockopt(socket.SOL_SOCKET, _SO_RXQ_OVFL, 1)
        self._socket.bind(("::1", 0))
        self.address = f"[::1]:{self._socket.getsockname()[1]}"
        asyncio.get_running_loop().add_reader(self._socket, self._read)

    def close(self) -> None:
        asyncio.get_running_loop().remove_reader(self._socket)
        self._socket.close()

    def _read(self) -> None:
        datagram, notes, _, (_, port, *_) = self._socket.recvmsg(
            _HEADER_SIZE + mac.FRAME_MAX, socket.CMSG_SPACE(4)
        )
        for *_, count in notes:
            raise SphinxnetError(
                f"this machine is too busy: it lost {int.from_bytes(count, sys.byteorder)} frames "
                "on their way into the simulated channel"
            )
        header, body = datagram[:_HEADER_SIZE], datagram[_HEADER_SIZE:]
        if port not in self._stations:
            self._stations[port] = Station(lambda frame: self._deliver(port, frame))
        station = self._stations[port]
        if header.startswith(_HELLO):
            for old in [a for a, s in self._channel.stations.items() if s is station]:
                del self._channel.stations[old]
            self._channel.stations[body] = station
        elif header.startswith(_DATA) and mac.parse(body):
            self._header = header[:-1]  # has the radio channel that the image was built for
            self._channel.send(station, body)

    def _deliver(self, port: int, frame: bytes) -> None:
        self._socket.sendto(self._header + bytes([len(frame)]) + frame, ("::1", port))
