"""802.15.4 data frames with one PAN id and a long source address."""

import binascii
from typing import NamedTuple

PAN_ID = 0x0023
FRAME_MAX = 127
_FCS_SIZE = 2
_CONTROL = b"\x61\xdc"  # data, ACK request, one PAN id, version 2006, long addresses
_BROADCAST_CONTROL, _EVERYONE = b"\x41\xd8", b"\xff\xff"  # no ACK, and a short destination
PAYLOAD_MAX = FRAME_MAX - 21 - _FCS_SIZE

_MIRROR = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class Frame(NamedTuple):
    source: bytes
    """An EUI-64, most significant byte first."""
    destination: bytes | None
    """None for a broadcast."""
    payload: bytes


def build(source: bytes, destination: bytes | None, sequence: int, payload: bytes) -> bytes:
    control = _CONTROL if destination else _BROADCAST_CONTROL
    header = control + bytes([sequence % 256]) + PAN_ID.to_bytes(2, "little")
    body = header + (destination or _EVERYONE)[::-1] + source[::-1] + payload
    # the standard's CRC is XMODEM's with every byte mirrored
    crc = binascii.crc_hqx(body.translate(_MIRROR), 0)
    return body + crc.to_bytes(2).translate(_MIRROR)


def parse(frame: bytes) -> Frame | None:
    """None for any other kind of frame."""
    if len(frame) < 17 or frame[0] & 0x4F != 0x41 or frame[1] & 0xC8 != 0xC8:
        return None
    if frame[1] & 0x04:
        return Frame(frame[20:12:-1], frame[12:4:-1], frame[21:-_FCS_SIZE])
    return Frame(frame[14:6:-1], None, frame[15:-_FCS_SIZE])


def airtime_us(frame_size: int) -> int:
    """At 250 kbit/s, with the preamble, the delimiter and the length."""
    return 32 * (6 + frame_size)
