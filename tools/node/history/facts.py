"""Strings of sphinx_fact_t. But for a migration, a host only asks which of them are durable."""

from collections.abc import Iterator

SIZE = 16
TAG, FLOOR, EPOCHS, DELIVERED = 0x01, 0x02, 0x83, 0x84
_DURABLE = 0x80


def make(kind: int, value: bytes) -> bytes:
    return (bytes([kind]) + value).ljust(SIZE, b"\0")


def durable(facts: bytes) -> Iterator[bytes]:
    """Those that must outlive a power cut."""
    kinds = facts[::SIZE]
    if not kinds.isascii():
        yield from (facts[n * SIZE : (n + 1) * SIZE] for n, k in enumerate(kinds) if k & _DURABLE)
