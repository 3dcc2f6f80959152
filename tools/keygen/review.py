"""Whether a proposal has the keys that it should: this operator's, and those of public files."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..model import pem
from ..model.directory import Directory, Entry, PacketKeys
from ..model.errors import SphinxnetError
from ..model.seeds import Seeds
from .folder import AuthorityFolder
from .generate import NodeKeys, is_linked
from .proposal import authority_names
from .public import Operators


def compare(proposal: Directory, operators: Operators) -> Iterator[str]:
    """Refuses a proposal that has other keys under a name than the files have."""
    for name, key in operators.authorities.items():
        if named := _authority_keys(proposal, name):
            yield _verdict(f"the authority {name}", named == [key])
    for name, public in operators.nodes.items():
        if node := proposal.get(name):
            keys = public.keys(proposal.params, node.roles)
            yield _verdict(name, _has(proposal, node, keys))


def unmatched(proposal: Directory, operators: Operators) -> Iterator[str]:
    """Other keys under a name that only looks like the operator's would pass in silence."""
    names = [
        *(f"the authority {n}" for n in operators.authorities if not _authority_keys(proposal, n)),
        *(name for name in operators.nodes if not proposal.get(name)),
    ]
    for name in names:
        yield f"the proposal lacks {name} of the public files: beware of a name that looks like it"


def _authority_keys(directory: Directory, name: str) -> list[bytes]:
    return [key for key, own in authority_names(directory).items() if own.lower() == name.lower()]


def _verdict(who: str, same: bool) -> str:
    if not same:
        raise SphinxnetError(f"the proposal has other keys for {who} than its operator's file")
    return f"The keys of {who} are those of its operator's file"


def _has(directory: Directory, node: Entry, keys: NodeKeys) -> bool:
    same = (node.public_key, node.link_key) == (keys.public_key, keys.link_key)
    return same and (not keys.packet_keys or _covers(keys.packet_keys, directory.packet_keys(node)))


def _covers(own: PacketKeys, listed: PacketKeys, since: int = 0) -> bool:
    return all(own.of(period) == listed.of(period) for period in listed.periods if period >= since)


def _own_nodes(folder: AuthorityFolder, directory: Directory) -> Iterator[tuple[Entry, bool]]:
    """Those with a key file here, and whether the directory has that key."""
    here = {path.stem for path in folder.path.glob("keys/*.key")}
    for node in directory.nodes:
        if node.name in here:
            holder = folder.proposed if folder.proposed.has_key(node) else folder
            _, private_key = pem.read(holder.key_file(node), directory.suite)
            linked = is_linked(directory.params, node.roles)
            yield (
                node,
                _has(directory, node, NodeKeys.of(directory.suite, private_key, linked, None)),
            )


def own_faults(folder: AuthorityFolder, directory: Directory, now: float) -> Iterator[str]:
    """The nodes of this folder that could not run from it under the directory."""
    for node, same in _own_nodes(folder, directory):
        if not same:
            yield f"{node.name} has another key in this folder"
        elif node in directory.cascade and not has_seed(folder, directory, node, now):
            yield f"the packet keys of {node.name} come from no seed in this folder"


def check_packet_keys(
    folder: AuthorityFolder, current: Directory | None, proposal: Directory, operators: Operators
) -> None:
    """Refuses packet keys for this folder's nodes that somebody else may have made.

    Past periods count too: a gateway can tell a new sensor that it is one of those.
    """
    made = Operators.load(filter(Path.exists, [folder.public_file])).nodes | operators.nodes
    in_use = {node.public_key: node for node in current.cascade} if current else {}
    for name, node in _own_hops(folder, current, proposal):
        known = {
            key for seed in Seeds(folder, name).load().values() for key in seed.public_keys().keys
        }
        if current and node.public_key in in_use:
            known |= set(current.packet_keys(in_use[node.public_key]).keys)
        if name in made and (periods := made[name].packet_keys):
            known |= set(periods.keys)
        if not known.issuperset(proposal.packet_keys(node).keys):
            raise SphinxnetError(
                f"the proposal has packet keys for {node.name} that were not made in {folder.path}"
            )


def _own_hops(
    folder: AuthorityFolder, current: Directory | None, proposal: Directory
) -> Iterator[tuple[str, Entry]]:
    """The mixes and the server whose private key is here, each with the name that it has here.

    The proposal may call them otherwise.
    """
    names = {node.name for one in (current, proposal) if one for node in one.cascade}
    names |= {path.name.partition(".")[0] for path in folder.seed_files("*")}
    for name, node in itertools.product(sorted(names), proposal.cascade):
        named = replace(node, name=name)
        if any(place.holds_key(named, proposal.suite) for place in (folder, folder.proposed)):
            yield name, node


def has_seed(folder: AuthorityFolder, directory: Directory, node: Entry, now: float) -> bool:
    """Periods that are over do not count, as the node has erased them."""
    listed, period = directory.packet_keys(node), int(now) // directory.params.key_period_s
    seeds = Seeds(folder, node).load().values()
    return any(_covers(seed.public_keys(), listed, period) for seed in seeds)
