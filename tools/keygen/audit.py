"""Whether the files of a folder are sound, and agree with its directory."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..model import files
from ..model.directory import Directory, Entry, authority_point
from ..model.directory.expiry import expiry_warning
from ..model.errors import SphinxnetError
from ..model.seeds import Seed
from .c_source import directory_source
from .folder import AuthorityFolder
from .issued import Issued
from .proposal import check_ranges
from .review import has_seed

_NO_SPACE = str.maketrans("", "", " \t\r\n")


def audit(folder: AuthorityFolder, directory: Directory, now: float) -> list[str]:
    """What is wrong. Files that are not there are no fault, as a node's folder has only its own."""
    checks: dict[Path, Callable[[], None]] = {
        folder.directory_file: partial(_directory, folder, directory, now),
        folder.source_file: partial(_source, folder, directory),
        folder.issued_file: partial(_latest, folder, directory),
        folder.authority_key_file: partial(_authority, folder, directory),
    }
    checks |= {path: partial(_stray, path) for path in sorted(folder.path.glob("keys/*.key"))}
    checks |= {
        folder.key_file(n): partial(_key, folder, directory, n, now) for n in directory.nodes
    }
    checks |= {path: partial(_seed, path) for path in folder.seed_files("*")}
    checks |= {path: partial(_leftover, path) for path in folder.leftovers()}
    faults = []
    for path, check in checks.items():
        try:
            if path.exists():
                check()
        except SphinxnetError as error:
            faults.append(str(error))
        except OSError as error:
            faults.append(f"cannot read {path}: {error.strerror}")
    return faults


def _directory(folder: AuthorityFolder, directory: Directory, now: float) -> None:
    try:
        check_ranges(directory)
    except SphinxnetError as error:
        raise SphinxnetError(f"{folder.directory_file} is refused: {error}") from error
    if directory.routes.expires <= now:
        raise SphinxnetError(str(expiry_warning(directory, now)))


def _source(folder: AuthorityFolder, directory: Directory) -> None:
    source = directory_source(directory)
    if directory.version_1:  # its C has fewer parameters, and no routes
        source = source.replace(".version = 2", ".version = 1")
        source = re.sub(r"\.round_s =.*?(\},.*?)\.routes =.*", r"\1};", source, flags=re.DOTALL)
    stored = files.read_text(folder.source_file, max(files.TEXT_SIZE_MAX, 2 * len(source)))
    if stored.translate(_NO_SPACE) != source.translate(_NO_SPACE):
        raise SphinxnetError(f"{folder.source_file} differs from the signed directory")


def _latest(folder: AuthorityFolder, directory: Directory) -> None:
    latest = Issued.read(folder.issued_file, directory).serial
    if directory.serial < latest:
        raise SphinxnetError(
            f"{folder.directory_file} has serial {directory.serial}, but {latest} has been issued"
        )


def _authority(folder: AuthorityFolder, directory: Directory) -> None:
    if authority_point(folder.signing_key().public_key()) not in directory.routes.authorities.keys:
        raise SphinxnetError(
            f"{folder.authority_key_file} is the wrong key: it is none of the authorities'"
        )
    _private(folder.authority_key_file)


def _key(folder: AuthorityFolder, directory: Directory, node: Entry, now: float) -> None:
    folder.private_key(node, directory.suite)
    _private(folder.key_file(node))
    if node in directory.cascade and not has_seed(folder, directory, node, now):
        raise SphinxnetError(
            f"{folder.path / 'keys'} has no seed for the packet keys of {node.name}"
        )


def _seed(path: Path) -> None:
    _private(path)
    Seed.load(path)
    if path.stat().st_uid != (owner := path.parent.stat().st_uid) and owner != 0:
        raise SphinxnetError(f"{path} has another owner than its folder, so no node can read it")


def _leftover(path: Path) -> None:
    raise SphinxnetError(f"{path} is a copy of a secret, from a write that was cut off: delete it")


def _stray(path: Path) -> None:
    raise SphinxnetError(f"{path} belongs to no node of the directory")


def _private(path: Path) -> None:
    if path.stat().st_mode & 0o077:
        raise SphinxnetError(f"{path} is open to other users: give it mode 600")
