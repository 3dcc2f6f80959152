"""Marks and tickets."""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

from ..primitives import hmac, xor
from .packet import Round

FRESH, DONE = 1, 2


class Mark(NamedTuple):
    kind: int = 0
    round: int = 0

    def encode(self) -> bytes:
        return bytes([self.kind]) + self.round.to_bytes(4)

    @classmethod
    def parse(cls, data: bytes) -> "Mark":
        return cls(data[0], int.from_bytes(data[1:5]))


def fresh(start: int) -> Mark:
    return Mark(FRESH, start)


def done(start: int) -> Mark:
    return Mark(DONE, start)


def ticket(round_: Round, member_keys: Iterable[bytes], mark: Mark) -> bytes:
    """As far as the mixes with these member keys have signed it."""
    shares = (hmac(key, b"\2" + round_.salt + mark.encode())[:8] for key in member_keys)
    return reduce(xor, shares, bytes(8))
