"""A file of fixed size that says which history is the node's latest. It is written in place, so a
full disk does not stop it.

    header  | version (1) | closed (1) | public key (32) | boot id (36) | the store's hash (32) |
            | directory's serial (4) | spare facts written (8) | CRC-32 (4) |
    spares  | fact (16) | CRC-32 (4) |   a ring of the latest durable facts, from byte 512

The spares stop second deliveries when the store is gone. All methods raise OSError.
"""

import fcntl
import os
import struct
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from . import facts

VERSION = 1
SPARES = 16_384
_HEADER = struct.Struct(">B?32s36s32sIQ")
_CRC_SIZE = 4
_RING, _ENTRY = 512, facts.SIZE + _CRC_SIZE


class Header(NamedTuple):
    closed: bool
    """Whether the store was synced after its last commit."""
    public_key: bytes
    boot_id: bytes
    end: bytes
    serial: int
    spares: int


def boot_id() -> bytes:
    return Path("/proc/sys/kernel/random/boot_id").read_bytes().strip()


def _checked(data: bytes) -> bytes:
    return data + zlib.crc32(data).to_bytes(_CRC_SIZE)


class Seal:
    def __init__(self, path: Path) -> None:
        """Opens or makes the file, for this process alone, or raises BlockingIOError."""
        self.path, self.existed = path, os.path.lexists(path)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        self._file = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            os.posix_fallocate(self._file, 0, size := _RING + SPARES * _ENTRY)
            contents = os.pread(self._file, size, 0)
        except OSError:
            os.close(self._file)
            raise
        version, *fields = _HEADER.unpack_from(contents)
        sound = version == VERSION and contents.startswith(_checked(contents[: _HEADER.size]))
        self.found = Header(*fields) if sound else None
        self._written = self.found.spares if self.found else 0
        starts = (_RING + (self._written + n) % SPARES * _ENTRY for n in range(SPARES))
        entries = (contents[start : start + _ENTRY] for start in starts if contents[start])
        self.spares = [e[: facts.SIZE] for e in entries if e == _checked(e[: facts.SIZE])]
        """As the file had them, the oldest first."""

    def write(self, header: Header, spares: Iterable[bytes] = (), *, sync: bool = False) -> None:
        for fact in spares:
            self._put(_checked(fact), _RING + self._written % SPARES * _ENTRY)
            self._written += 1
            sync = True
        self._put(_checked(_HEADER.pack(VERSION, *header._replace(spares=self._written))), 0)
        if sync:
            os.fdatasync(self._file)

    def close(self) -> None:
        os.close(self._file)

    def _put(self, data: bytes, offset: int) -> None:
        while data:
            done = os.pwrite(self._file, data, offset)
            data, offset = data[done:], offset + done
