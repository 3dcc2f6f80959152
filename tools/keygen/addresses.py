"""Host names that cannot stay names: UDP goes to the addresses in the directory."""

import socket
from collections.abc import Callable, Sequence
from ipaddress import ip_address

from ..model.directory import Params
from ..model.errors import SphinxnetError
from ..model.plan import Member
from .generate import in_cascade


def resolved(
    members: Sequence[Member], params: Params, tell: Callable[[str], object]
) -> list[Member]:
    """Of a name's addresses, each node gets the first of a family that the others have too."""
    families = {
        member.endpoint.ip.version for member in members if member.endpoint.port and not member.host
    }

    def resolve(member: Member) -> Member:
        if not member.host or in_cascade(params, member.roles):
            return member
        try:
            found = socket.getaddrinfo(member.host, None, type=socket.SOCK_DGRAM)
        except OSError as error:
            raise SphinxnetError(
                f"cannot find the address of {member.name}, {member.host}: {error.strerror}"
            ) from error
        addresses = [ip_address(str(place[0]).partition("%")[0]) for *_, place in found]
        address = min(addresses, key=lambda address: address.version not in families)
        families.add(address.version)
        tell(f"{member.host} is {address}: the directory has this address for {member.name}")
        return member.at(address, member.endpoint.port)

    return list(map(resolve, members))
