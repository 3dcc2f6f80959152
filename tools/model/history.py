"""A node's state file, whose empty form is keygen's proof that a key has never served.

Whoever starts the node takes the file away. One that is not empty comes from a Linux node that kept
its history in this file; node/history migrates it.
"""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import cbor2

from . import files
from .directory import Entry
from .errors import SphinxnetError
from .folder import Folder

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

    def save(self, path: Path, *, sync: bool = True) -> None:
        files.write(path, self.encode(), private=True, sync=sync)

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


def hand_over(folder: Folder, entry: Entry) -> bool:
    """Record that a key goes into use where the folder cannot follow. True if it is unused."""
    seals = folder.seal_files(entry)
    used = folder.journal_file(entry).exists() or any(
        entry.public_key in files.read(seal) for seal in seals if seal.exists()
    )
    files.write(seals[0], entry.public_key, private=True)  # no history matches this seal
    path = folder.state_file(entry)
    blank = path.exists() and History.take(path, entry.public_key) == History(entry.public_key)
    return blank and not used
