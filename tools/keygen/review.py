"""Whether a proposal has the keys that it should: this operator's, and those of public files."""

from collections.abc import Iterator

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
    named = {name.lower(): key for key, name in authority_names(proposal).items()}
    for name, key in operators.authorities.items():
        if name.lower() in named:
            yield _verdict(f"the authority {name}", named[name.lower()] == key)
    for name, public in operators.nodes.items():
        if node := proposal.get(name):
            keys = public.keys(proposal.params, node.roles)
            yield _verdict(name, _has(proposal, node, keys))


def _verdict(who: str, same: bool) -> str:
    if not same:
        raise SphinxnetError(f"the proposal has other keys for {who} than its operator's file")
    return f"The keys of {who} are those of its operator's file"


def _has(directory: Directory, node: Entry, keys: NodeKeys) -> bool:
    same = (node.public_key, node.link_key) == (keys.public_key, keys.link_key)
    return same and (not keys.packet_keys or _covers(keys.packet_keys, directory.packet_keys(node)))


def _covers(own: PacketKeys, listed: PacketKeys, since: int = 0) -> bool:
    return all(own.of(period) == listed.of(period) for period in listed.periods if period >= since)


def own_faults(folder: AuthorityFolder, directory: Directory, now: float) -> Iterator[str]:
    """The nodes of this folder for which the directory has keys that are not here."""
    here = {path.stem for path in folder.path.glob("keys/*.key")}
    for node in directory.nodes:
        if node.name not in here:
            continue
        holder = folder.proposed if folder.proposed.has_key(node) else folder
        _, private_key = pem.read(holder.key_file(node), directory.suite)
        keys = NodeKeys.of(
            directory.suite, private_key, is_linked(directory.params, node.roles), None
        )
        if not _has(directory, node, keys):
            yield f"{node.name} has another key in this folder"
        elif node in directory.cascade and not has_seed(folder, directory, node, now):
            yield f"the packet keys of {node.name} come from no seed in this folder"


def has_seed(folder: AuthorityFolder, directory: Directory, node: Entry, now: float) -> bool:
    """Periods that are over do not count, as the node has erased them."""
    listed, period = directory.packet_keys(node), int(now) // directory.params.key_period_s
    seeds = Seeds(folder, node).load().values()
    return any(_covers(seed.public_keys(), listed, period) for seed in seeds)
