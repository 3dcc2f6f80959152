"""A running node's history, which outlives a crash of its process.

The file is a CBOR sequence: [version, boot id], a whole history, and then what each step added.
Additions are not synced, so the file proves something only until the machine restarts.
"""

import io
from dataclasses import replace
from itertools import chain
from pathlib import Path

import cbor2

from ..model import files
from ..model.errors import SphinxnetError
from ..model.history import History

VERSION = 1
_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


def begin(path: Path, history: History) -> None:
    header = cbor2.dumps([VERSION, files.read(_BOOT_ID)])
    files.write(path, header + cbor2.dumps(history.encode()), private=True)


def append(path: Path, added: History) -> None:
    try:
        with path.open("r+b") as file:
            file.seek(0, io.SEEK_END)
            file.write(cbor2.dumps(added.encode()))
    except OSError as error:
        raise SphinxnetError(f"cannot write {path}: {error.strerror}") from error


def read(path: Path, public_key: bytes) -> History:
    contents = files.read(path)
    stream = io.BytesIO(contents)
    parts: list[History] = []
    try:
        version, boot_id = cbor2.load(stream)
        if version != VERSION:
            raise SphinxnetError(f"{path} has the unknown format version {version!r}")
        if boot_id != files.read(_BOOT_ID):
            raise SphinxnetError(f"{path} was not closed before the machine restarted")
        while not parts or stream.tell() < len(contents):
            parts.append(History.decode(cbor2.load(stream), public_key, path))
    except (cbor2.CBORDecodeError, TypeError, ValueError) as error:
        raise SphinxnetError(f"{path} is damaged") from error
    even, odd = (tuple(chain(*(part.tags[side] for part in parts))) for side in (0, 1))
    return replace(parts[0], tags=(even, odd), ids=tuple(chain(*(part.ids for part in parts))))
