"""The nodes of a plan: counted in the table [nodes], or listed in [[nodes]]."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from ..directory import ID_MAX, NAME_PATTERN, Role
from ..endpoint import Endpoint
from ..suites import parse_public_key
from .section import AnyCase, Section

PORT = 61621
"""6LoWPAN compresses ports from 61616 to 61631 to four bits."""

_LINK_LOCAL = IPv6Address("fe80::")
_Count = Annotated[int, Field(ge=0, le=ID_MAX)]


@dataclass(frozen=True)
class Member:
    """A node that has no key yet."""

    id: int
    name: str
    roles: Role
    endpoint: Endpoint

    def on_loopback(self, base_port: int) -> "Member":
        endpoint = Endpoint.of(IPv4Address("127.0.0.1"), base_port + self.id)
        return Member(self.id, self.name, self.roles, endpoint)


def default_endpoint(node_id: int) -> Endpoint:
    return Endpoint.of(_LINK_LOCAL + node_id, PORT)


def unicast(text: str) -> str:
    address = ip_address(text)
    if address.is_multicast or address.is_unspecified:
        raise ValueError(f"{address} is not one node's address")
    if "%" in text:
        raise ValueError("an address has no zone, as other nodes use it too")
    return text


class Listed(Section):
    name: str = Field(pattern=NAME_PATTERN)
    roles: list[Annotated[Literal["client", "mix", "server", "clock"], AnyCase]] = Field(
        min_length=1
    )
    address: Annotated[str, AfterValidator(unicast)] | None = None
    port: int = Field(PORT, ge=1, le=0xFFFF)
    public_key: Annotated[str, AfterValidator(lambda text: parse_public_key(text).hex())] | None = (
        None
    )

    def member(self, node_id: int) -> Member:
        roles = Role(sum({Role[role.upper()] for role in self.roles}))
        address = ip_address(self.address) if self.address else _LINK_LOCAL + node_id
        return Member(node_id, self.name, roles, Endpoint.of(address, self.port))


class Counted(Section):
    clients: _Count = 0
    mixes: _Count = 0
    servers: _Count = 0
    servers_mix: bool = False
    mesh: _Count = 0
    clocks: _Count = 0

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.mesh and (self.clients or self.mixes or self.servers):
            raise ValueError("give either mesh, or clients, mixes and servers")
        return self

    def members(self) -> list[Member]:
        groups = (
            ("client", self.clients, Role.CLIENT),
            ("mix", self.mixes, Role.MIX),
            ("server", self.servers, Role.SERVER | Role.MIX if self.servers_mix else Role.SERVER),
            ("node", self.mesh, Role.CLIENT | Role.MIX | Role.SERVER),
            ("clock", self.clocks, Role.CLOCK),
        )
        named = [(f"{stem}-{n + 1}", roles) for stem, count, roles in groups for n in range(count)]
        return [
            Member(node_id, name, roles, default_endpoint(node_id))
            for node_id, (name, roles) in enumerate(named, 1)
        ]


def check_members(members: Sequence[Member]) -> None:
    """Raise ValueError unless these nodes can form a network."""
    if len(members) > ID_MAX:
        raise ValueError(f"a network has at most {ID_MAX} nodes")
    _check_unique(members, "name", lambda member: member.name.lower())
    _check_unique(members, "address and port", lambda member: member.endpoint)
    for role, word in ((Role.CLIENT, "client"), (Role.SERVER, "server")):
        if not any(member.roles & role for member in members):
            raise ValueError(f"network too small: it has no {word}")

    mixes = [member for member in members if member.roles & Role.MIX]
    needed = 3 if any(mix.roles & Role.CLIENT for mix in mixes) else 2
    if len(mixes) < needed:
        raise ValueError(
            f"network too small: its paths need {needed} mixes, and it has {len(mixes)}"
            + (" (with servers_mix = true, servers are mixes too)" if not mixes else "")
        )


def _check_unique(members: Sequence[Member], what: str, key: Callable[[Member], Hashable]) -> None:
    seen: dict[Hashable, Member] = {}
    for member in members:
        first = seen.setdefault(key(member), member)
        if first is not member:
            raise ValueError(f"{first.name} and {member.name} have the same {what}")
