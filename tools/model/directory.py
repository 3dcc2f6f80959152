"""The directory, and its signed form. docs/protocol.md defines both."""

import enum
from dataclasses import astuple, dataclass
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Any

import cbor2
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from pydantic import Field, Strict, TypeAdapter, ValidationError

from . import suites
from .endpoint import Endpoint
from .errors import SphinxnetError

VERSION = 1
ID_MAX = 0x7FFF
NAME_PATTERN = r"^[A-Za-z][A-Za-z0-9_-]{0,22}$"
NAME_RULE = "a name is a letter, then up to 22 letters, digits, - or _"

_COSE_SIGN1 = 18
_ES256 = cbor2.dumps({1: -7})
_ECDSA = ec.ECDSA(hashes.SHA256())


class Role(enum.IntFlag):
    CLIENT = 1
    MIX = 2
    SERVER = 4
    CLOCK = 8


@dataclass(frozen=True)
class Params:
    """In the order of the file and of pki_params_t."""

    suite: int
    min_mixes: int
    max_mixes: int
    data_size: int
    epoch_s: int
    skew_s: int
    delay_ms: int
    cover_ms: int
    answer_ms: int
    timeout_ms: int
    tries: int
    link_ms: int
    link_tries: int

    @property
    def packet_size(self) -> int:
        return 48 + 18 * (2 * self.max_mixes + 1) + 25 + self.data_size

    @property
    def mean_links(self) -> int:
        """How many links a round trip crosses on average."""
        return self.min_mixes + self.max_mixes + 2


@dataclass(frozen=True)
class Entry:
    id: int
    name: str
    roles: Role
    endpoint: Endpoint
    public_key: bytes


@dataclass(frozen=True)
class Directory:
    network_id: bytes
    serial: int
    params: Params
    nodes: tuple[Entry, ...]

    @property
    def suite(self) -> suites.Suite:
        if self.params.suite not in suites.BY_ID:
            raise SphinxnetError("unknown suite")
        return suites.BY_ID[self.params.suite]

    @cached_property
    def _by_name(self) -> dict[str, Entry]:
        return {node.name.lower(): node for node in self.nodes}

    def find(self, name: str) -> Entry:
        if name.lower() not in self._by_name:
            raise SphinxnetError(f"the directory has no node {name!r}")
        return self._by_name[name.lower()]

    def having(self, role: Role) -> list[Entry]:
        return [node for node in self.nodes if node.roles & role]

    def check(self) -> None:
        """Refuse bad keys, and entries that are out of order or share what names a node."""
        if not self.nodes:
            raise SphinxnetError("its contents are malformed")
        if any(a.id >= b.id for a, b in pairwise(self.nodes)):
            raise SphinxnetError("node ids out of order or range")
        seen: dict[tuple[str, object], Entry] = {}
        for node in self.nodes:
            if fault := self.suite.fault(node.public_key):
                raise SphinxnetError(f"the {self.suite.name} key of {node.name} {fault}")
            marks = {
                "name": node.name.lower(),
                "address and port": node.endpoint,
                "key": node.public_key,
            }
            for mark in marks.items():
                if (first := seen.setdefault(mark, node)) is not node:
                    raise SphinxnetError(f"{first.name} and {node.name} have the same {mark[0]}")

    def sign(self, authority: ec.EllipticCurvePrivateKey) -> bytes:
        nodes = [[n.id, n.name, int(n.roles), *n.endpoint, n.public_key] for n in self.nodes]
        payload = cbor2.dumps([VERSION, self.network_id, self.serial, astuple(self.params), nodes])
        r, s = utils.decode_dss_signature(authority.sign(_to_be_signed(payload), _ECDSA))
        return _envelope(payload, r.to_bytes(32) + s.to_bytes(32))

    @classmethod
    def verify(cls, signed: bytes, authority: ec.EllipticCurvePublicKey) -> "Directory":
        """Check the signature and the entries. The engine checks the parameters' ranges."""
        payload = _verified_payload(signed, authority)
        try:
            body = cbor2.loads(payload)
            if isinstance(body, list) and body[:1] != [VERSION]:
                raise SphinxnetError("unknown format version")
            _, network_id, serial, params, rows = _BODY.validate_python(body)
        except (cbor2.CBORError, ValidationError) as error:
            raise SphinxnetError("its contents are malformed") from error
        if payload != cbor2.dumps([VERSION, network_id, serial, params, rows]):
            raise SphinxnetError("its contents are malformed")
        nodes = tuple(
            Entry(node_id, name, Role(roles), Endpoint(address, port), key)
            for node_id, name, roles, address, port, key in rows
        )
        directory = cls(network_id, serial, Params(*params), nodes)
        directory.check()
        return directory


_U32 = Annotated[int, Strict(), Field(ge=0, lt=2**32)]
_Bytes16 = Annotated[bytes, Strict(), Field(min_length=16, max_length=16)]
_Row = tuple[
    Annotated[int, Strict(), Field(ge=1, le=ID_MAX)],
    Annotated[str, Strict(), Field(pattern=NAME_PATTERN)],
    Annotated[int, Strict(), Field(ge=1, le=15)],
    _Bytes16,
    Annotated[int, Strict(), Field(ge=1, le=0xFFFF)],
    Annotated[bytes, Strict(), Field(min_length=32, max_length=32)],
]
_ParamList = Annotated[list[_U32], Field(min_length=13, max_length=13)]
_BODY: TypeAdapter[Any] = TypeAdapter(tuple[int, _Bytes16, _U32, _ParamList, list[_Row]])


def authority_point(authority: ec.EllipticCurvePublicKey) -> bytes:
    """The form in which a node takes the key that signs its directories."""
    return authority.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)


def _to_be_signed(payload: bytes) -> bytes:
    return cbor2.dumps(["Signature1", _ES256, b"", payload])


def _envelope(payload: bytes, signature: bytes) -> bytes:
    return cbor2.dumps(cbor2.CBORTag(_COSE_SIGN1, [_ES256, {}, payload, signature]))


def _verified_payload(signed: bytes, authority: ec.EllipticCurvePublicKey) -> bytes:
    damaged = SphinxnetError("it is cut off or not a signed directory")
    try:
        _, _, payload, signature = cbor2.loads(signed).value
    except (cbor2.CBORError, AttributeError, TypeError, ValueError):
        raise damaged from None
    if not (isinstance(payload, bytes) and isinstance(signature, bytes) and len(signature) == 64):
        raise damaged
    if signed != _envelope(payload, signature):
        raise damaged
    der = utils.encode_dss_signature(int.from_bytes(signature[:32]), int.from_bytes(signature[32:]))
    try:
        authority.verify(der, _to_be_signed(payload), _ECDSA)
    except InvalidSignature:
        raise SphinxnetError("its signature is wrong") from None
    return payload
