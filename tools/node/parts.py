"""The parts of the long messages that a server has yet to complete, on disk.

A part is acknowledged as it comes, and its sender does not repeat it. So it has to outlive the
server's process. The file exists only once a part has come. SQLite overwrites what is deleted.
"""

import contextlib
import sqlite3
from pathlib import Path

from ..binding import CNode
from .tally import Tally

_TABLE = "parts_v1"
_SCHEMA = f"""
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS {_TABLE} (message BLOB NOT NULL, part BLOB NOT NULL);
    CREATE INDEX IF NOT EXISTS by_message ON {_TABLE} (message);
"""

_Statement = tuple[str, tuple[bytes, ...]]


class StoredParts:
    """A file that fails costs those messages at a restart, and their senders are told so."""

    def __init__(self, path: Path, tally: Tally) -> None:
        self._path, self._tally = path, tally
        self._changes: list[_Statement] = []

    def restore(self, node: CNode) -> None:
        """In the host's open(). What the node refuses, as after a change of sizes, is deleted."""
        query = f"SELECT message, part FROM {_TABLE} ORDER BY rowid"
        rows = self._run([(query, ())]) if self._path.exists() else []
        for message in {message for message, part in rows if not node.restore_part(part)}:
            self.note(message, None)
        self.write()

    def note(self, message: bytes, part: bytes | None) -> None:
        """A new part, or with None the end of its message."""
        if part:
            self._changes.append((f"INSERT INTO {_TABLE} VALUES (?, ?)", (message, part)))
        else:
            self._changes.append((f"DELETE FROM {_TABLE} WHERE message = ?", (message,)))

    def write(self) -> None:
        """Before the history has the parts' ids, as that would drop their copies after a crash."""
        changes, self._changes = self._changes, []
        if changes:
            self._run(changes)

    def _run(self, statements: list[_Statement]) -> list[tuple[bytes, bytes]]:
        """In one transaction. Returns the rows that they select."""
        try:
            self._path.touch(mode=0o600)
            with contextlib.closing(sqlite3.connect(self._path)) as database, database:
                database.executescript(_SCHEMA)
                return [row for each in statements for row in database.execute(*each)]
        except (OSError, sqlite3.Error) as error:
            self._tally.warn("parts_failed", f"cannot use {self._path}: {error}")
            if type(error) is sqlite3.DatabaseError:  # it is damaged, and would fail for ever
                with contextlib.suppress(OSError):
                    self._path.unlink()
            return []
