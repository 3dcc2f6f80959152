"""A board with the border router's image: ethos on its serial line, and IPv6 inside that."""

import struct
from ipaddress import IPv6Address

from sphinxnet.model.endpoint import Endpoint
from sphinxnet.model.lowpan import checksum

MAC = b"\x7e\x7d\x00\x00\x00\x02"
"""With the two bytes that ethos must escape."""
OWN, HOST = IPv6Address("fe80::2").packed, IPv6Address("fe80::1").packed
RADIO_PORT, RELAY_PORT = 61621, 61622


class Router:
    """Like RIOT's, it must find the host's MAC address again after each boot."""

    def __init__(self, board, air):
        self._board, self._air = board, air
        self._host_mac, self._frame, self._escaped = None, None, False

    async def boot(self):
        self._air["router"], self._host_mac = self, None
        self._board.write(
            b"\x7e\x7e\x7d\x22" + MAC.replace(b"\x7e\x7d", b"\x7d\x5e\x7d\x5d") + b"\x7e"
        )
        self._board.write(b"\x7e\x7d\x21border_router: ready\n\x7e")

    async def halt(self):
        self._air.pop("router", None)

    def take(self, data):
        for byte in data:
            if byte == 0x7E:
                if self._frame is not None:
                    self._receive(bytes(self._frame))
                self._frame = bytearray() if self._frame is None else None
            elif self._frame is not None and byte != 0x7D:
                self._frame.append(byte ^ 0x20 * self._escaped)
            self._escaped = byte == 0x7D

    def forward(self, source, datagram):
        if self._host_mac:
            data = b"\x01" + source.address[8:] + datagram
            header = struct.pack(">HHHH", RELAY_PORT, RELAY_PORT, 8 + len(data), 0)
            self._send(OWN, HOST, 17, header + data, 6)
        else:
            self._send(OWN, HOST, 58, b"\x87" + bytes(7) + HOST, 2)

    def _receive(self, frame):
        protocol, source, to, segment = frame[20], frame[22:38], frame[38:54], frame[54:]
        assert checksum(source, to, protocol, segment) == b"\xff\xff"
        if protocol == 17:
            assert (frame[:6], to, segment[8]) == (MAC, OWN, 1)
            assert struct.unpack_from(">HH", segment) == (RELAY_PORT, RELAY_PORT)
            if sensor := self._air.get(Endpoint(OWN[:8] + segment[9:17], RADIO_PORT)):
                sensor.receive(Endpoint.parse(f"[fe80::1:0]:{RADIO_PORT}"), segment[17:])
        else:
            self._host_mac = segment[26:32]
            if segment[0] == 135 and segment[8:24] == OWN:
                self._send(OWN, source, 58, b"\x88\0\0\0\xe0\0\0\0" + OWN, 2)

    def _send(self, source, to, protocol, segment, checksum_at):
        segment = bytearray(segment)
        segment[checksum_at : checksum_at + 2] = checksum(source, to, protocol, bytes(segment))
        header = struct.pack(">IHBB", 6 << 28, len(segment), protocol, 255) + source + to
        frame = (self._host_mac or b"\x33\x33\xff\0\0\1") + MAC + b"\x86\xdd" + header + segment
        escaped = frame.replace(b"\x7d", b"\x7d\x5d").replace(b"\x7e", b"\x7d\x5e")
        self._board.write(b"\x7e" + escaped + b"\x7e")
