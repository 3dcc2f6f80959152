"""Reading and writing whole files, with errors that name the file."""

import os
import tempfile
from pathlib import Path

from .errors import SphinxnetError


def read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise SphinxnetError(f"cannot read {path}: {error.strerror}") from error


def read_text(path: Path) -> str:
    try:
        return read(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise SphinxnetError(f"{path} is not UTF-8 text") from error


def write(path: Path, contents: bytes, *, private: bool = False) -> None:
    """Replace the file in one step. After a power cut it has the old contents or the new."""
    try:
        path.parent.mkdir(mode=0o700 if private else 0o777, parents=True, exist_ok=True)
        descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
        try:
            with os.fdopen(descriptor, "wb") as file:
                os.fchmod(descriptor, 0o600 if private else 0o644)
                file.write(contents)
                file.flush()
                os.fsync(descriptor)
            Path(temporary).replace(path)
        finally:
            Path(temporary).unlink(missing_ok=True)
    except OSError as error:
        raise SphinxnetError(f"cannot write {path}: {error.strerror}") from error


def remove(path: Path) -> None:
    """Remove the file so that it stays removed after a power cut."""
    try:
        path.unlink()
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
    except OSError as error:
        raise SphinxnetError(f"cannot remove {path}: {error.strerror}") from error
