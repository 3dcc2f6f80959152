"""The host on a border router's uplink (docs/guides/routing.md), in the runner itself.

It answers for fe80::1 and takes what the router relays, so a run needs no interface or address
of the machine's, and no privileges on a testbed's front end.
"""

import asyncio
import struct
from collections.abc import Callable
from ipaddress import IPv6Address

from ..model.endpoint import Endpoint
from ..model.errors import SphinxnetError
from ..model.lowpan import ALL_ROUTERS, checksum

_OWN_MAC, _IPV6 = bytes.fromhex("020000000001"), b"\x86\xdd"
_HOST, _ROUTER = IPv6Address("fe80::1").packed, IPv6Address("fe80::2").packed
_SOLICITED, _SOLICITED_MAC = IPv6Address("ff02::1:ff00:2").packed, bytes.fromhex("3333ff000002")
_HEADERS = struct.Struct(">6s6s2sIHBB16s16s")
_UDP_HEADER = struct.Struct(">HHHH")
_UDP, _ICMP = 17, 58
_CHECKSUM_AT = {_UDP: 6, _ICMP: 2}
# RFC 4861, 4.3 and 4.4. Each is followed by the target and an option with the sender's MAC address
_SOLICITATION, _ADVERTISEMENT = bytes([135]) + bytes(7), bytes([136, 0, 0, 0, 0xE0, 0, 0, 0])
_SOURCE_MAC, _TARGET_MAC = b"\x01\x01" + _OWN_MAC, b"\x02\x01" + _OWN_MAC
_ASKING_GAP_S = 0.5
_RELAY_PORT, _RELAY_VERSION = 61622, b"\x01"
_RELAY_HEADER = struct.Struct(">c8s")


class UplinkHost:
    def __init__(self, send_frame: Callable[[bytes], object]) -> None:
        self.uplink: Callable[[Endpoint, bytes], None] = lambda *_: None
        """Takes each datagram to the gateway."""
        self._send_frame = send_frame
        self._router_mac = _SOLICITED_MAC
        self.found = False

    async def find_router(self, timeout_s: float) -> None:
        """Asking also tells the router our MAC address."""
        for _ in range(round(timeout_s / _ASKING_GAP_S) + 1):
            self._send(
                _SOLICITED_MAC, _HOST, _SOLICITED, _ICMP, _SOLICITATION + _ROUTER + _SOURCE_MAC
            )
            await asyncio.sleep(_ASKING_GAP_S)
            if self.found:
                return
        raise SphinxnetError(f"the border router has not answered on its uplink in {timeout_s:g} s")

    def send(self, sensor: Endpoint, datagram: bytes) -> None:
        data = _RELAY_HEADER.pack(_RELAY_VERSION, sensor.address[8:]) + datagram
        header = _UDP_HEADER.pack(_RELAY_PORT, _RELAY_PORT, _UDP_HEADER.size + len(data), 0)
        self._send(self._router_mac, _HOST, _ROUTER, _UDP, header + data)

    def receive(self, frame: bytes) -> None:
        """Takes any bytes. What is damaged or for others is dropped."""
        if len(frame) < _HEADERS.size + _UDP_HEADER.size:
            return
        _, mac, kind, _, length, protocol, _, source, to = _HEADERS.unpack_from(frame)
        segment = frame[_HEADERS.size :][:length]
        if kind != _IPV6 or length < 8 or checksum(source, to, protocol, segment) != b"\xff\xff":
            return
        if protocol == _UDP:
            to_port, data = _UDP_HEADER.unpack_from(segment)[1], segment[_UDP_HEADER.size :]
            is_relayed = data.startswith(_RELAY_VERSION) and len(data) > _RELAY_HEADER.size
            if (to, to_port) == (_HOST, _RELAY_PORT) and is_relayed:
                self._router_mac = mac
                sensor = Endpoint(_HOST[:8] + _RELAY_HEADER.unpack_from(data)[1], ALL_ROUTERS.port)
                self.uplink(sensor, data[_RELAY_HEADER.size :])
        elif protocol == _ICMP and (segment[0], segment[8:24]) == (_SOLICITATION[0], _HOST):
            self._send(mac, _HOST, source, _ICMP, _ADVERTISEMENT + _HOST + _TARGET_MAC)
        elif protocol == _ICMP and (segment[0], segment[8:24]) == (_ADVERTISEMENT[0], _ROUTER):
            self.found = True

    def _send(self, mac: bytes, source: bytes, to: bytes, protocol: int, segment: bytes) -> None:
        at = _CHECKSUM_AT[protocol]
        segment = segment[:at] + checksum(source, to, protocol, segment) + segment[at + 2 :]
        hops = 255 if protocol == _ICMP else 64
        fields = mac, _OWN_MAC, _IPV6, 6 << 28, len(segment), protocol, hops, source, to
        self._send_frame(_HEADERS.pack(*fields) + segment)
