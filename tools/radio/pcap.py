"""Captures of 802.15.4 frames with their checksums, as Wireshark reads them."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from ..model import mac

_LINK_TYPE = 195
_HEADER = struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, mac.FRAME_MAX, _LINK_TYPE)
_RECORD = struct.Struct("<IIII")


class Writer:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        file.write(_HEADER)

    def write(self, time_us: int, frame: bytes) -> None:
        self._file.write(_RECORD.pack(*divmod(time_us, 1_000_000), len(frame), len(frame)) + frame)


def read(path: Path) -> Iterator[tuple[float, bytes]]:
    """The seconds and bytes of each frame that a Writer wrote."""
    with path.open("rb") as file:
        file.seek(len(_HEADER))
        while record := file.read(_RECORD.size):
            seconds, microseconds, size, _ = _RECORD.unpack(record)
            yield seconds + microseconds / 1e6, file.read(size)
