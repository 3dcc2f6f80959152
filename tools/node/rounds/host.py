"""What the wired side needs of the Linux node that it is a part of."""

from contextlib import AbstractContextManager
from typing import Protocol

from ...binding import CNode
from ...model.directory import Directory, Entry
from ...model.folder import Folder
from ..resolver import Resolver
from ..status.journal import Journal
from ..switch import Detour
from ..tally import Tally


class WireHost(Protocol):
    node: CNode
    folder: Folder
    entry: Entry
    tally: Tally
    journal: Journal
    resolver: Resolver
    detour: Detour

    @property
    def directory(self) -> Directory:
        """The routes in force, with the latest members."""

    @property
    def latest(self) -> Directory:
        """The newest that the node has accepted."""

    def offer(self, signed: bytes, source: str, *, in_force: bool = False) -> bool:
        """Check a directory from another node and store it, or count and log why not."""

    def takes_batch(self, packets: int) -> bool:
        """False at a server that has no room for them."""

    def transaction(self) -> AbstractContextManager[None]: ...

    def print(self, line: str) -> None: ...

    def now(self) -> int: ...
