"""Changes to the groups of a network of rounds, and which of them weaken a group."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..model.directory import Directory, Entry, Role
from ..model.errors import SphinxnetError
from ..model.plan import Member
from ..model.plan.nodes import group_sizes, shared_out


def afresh(nodes: Sequence[Entry], size: int) -> list[Entry]:
    members = shared_out([replace(Member.of(node), group=0) for node in nodes], size)
    return [replace(node, group=m.group) for node, m in zip(nodes, members, strict=True)]


def merged(nodes: Sequence[Entry], groups: Sequence[int]) -> list[Entry]:
    if missing := set(groups) - group_sizes(nodes).keys():
        raise SphinxnetError(f"there is no group {min(missing)}")
    return [replace(node, group=min(groups)) if node.group in groups else node for node in nodes]


def resized(nodes: Sequence[Entry], size: int) -> list[Entry]:
    """For another parameter `group`. Existing groups are merged, never split."""
    sizes = group_sizes(nodes)
    if size == 1 or not sizes:
        return afresh(nodes, size)
    into, filled, target = {0: 0}, size, 0
    left = sizes.total()
    for group in sorted(sizes):
        if not target or (filled >= size and left >= size):
            target, filled = group, 0
        into[group] = target
        filled += sizes[group]
        left -= sizes[group]
    return [replace(node, group=into[node.group]) for node in nodes]


def check(old: Directory, new: Directory) -> None:
    before = group_sizes(old.nodes) if old.params.group >= new.params.group else {}
    for group, size in group_sizes(new.nodes).items():
        if size < new.params.group and group not in before:
            raise SphinxnetError(
                f"group {group} would start with {size} members, and needs {new.params.group}"
            )


def warnings(old: Directory, new: Directory) -> Iterator[str]:
    """A stream that was hidden in a group is then hidden only among those who stayed with it."""
    before = {node.id: node.group for node in old.having(Role.CLIENT) if node.group}
    went, newcomers = defaultdict[int, set[int]](set), defaultdict[int, list[str]](list)
    for node in new.having(Role.CLIENT):
        if node.id in before:
            went[before[node.id]].add(node.group or -node.id)
        else:
            newcomers[node.group].append(node.name)
    if split := [str(group) for group, into in sorted(went.items()) if len(into) > 1]:
        yield (
            f"this splits group {', '.join(split[:8])}{' and more' * (len(split) > 8)}. An old "
            "and a new group can meet in one sensor, which then names the sender of a stream"
        )
    for group in sorted(newcomers.keys() & set().union(*went.values())):
        yield (
            f"group {group} has run without {newcomers[group][0]}, so a stream that starts in it "
            "now points to the newcomer"
        )
    sizes_before = group_sizes(old.nodes)
    for group, size in sorted(group_sizes(new.nodes).items()):
        if size < min(new.params.group, sizes_before[group]):
            yield f"group {group} has only {size} members left: merge it with `directory regroup`"
