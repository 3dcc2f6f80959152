"""The facts of a history in SQLite, one row for each commit.

Each row has a hash of itself and all before it, as SQLite notices neither a changed byte nor a
write-ahead log that has lost its end. Commits are not synced: they outlive the process, and the
seal says whether they have had to outlive the machine.
"""

import contextlib
import hashlib
import os
import sqlite3
from pathlib import Path
from typing import NamedTuple

from ...model.errors import SphinxnetError
from . import facts

VERSION = 1
_SIZE_MAX = 256 << 20


class Contents(NamedTuple):
    facts: bytes
    ends: tuple[bytes, ...]
    """The hashes that a seal may have: a crash can come between the last commit and its seal.
    There are none if the file is damaged, and the facts are then those before the damage."""


def _hash(before: bytes, added: bytes) -> bytes:
    return hashlib.sha256(before + added).digest()


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    database = sqlite3.connect(
        f"{path.absolute().as_uri()}?mode={mode}", uri=True, isolation_level=None, timeout=0
    )
    try:
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
        database.execute("PRAGMA synchronous = OFF")
    except sqlite3.Error:
        database.close()
        raise
    return database


def read(path: Path) -> Contents:
    """Raises SphinxnetError for a later format, which must not be overwritten."""
    rows: list[bytes] = []
    ends: tuple[bytes, ...] = ()
    try:
        if path.stat().st_size > _SIZE_MAX:
            return Contents(b"", ())
        with contextlib.closing(_connect(path, "rw")) as database:
            tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master")]
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > VERSION and f"log_v{version}" in tables:
                raise SphinxnetError(f"{path} has the unknown format version {version}")
            query = "SELECT before, records, after FROM log_v1 ORDER BY rowid"
            for before, added, after in database.execute(query):
                if _hash(before, added) != after or (ends and ends[1] != before):
                    return Contents(b"".join(rows), ())
                rows.append(added[: len(added) // facts.SIZE * facts.SIZE])
                ends = (before, after)
    except (OSError, sqlite3.Error, TypeError, UnicodeError, MemoryError):
        ends = ()
    return Contents(b"".join(rows), ends)


class Store:
    """Its methods raise OSError or sqlite3.Error."""

    def __init__(self, path: Path, before: bytes, first: bytes, *, anew: bool) -> None:
        """Replaces what the file has by the facts `first`; with `anew`, the file itself."""
        self._path = path
        if anew:
            for suffix in ("-wal", "-journal", ""):
                Path(f"{path}{suffix}").unlink(missing_ok=True)
            path.parent.mkdir(mode=0o700, exist_ok=True)
            path.touch(mode=0o600)
        self._database = _connect(path, "rw")
        self.end = before
        try:
            self._database.execute("PRAGMA journal_mode = WAL")
            self._database.execute(f"PRAGMA user_version = {VERSION}")
            self._database.execute("CREATE TABLE IF NOT EXISTS log_v1 (before, records, after)")
            self.replace(first)
        except sqlite3.Error:
            self._database.close()
            raise

    def replace(self, whole: bytes) -> None:
        with self._database:
            self._database.execute("BEGIN")
            self._database.execute("DELETE FROM log_v1")
            self.append(whole)

    def append(self, added: bytes) -> None:
        after = _hash(self.end, added)
        self._database.execute("INSERT INTO log_v1 VALUES (?, ?, ?)", (self.end, added, after))
        self.end = after

    def abandon(self) -> None:
        self._database.close()

    def close(self) -> None:
        """Leave it so that it outlives the machine."""
        with contextlib.closing(self._database):
            self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        with self._path.open("rb") as file:
            os.fsync(file.fileno())
