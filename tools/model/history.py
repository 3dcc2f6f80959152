"""A node's state file: the proof of what its key has done, which spares it a wait at start.

keygen writes an empty history. Whoever starts the node takes the file away, and a Linux node
writes it again when it stops. So after a crash there is none, and no stale one; a Linux node then
falls back on its journal.
"""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import cbor2

from . import files
from .errors import SphinxnetError

VERSION = 1
_CHECKSUM_SIZE = 32


@dataclass(frozen=True)
class History:
    public_key: bytes
    epoch: int = 0
    """The latest epoch that the node has been in; 0 if it has never run."""
    first_epoch: int = 0
    tags: tuple[tuple[int, ...], tuple[int, ...]] = ((), ())
    """Of the even and the odd epoch."""
    ids: tuple[bytes, ...] = ()
    """Of the delivered messages, oldest first."""

    def encode(self) -> bytes:
        body = cbor2.dumps(
            [VERSION, self.public_key, self.epoch, self.first_epoch, self.tags, self.ids]
        )
        return body + hashlib.sha256(body).digest()

    def save(self, path: Path) -> None:
        files.write(path, self.encode(), private=True)

    @classmethod
    def read(cls, path: Path, public_key: bytes) -> "History":
        return cls.decode(files.read(path), public_key, path)

    @classmethod
    def decode(cls, contents: bytes, public_key: bytes, path: Path) -> "History":
        body, checksum = contents[:-_CHECKSUM_SIZE], contents[-_CHECKSUM_SIZE:]
        if hashlib.sha256(body).digest() != checksum:
            raise SphinxnetError(f"{path} is damaged")
        version, *fields = cbor2.loads(body)
        if version != VERSION:
            raise SphinxnetError(f"{path} has the unknown format version {version}")
        owner, epoch, first_epoch, (even, odd), ids = fields
        if owner != public_key:
            raise SphinxnetError(f"{path} belongs to another key")
        return cls(owner, epoch, first_epoch, (tuple(even), tuple(odd)), tuple(ids))

    @classmethod
    def take(cls, path: Path, public_key: bytes) -> "History":
        history = cls.read(path, public_key)
        files.remove(path)
        return history
