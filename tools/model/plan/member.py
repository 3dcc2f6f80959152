"""A node that has no key yet, and its address."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from ipaddress import IPv4Address, IPv6Address, ip_address

from ..directory import Entry, Role
from ..endpoint import Endpoint
from ..errors import brief

PORT = 61621
"""6LoWPAN compresses ports from 61616 to 61631 to four bits."""

_LINK_LOCAL = IPv6Address("fe80::")
_LABEL = "[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?"
# The last label starts with a letter, so that a mistyped IPv4 address is no name.
_HOST = re.compile(rf"(?:{_LABEL}\.)*(?=[a-z]){_LABEL}\.?", re.IGNORECASE | re.ASCII)

Address = IPv4Address | IPv6Address | str
"""Text is a host name."""


@dataclass(frozen=True)
class Member:
    id: int
    name: str
    roles: Role
    endpoint: Endpoint
    host: str = ""
    """A name that was given in the place of the endpoint's address."""
    gateway: int = 0
    group: int = 0
    zone: str = ""

    @classmethod
    def of(cls, node: Entry) -> "Member":
        fields = node.id, node.name, node.roles, node.endpoint, node.host, node.gateway, node.group
        return cls(*fields, node.zone)

    @property
    def kind(self) -> str:
        """Of its address. Nodes of one kind can reach each other."""
        ip = self.endpoint.ip
        scope = "loopback " if ip.is_loopback else "link-local " if ip.is_link_local else ""
        return f"{scope}IPv{ip.version}"

    def at(self, address: Address, port: int) -> "Member":
        if isinstance(address, str):
            return replace(self, endpoint=Endpoint.of(_LINK_LOCAL + self.id, port), host=address)
        return replace(self, endpoint=Endpoint.of(address, port), host="")

    def on_loopback(self, base_port: int) -> "Member":
        return self.at(IPv4Address("127.0.0.1"), base_port + self.id)


def radios(members: Sequence[Member]) -> list[Member]:
    """The clients with an IPv6 address, and the nodes in a client's subnet."""
    near = [m for m in members if not m.host and m.kind in ("IPv6", "link-local IPv6")]
    subnets = {member.endpoint.address[:8] for member in near if member.roles & Role.CLIENT}
    return [member for member in near if member.endpoint.address[:8] in subnets]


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
