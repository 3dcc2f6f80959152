"""The nodes that run from a folder: they bring it later directories, and take its own."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

from ..model import control, files
from ..model.directory import SIZE_MAX, Directory, Entry
from ..model.errors import SphinxnetError
from ..model.folder import Folder
from . import proposal

_AT_ONCE = 32


def later_directory(folder: Folder, current: Directory) -> Directory | None:
    """The latest that one of them has stored, if it follows `current` and has its signatures."""
    latest, tried = current, {hash(current.signed)}
    for path in folder.path.glob("state/*.directory"):
        with contextlib.suppress(SphinxnetError):  # the node tells of a file that is bad
            signed = files.read(path, SIZE_MAX)
            if hash(signed) not in tried:
                tried.add(hash(signed))
                found = folder.trust().read(signed)
                if found.serial > latest.serial:
                    proposal.check_follows(found, current, folder.trust())
                    latest = found
    return None if latest is current else latest


def hand_out(folder: Folder, old: Directory, new: Directory) -> tuple[list[Entry], list[str]]:
    """Have those that go on running take the folder's directory. Who has it, and what failed."""

    def reload(node: Entry) -> str:
        try:
            control.ask(folder, node.name, "status")  # one that hangs is given up on sooner
            control.ask(folder, node.name, "reload")
        except SphinxnetError as error:
            return f"{node.name} may lack this directory: {error}"
        return ""

    try:
        running = list(filter(None, map(new.get, control.running(folder))))
    except SphinxnetError as error:
        return [], [str(error)]
    kept = {node.public_key for node in old.nodes}
    staying = [node for node in running if node.public_key in kept]
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        faults = dict(zip(staying, pool.map(reload, staying), strict=True))
    return [node for node in staying if not faults[node]], list(filter(None, faults.values()))
