"""The directories that a node keeps in state/, so that a restart goes on where it stopped."""

import contextlib
import logging
import time

from ..binding import CDirectory, CNode, _linux  # type: ignore[attr-defined]
from ..model import files
from ..model.directory import Directory, Form, Trust
from ..model.directory.decode import decode
from ..model.errors import SphinxnetError
from ..model.folder import Folder

_log = logging.getLogger("sphinxnet")


class KeptDirectories:
    """The latest that it has accepted and, while that waits for its start, the one in force."""

    def __init__(self, folder: Folder, name: str, node: CNode) -> None:
        """Raises SphinxnetError."""
        self._node, self._trust, self._given = node, folder.trust(), folder.directory()
        self._path = folder.accepted_file(self._given.find(name))
        self._in_force_path = self._path.with_suffix(".in-force")
        self._accepted, self._waiting = b"", list[bytes]()
        self._has_in_force = self._in_force_path.exists()
        with contextlib.suppress(SphinxnetError):
            self._accepted = files.read(self._path)

    def choose(self, name: str) -> None:
        """Give the node the directory to start with. Raises SphinxnetError."""
        self._node.trust(self._trust.anchor)
        if not self._take_one_in_force(name):
            self._take_latest()

    def started(self) -> None:
        """Only a running node lets a directory wait."""
        waiting, self._waiting = self._waiting, []
        for signed in waiting:
            try:
                self._node.load(signed)
            except SphinxnetError as error:
                _log.warning("%s", error)
        self.save((self._node.next_directory or self._node.directory).signed)

    def save(self, signed: bytes) -> None:
        """Before the node takes it."""
        if signed == self._accepted:
            return
        self._accepted = signed
        try:
            if self._node.running and self._node.directory.routes:
                self._has_in_force = True
                files.write(self._in_force_path, self._node.directory.signed, private=True)
            files.write(self._path, signed, private=True)
        except SphinxnetError as error:
            _log.warning("%s; a restart needs this directory in the folder", error)

    def check_offer(self, signed: bytes) -> None:
        """Raises SphinxnetError unless it is a newer file, whole enough to restart from.

        The node also takes forms that are partly unsigned or lack the packet keys, which is right
        from its operator only. And it would not miss the links of the chain that it has passed.
        """
        latest = self._node.next_directory or self._node.directory
        try:
            if self._trust.read(signed, Form.FILE).serial <= latest.serial:
                raise SphinxnetError("it is not newer than the node's")
        except SphinxnetError as error:
            raise SphinxnetError(f"directory refused: {error}") from error

    def tidy(self) -> None:
        """After a change-over, not even a clock that is set back brings the old routes again."""
        if self._has_in_force and not self._node.next_directory:
            self._has_in_force = False
            with contextlib.suppress(SphinxnetError):
                files.remove(self._in_force_path)

    def _take_one_in_force(self, name: str) -> bool:
        if not self._given.routes or not self._accepted:
            return False
        known = []
        with contextlib.suppress(SphinxnetError):
            known.append(accepted := self._trust.read(self._accepted))
            known.append(self._trust.read(files.read(self._in_force_path)))
        if not known or accepted.network_id != self._given.network_id:
            return False
        later = sorted({d.serial: d for d in (self._given, accepted)}.items())
        current = next((directory for directory in known if _has_begun(directory)), None)
        if not current or _has_begun(later[-1][1]) or not self._has_own_key(current, name):
            return False
        self._node.set_directory(CDirectory(_linux.ffi, current))
        self._waiting = [d.signed for serial, d in later if serial > current.serial]
        return True

    def _has_own_key(self, directory: Directory, name: str) -> bool:
        """A node that has been given a new key has no use for the routes of its old one."""
        entry = directory.get(name)
        return entry is not None and entry.public_key == self._given.find(name).public_key

    def _take_latest(self) -> None:
        """A restart takes no directory that a reload would refuse."""
        given = CDirectory(_linux.ffi, self._given)
        if self._accepted != self._given.signed and self._take_accepted():
            try:
                self._check_signers()
                self._node.set_directory(given)
            except SphinxnetError as error:
                if not self._given.routes or self._given.serial >= self._node.directory.serial:
                    _log.warning("%s; the node goes on with %s", error, self._path)
        else:
            self._node.set_directory(given)

    def _check_signers(self) -> None:
        """authority.pub names the first authorities, whom the node may have seen replaced."""
        try:
            self._node.trusted.verify(self._given)
        except SphinxnetError as error:
            raise SphinxnetError(f"directory refused: {error}") from error

    def _take_accepted(self) -> bool:
        if not self._accepted:
            return False
        with contextlib.suppress(SphinxnetError):  # it may be of an earlier network
            self._node.load(self._accepted)
            return True
        with contextlib.suppress(SphinxnetError):
            # What came over the air has no chain. The node has followed that link by link.
            found, given = decode(self._accepted), self._given
            newer = found.network_id == given.network_id and found.serial > given.serial
            if newer and found.routes and found.form != Form.FILE:
                self._node.restore(Trust(b"").after(found), self._accepted)
                return True
        return False


def _has_begun(directory: Directory) -> bool:
    return not directory.routes or directory.routes.start <= time.time()
