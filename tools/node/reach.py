"""A Linux node that could only lose data does not start."""

from ..model.directory import Directory, Entry, Role
from ..model.errors import SphinxnetError


def check_reach(entry: Entry, directory: Directory) -> None:
    """Raises SphinxnetError if all that the node has to send to have link-local addresses.

    A directory names no interface, and without one Linux cannot use such an address.
    """
    peers = _next_hops(entry, directory)
    if peers and all(_is_link_local(peer) for peer in peers):
        raise SphinxnetError(
            f"{entry.name} cannot reach {peers[0].name}, whose address is link-local: give that "
            "another with `sphinxnet directory change`, or run the folder with `sphinxnet up`"
        )


def _is_link_local(peer: Entry) -> bool:
    return not peer.host and peer.endpoint.ip.version == 6 and peer.endpoint.ip.is_link_local


def _next_hops(entry: Entry, directory: Directory) -> list[Entry]:
    cascade = directory.cascade
    if not directory.rounds:
        return [mix for mix in directory.having(Role.MIX) if mix != entry]
    if entry.roles == Role.CLIENT:
        return directory.having(Role.GATEWAY)
    return cascade[cascade.index(entry) + 1 :][:1] if entry in cascade else cascade[:1]
