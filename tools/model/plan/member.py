"""A node that has no key yet, and its address."""

import re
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
