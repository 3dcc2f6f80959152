"""The one owner of a node's history on disk, from a start to the next stop."""

import contextlib
import logging
import os
import sqlite3
import time
from collections.abc import Callable

from ...binding import CNode
from ...model import files
from ...model.directory import Entry
from ...model.errors import SphinxnetError
from ...model.folder import Folder
from ...model.history import History
from ..tally import Tally
from . import facts, migrate, seal, store

RETRY_S = 1
_COMPACT_BYTES = 1 << 20
_NO_STORE = bytes(32)
_log = logging.getLogger("sphinxnet")


class DiskHistory:
    """Make it in the host's open(). All that it raises is a SphinxnetError that ends the node."""

    def __init__(
        self,
        folder: Folder,
        entry: Entry,
        node: CNode,
        tally: Tally,
        before_commit: Callable[[], None] = lambda: None,
    ) -> None:
        self._before_commit = before_commit
        self._folder, self._entry, self._node, self._tally = folder, entry, node, tally
        self._path = folder.history_file(entry)
        self._seal = self._open_seal()
        self._store: store.Store | None = None
        self._retry_at = 0.0
        self._room = 0
        self._begun = False
        self.failing = False
        """The store cannot be written. The node goes on, but a restart would have to wait."""
        try:
            self._header = self._restore()
            self._write_seal(sync=True)
        except BaseException:
            self._seal.close()
            raise

    def commit(self) -> None:
        """Store the node's new facts. Call it before anything of the same steps gets out."""
        self._before_commit()
        added = self._node.new_facts()
        serial = self._node.directory.serial
        spares = list(facts.durable(added))
        try:
            if self._store and len(added) < self._room:
                if not added and serial == self._header.serial:
                    return
                self._store.append(added)
                self._room -= len(added)
            elif self._store or time.monotonic() >= self._retry_at:
                spares = self._rewrite(spares)
            elif not added:
                return
        except (OSError, sqlite3.Error) as error:
            self._fail(error)
        sync = serial != self._header.serial
        end = self._store.end if self._store else _NO_STORE
        self._header = self._header._replace(end=end, serial=serial)
        self._write_seal(spares, sync=sync)
        if self._store and not self._begun:
            self._begun = True
            for path in (
                self._folder.state_file(self._entry),
                self._folder.journal_file(self._entry),
            ):
                with contextlib.suppress(SphinxnetError):  # the seal outranks what stays
                    files.remove(path)

    def close(self) -> None:
        try:
            self._retry_at = 0
            self.commit()
            if self._store:
                self._store.close()
                self._header = self._header._replace(closed=True)
                self._write_seal(sync=True)
        except (OSError, sqlite3.Error) as error:
            self._fail(error)
        finally:
            if self._store:
                self._store.abandon()
            self._seal.close()

    def _open_seal(self) -> seal.Seal:
        causes = []
        self._sealed_before = [
            p for p in self._folder.seal_files(self._entry) if os.path.lexists(p)
        ]
        for path in self._folder.seal_files(self._entry):
            try:
                return seal.Seal(path)
            except BlockingIOError:
                raise SphinxnetError(f"{self._entry.name} is running already") from None
            except OSError as error:
                causes.append(f"{path}: {error.strerror}")
        raise SphinxnetError(f"cannot keep the node's history: {'; '.join(causes)}")

    def _restore(self) -> seal.Header:
        key, found, serial = self._entry.public_key, self._seal.found, self._node.directory.serial
        own = found if found and found.public_key == key else None
        if own and own.serial > serial:
            raise SphinxnetError(
                f"{self._folder.directory_file} has serial {serial}, "
                f"but the node has accepted {own.serial}: give it the latest directory"
            )
        kept = store.read(self._path)
        older, older_complete = self._older_files()
        sealed = bool(
            own and own.end in kept.ends and (own.closed or own.boot_id == seal.boot_id())
        )
        self._reuse_file = bool(kept.ends)

        if sealed and not older:
            history, complete = kept.facts, True
        else:
            history = b"".join([*facts.durable(kept.facts), *self._seal.spares])
            rekeyed = found is not None and own is None
            if rekeyed:  # packets for the old key cannot be replayed, but its messages can come
                history = b"".join(r for r in facts.durable(history) if r[0] != facts.EPOCHS)
            first_run = rekeyed or not (self._sealed_before or os.path.lexists(self._path))
            history, complete = history + older, first_run and older_complete
            if not first_run:
                _log.warning("%s is not the node's whole history", self._path)
        self._node.import_history(history, complete=complete)
        end = own.end if own and sealed and not older else os.urandom(len(_NO_STORE))
        return seal.Header(False, key, seal.boot_id(), end, serial, 0)

    def _older_files(self) -> tuple[bytes, bool]:
        """The facts of a state file and a journal, and whether they claim to be all there is."""
        key, history, complete = self._entry.public_key, b"", False
        state, journal = (
            self._folder.state_file(self._entry),
            self._folder.journal_file(self._entry),
        )
        for path in state, journal:
            try:
                if os.path.lexists(path) and path == state:
                    history, complete = migrate.from_history(History.read(path, key)), True
                elif os.path.lexists(path):
                    complete = False
                    history += migrate.from_journal(path, key)
            except SphinxnetError as error:
                _log.warning("%s; the node does without it", error)
        return history, complete

    def _rewrite(self, spares: list[bytes]) -> list[bytes]:
        """Replace the store's rows by the node's export. Returns what the seal lacks."""
        whole = self._node.export_history()
        if whole is None:
            return spares
        self._room = max(_COMPACT_BYTES, len(whole))
        if self._store:
            self._store.replace(whole)
            return spares
        if not self._begun:
            known = set(self._seal.spares)
            spares[:] = [fact for fact in facts.durable(whole) if fact not in known]
        anew, self._reuse_file = not self._reuse_file, False
        before = os.urandom(len(_NO_STORE)) if self.failing else self._header.end
        self._store = store.Store(self._path, before, whole, anew=anew)
        if self.failing:
            self.failing = False
            _log.warning("%s is written again", self._path)
        return spares

    def _fail(self, error: Exception) -> None:
        if self._store:
            self._store.abandon()
        self._store, self.failing = None, True
        self._retry_at = time.monotonic() + RETRY_S
        cause = error.strerror if isinstance(error, OSError) else str(error)
        self._tally.warn(
            "history_failed",
            f"cannot write {self._path}: {cause}; until it can, a restart has to wait",
        )

    def _write_seal(self, spares: list[bytes] | None = None, *, sync: bool) -> None:
        try:
            self._seal.write(self._header, spares or (), sync=sync)
        except OSError as error:
            with contextlib.suppress(OSError):  # an outdated seal must not vouch for a store
                self._path.unlink()
            raise SphinxnetError(
                f"cannot write {self._seal.path}: {error.strerror}; "
                "the node stops, as it could let replays through"
            ) from error
