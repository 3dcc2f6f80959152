"""Member keys, key periods and their tree."""

from hashlib import sha256
from itertools import count

from ..primitives import P256, P256_ORDER, hmac, mul

PROTOCOL = b"sphinx rounds 1"
GATEWAY, MIX = 1, 2
DEPTH = 9


def member_key(suite: int, network_id: bytes, peer: int, private: bytes, public: bytes) -> bytes:
    return hmac(PROTOCOL + bytes([peer]) + network_id, mul(suite, private, public))


def packet_key(suite: int, seed: bytes) -> bytes:
    keys = (hmac(seed, b"sphinx period key" + bytes([c])) for c in count())
    return next(key for key in keys if suite != P256 or 0 < int.from_bytes(key) < P256_ORDER)


def next_seed(seed: bytes) -> bytes:
    return hmac(seed, b"sphinx next seed")


def root_of(proof: bytes, period: int, first_period: int) -> bytes:
    """The root that a key set and its path lead to."""
    key_set, path = proof[: -32 * DEPTH], proof[-32 * DEPTH :]
    node = sha256(b"\0" + period.to_bytes(4) + key_set).digest()
    for level in range(DEPTH):
        sibling = path[32 * level : 32 * level + 32]
        is_right = (period - first_period) >> level & 1
        node = sha256(b"\1" + (sibling + node if is_right else node + sibling)).digest()
    return node
