"""Keeps what a node's key has done on disk: in a journal while it runs, then in the state file."""

import logging

from ..binding import CNode
from ..binding.node import Mark
from ..model import files
from ..model.directory import Entry
from ..model.errors import SphinxnetError
from ..model.folder import Folder
from ..model.history import History
from . import journal

_log = logging.getLogger("sphinxnet")


class State:
    """For one run of the engine, from its start to its stop."""

    def __init__(self, folder: Folder, entry: Entry, engine: CNode) -> None:
        self._file, self._journal = folder.state_file(entry), folder.journal_file(entry)
        self._key = entry.public_key
        self._engine = engine
        self._mark: Mark | None = None
        self._recording = True

    def restore(self) -> None:
        history = None
        try:
            if self._file.exists():
                history = History.take(self._file, self._key)
            elif self._journal.exists():
                history = journal.read(self._journal, self._key)
        except (SphinxnetError, OSError) as error:
            _log.warning("%s; the node starts without its history", error)
        self._engine.restore(history)

    def record(self) -> None:
        """Call before anything that a step has accepted can leave the node.

        Raises SphinxnetError if an outdated journal stays behind. The node must then stop.
        """
        mark = self._engine.mark()
        if not self._recording or mark == self._mark:
            return
        since = self._mark if self._mark and self._mark.epochs == mark.epochs else None
        if history := self._engine.history(self._key, since):
            try:
                (journal.append if since else journal.begin)(self._journal, history)
                self._mark = mark
            except SphinxnetError as error:
                self._remove_journal()
                self._recording = False
                _log.warning("%s; a crash would now lose the node's history", error)

    def save(self) -> None:
        try:
            if history := self._engine.history(self._key):
                history.save(self._file)
                self._remove_journal()
        except SphinxnetError as error:
            _log.warning("%s; the node will start as after a crash", error)

    def _remove_journal(self) -> None:
        # one that cannot be seen now is no safer than one that cannot be removed
        try:
            self._journal.lstat()
        except (FileNotFoundError, NotADirectoryError):
            return
        except OSError as error:
            raise SphinxnetError(f"cannot reach {self._journal}: {error.strerror}") from error
        files.remove(self._journal)
