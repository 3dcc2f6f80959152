"""Check values, and what the mixes do with them on the way to the server."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

from ..errors import Rejected
from ..primitives import hmac, stream
from .packet import Layer, Round, body_mac, peel
from .wired import TOO_SMALL, WRONG_COUNT, WRONG_SUM


class Submission(NamedTuple):
    mac: bytes
    checks: tuple[int, ...]
    """For the places from 1."""
    packet: bytes

    def encode(self) -> bytes:
        return self.mac + b"".join(check.to_bytes(8) for check in self.checks) + self.packet

    @classmethod
    def parse(cls, data: bytes, mixes: int) -> "Submission":
        checks = (int.from_bytes(data[8 * i : 8 * i + 8]) for i in range(1, mixes))
        return cls(data[:8], tuple(checks), data[8 * mixes :])


@dataclass(frozen=True)
class Batch:
    """A request to a later mix, without the marks. Its packets are not shuffled."""

    members: frozenset[int]
    sums: tuple[int, ...]
    """From the place of that mix on."""
    packets: tuple[bytes, ...]


class Void(Rejected):
    def __init__(self, outcome: int) -> None:
        super().__init__(f"outcome {outcome}")
        self.outcome = outcome


@dataclass
class Counting:
    """One round. Each rule is a method, so that a test can show what happens without it."""

    round: Round
    member_keys: Mapping[int, Sequence[bytes]]
    """By id, and then by place."""
    groups: Sequence[frozenset[int]]
    min_batch: int

    def add(self, a: int, b: int) -> int:
        return (a + b) % 2**64

    def negate(self, a: int) -> int:
        return -a % 2**64

    def total(self, values: Iterable[int]) -> int:
        return reduce(self.add, values, 0)

    def digest(self, layer: Layer) -> int:
        return int.from_bytes(body_mac(layer.key, layer.body)[:8])

    def membership(self, member: int, place: int) -> int:
        return int.from_bytes(hmac(self.member_keys[member][place], b"\1" + self.round.salt)[:8])

    def masks(self, place: int, later: int, layers: Iterable[Layer], members: Iterable[int]) -> int:
        """The sum of those that the mix at `place` has for these members' packets."""
        streams = (stream(layer.key, 3, 32) for layer in layers)
        return self.total(int.from_bytes(each[8 * (later - 1) : 8 * later]) for each in streams)

    def mac(self, member: int, checks: tuple[int, ...], packet: bytes) -> bytes:
        covered = Submission(b"", checks, packet).encode()
        return hmac(self.member_keys[member][0], b"\0" + self.round.salt + covered)[:8]

    def whole(self, members: Iterable[int]) -> frozenset[int]:
        """Those of them whose groups are there."""
        there = frozenset(members)
        return frozenset().union(*(group for group in self.groups if group <= there))

    def shortfall(self, place: int, batch: Batch, layers: list[Layer]) -> int:
        """What the sum lacks. No mix may tell it."""
        terms = [*map(self.digest, layers), *(self.membership(m, place) for m in batch.members)]
        return self.total([*terms, self.negate(batch.sums[0])])

    def submit(self, member: int, packet: bytes, layers: list[Layer]) -> Submission:
        def check(place: int) -> int:
            masks = (self.masks(m, place, [layers[m]], [member]) for m in range(place))
            return self.total([self.digest(layers[place]), self.membership(member, place), *masks])

        checks = tuple(check(place) for place in range(1, self.round.mixes))
        return Submission(self.mac(member, checks, packet), checks, packet)

    def first_mix(self, private_key: bytes, entries: Iterable[tuple[int, Submission]]) -> Batch:
        taken: dict[int, Submission] = {}
        for member, each in entries:
            if member in self.member_keys and each.mac == self.mac(member, *each[1:]):
                taken.setdefault(member, each)
        opened = {}
        for member, each in taken.items():
            with suppress(Rejected):
                opened[member] = peel(self.round, 0, private_key, each.packet, member)
        members = self.whole(opened)
        if len(members) < self.min_batch:
            raise Void(TOO_SMALL)
        sums = tuple(map(self.total, zip(*(taken[m].checks for m in members), strict=True)))
        return self.pass_on(0, Batch(members, sums, ()), [opened[m] for m in sorted(members)])

    def later_mix(self, place: int, private_key: bytes, batch: Batch) -> Batch:
        if len(batch.packets) != len(batch.members) or self.whole(batch.members) != batch.members:
            raise Void(WRONG_COUNT)
        if len(batch.members) < self.min_batch:
            raise Void(TOO_SMALL)
        try:
            opened = [peel(self.round, place, private_key, packet) for packet in batch.packets]
        except Rejected:
            raise Void(WRONG_SUM) from None
        if self.shortfall(place, batch, [layer for _, layer in opened]):
            raise Void(WRONG_SUM)
        return self.pass_on(place, replace(batch, sums=batch.sums[1:]), opened)

    def pass_on(self, place: int, batch: Batch, opened: list[tuple[bytes, Layer]]) -> Batch:
        """`batch` has the sums for the places after this one."""
        layers = [layer for _, layer in opened]
        sums = (
            self.add(value, self.negate(self.masks(place, later, layers, batch.members)))
            for later, value in enumerate(batch.sums, place + 1)
        )
        return Batch(batch.members, tuple(sums), tuple(packet for packet, _ in opened))
