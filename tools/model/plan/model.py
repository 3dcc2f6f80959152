"""A whole plan, and the errors that name what is wrong with one."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Tag, ValidationError, model_validator

from ..directory import NAME_PATTERN, NAME_RULE, Params, Role
from ..errors import SphinxnetError
from .experiment import Faults, Radio, Traffic
from .iotlab import IotLab
from .network import Network
from .nodes import Counted, Listed, Member, check_members
from .section import Section

_FORMS = ("counted", "listed")


class Plan(Section):
    version: Literal[1] = 1
    nodes: Annotated[
        Annotated[Counted, Tag("counted")] | Annotated[list[Listed], Tag("listed")],
        Discriminator(lambda nodes: _FORMS[isinstance(nodes, list)]),
    ]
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
            raise SphinxnetError("; ".join(map(_describe, error.errors()))) from None

    @cached_property
    def members(self) -> list[Member]:
        if isinstance(self.nodes, Counted):
            return self.nodes.members()
        return [node.member(node_id) for node_id, node in enumerate(self.nodes, 1)]

    @property
    def enrolled(self) -> dict[str, bytes]:
        """The public keys, by name, of the nodes that have made their own."""
        listed = [] if isinstance(self.nodes, Counted) else self.nodes
        return {node.name: bytes.fromhex(node.public_key) for node in listed if node.public_key}

    @cached_property
    def params(self) -> Params:
        return self.network.params()

    def count(self, role: Role) -> int:
        return sum(bool(member.roles & role) for member in self.members)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        check_members(self.members)
        if self.traffic.size > self.params.data_size:
            raise ValueError(f"traffic.size is above the data size of {self.params.data_size}")
        if self.faults.dead_mixes >= self.count(Role.MIX):
            raise ValueError(f"faults.dead_mixes leaves none of {self.count(Role.MIX)} mixes")
        return self


def _describe(error: Mapping[str, Any]) -> str:
    parts = [part for part in error["loc"] if part not in _FORMS]
    key = "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in parts).lstrip(".")
    match error["type"]:
        case "extra_forbidden":
            return f"unknown key {key!r}"
        case "missing":
            return f"{key} is missing"
        case "model_type":
            return f"{key} must be a table"
        case "value_error":
            return f"{key}: {error['ctx']['error']}".removeprefix(": ")
        case "string_pattern_mismatch" if error["ctx"]["pattern"] == NAME_PATTERN:
            return f"{key} = {error['input']!r}: {NAME_RULE}"
    return f"{key} = {error['input']!r}: {error['msg'].removeprefix('Input ')}"
