"""The one owner of the directories in state/, so that a restart goes on where the node stopped.

    NAME.directory   the latest that the node has accepted
    NAME.in-force    while the routes of that wait for their start: one with the routes in force

The files follow the node: whatever it holds is written, again and again until that works.
"""

import contextlib
import logging
import time
from collections.abc import Iterator
from pathlib import Path

from ..binding import CDirectory, CNode, _linux  # type: ignore[attr-defined]
from ..model import files, pem
from ..model.directory import SIZE_MAX, Directory, Form, Trust
from ..model.directory.decode import decode
from ..model.directory.interim import interim
from ..model.errors import SphinxnetError
from ..model.folder import Folder
from .history import RETRY_S
from .tally import Tally

_log = logging.getLogger("sphinxnet")


class KeptDirectories:
    def __init__(self, folder: Folder, name: str, node: CNode, tally: Tally) -> None:
        """Gives the node its directories and its key. Raises SphinxnetError."""
        self._folder, self._node, self._tally = folder, node, tally
        self._trust, self._given = folder.trust(), folder.directory()
        entry = self._given.find(name)
        self._latest_path = folder.accepted_file(entry)
        self._in_force_path = self._latest_path.with_suffix(".in-force")
        self._stored = {path: _read(path) for path in (self._latest_path, self._in_force_path)}
        self._stored_at_change: int | None = None
        self._retry_at = 0.0
        self.failing = False
        """The files lag behind the node, and store() has to be called again."""

        node.trust(self._trust.anchor)
        accepted = self._take_latest()
        # The key may be in the routes in force alone, or in the latest alone.
        suite, key = pem.read(folder.key_file(entry), self._given.suite)
        self._public_key = suite.public_key(key)
        if not has_begun(node.latest) and (earlier := self._find_in_force(accepted)):
            with contextlib.suppress(SphinxnetError):
                self._go_back_to(earlier)
        node.set_key(folder.private_key(node.directory.find(name), suite), unused=False)

    def take_newer(self, signed: bytes) -> None:
        """From another node. Raises SphinxnetError unless it is whole enough to restart from.

        The node also takes forms that are partly unsigned or lack the packet keys, which is right
        from its operator only. And it would not miss the links of the chain that it has passed.
        """
        with _refusing():
            if self._trust.read(signed, Form.FILE).serial <= self._node.latest.serial:
                raise SphinxnetError("it is not newer than the node's")
        self._node.load(signed)

    def take_in_force(self, signed: bytes) -> None:
        """From another node, for one that has only routes which have yet to start.

        It may have lost state/, or its clock may have been ahead. Raises SphinxnetError.
        """
        latest = self._node.latest
        with _refusing():
            earlier = _signers_until_start(latest).read(signed, Form.FILE)
            if (
                has_begun(latest)
                or not earlier.routes.start <= time.time() < earlier.routes.expires
            ):
                raise SphinxnetError("its routes are not in force")
            in_use = self._node.directory.routes
            if self._node.next_directory and earlier.routes.serial <= in_use.serial:
                raise SphinxnetError("its routes are not newer than the node's")
        self._go_back_to(earlier)

    def store(self) -> None:
        """Call it before anything gets out that rests on the node's directory."""
        changes = self._node.directory_changes
        if changes == self._stored_at_change and not (
            self.failing and time.monotonic() >= self._retry_at
        ):
            return
        self._stored_at_change = changes
        waiting = self._node.next_directory
        try:
            # in this order, so that no crash leaves routes that wait without those in force
            if waiting:
                self._write(self._in_force_path, self._node.directory.signed)
            self._write(self._latest_path, self._node.latest.signed)
            if not waiting and self._stored[self._in_force_path]:
                self._in_force_path.unlink(missing_ok=True)
                self._stored[self._in_force_path] = b""
        except (SphinxnetError, OSError) as error:
            self.failing, self._retry_at = True, time.monotonic() + RETRY_S
            cause = f"{error}; until it can, a restart needs the latest directory in the folder"
            self._tally.warn("history_failed", cause)
        else:
            self.failing = False

    def _find_in_force(self, accepted: Directory | None) -> Directory | None:
        """If the node has changed over before, no clock that is set back undoes that."""
        found = self._verified(self._stored[self._in_force_path])
        if accepted and (not found or has_begun(accepted)):
            found = accepted
        handed_out = self._verified(_read(self._folder.in_force_file))
        known = (found, handed_out if handed_out and has_begun(handed_out) else None)
        return max(filter(None, known), key=lambda one: one.routes.serial, default=None)

    def _go_back_to(self, earlier: Directory) -> None:
        """A node that comes in with the latest routes has no use for earlier ones."""
        meanwhile = interim(earlier, self._node.latest)
        for entry in meanwhile.nodes:
            if entry.public_key == self._public_key:
                self._node.set_interim(meanwhile, entry.id)

    def _write(self, path: Path, signed: bytes) -> None:
        if self._stored[path] != signed:
            files.write(path, signed, private=True)
            self._stored[path] = signed

    def _verified(self, signed: bytes) -> Directory | None:
        with contextlib.suppress(SphinxnetError):
            directory = self._trust.read(signed)
            if directory.network_id == self._given.network_id:
                return directory
        return None

    def _take_latest(self) -> Directory | None:
        """A restart takes no directory that a reload would refuse. Returns the stored one."""
        given, stored = CDirectory(_linux.ffi, self._given), self._stored[self._latest_path]
        if stored == self._given.signed or not self._take_stored(stored):
            self._node.set_directory(given)
            return self._given if stored == self._given.signed else None
        accepted = self._node.directory
        try:
            with _refusing():  # authority.pub names the first authorities, who may have gone since
                self._node.trusted.verify(self._given)
            self._node.set_directory(given)
        except SphinxnetError as error:
            if self._given.serial >= accepted.serial:
                _log.warning("%s; the node goes on with %s", error, self._latest_path)
        return accepted

    def _take_stored(self, signed: bytes) -> bool:
        if not signed:
            return False
        with contextlib.suppress(SphinxnetError):  # it may be of an earlier network
            self._node.load(signed)
            return True
        with contextlib.suppress(SphinxnetError):
            # What came over the air has no chain. The node has followed that link by link.
            found, given = decode(signed), self._given
            newer = found.network_id == given.network_id and found.serial > given.serial
            if newer and found.form != Form.FILE:
                self._node.restore(Trust(b"").after(found), signed)
                return True
        return False


def has_begun(directory: Directory) -> bool:
    return directory.routes.start <= time.time()


def _signers_until_start(latest: Directory) -> Trust:
    """Those who are the authorities now. Whoever they have replaced has no say."""
    for link in (*latest.chain, latest):
        if link.routes.is_link and not has_begun(link):
            return Trust(link.routes.previous.digest)
    return Trust(b"").after(latest)


def _read(path: Path) -> bytes:
    """Nothing, if the file is missing or cannot be read."""
    with contextlib.suppress(SphinxnetError):
        return files.read(path, SIZE_MAX)
    return b""


@contextlib.contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except SphinxnetError as error:
        raise SphinxnetError(f"directory refused: {error}") from error
