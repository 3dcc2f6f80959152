"""Changes to the groups of a network, and which of them weaken a group."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..model.directory import Directory, Entry, Role
from ..model.errors import SphinxnetError
from ..model.plan.groups import by_zone, check_sizes, formed, sizes
from .changes import listed

shuffle = random.SystemRandom().shuffle


def afresh(nodes: Sequence[Entry], least: int) -> list[Entry]:
    return formed([replace(node, group=0) for node in nodes], least, shuffle)


def seated(nodes: Sequence[Entry], least: int) -> list[Entry]:
    """With groups for the newcomers. A new one takes in its zone's groups that are too small."""
    before, nodes = sizes(nodes), formed(nodes, least, shuffle)
    for clients in by_zone(nodes).values():
        now = sizes(clients)
        new = [group for group in now if group not in before]
        if new and (small := [group for group in now if now[group] < least]):
            nodes = merged(nodes, [*small, max(new)])
    return nodes


def merged(nodes: Sequence[Entry], groups: Sequence[int]) -> list[Entry]:
    if missing := set(groups) - sizes(nodes).keys():
        raise SphinxnetError(f"there is no group {min(missing)}")
    return [replace(node, group=min(groups)) if node.group in groups else node for node in nodes]


def split(nodes: Sequence[Entry], group: int, least: int) -> list[Entry]:
    if (size := sizes(nodes)[group]) < 2 * least:
        raise SphinxnetError(f"group {group} has {size} members, and two groups need {2 * least}")
    loosened = [replace(node, group=0) if node.group == group else node for node in nodes]
    return formed(loosened, least, shuffle)


def resized(nodes: Sequence[Entry], least: int) -> list[Entry]:
    """For another parameter `group`. Existing groups are merged within zones, and never split."""
    if least < 2 or not sizes(nodes):
        return afresh(nodes, least)
    into = {0: 0}
    for clients in by_zone(nodes).values():
        target, filled, left = 0, 0, len(clients)
        for group, size in sorted(sizes(clients).items()):
            if not target or (filled >= least and left >= least):
                target, filled = group, 0
            into[group] = target
            filled += size
            left -= size
    return [replace(node, group=into[node.group]) for node in nodes]


def check(old: Directory, new: Directory) -> None:
    """A group that exists may lose members, but no group starts too small."""
    existing = sizes(old.nodes) if old.params.group >= new.params.group else ()
    try:
        check_sizes(new.nodes, new.params.group, existing)
    except ValueError as error:
        raise SphinxnetError(str(error)) from None


def warnings(old: Directory, new: Directory) -> Iterator[str]:
    """A stream that was hidden in a group is then hidden only among those who stayed with it."""
    least, before = new.params.group, {n.id: n.group for n in old.having(Role.CLIENT)}
    went, newcomers = defaultdict[int, Counter[int]](Counter), defaultdict[int, list[str]](list)
    for node in new.having(Role.CLIENT):
        if node.id not in before:
            newcomers[node.group].append(node.name)
        elif before[node.id]:
            went[before[node.id]][node.group or -node.id] += 1
    # A successor takes its predecessor's seat, and the stream goes on.
    gone = []
    for node in old.having(Role.CLIENT):
        if not (later := new.by_id.get(node.id)) or not later.roles & Role.CLIENT:
            if successors := newcomers.get(node.group):
                successors.pop()
            else:
                gone.append(node.name)
        elif later.zone != node.zone and later.public_key == node.public_key:
            yield f"{node.name} gets another zone but keeps its key, so it may name the old one"
    if gone:
        yield (
            f"removing {listed(gone)} gives its stream away: whoever sees which stream has ended "
            "knows whose it was. A successor from `directory replace` would keep that hidden"
        )
    torn = [
        str(group)
        for group, parts in sorted(went.items())
        if len(parts) > 1 and min(parts.values()) < old.params.group
    ]
    if torn:
        yield (
            f"this splits group {listed(torn)}. An old "
            "and a new group can meet in one sensor, which then names the sender of a stream"
        )
    for group in sorted(newcomers.keys() & set().union(*went.values())):
        if 0 < (count := len(newcomers[group])) < least:
            whom = "the newcomer" if count == 1 else f"one of the {count} newcomers"
            yield (
                f"group {group} has run without {newcomers[group][0]}, so a stream that starts in "
                f"it now points to {whom}"
            )
    had, have = sizes(old.nodes), sizes(new.nodes)
    for group, size in sorted(have.items()):
        if size < min(least, had[group]) and len(have) > 1:
            yield f"group {group} has only {size} members left: merge it with `directory regroup`"
        if size >= 3 * least > had[group] > 0:
            yield (
                f"group {group} has {size} members, and waits for each of them: "
                f"`directory regroup --split {group}` makes groups of {least} or more"
            )
