"""Reading and writing whole files, with errors that name the file."""

import os
import tempfile
from pathlib import Path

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


def write(path: Path, contents: bytes, *, private: bool = False, sync: bool = True) -> None:
    """Replace the file in one step. After a power cut it has the old contents or the new.

    Without `sync`, that holds only once the caller has synced the disk.
    """
    try:
        path.parent.mkdir(mode=0o700 if private else 0o777, parents=True, exist_ok=True)
        descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
        try:
            with os.fdopen(descriptor, "wb") as file:
                os.fchmod(descriptor, 0o600 if private else 0o644)
                file.write(contents)
                file.flush()
                if sync:
                    os.fsync(descriptor)
            Path(temporary).replace(path)
        finally:
            Path(temporary).unlink(missing_ok=True)
    except OSError as error:
        raise SphinxnetError(f"cannot write {path}: {error.strerror}") from error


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
