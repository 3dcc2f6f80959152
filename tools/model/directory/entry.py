"""One node, as the directory lists it."""

import enum
from dataclasses import dataclass

from ..endpoint import Endpoint

ID_MAX = 0x7FFF
NAME_PATTERN = r"^[A-Za-z][A-Za-z0-9_-]{0,22}$"
NAME_RULE = "a name is a letter, then up to 22 letters, digits, - or _"
ZONE_PATTERN = r"^[A-Za-z][A-Za-z0-9_-]{0,17}$"
ZONE_RULE = "a zone is a letter, then up to 17 letters, digits, - or _"
HOST_PATTERN = r"^[A-Za-z0-9.-]{1,253}$"


class Role(enum.IntFlag):
    CLIENT = 1
    MIX = 2
    SERVER = 4
    CLOCK = 8
    GATEWAY = 16

    @property
    def words(self) -> str:
        return ",".join(str(role.name).lower() for role in self)


@dataclass(frozen=True)
class Entry:
    id: int
    name: str
    roles: Role
    endpoint: Endpoint
    """NOWHERE for a sensor in rounds that has no address."""
    public_key: bytes
    host: str = ""
    """In rounds, a mix's or server's host name. The endpoint's address is then zero."""
    link_key: bytes = b""
    """In rounds, the Ed25519 key by which a gateway, mix or server is known in TLS."""
    gateway: int = 0
    group: int = 0
    zone: str = ""

    @property
    def in_routes(self) -> bool:
        return bool(self.roles & (Role.MIX | Role.SERVER | Role.CLOCK))

    @property
    def place(self) -> str:
        """Where it listens, as HOST:PORT; empty if it has no address."""
        if not self.endpoint.port:
            return ""
        return f"{self.host}:{self.endpoint.port}" if self.host else str(self.endpoint)

    def row(self) -> list[object]:
        address, port = self.endpoint
        where = self.host or (address if port else b"")
        row = [self.id, self.name, int(self.roles), where, port, self.public_key]
        row += [self.link_key, self.gateway, self.group]
        return [*row, self.zone] if self.zone else row
