"""Groups of clients, which send only when they are whole, and the zones that they lie in."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from ..directory import Entry, Role
from .member import Member

Node = TypeVar("Node", Member, Entry)
Shuffle = Callable[[list[Any]], None]


def sizes(nodes: Iterable[Member | Entry]) -> Counter[int]:
    return Counter(node.group for node in nodes if node.group)


def by_zone(nodes: Iterable[Node]) -> dict[str, list[Node]]:
    """The clients. Those without a zone are under the empty name."""
    zones = defaultdict[str, list[Node]](list)
    for node in nodes:
        if node.roles & Role.CLIENT:
            zones[node.zone].append(node)
    return dict(zones)


def formed(nodes: Sequence[Node], least: int, shuffle: Shuffle | None = None) -> list[Node]:
    """Put the clients without a group into as many new groups of `least` as their zones allow.

    Where they are too few for one, they join their zone's smallest group together. Without
    `shuffle`, a group is a run of consecutive ids.
    """
    if least < 2:
        return list(nodes)
    last, group_of = max(sizes(nodes), default=0), dict[int, int]()
    for clients in by_zone(nodes).values():
        loose, present = [node.id for node in clients if not node.group], sizes(clients)
        if present and len(loose) < least:
            group_of |= dict.fromkeys(loose, min(present, key=present.__getitem__))
            continue
        if shuffle:
            shuffle(loose)
        count = max(1, len(loose) // least)
        group_of |= {n: last + 1 + at * count // len(loose) for at, n in enumerate(loose)}
        last += count
    return [
        replace(node, group=group_of[node.id]) if node.id in group_of else node for node in nodes
    ]


def check_zones(nodes: Iterable[Member], least: int) -> None:
    """Raise ValueError unless just the clients have groups, and each group has one zone."""
    first: dict[int, Member] = {}
    for node in nodes:
        if not node.roles & Role.CLIENT:
            if node.group or node.zone:
                raise ValueError(f"{node.name} is no client, so it has no group and no zone")
        elif bool(node.group) != (least > 1):
            raise ValueError(f"{node.name} has a group only if the parameter group is above 1")
        elif node.group and (other := first.setdefault(node.group, node)).zone != node.zone:
            raise ValueError(
                f"group {node.group} would have two zones: {other.name} is in "
                f"{other.zone or 'none'}, and {node.name} in {node.zone or 'none'}. A message "
                "that names its zone would then be hidden among only a part of the group"
            )


def check_sizes(nodes: Sequence[Node], least: int, spared: Iterable[int] = ()) -> None:
    """Raise ValueError for a group below `least`, unless it is the network's only one."""
    counts, zones = sizes(nodes), by_zone(nodes)
    small = {group for group, size in counts.items() if size < least}.difference(spared)
    if not small or len(counts) == 1:
        return
    group = min(small)
    zone = next(node.zone for node in nodes if node.group == group)
    if (count := len(zones[zone])) >= least or len(zones) == 1:
        raise ValueError(f"group {group} would have {counts[group]} members, and needs {least}")
    who = f"the zone {zone} has {count} clients" if zone else f"{count} clients have no zone"
    raise ValueError(
        f"{who}, and a group needs {least} of one zone: put them in another zone, or set group = "
        f"{count} and hide each among that many"
    )
