"""The nodes of a plan: counted in the table [nodes], or listed in [[nodes]]; and [[zones]]."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from ..directory import CASCADE_MAX, ID_MAX, NAME_PATTERN, NAME_RULE, ZONE_PATTERN, Params, Role
from ..suites import parse_public_key
from . import groups, periods
from .member import PORT, Member, default_endpoint, parse_address
from .section import AnyCase, Section

_Count = Annotated[int, Field(ge=0, le=ID_MAX)]
_ZoneName = Annotated[str, Field(pattern=ZONE_PATTERN)]


class Zone(Section):
    name: _ZoneName
    sensors: _Count = 0

    @model_validator(mode="after")
    def _names_fit(self) -> Self:
        if not re.fullmatch(NAME_PATTERN, last := f"{self.name}-{self.sensors}"):
            raise ValueError(f"{last} is too long for a name: {NAME_RULE}")
        return self

    def members(self, first_id: int) -> list[Member]:
        return [
            Member(
                node_id, f"{self.name}-{n}", Role.CLIENT, default_endpoint(node_id), zone=self.name
            )
            for n, node_id in enumerate(range(first_id, first_id + self.sensors), 1)
        ]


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
    zone: _ZoneName | None = None

    def member(self, node_id: int, ids: dict[str, int]) -> Member:
        """`ids` has every node's, by its name in lower case."""
        roles = Role(sum({Role[role.upper()] for role in self.roles}))
        if self.gateway and self.gateway.lower() not in ids:
            raise ValueError(f"{self.name} has the gateway {self.gateway}, which is not listed")
        gateway = ids[self.gateway.lower()] if self.gateway else 0
        member = Member(node_id, self.name, roles, default_endpoint(node_id))
        member = replace(member, gateway=gateway, group=self.group or 0, zone=self.zone or "")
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
        kinds = (
            ("client", self.clients, Role.CLIENT),
            ("mix", self.mixes, Role.MIX),
            ("server", self.servers, Role.SERVER | Role.MIX if self.servers_mix else Role.SERVER),
            ("node", self.mesh, Role.CLIENT | Role.MIX | Role.SERVER),
            ("clock", self.clocks, Role.CLOCK),
            ("gateway", int(rounds) if self.gateways is None else self.gateways, Role.GATEWAY),
        )
        named = [(f"{stem}-{n + 1}", roles) for stem, count, roles in kinds for n in range(count)]
        return [
            Member(node_id, name, roles, default_endpoint(node_id))
            for node_id, (name, roles) in enumerate(named, 1)
        ]


def with_gateways(members: Sequence[Member]) -> list[Member]:
    """Give the sensors without a gateway one, in even runs of consecutive ids."""
    gateways = [member.id for member in members if member.roles == Role.GATEWAY]
    loose = [m.id for m in members if m.roles == Role.CLIENT and not m.gateway and gateways]
    gateway_of = {i: gateways[n * len(gateways) // len(loose)] for n, i in enumerate(loose)}
    return [replace(m, gateway=gateway_of.get(m.id, m.gateway)) for m in members]


def with_clock(members: Sequence[groups.Node]) -> list[groups.Node]:
    """Make the first mix the clock, unless there is one."""
    has_clock = any(member.roles & Role.CLOCK for member in members)
    first = None if has_clock else next((m for m in members if m.roles & Role.MIX), None)
    return [replace(m, roles=m.roles | Role.CLOCK) if m is first else m for m in members]


def check_members(members: Sequence[Member], params: Params) -> None:
    """Raise ValueError unless these nodes can form a network."""
    if len(members) > ID_MAX:
        raise ValueError(f"a network has at most {ID_MAX} nodes")
    _check_unique(members, "name", lambda member: member.name.lower())
    _check_unique(members, "address and port", _place)
    for role, word in ((Role.CLIENT, "client"), (Role.SERVER, "server")):
        if not any(member.roles & role for member in members):
            raise ValueError(f"network too small: it has no {word}")
    groups.check_zones(members, params.group)
    if params.min_batch > (clients := sum(bool(m.roles & Role.CLIENT) for m in members)):
        raise ValueError(
            f"min_batch is {params.min_batch}, but there are {clients} clients, so no round would "
            "pass"
        )
    (_check_rounds if params.rounds else _check_continuous)(members, params)


def _place(member: Member) -> Hashable:
    if not member.endpoint.port:
        return member.id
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
        if not is_sensor and member.gateway:
            raise ValueError(f"{name} is no client, so it has no gateway")
        if member.gateway and member.gateway not in gateways:
            raise ValueError(f"the node that {name} has as its gateway is none")
    if not 2 <= counts[Role.MIX] <= CASCADE_MAX:
        raise ValueError(f"a cascade has 2 to {CASCADE_MAX} mixes, not {counts[Role.MIX]}")
    if counts[Role.SERVER] > 1:
        raise ValueError(
            "a network of rounds has one server: with several, the count of messages for each "
            "would show who talks to whom"
        )


def _check_continuous(members: Sequence[Member], params: Params) -> None:
    for member in members:
        if member.roles & Role.GATEWAY or member.gateway:
            raise ValueError(f"{member.name}: gateways need network.round_s")
    mixes = [member for member in members if member.roles & Role.MIX]
    needed = 3 if any(mix.roles & Role.CLIENT for mix in mixes) else 2
    needed = params.max_mixes if params.cascade else needed
    if len(mixes) < needed:
        raise ValueError(
            f"network too small: its paths need {needed} mixes, and it has {len(mixes)}"
            + (" (with servers_mix = true, servers are mixes too)" if not mixes else "")
        )
    if not any(member.roles & Role.CLOCK for member in members):
        if params.cascade:
            raise ValueError("a cascade needs a clock: give a mix that role as well")
        if params.refresh_s:
            raise ValueError("refresh_s needs a clock, from which the nodes fetch the directory")
    clients = sum(bool(member.roles & Role.CLIENT) for member in members)
    if params.cascade and clients > periods.CLIENTS_MAX:
        raise ValueError(
            f"a continuous cascade has at most {periods.CLIENTS_MAX} clients, and this would have "
            f"{clients}: set round_s for a network of rounds"
        )


def _check_unique(members: Sequence[Member], what: str, key: Callable[[Member], Hashable]) -> None:
    seen: dict[Hashable, Member] = {}
    for member in members:
        first = seen.setdefault(key(member), member)
        if first is not member:
            raise ValueError(f"{first.name} and {member.name} have the same {what}")
