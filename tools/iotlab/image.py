"""Checking a firmware image before anything is booked for it."""

import contextlib
import hashlib
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..model import files
from ..model.errors import SphinxnetError
from ..model.plan import Plan
from .hardware import HARDWARE

# modules/testbed/testbed.c puts this into the image
_DESCRIPTION = re.compile(rb"testbed: version=1 board=([\w-]+) nodes_max=\(?(\d+)([^\0]*)")


@dataclass(frozen=True)
class _File:
    path: Path
    contents: bytes

    @contextlib.contextmanager
    def copy(self) -> Iterator[Path]:
        """The bytes that were checked, even after a rebuild, under a name that means ELF."""
        with tempfile.TemporaryDirectory(prefix="sphinxnet-") as folder:
            files.write(path := Path(folder, "sphinx.elf"), self.contents)
            yield path


@dataclass(frozen=True)
class RouterImage(_File):
    @classmethod
    def load(cls, path: Path) -> "RouterImage":
        contents = files.read(path)
        if not contents.startswith(b"\x7fELF") or b"border_router: ready" not in contents:
            raise SphinxnetError(f"{path} is not an ELF image of app/border_router")
        return cls(path, contents)


@dataclass(frozen=True)
class Image(_File):
    board: str
    nodes_max: int
    modules: frozenset[str]
    """Those that only some plans need."""

    @classmethod
    def load(cls, path: Path) -> "Image":
        contents = files.read(path)
        if not contents.startswith(b"\x7fELF"):
            raise SphinxnetError(f"{path} is not an ELF file: give app/bin/BOARD/sphinx.elf")
        if not (found := _DESCRIPTION.search(contents)):
            raise SphinxnetError(f"{path} is not an image of app/ with the module testbed")
        modules = frozenset(name.decode() for name in re.findall(rb"\+(\w+)", found[3]))
        return cls(path, contents, found[1].decode(), int(found[2]), modules)

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.contents).hexdigest()

    def check(self, plan: Plan) -> None:
        wanted, count = HARDWARE[plan.iotlab.board].riot_board, len(plan.members)
        if plan.rounds:  # a sensor holds its own entry, its gateway's and the cascade's
            count = plan.params.max_mixes + 3
        if self.board != wanted:
            raise SphinxnetError(
                f"{self.path} is built for {self.board}, but iotlab.board is "
                f'"{plan.iotlab.board}": build app/ with BOARD={wanted}'
            )
        if not self.nodes_max:
            raise SphinxnetError(
                f"{self.path} cannot load a directory: build app/ without PKI_DIRECTORY"
            )
        if self.nodes_max < count:
            raise SphinxnetError(
                f"{self.path} has room for a directory of {self.nodes_max} nodes, and the plan "
                f"has {count}: build app/ with PKI_NODES_MAX={count}"
            )
        for needed, module, setting in (
            (plan.network.suite == "p256", "sphinx_p256", 'suite = "p256"'),
            (plan.rounds, "sphinx_sensor", "a network of rounds"),
            (plan.traffic.protocol == "udp", "plain_udp", 'protocol = "udp"'),
        ):
            if needed and module not in self.modules:
                raise SphinxnetError(
                    f"{self.path} cannot run {setting}: build app/ with USEMODULE={module} in the "
                    "environment"
                )
