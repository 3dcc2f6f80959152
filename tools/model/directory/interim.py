"""What holds while new routes wait for their start: the old routes, and the latest members."""

from dataclasses import dataclass, field, fields
from functools import cached_property

from .model import Directory


@dataclass(frozen=True)
class Interim(Directory):
    """Nobody has signed it as a whole. Its serial is that of its members."""

    origin: bytes = field(default=b"", repr=False)

    @cached_property
    def signed(self) -> bytes:
        """The directory that its routes and packet keys are from."""
        return self.origin


def interim(in_force: Directory, latest: Directory) -> Interim:
    """A node that enters or leaves the routes keeps its old entry until their start."""
    entering = {node.id for node in latest.nodes if node.in_routes}
    nodes = {node.id: node for node in latest.nodes if not node.in_routes}
    nodes |= {node.id: node for node in in_force.nodes if node.in_routes or node.id in entering}
    parts = {each.name: getattr(in_force, each.name) for each in fields(Directory)}
    parts.update(serial=latest.serial, nodes=tuple(nodes[key] for key in sorted(nodes)))
    return Interim(**parts, origin=in_force.signed)
