"""UDP between link-local addresses in 6LoWPAN (RFC 4944 and 6282), cut up as GNRC does it."""

import struct
from typing import NamedTuple

from . import mac
from .endpoint import Endpoint

ALL_ROUTERS = Endpoint.parse("[ff02::2]:61621")
"""Where sensors seek their gateway."""

_LINK_LOCAL = b"\xfe\x80" + bytes(6)
_HEADERS = 48  # IPv6 and UDP, uncompressed
_IPHC = b"\x7e\x33"  # all of the IPv6 header follows from the frame; hop limit 64
_IPHC_ALL_ROUTERS = b"\x7e\x3b\x02"
_UDP = 17
_FIRST, _NEXT = 0xC0, 0xE0
_FIRST_DATA, _NEXT_DATA = 88, 96


class Piece(NamedTuple):
    """What one frame has of a UDP payload."""

    tag: int | None
    """None if it is the whole."""
    size: int
    offset: int
    data: bytes
    ports: tuple[int, int] | None
    """Source and destination; only the first piece has them."""


def eui64(endpoint: Endpoint) -> bytes | None:
    """The radio's address; None unless the endpoint is link-local."""
    return radio_address(endpoint) if endpoint.address.startswith(_LINK_LOCAL) else None


def radio_address(endpoint: Endpoint) -> bytes:
    """Of a node that is known to be on the radio, whatever its prefix."""
    return _flip(endpoint.address[8:])


def link_local(radio_address: bytes, port: int) -> Endpoint:
    return Endpoint(_LINK_LOCAL + _flip(radio_address), port)


def cut(source: Endpoint, to: Endpoint, datagram: bytes, tag: int) -> list[bytes]:
    """The payloads of a datagram's frames."""
    iphc = _IPHC_ALL_ROUTERS if to == ALL_ROUTERS else _IPHC
    header = iphc + _ports(source.port, to.port) + _checksum(source, to, datagram)
    if len(header) + len(datagram) <= mac.PAYLOAD_MAX:
        return [header + datagram]
    size = _HEADERS + len(datagram)
    first = struct.pack(">HH", _FIRST << 8 | size, tag % 0x10000) + header + datagram[:_FIRST_DATA]
    return [first] + [
        struct.pack(">HHB", _NEXT << 8 | size, tag % 0x10000, (_HEADERS + offset) // 8)
        + datagram[offset : offset + _NEXT_DATA]
        for offset in range(_FIRST_DATA, len(datagram), _NEXT_DATA)
    ]


def parse(payload: bytes) -> Piece | None:
    """None for anything else, such as a router solicitation."""
    if len(payload) < 6:
        return None
    dispatch = payload[0] & 0xF8
    if dispatch not in (_FIRST, _NEXT):
        return _parse_first(payload, None, None)
    word, tag, offset = struct.unpack_from(">HHB", payload)
    size = (word & 0x7FF) - _HEADERS
    if dispatch == _FIRST:
        return _parse_first(payload[4:], tag, size)
    return Piece(tag, size, 8 * offset - _HEADERS, payload[5:], None)


def _parse_first(payload: bytes, tag: int | None, size: int | None) -> Piece | None:
    if payload.startswith(_IPHC_ALL_ROUTERS):
        payload = _IPHC + payload.removeprefix(_IPHC_ALL_ROUTERS)
    if len(payload) < 9 or payload[:2] != _IPHC or payload[2] & 0xFC != 0xF0:
        return None
    match payload[2] & 3:
        case 0:
            ports, end = (int.from_bytes(payload[3:5]), int.from_bytes(payload[5:7])), 7
        case 1:
            ports, end = (int.from_bytes(payload[3:5]), 0xF000 | payload[5]), 6
        case 2:
            ports, end = (0xF000 | payload[3], int.from_bytes(payload[4:6])), 6
        case _:
            ports, end = (0xF0B0 | payload[3] >> 4, 0xF0B0 | payload[3] & 15), 4
    data = payload[end + 2 :]
    return Piece(tag, len(data) if size is None else size, 0, data, ports)


def _flip(identifier: bytes) -> bytes:
    return bytes([identifier[0] ^ 2]) + identifier[1:]


def _ports(source: int, destination: int) -> bytes:
    if source >> 4 == destination >> 4 == 0xF0B:
        return bytes([0xF3, (source & 15) << 4 | destination & 15])
    return struct.pack(">BHH", 0xF0, source, destination)


def _checksum(source: Endpoint, to: Endpoint, datagram: bytes) -> bytes:
    header = struct.pack(">HHHH", source.port, to.port, 8 + len(datagram), 0)
    return checksum(source.address, to.address, _UDP, header + datagram)


def checksum(source: bytes, to: bytes, protocol: int, segment: bytes) -> bytes:
    """Of UDP or ICMPv6, with its field zero. With the right checksum there, it is all ones."""
    words = source + to + segment + bytes(len(segment) % 2)
    # 2^16 is 1 modulo 65535, so this is the ones' complement sum of the 16-bit words
    return (0xFFFF - (int.from_bytes(words) + protocol + len(segment)) % 0xFFFF).to_bytes(2)
