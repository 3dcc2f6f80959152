"""A whole plan, and the errors that name what is wrong with one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, ValidationError, model_validator

from ..airtime import ROUNDS_MIN_BE
from ..directory import ID_MAX, NAME_PATTERN, NAME_RULE, ZONE_PATTERN, ZONE_RULE, Params, Role
from ..endpoint import NOWHERE
from ..errors import SphinxnetError, brief
from . import groups
from .experiment import Faults, Radio, Traffic
from .iotlab import IotLab
from .member import Member
from .network import Network
from .nodes import Counted, Listed, Zone, check_members, with_clock, with_gateways
from .section import Section

_FORMS = ("counted", "listed")
_FAULTS_TOLD = 5
_List = Annotated[list[Listed], Field(max_length=ID_MAX)]


class Plan(Section):
    version: Literal[1] = 1
    nodes: Annotated[
        Annotated[Counted, Tag("counted")] | Annotated[_List, Tag("listed")],
        Discriminator(lambda nodes: _FORMS[isinstance(nodes, list)]),
    ]
    zones: list[Zone] = Field(default_factory=list, max_length=ID_MAX)
    network: Network = Network()
    traffic: Traffic = Traffic()
    radio: Radio = Radio()
    faults: Faults = Faults()
    iotlab: IotLab = IotLab()

    @classmethod
    def parse(cls, tables: Mapping[str, Any]) -> "Plan":
        try:
            return cls.model_validate(tables)
        except ValidationError as error:
            raise SphinxnetError(describe(error)) from None

    @model_validator(mode="before")
    @classmethod
    def _back_off_of_rounds(cls, tables: Any) -> Any:
        match tables:
            case {"network": {"round_s": _}} if isinstance(radio := tables.get("radio", {}), dict):
                return {**tables, "radio": {"min_be": ROUNDS_MIN_BE} | radio}
        return tables

    @cached_property
    def members(self) -> list[Member]:
        """With groups of consecutive ids, so that an experiment can be repeated."""
        return self.grouped(None)

    def grouped(self, shuffle: groups.Shuffle | None) -> list[Member]:
        return groups.formed(self._ungrouped, self.params.group, shuffle)

    @cached_property
    def _ungrouped(self) -> list[Member]:
        if isinstance(self.nodes, Counted):
            members = self.nodes.members(self.rounds)
        else:
            ids = {node.name.lower(): node_id for node_id, node in enumerate(self.nodes, 1)}
            members = [node.member(node_id, ids) for node_id, node in enumerate(self.nodes, 1)]
        if len(members) + sum(zone.sensors for zone in self.zones) > ID_MAX:
            raise ValueError(f"a network has at most {ID_MAX} nodes")
        spelling: dict[str, str] = {}
        for zone in self.zones:
            if zone.name.lower() in spelling:
                raise ValueError(f"two zones have the name {zone.name}")
            spelling[zone.name.lower()] = zone.name
            members += zone.members(len(members) + 1)
        members = [replace(m, zone=spelling.setdefault(m.zone.lower(), m.zone)) for m in members]
        if self.rounds:
            return with_gateways(members)
        return with_clock(members) if self.network.cascade else members

    def as_deployed(self, member: Member) -> Member:
        """A sensor in rounds has only the address and the gateway that the plan gives it.

        The others serve an experiment, which has to place its sensors.
        """
        if not (self.rounds and member.roles == Role.CLIENT):
            return member
        listed = [] if isinstance(self.nodes, Counted) else self.nodes
        given = listed[member.id - 1] if member.id <= len(listed) else None
        return replace(
            member,
            endpoint=member.endpoint if given and given.address else NOWHERE,
            gateway=member.gateway if given and given.gateway else 0,
        )

    @property
    def rounds(self) -> bool:
        return self.network.round_s is not None

    @property
    def enrolled(self) -> dict[str, bytes]:
        """The public keys, by name, of the nodes that have made their own."""
        listed = [] if isinstance(self.nodes, Counted) else self.nodes
        return {node.name: bytes.fromhex(node.public_key) for node in listed if node.public_key}

    @cached_property
    def params(self) -> Params:
        return self.params_at(self._ungrouped)

    def params_at(self, members: Sequence[Member]) -> Params:
        """For its nodes at these addresses, on which the phase of a cascade depends."""
        retries = 3 if self.radio.mac_retries is None else self.radio.mac_retries
        frame_loss = self.radio.frame_loss ** (1 + retries)
        return self.network.params_at(members, frame_loss)

    @property
    def parts(self) -> int:
        """Packets for each message of the traffic."""
        return self.params.packets_for(self.traffic.size)

    def count(self, role: Role) -> int:
        return sum(bool(member.roles & role) for member in self._ungrouped)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        check_members(self.members, self.params)
        groups.check_sizes(self.members, self.params.group)
        if self.traffic.size > (limit := self.params.message_size):
            raise ValueError(f"traffic.size is above the data size of {limit}: set message_size")
        if self.parts > 1 and self.traffic.protocol != "sphinx":
            raise ValueError("only the protocol sphinx carries a traffic.size above data_size")
        if self.faults.dead_mixes >= self.count(Role.MIX):
            raise ValueError(f"faults.dead_mixes leaves none of {self.count(Role.MIX)} mixes")
        return self


def describe(error: ValidationError) -> str:
    """The first few faults, in a line that stays short whatever the input."""
    told = [_describe(fault) for fault in error.errors(include_url=False)[:_FAULTS_TOLD]]
    more = error.error_count() - len(told)
    return "; ".join(told + [f"and {more} more"] * bool(more))


def _describe(error: Mapping[str, Any]) -> str:
    parts = [part for part in error["loc"] if part not in _FORMS]
    key = "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in parts).lstrip(".")
    match error["type"]:
        case "extra_forbidden":
            return f"unknown key {brief(key)}"
        case "too_long" if key == "nodes":
            return f"a network has at most {ID_MAX} nodes"
        case "missing":
            return f"{key} is missing"
        case "model_type":
            return f"{key} must be a table"
        case "value_error":
            return f"{key}: {error['ctx']['error']}".removeprefix(": ")
        case "string_pattern_mismatch" if error["ctx"]["pattern"] == NAME_PATTERN:
            return f"{key} = {brief(error['input'])}: {NAME_RULE}"
        case "string_pattern_mismatch" if error["ctx"]["pattern"] == ZONE_PATTERN:
            return f"{key} = {brief(error['input'])}: {ZONE_RULE}"
    return f"{key} = {brief(error['input'])}: {error['msg'].removeprefix('Input ')}"
