"""The nodes of a plan: counted in the table [nodes], or listed in [[nodes]]."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from ..directory import CASCADE_MAX, ID_MAX, NAME_PATTERN, Entry, Params, Role
from ..endpoint import Endpoint
from ..errors import brief
from ..suites import parse_public_key
from .section import AnyCase, Section

PORT = 61621
"""6LoWPAN compresses ports from 61616 to 61631 to four bits."""

_LINK_LOCAL = IPv6Address("fe80::")
_LABEL = "[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?"
# The last label starts with a letter, so that a mistyped IPv4 address is no name.
_HOST = re.compile(rf"(?:{_LABEL}\.)*(?=[a-z]){_LABEL}\.?", re.IGNORECASE | re.ASCII)
_Count = Annotated[int, Field(ge=0, le=ID_MAX)]

Address = IPv4Address | IPv6Address | str
"""Text is a host name."""


@dataclass(frozen=True)
class Member:
    """A node that has no key yet."""

    id: int
    name: str
    roles: Role
    endpoint: Endpoint
    host: str = ""
    """A name that was given in the place of the endpoint's address."""
    gateway: int = 0
    group: int = 0

    @classmethod
    def of(cls, node: Entry) -> "Member":
        fields = node.id, node.name, node.roles, node.endpoint, node.host, node.gateway, node.group
        return cls(*fields)

    def at(self, address: Address, port: int) -> "Member":
        if isinstance(address, str):
            return replace(self, endpoint=Endpoint.of(_LINK_LOCAL + self.id, port), host=address)
        return replace(self, endpoint=Endpoint.of(address, port), host="")

    def on_loopback(self, base_port: int) -> "Member":
        return self.at(IPv4Address("127.0.0.1"), base_port + self.id)


def default_endpoint(node_id: int) -> Endpoint:
    return Endpoint.of(_LINK_LOCAL + node_id, PORT)


def parse_address(text: str) -> Address:
    try:
        address = ip_address(text)
    except ValueError:
        if len(text) <= 253 and _HOST.fullmatch(text):
            return text.lower()
        raise ValueError(f"{brief(text)} is no IPv4 or IPv6 address, and no host name") from None
    if "%" in text:
        raise ValueError("an address has no zone, as other nodes use it too")
    if address.is_multicast or address.is_unspecified:
        raise ValueError(f"{address} is not one node's address")
    return address


class Listed(Section):
    name: str = Field(pattern=NAME_PATTERN)
    roles: list[Annotated[Literal["client", "mix", "server", "clock", "gateway"], AnyCase]] = Field(
        min_length=1, max_length=16
    )
    address: Annotated[str, AfterValidator(lambda text: str(parse_address(text)))] | None = None
    port: int = Field(PORT, ge=1, le=0xFFFF)
    public_key: Annotated[str, AfterValidator(lambda text: parse_public_key(text).hex())] | None = (
        None
    )
    gateway: Annotated[str, Field(pattern=NAME_PATTERN)] | None = None
    group: int | None = Field(None, ge=1, le=ID_MAX)

    def member(self, node_id: int, ids: dict[str, int]) -> Member:
        """`ids` has every node's, by its name in lower case."""
        roles = Role(sum({Role[role.upper()] for role in self.roles}))
        if self.gateway and self.gateway.lower() not in ids:
            raise ValueError(f"{self.name} has the gateway {self.gateway}, which is not listed")
        gateway = ids[self.gateway.lower()] if self.gateway else 0
        member = Member(node_id, self.name, roles, default_endpoint(node_id))
        member = replace(member, gateway=gateway, group=self.group or 0)
        address = parse_address(self.address) if self.address else member.endpoint.ip
        return member.at(address, self.port)


class Counted(Section):
    clients: _Count = 0
    mixes: _Count = 0
    servers: _Count = 0
    servers_mix: bool = False
    mesh: _Count = 0
    clocks: _Count = 0
    gateways: _Count | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.mesh and (self.clients or self.mixes or self.servers):
            raise ValueError("give either mesh, or clients, mixes and servers")
        return self

    def members(self, rounds: bool) -> list[Member]:
        groups = (
            ("client", self.clients, Role.CLIENT),
            ("mix", self.mixes, Role.MIX),
            ("server", self.servers, Role.SERVER | Role.MIX if self.servers_mix else Role.SERVER),
            ("node", self.mesh, Role.CLIENT | Role.MIX | Role.SERVER),
            ("clock", self.clocks, Role.CLOCK),
            ("gateway", int(rounds) if self.gateways is None else self.gateways, Role.GATEWAY),
        )
        named = [(f"{stem}-{n + 1}", roles) for stem, count, roles in groups for n in range(count)]
        return [
            Member(node_id, name, roles, default_endpoint(node_id))
            for node_id, (name, roles) in enumerate(named, 1)
        ]


def shared_out(members: Sequence[Member], group: int) -> list[Member]:
    """Give the sensors without a gateway or a group one, in even runs of consecutive ids.

    So most groups lie behind one gateway, and a gateway's outage silences few others.
    """
    gateways = [member.id for member in members if member.roles == Role.GATEWAY]
    sensors = [member for member in members if member.roles == Role.CLIENT]
    loose = [sensor.id for sensor in sensors if not sensor.gateway]
    gateway_of = _runs(loose, gateways)
    loose = [sensor.id for sensor in sensors if not sensor.group] if group > 1 else []
    first = 1 + max((sensor.group for sensor in sensors), default=0)
    group_of = _runs(loose, range(first, first + max(1, len(loose) // group)))
    return [
        replace(m, gateway=gateway_of.get(m.id, m.gateway), group=group_of.get(m.id, m.group))
        for m in members
    ]


def _runs(ids: Sequence[int], shares: Sequence[int]) -> dict[int, int]:
    return {i: shares[n * len(shares) // len(ids)] for n, i in enumerate(ids)} if shares else {}


def group_sizes(members: Sequence[Member | Entry]) -> Counter[int]:
    return Counter(member.group for member in members if member.group)


def check_members(members: Sequence[Member], params: Params) -> None:
    """Raise ValueError unless these nodes can form a network."""
    if len(members) > ID_MAX:
        raise ValueError(f"a network has at most {ID_MAX} nodes")
    _check_unique(members, "name", lambda member: member.name.lower())
    _check_unique(members, "address and port", _place)
    for role, word in ((Role.CLIENT, "client"), (Role.SERVER, "server")):
        if not any(member.roles & role for member in members):
            raise ValueError(f"network too small: it has no {word}")
    (_check_rounds if params.rounds else _check_continuous)(members, params)


def _place(member: Member) -> Hashable:
    return (member.host, member.endpoint.port) if member.host else member.endpoint


def _check_rounds(members: Sequence[Member], params: Params) -> None:
    counts = Counter(member.roles for member in members)
    gateways = {member.id for member in members if member.roles == Role.GATEWAY}
    if not gateways:
        raise ValueError("network too small: it has no gateway")
    for member in members:
        name, is_sensor = member.name, member.roles == Role.CLIENT
        if member.roles not in (Role.CLIENT, Role.MIX, Role.SERVER, Role.GATEWAY):
            raise ValueError(
                f"{name} is {member.roles.words}, but in rounds a node is one of client, gateway, "
                "mix and server. The gateways tell the time"
            )
        if not is_sensor and (member.gateway or member.group):
            raise ValueError(f"{name} is no client, so it has no gateway and no group")
        if is_sensor and member.gateway not in gateways:
            raise ValueError(f"{name} needs a gateway, and none of this network is its own")
        if is_sensor and bool(member.group) != (params.group > 1):
            raise ValueError(f"{name} has a group only if the parameter group is above 1")
    if not 2 <= counts[Role.MIX] <= CASCADE_MAX:
        raise ValueError(f"a cascade has 2 to {CASCADE_MAX} mixes, not {counts[Role.MIX]}")
    if counts[Role.SERVER] > 1:
        raise ValueError(
            "a network of rounds has one server: with several, the count of messages for each "
            "would show who talks to whom"
        )
    if params.min_batch > counts[Role.CLIENT]:
        raise ValueError(
            f"min_batch is {params.min_batch}, but there are {counts[Role.CLIENT]} clients, so no "
            "round would pass"
        )


def _check_continuous(members: Sequence[Member], params: Params) -> None:
    for member in members:
        if member.roles & Role.GATEWAY or member.gateway or member.group:
            raise ValueError(f"{member.name}: gateways and groups need network.round_s")
    if params.refresh_s and not any(member.roles & Role.CLOCK for member in members):
        raise ValueError("refresh_s needs a clock, from which the nodes fetch the directory")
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
