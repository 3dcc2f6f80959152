"""The command `sphinxnet export`."""

import contextlib
import fcntl
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import click

from ..model import files
from ..model.directory import Directory, Entry
from ..model.errors import SphinxnetError
from ..model.folder import Folder
from . import options
from .authority import caught_up
from .folder import AuthorityFolder


@click.command()
@options.folder
@click.argument("name")
@click.argument("destination", metavar="DEST", type=click.Path(path_type=Path))
def export(folder: AuthorityFolder, name: str, destination: Path) -> None:
    """Move what the Linux node NAME needs into DEST, and leave no secret of it in DIR.

    DEST may hold other nodes of the network already. If the command is cut off, run it again.
    """
    target = Folder(destination)
    if destination.resolve().is_relative_to(folder.path.resolve()):
        raise SphinxnetError(f"{destination} is within {folder.path}, where no secret is to stay")
    caught_up(folder)
    with folder.locked():
        directory = folder.directory()
        entry = directory.find(name)
        folder.private_key(entry, directory.suite)
        with _stopped(folder, entry):
            _copy(folder, target, directory, entry)
            _erase(folder, entry)
    click.echo(
        f"Moved {entry.name} to {destination}. Take that folder to its machine and keep no copy, "
        f"and run `sphinxnet node {destination} {entry.name}`"
    )


@contextlib.contextmanager
def _stopped(folder: Folder, entry: Entry) -> Iterator[None]:
    """A node holds the lock on its seal for as long as it runs."""
    with contextlib.ExitStack() as stack:
        for path in filter(Path.exists, folder.seal_files(entry)):
            try:
                fcntl.flock(stack.enter_context(path.open("rb")), fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise SphinxnetError(f"{entry.name} runs from {folder.path}: stop it") from None
            except OSError as error:
                raise SphinxnetError(f"cannot read {path}: {error.strerror}") from error
        yield


def _history(folder: Folder, entry: Entry) -> list[Path]:
    """All that the node has written itself, and the proof that its key is unused."""
    named = [*folder.path.glob(f"state/{entry.name}.*"), folder.seal_files(entry)[0]]
    return [file for path in named for file in (path, *path.rglob("*")) if file.is_file()]


def _copy(folder: Folder, target: Folder, directory: Directory, entry: Entry) -> None:
    """The key comes last. Where it is there already, the node may have run, and its files stay."""
    held = target.directory() if os.path.lexists(target.directory_file) else None
    if held and held.network_id != directory.network_id:
        raise SphinxnetError(f"{target.path} belongs to another network")
    has_key = os.path.lexists(target.key_file(entry))
    if has_key and not target.holds_key(entry, directory.suite):
        raise SphinxnetError(
            f"{target.key_file(entry)} is another key, and a key is never overwritten"
        )

    def there(path: Path) -> Path:
        return target.path / path.relative_to(folder.path)

    if not held or held.serial < directory.serial:
        public = [folder.authority_file, folder.in_force_file, folder.directory_file]
        for path in filter(Path.exists, public):
            files.write(there(path), files.read(path))
    for path in folder.seed_files(entry.name):
        if not (has_key and there(path).exists()):
            files.copy(path, there(path))
    if not has_key:
        for path in [*_history(folder, entry), folder.key_file(entry)]:
            files.copy(path, there(path))


def _erase(folder: Folder, entry: Entry) -> None:
    for path in folder.seed_files(entry.name):
        files.shred(path)
    files.remove(*_history(folder, entry))
    for path in folder.path.glob(f"state/{entry.name}.*"):
        shutil.rmtree(path, ignore_errors=True)
    files.shred(folder.key_file(entry))
