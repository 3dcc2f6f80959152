"""The state file and the journal of version 1, as facts."""

import io
from collections.abc import Iterator
from pathlib import Path

import cbor2

from ...model import files
from ...model.errors import SphinxnetError
from ...model.history import History
from . import facts

_JOURNAL_VERSION = 1


def from_history(history: History) -> bytes:
    return b"".join(_facts(history))


def _facts(history: History) -> Iterator[bytes]:
    if history.epoch:
        # all that is older than its two tables has been forgotten
        yield facts.make(facts.FLOOR, history.first_epoch.to_bytes(4))
        if history.epoch > 1:
            yield facts.make(facts.EPOCHS, bytes(4) + (history.epoch - 2).to_bytes(4))
    for side, tags in enumerate(history.tags):
        if tags:
            epoch = (history.epoch - (history.epoch - side) % 2).to_bytes(4)
            yield facts.make(facts.EPOCHS, epoch + epoch)
            yield from (facts.make(facts.TAG, epoch + tag.to_bytes(4)) for tag in tags)
    yield from (facts.make(facts.DELIVERED, message_id) for message_id in history.ids)


def from_journal(path: Path, public_key: bytes) -> bytes:
    """A CBOR sequence: [version, boot id], then histories. Nothing shows whether it is whole."""
    stream, found = io.BytesIO(files.read(path)), b""
    try:
        version, _ = cbor2.load(stream)
        if version != _JOURNAL_VERSION:
            raise SphinxnetError(f"{path} has the unknown format version {version!r}")
        parts = []
        try:
            while True:
                parts.append(from_history(History.decode(cbor2.load(stream), public_key, path)))
        finally:
            found = b"".join(parts)
    except (cbor2.CBORDecodeError, SphinxnetError, TypeError, ValueError) as error:
        if not found:
            raise SphinxnetError(f"{path} is damaged") from error
    return found
