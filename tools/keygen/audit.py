"""Whether the files of a folder are sound, and agree with its directory."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..binding import CDirectory, _linux  # type: ignore[attr-defined]
from ..model import files
from ..model.directory import Directory, Entry
from ..model.errors import SphinxnetError
from .c_source import directory_source
from .folder import AuthorityFolder
from .issued import Issued


def audit(folder: AuthorityFolder, directory: Directory) -> list[str]:
    """What is wrong. Files that are not there are no fault, as a node's folder has only its own."""
    checks: dict[Path, Callable[[], None]] = {
        folder.directory_file: partial(_parameters, folder, directory),
        folder.source_file: partial(_source, folder, directory),
        folder.issued_file: partial(_latest, folder, directory),
        folder.authority_key_file: partial(_authority, folder),
    }
    checks |= {path: partial(_stray, path) for path in sorted(folder.path.glob("keys/*.key"))}
    checks |= {folder.key_file(n): partial(_key, folder, directory, n) for n in directory.nodes}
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


def _parameters(folder: AuthorityFolder, directory: Directory) -> None:
    in_c = CDirectory(_linux.ffi, directory)
    if fault := _linux.lib.pki_check_header(in_c.pointer):
        cause = _linux.ffi.string(fault).decode()
        raise SphinxnetError(f"{folder.directory_file} is refused: {cause}")


def _source(folder: AuthorityFolder, directory: Directory) -> None:
    if files.read_text(folder.source_file).split() != directory_source(directory).split():
        raise SphinxnetError(f"{folder.source_file} differs from the signed directory")


def _latest(folder: AuthorityFolder, directory: Directory) -> None:
    latest = Issued.read(folder.issued_file, directory).serial
    if directory.serial < latest:
        raise SphinxnetError(
            f"{folder.directory_file} has serial {directory.serial}, but {latest} has been issued"
        )


def _authority(folder: AuthorityFolder) -> None:
    folder.authority_key()
    _private(folder.authority_key_file)


def _key(folder: AuthorityFolder, directory: Directory, node: Entry) -> None:
    folder.private_key(node, directory.suite)
    _private(folder.key_file(node))


def _stray(path: Path) -> None:
    raise SphinxnetError(f"{path} belongs to no node of the directory")


def _private(path: Path) -> None:
    if path.stat().st_mode & 0o077:
        raise SphinxnetError(f"{path} is open to other users: give it mode 600")
