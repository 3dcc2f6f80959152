"""A renewal that goes from operator to operator, and collects packet keys and then signatures.

The file has no directory in it. Each reader makes that from the one which it has, so nothing but
packet keys and times can change. A node's link key vouches for its packet keys.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Literal

import cbor2
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from pydantic import Field

from ..model import files, suites
from ..model.directory import (
    CASCADE_MAX,
    PERIODS_MAX,
    SIZE_MAX,
    Directory,
    Entry,
    PacketKeys,
    Signatures,
)
from ..model.directory.periods import KEY_SIZE, split
from ..model.directory.shapes import (
    MALFORMED,
    U32,
    Bytes,
    Bytes32,
    Shape,
    Signature,
    malformed_as,
    parse,
    require,
)
from ..model.errors import SphinxnetError
from . import revision
from .issued import Proposed

_NAME, _VERSION = "renewal", 1
_START = b"\x8a" + cbor2.dumps(_NAME)
_SIZE_MAX = 128 * 1024
"""The keys of the longest cascade take 77 kB."""

_Keys = Annotated[Bytes, Field(min_length=KEY_SIZE, max_length=KEY_SIZE * PERIODS_MAX)]
_Period = Annotated[U32, Field(lt=2**31 - PERIODS_MAX)]
_Offers = Annotated[dict[U32, tuple[_Period, _Keys, Signature]], Field(max_length=CASCADE_MAX + 1)]
_Signatures = dict[Bytes, Signature]
_FILE = Shape(
    tuple[str, Literal[1], Bytes32, U32, U32, U32, U32, _Offers, _Signatures, _Signatures]
)


@dataclass(frozen=True)
class Offer:
    keys: PacketKeys
    signature: bytes


@dataclass(frozen=True)
class Renewal:
    base: bytes
    """The hash of the members of the directory that it renews."""
    serial: int
    made: int
    lifetime_s: int
    start: int
    offers: Mapping[int, Offer] = field(default_factory=dict)
    """By the node's id."""
    signatures: Signatures = field(default_factory=Signatures)

    @property
    def request(self) -> Proposed:
        """What its proposer has agreed to, whatever keys the others add."""
        return Proposed(serial=self.serial, hash=hashlib.sha256(cbor2.dumps(self._head())).digest())

    def lacking(self, current: Directory) -> list[Entry]:
        """The nodes whose packet keys it still needs."""
        return [node for node in current.cascade if node.id not in self.offers]

    def with_keys(self, node: Entry, private_key: bytes, keys: PacketKeys) -> "Renewal":
        signature = suites.link_key(private_key).sign(self._covered(node.id, keys))
        return replace(self, offers={**self.offers, node.id: Offer(keys, signature)})

    def directory(self, current: Directory) -> Directory:
        """Once it has all keys."""
        keys = {node.id: self.offers[node.id].keys for node in current.cascade}
        draft = revision.with_cascade(current, keys, self.made)
        draft = revision.with_expiry(draft, self.made, self.lifetime_s)
        renewed = revision.successor(current, draft, self.serial, self.made, self.start)
        return replace(renewed, signatures=self.signatures)

    def encode(self) -> bytes:
        offers = {
            node_id: [offer.keys.first_period, b"".join(offer.keys.keys), offer.signature]
            for node_id, offer in self.offers.items()
        }
        return cbor2.dumps([*self._head(), offers, self.signatures.routes, self.signatures.members])

    def check(self, current: Directory | None) -> None:
        if not current or self.base != Proposed.of(current).hash or self.serial <= current.serial:
            raise SphinxnetError(
                "it renews another directory than this folder has: accept the latest, or have "
                "the renewal withdrawn and made again"
            )
        require(current.rounds and self.offers.keys() <= set(current.routes.cascade))
        for node_id, offer in self.offers.items():
            node = current.by_id[node_id]
            try:
                link_key = Ed25519PublicKey.from_public_bytes(node.link_key)
                link_key.verify(offer.signature, self._covered(node_id, offer.keys))
            except InvalidSignature:
                raise SphinxnetError(f"{node.name} has not made its packet keys") from None
            if fault := next(filter(None, map(current.suite.fault, offer.keys.keys)), None):
                raise SphinxnetError(f"a packet key of {node.name} {fault}")

    def _head(self) -> list[object]:
        return [_NAME, _VERSION, self.base, self.serial, self.made, self.lifetime_s, self.start]

    def _covered(self, node_id: int, keys: PacketKeys) -> bytes:
        return cbor2.dumps([self._head(), node_id, keys.first_period, b"".join(keys.keys)])


def is_renewal(path: Path) -> bool:
    return files.read(path, SIZE_MAX).startswith(_START)


def read(paths: Sequence[Path], current: Directory | None) -> Renewal:
    """Several files are copies that were sent to the operators side by side."""
    first, *others = (_read(path, current) for path in paths)
    for path, other in zip(paths[1:], others, strict=True):
        if other.request != first.request:
            raise SphinxnetError(f"{paths[0]} and {path} are different proposals")
        signatures = Signatures(
            {**other.signatures.routes, **first.signatures.routes},
            {**other.signatures.members, **first.signatures.members},
        )
        first = replace(first, offers={**other.offers, **first.offers}, signatures=signatures)
    return first


def _read(path: Path, current: Directory | None) -> Renewal:
    data = files.read(path, _SIZE_MAX)
    try:
        with malformed_as(MALFORMED):
            _, _, base, serial, made, lifetime_s, start, rows, *signed = _FILE.of(parse(data))
        require(all(len(keys) % KEY_SIZE == 0 for _, keys, _ in rows.values()))
        offers = {
            node_id: Offer(PacketKeys(period, split(keys, KEY_SIZE)), signature)
            for node_id, (period, keys, signature) in rows.items()
        }
        renewal = Renewal(base, serial, made, lifetime_s, start, offers, Signatures(*signed))
        renewal.check(current)
    except SphinxnetError as error:
        raise SphinxnetError(f"{path} is refused: {error}") from error
    return renewal
