"""An operator's public file: all that the others need of the keys on its machine."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from cryptography.hazmat.primitives.asymmetric import ec
from pydantic import Field, field_validator

from ..model import suites
from ..model.directory import NAME_PATTERN, PERIODS_MAX, PacketKeys, Params, Role
from ..model.document import Document, Hex
from ..model.errors import SphinxnetError
from .generate import NodeKeys, in_cascade, is_linked

_Name = Annotated[str, Field(pattern=NAME_PATTERN)]
_Key = Annotated[Hex, Field(min_length=32, max_length=32)]


class PublicAuthority(Document):
    name: _Name
    key: Annotated[Hex, Field(min_length=65, max_length=65)]

    @field_validator("key")
    @classmethod
    def _on_the_curve(cls, key: bytes) -> bytes:
        ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), key)
        return key


class PublicPeriods(Document):
    key_period_s: int = Field(ge=1)
    first_period: int = Field(ge=0, lt=2**31 - PERIODS_MAX)
    keys: list[_Key] = Field(min_length=1, max_length=PERIODS_MAX)


class PublicNode(Document):
    name: _Name
    suite: Literal["x25519", "p256"]
    public_key: _Key
    link_key: _Key
    packet_keys: PublicPeriods | None = None

    @classmethod
    def of(cls, name: str, params: Params, keys: NodeKeys) -> "PublicNode":
        periods = keys.packet_keys and PublicPeriods(
            key_period_s=params.key_period_s,
            first_period=keys.packet_keys.first_period,
            keys=list(keys.packet_keys.keys),
        )
        fields = {"name": name, "suite": suites.BY_ID[params.suite].name, "packet_keys": periods}
        return cls.model_validate(
            fields | {"public_key": keys.public_key, "link_key": keys.link_key}
        )

    def keys(self, params: Params, roles: Role) -> NodeKeys:
        """Refuses those that do not suit the network."""
        suite, periods = suites.BY_ID[params.suite], self.packet_keys
        if self.suite != suite.name:
            raise SphinxnetError(f"{self.name} has {self.suite} keys, and the network {suite.name}")
        if not in_cascade(params, roles):
            return NodeKeys(self.public_key, self.link_key if is_linked(params, roles) else b"")
        if not periods or periods.key_period_s != params.key_period_s:
            raise SphinxnetError(
                f"{self.name} needs packet keys for key_period_s = {params.key_period_s}, and its "
                "operator's file has none such"
            )
        if fault := next(filter(None, map(suite.fault, periods.keys)), None):
            raise SphinxnetError(f"a packet key of {self.name} {fault}")
        packet_keys = PacketKeys(periods.first_period, tuple(periods.keys))
        return NodeKeys(self.public_key, self.link_key, packet_keys)


class PublicFile(Document):
    version: Literal[1] = 1
    authority: PublicAuthority | None = None
    nodes: list[PublicNode] = Field(default_factory=list)

    def updated(self, newer: "PublicFile") -> "PublicFile":
        kept = [node for node in self.nodes if all(node.name != new.name for new in newer.nodes)]
        return PublicFile(authority=newer.authority or self.authority, nodes=kept + newer.nodes)


@dataclass
class Operators:
    """What some public files say together."""

    authorities: dict[str, bytes] = field(default_factory=dict)
    nodes: dict[str, PublicNode] = field(default_factory=dict)

    @classmethod
    def load(cls, paths: Iterable[Path]) -> "Operators":
        operators, seen = cls(), dict[tuple[type, str], Path]()
        for path in dict.fromkeys(paths):
            file = PublicFile.load(path)
            for item in filter(None, [file.authority, *file.nodes]):
                if (first := seen.setdefault((type(item), item.name.lower()), path)) != path:
                    raise SphinxnetError(f"{first} and {path} both have keys for {item.name}")
            if file.authority:
                operators.authorities[file.authority.name] = file.authority.key
            operators.nodes |= {node.name: node for node in file.nodes}
        return operators
