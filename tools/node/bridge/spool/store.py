"""The spool's file, in SQLite.

    outbox    what waits for the service, in the order of arrival
    inbox     with --decode: messages whose round has yet to be turned into figures
    at_broker the items that an MQTT session may hold, and whether they are released
    series    with --decode: each zone and name that is published
    last_ids  the ids of the latest write of each of the last runs

A new message is synced, as its acknowledgement follows. Other changes only outlive the process: a
power cut may undo the last of them, which repeats a delivery and loses none.
"""

import contextlib
import hashlib
import os
import secrets
import sqlite3
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cbor2

from ....model.errors import SphinxnetError

VERSION = 1
OVERHEAD = 64
"""The bytes that an item counts for besides its data."""

_RUNS_KEPT = 16
_MARGIN_BYTES = 256 << 10
_SETTINGS = ("locking_mode = EXCLUSIVE", "secure_delete = ON", "temp_store = MEMORY")
_SCHEMA = f"""
    PRAGMA auto_vacuum = FULL;
    PRAGMA journal_mode = WAL;
    BEGIN;
    CREATE TABLE about (name TEXT);
    INSERT INTO about VALUES (lower(hex(randomblob(7))));
    CREATE TABLE outbox (
        number INTEGER PRIMARY KEY AUTOINCREMENT, id, time, arrived, data, topic, retain
    );
    CREATE TABLE inbox (id, time, arrived, data, round);
    CREATE TABLE at_broker (number INTEGER PRIMARY KEY, released);
    CREATE TABLE series (
        zone, name, kind, unit, seen, announced, stated, punctual, PRIMARY KEY (zone, name)
    );
    CREATE TABLE last_ids (run INTEGER PRIMARY KEY, ids);
    PRAGMA user_version = {VERSION};
    COMMIT;
"""
_INTO_OUTBOX = "INSERT INTO outbox (id, time, arrived, data, topic, retain)"


class SpoolError(SphinxnetError):
    pass


class Arrival(NamedTuple):
    id: bytes
    time: int
    """The round in which its sender accepted it, in Unix seconds."""
    arrived: float
    data: bytes
    round: int
    """The one in which it arrived."""


class Publication(NamedTuple):
    """What --decode makes of messages."""

    topic: str
    data: bytes
    time: int
    retain: bool = False


class Series(NamedTuple):
    zone: str
    name: str
    kind: str
    unit: str
    seen: int
    """Its latest round."""
    announced: bool = False
    """Whether the broker should still have its discovery."""
    stated: int = 0
    """The round of the figure that is its state."""
    punctual: bool = False
    """Whether a reading of it has ever come in time."""


class Item(NamedTuple):
    """A message or a publication in the outbox."""

    number: int
    id: bytes
    time: int
    arrived: float
    data: bytes
    topic: str | None
    """None for a message, which goes where the URL says."""
    retain: bool

    @property
    def key(self) -> str:
        """The same at every try, and another for every other item."""
        return hashlib.sha256(self.number.to_bytes(8) + self.id).hexdigest()[:32]


class Spool:
    """All methods raise SpoolError."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._unwiped = True
        with self._errors("open"), contextlib.ExitStack() as undo:
            path.parent.mkdir(mode=0o700, exist_ok=True)
            path.touch(mode=0o600)
            self._database = sqlite3.connect(path, isolation_level=None, timeout=0)
            undo.callback(self._database.close)
            self._prepare()
            self.name: str = self._value("SELECT name FROM about")
            """Random, and the same for as long as the file lives."""
            self._measure()
            self._run = self._value("SELECT ifnull(max(run), 0) + 1 FROM last_ids")
            self._last_ids = {
                message_id
                for (ids,) in self._database.execute("SELECT ids FROM last_ids")
                for message_id in cbor2.loads(ids)
            }
            undo.pop_all()

    def close(self) -> None:
        self._database.close()

    def disk_takes(self, size: int) -> bool:
        """Whether the disk has room for items that count for `size` bytes."""
        needed = 2 * size + _MARGIN_BYTES  # once in the log, and once in place
        try:
            # Unlike the free space that the file system states, this also meets a quota.
            with tempfile.TemporaryFile(dir=self.path.parent, buffering=0) as probe:
                os.posix_fallocate(probe.fileno(), self.path.stat().st_size, needed)
        except OSError:
            return False
        return True

    def stored_before(self, message_id: bytes) -> bool:
        """The history drops all other copies. But it is written second, so after a crash it may
        lack the ids of one write."""
        return message_id in self._last_ids

    def add(self, arrivals: Sequence[Arrival], *, decode: bool) -> None:
        with self._writing(sync=True) as write:
            if decode:
                write.executemany("INSERT INTO inbox VALUES (?, ?, ?, ?, ?)", arrivals)
            else:
                rows = (arrival[:4] for arrival in arrivals)
                write.executemany(f"{_INTO_OUTBOX} VALUES (?, ?, ?, ?, NULL, 0)", rows)
            ids = cbor2.dumps([arrival.id for arrival in arrivals])
            write.execute("REPLACE INTO last_ids VALUES (?, ?)", (self._run, ids))
            write.execute("DELETE FROM last_ids WHERE run <= ?", (self._run - _RUNS_KEPT,))
        self._count(arrivals, 1)

    def first(self, count: int, after: int = 0) -> list[Item]:
        query = "SELECT * FROM outbox WHERE number > ? ORDER BY number LIMIT ?"
        with self._errors("read"):
            return list(map(Item._make, self._database.execute(query, (after, count))))

    def remove(self, items: Sequence[Item]) -> None:
        numbers = [(item.number,) for item in items]
        with self._writing() as write:
            write.executemany("DELETE FROM outbox WHERE number = ?", numbers)
            write.executemany("DELETE FROM at_broker WHERE number = ?", numbers)
        self._count(items, -1)
        self._unwiped = True

    def wipe(self) -> None:
        """A removed row is overwritten with zeros, but the write-ahead log has it until now."""
        if self._unwiped:
            with self._errors("write"):
                self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            self._unwiped = False

    def age_s(self) -> int:
        """Of the oldest that waits."""
        oldest = time.time()
        with self._errors("read"):
            for table in ("outbox", "inbox"):
                query = f"SELECT arrived FROM {table} ORDER BY rowid LIMIT 1"
                oldest = min(oldest, self._value(query) or oldest)
        return int(time.time() - oldest)

    def at_broker(self) -> dict[int, bool]:
        """By an item's number: whether it has been released."""
        with self._errors("read"):
            return dict(self._database.execute("SELECT * FROM at_broker"))

    def note_at_broker(self, items: Iterable[Item], *, released: bool) -> None:
        rows = ((item.number, released) for item in items)
        with self._writing() as write:
            write.executemany("REPLACE INTO at_broker VALUES (?, ?)", rows)

    def note_not_at_broker(self, numbers: Iterable[int]) -> None:
        with self._writing() as write:
            write.executemany("DELETE FROM at_broker WHERE number = ?", ((n,) for n in numbers))

    def forget_announcements(self) -> None:
        with self._writing() as write:
            write.execute("UPDATE series SET announced = 0 WHERE announced")

    def has_publications(self) -> bool:
        with self._errors("read"):
            return bool(self._value("SELECT 1 FROM outbox WHERE topic IS NOT NULL LIMIT 1"))

    def oldest_round(self) -> int | None:
        """In the inbox."""
        with self._errors("read"):
            found: int | None = self._value("SELECT round FROM inbox ORDER BY rowid LIMIT 1")
        return found

    def arrivals(self, round_: int) -> dict[int, Arrival]:
        """Those in the inbox, by their rows."""
        query = "SELECT rowid, * FROM inbox WHERE round = ? ORDER BY rowid"
        with self._errors("read"):
            return {row: Arrival(*rest) for row, *rest in self._database.execute(query, (round_,))}

    def series(self) -> list[Series]:
        with self._errors("read"):
            return list(map(Series._make, self._database.execute("SELECT * FROM series")))

    def exchange(
        self,
        arrivals: dict[int, Arrival],
        publications: Sequence[Publication],
        series: Iterable[Series],
    ) -> None:
        """Put what a round has become in the place of its messages, in one step."""
        arrived = min(arrival.arrived for arrival in arrivals.values())
        rows = (
            (secrets.token_bytes(8), p.time, arrived, p.data, p.topic, p.retain)
            for p in publications
        )
        with self._writing() as write:
            write.executemany("DELETE FROM inbox WHERE rowid = ?", ((row,) for row in arrivals))
            write.executemany(f"{_INTO_OUTBOX} VALUES (?, ?, ?, ?, ?, ?)", rows)
            write.execute("DELETE FROM series")
            write.executemany("INSERT INTO series VALUES (?, ?, ?, ?, ?, ?, ?, ?)", series)
        self._count(list(arrivals.values()), -1)
        self._count(publications, 1)
        self._unwiped = True

    def skip_decoding(self) -> None:
        """What an earlier run with --decode has left in the inbox goes out as it is."""
        if self.oldest_round() is not None:
            with self._writing() as write:
                columns = "id, time, arrived, data, NULL, 0"
                write.execute(f"{_INTO_OUTBOX} SELECT {columns} FROM inbox ORDER BY rowid")
                write.execute("DELETE FROM inbox")

    def _prepare(self) -> None:
        for setting in _SETTINGS:
            self._database.execute(f"PRAGMA {setting}")
        version = self._value("PRAGMA user_version")
        if version == 0:
            self._database.executescript(_SCHEMA)
        elif version != VERSION:
            raise SpoolError(f"{self.path} has the unknown format version {version}")
        elif self._value("PRAGMA quick_check(1)") != "ok":
            raise SpoolError(f"{self.path} is damaged: move it away to start without it")

    def _measure(self) -> None:
        both = "SELECT length(data) AS size FROM outbox UNION ALL SELECT length(data) FROM inbox"
        count, size = self._database.execute(
            f"SELECT count(*), total(size) FROM ({both})"
        ).fetchone()
        self.depth: int = count
        self.used_bytes: int = int(size) + count * OVERHEAD

    def _count(self, rows: Sequence[Arrival | Item | Publication], sign: int) -> None:
        self.depth += sign * len(rows)
        self.used_bytes += sign * sum(len(row.data) + OVERHEAD for row in rows)

    def _value(self, query: str) -> Any:
        """The first of the first row; None without one."""
        return (self._database.execute(query).fetchone() or (None,))[0]

    @contextlib.contextmanager
    def _writing(self, *, sync: bool = False) -> Iterator[sqlite3.Connection]:
        with self._errors("write"), self._database:
            self._database.execute(f"PRAGMA synchronous = {'FULL' if sync else 'NORMAL'}")
            self._database.execute("BEGIN")
            yield self._database

    @contextlib.contextmanager
    def _errors(self, verb: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SpoolError(f"cannot {verb} {self.path}: {error.strerror}") from error
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", None)
            if code == sqlite3.SQLITE_BUSY:
                text = f"{self.path} is in use: the node is running already"
            elif code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                text = f"{self.path} is damaged: move it away to start without it"
            else:
                text = f"cannot {verb} {self.path}: {error}"
            raise SpoolError(text) from error
