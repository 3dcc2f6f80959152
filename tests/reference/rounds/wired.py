"""Requests and responses between gateways, mixes and the server."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..errors import Rejected

REQUEST, RESPONSE = 1, 2
TAKEN, REFUSED, WRONG_SUM, OTHER_SERIAL, TOO_SMALL, WRONG_COUNT, NO_KEY, TOO_LATE, NO_RESPONSE = (
    range(9)
)
HEADER = struct.Struct("!BBIIBBII")


@dataclass(frozen=True)
class Message:
    kind: int
    round: int
    serial: int
    outcome: int = TAKEN
    place: int = 0
    rows: tuple[bytes, ...] = ()
    sums: tuple[int, ...] = ()
    entries: tuple[bytes, ...] = ()

    @classmethod
    def parse(cls, data: bytes, link: int, mixes: int, data_size: int) -> "Message":
        """`link` is the place of the hop that gets the requests there."""
        if len(data) < HEADER.size or data[0] != 2 or data[1] not in (REQUEST, RESPONSE):
            raise Rejected("no message")
        _, kind, *head, rows, count = HEADER.unpack_from(data)
        if kind == RESPONSE:
            row, sums, entry = 8 if link else 15, 0, 18 + data_size
        elif link:
            row, sums, entry = 6, mixes - link, 59 + data_size
        else:
            row, sums, entry = 3, 0, 62 + 8 * mixes + data_size
        sums_at = HEADER.size + rows * row
        entries_at = sums_at + 8 * sums
        if len(data) != entries_at + count * entry:
            raise Rejected("wrong length")

        def cut(start: int, size: int, number: int) -> tuple[bytes, ...]:
            return tuple(bytes(data[start + size * i :][:size]) for i in range(number))

        numbers = tuple(map(int.from_bytes, cut(sums_at, 8, sums)))
        return cls(kind, *head, cut(HEADER.size, row, rows), numbers, cut(entries_at, entry, count))

    def encode(self) -> bytes:
        fields = self.kind, self.round, self.serial, self.outcome, self.place
        head = HEADER.pack(2, *fields, len(self.rows), len(self.entries))
        return b"".join([head, *self.rows, *(s.to_bytes(8) for s in self.sums), *self.entries])

    def having(self, entries: Iterable[bytes]) -> "Message":
        return replace(self, entries=tuple(entries))
