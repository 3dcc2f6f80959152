"""The packet keys of a network of rounds, and the tree that vouches for them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

PERIODS_MAX = 400
KEY_SIZE = 32

_TREE_DEPTH = 9
_EMPTY = bytes(32)


@dataclass(frozen=True)
class PacketKeys:
    """One node's public keys, for consecutive key periods."""

    first_period: int
    keys: tuple[bytes, ...]

    @property
    def end_period(self) -> int:
        """The first that they do not cover."""
        return self.first_period + len(self.keys)

    def of(self, period: int) -> bytes | None:
        return self.keys[period - self.first_period] if period in self.periods else None

    @property
    def periods(self) -> range:
        return range(self.first_period, self.end_period)


def root_of(first_period: int, key_sets: Sequence[bytes]) -> bytes:
    level = [
        hashlib.sha256(b"\0" + period.to_bytes(4) + key_set).digest()
        for period, key_set in enumerate(key_sets, first_period)
    ]
    for _ in range(_TREE_DEPTH):
        level += [_EMPTY] * (len(level) % 2)
        pairs = zip(level[::2], level[1::2], strict=True)
        level = [hashlib.sha256(b"\1" + left + right).digest() for left, right in pairs]
    return level[0] if level else b""


def split(data: bytes, size: int) -> tuple[bytes, ...]:
    return tuple(data[at : at + size] for at in range(0, len(data), size))
