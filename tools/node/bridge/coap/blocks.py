"""Block-wise transfers (RFC 7959). aiocoap's own have no bounds, and mix up changing resources."""

import hashlib
import time
from collections.abc import Hashable
from typing import Any

from aiocoap import Code, Message

from .crossing import Refusal, without

EXPONENT_MAX = 6
TRANSFERS_MAX = 1024
IDLE_S = 247  # EXCHANGE_LIFETIME


class Shelf:
    """Messages between two of their blocks. The stalest makes room for a new one."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, tuple[Message, float]] = {}

    def put(self, key: Hashable, message: Message) -> None:
        now = time.monotonic()
        self._kept.pop(key, None)
        while self._kept:
            stalest = next(iter(self._kept))
            if len(self._kept) < TRANSFERS_MAX and self._kept[stalest][1] > now:
                break
            del self._kept[stalest]
        self._kept[key] = message, now + IDLE_S

    def take(self, key: Hashable) -> Message | None:
        message, until = self._kept.pop(key, (None, 0))
        return message if until > time.monotonic() else None


def size(exponent: int) -> int:
    return 16 << exponent


def place(wanted: Any) -> tuple[int, int]:
    """Where the response is to start, and its largest exponent, from a request's Block2."""
    return (wanted.start, wanted.size_exponent) if wanted else (0, EXPONENT_MAX)


def check(block: Any) -> None:
    if block and block.size_exponent > EXPONENT_MAX:
        raise Refusal(Code.BAD_REQUEST, "a block has at most 1024 bytes")


def cut(whole: Message, start: int, exponent: int) -> Message:
    """The block of a response that begins at `start`. Its ETag shows what it belongs to."""
    end = start + size(exponent)
    if start and start >= len(whole.payload):
        raise Refusal(Code.BAD_OPTION, "that block is past the end")
    block = without(whole, ())
    block.payload = whole.payload[start:end]
    block.opt.block2 = (start // size(exponent), end < len(whole.payload), exponent)
    if block.opt.etag is None and len(block.payload) < len(whole.payload):
        block.opt.etag = hashlib.sha256(whole.payload).digest()[:8]
    return block
