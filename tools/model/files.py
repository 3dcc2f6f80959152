"""Reading and writing whole files, with errors that name the file."""

import contextlib
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from .errors import SphinxnetError

SIZE_MAX = 64 * 2**20
TEXT_SIZE_MAX = 8 * 2**20


def read(path: Path, limit: int = SIZE_MAX) -> bytes:
    """Refuses a file of more than `limit` bytes, and one that has no end."""
    try:
        with path.open("rb") as file:
            too_large = os.fstat(file.fileno()).st_size > limit
            contents = b"" if too_large else file.read(limit + 1)
    except OSError as error:
        raise SphinxnetError(f"cannot read {path}: {error.strerror}") from error
    if too_large or len(contents) > limit:
        raise SphinxnetError(f"{path} is too large: the limit is {limit:,} bytes")
    return contents


def read_text(path: Path, limit: int = TEXT_SIZE_MAX) -> str:
    try:
        return read(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise SphinxnetError(f"{path} is not UTF-8 text") from error


def write(
    path: Path, contents: bytes, *, private: bool = False, sync: bool = True, own: bool = False
) -> None:
    """Replace the file in one step. After a power cut it has the old contents or the new.

    Without `sync`, that holds only once the caller has synced the disk. What root writes belongs
    to the owner of its folder, so that a service can read it, unless it is root's `own`.
    """
    with _replacing(path, private, sync, own) as file:
        file.write(contents)


def copy(source: Path, target: Path) -> None:
    """As a private write(), for a file of any size."""
    try:
        with source.open("rb") as original, _replacing(target, True, True, False) as file:
            shutil.copyfileobj(original, file)
    except OSError as error:
        raise SphinxnetError(f"cannot read {source}: {error.strerror}") from error


@contextlib.contextmanager
def _replacing(path: Path, private: bool, sync: bool, own: bool) -> Iterator[BinaryIO]:
    try:
        _make_folder(path.parent, 0o700 if private else 0o777)
        descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
        with os.fdopen(descriptor, "wb") as file:
            try:
                with contextlib.suppress(OSError):  # not every file system has locks
                    fcntl.flock(descriptor, fcntl.LOCK_EX)  # see leftovers()
                os.fchmod(descriptor, 0o600 if private else 0o644)
                if not own:
                    _give_to_owner(descriptor, path.parent)
                yield file
                file.flush()
                if sync:
                    os.fsync(descriptor)
                Path(temporary).replace(path)
            finally:
                Path(temporary).unlink(missing_ok=True)
        if sync and private:
            _sync_folder(path)
    except OSError as error:
        raise SphinxnetError(f"cannot write {path}: {error.strerror}") from error


def _make_folder(path: Path, mode: int) -> None:
    if path.is_dir():
        return
    _make_folder(path.parent, 0o777)
    path.mkdir(mode, exist_ok=True)
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW)
    try:
        _give_to_owner(descriptor, path.parent)
    finally:
        os.close(descriptor)


def _give_to_owner(descriptor: int, folder: Path) -> None:
    if os.geteuid() == 0 and (owner := folder.stat()).st_uid != 0:
        os.fchown(descriptor, owner.st_uid, owner.st_gid)


def leftovers(folder: Path, pattern: str) -> list[Path]:
    """What write() has left of files with such names, where it was killed before its end."""
    found = []
    for path in sorted(folder.glob(f".{pattern}.????????")):
        try:
            with path.open("rb") as file:
                # Its writer has the lock from before the first byte until the file has its name.
                if os.fstat(file.fileno()).st_size == 0:
                    continue
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, FileNotFoundError):
            continue
        except OSError:
            pass  # it is there all the same
        if path.exists():
            found.append(path)
    return found


def remove(*paths: Path) -> None:
    """Remove the files so that they stay removed after a power cut."""
    try:
        for path in paths:
            path.unlink()
        for path in {path.parent: path for path in paths}.values():
            _sync_folder(path)
    except OSError as error:
        raise SphinxnetError(f"cannot remove {path}: {error.strerror}") from error


def shred(path: Path, successor: bytes | None = None) -> None:
    """Remove or replace a secret, and then overwrite the blocks that it had."""
    try:
        with path.open("r+b") as old:
            if successor is None:
                path.unlink()
            else:
                write(path, successor, private=True)
            _sync_folder(path)
            old.write(bytes(os.fstat(old.fileno()).st_size))
            old.flush()
            os.fsync(old.fileno())
    except OSError as error:
        raise SphinxnetError(f"cannot erase {path}: {error.strerror}") from error


def _sync_folder(path: Path) -> None:
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
