"""The secrets behind a mix's or server's packet keys. docs/specs/rounds.md has the derivation."""

import hmac
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from . import files, suites
from .directory import PERIODS_MAX, Entry, PacketKeys
from .document import Document, Hex
from .errors import SphinxnetError
from .folder import Folder

_KEY_LABEL, _NEXT_LABEL = b"sphinx period key", b"sphinx next seed"


class Seed(Document):
    """It gives the key of `period`, and those of the periods up to `periods` on. None before."""

    version: Literal[1] = 1
    suite: Literal["x25519", "p256"]
    key_period_s: int = Field(ge=1)
    period: int = Field(ge=0)
    periods: int = Field(ge=1, le=PERIODS_MAX)
    secret: Annotated[Hex, Field(min_length=32, max_length=32, repr=False)]

    @classmethod
    def starting(
        cls, now: float, secret: bytes, suite: suites.Suite, key_period_s: int, periods: int
    ) -> "Seed":
        fields = {"suite": suite.name, "key_period_s": key_period_s, "periods": periods}
        return cls.model_validate(fields | {"period": int(now) // key_period_s, "secret": secret})

    def at(self, period: int) -> "Seed | None":
        """What is left of it in `period`."""
        steps = max(0, period - self.period)
        if steps >= self.periods:
            return None
        secret = next(itertools.islice(self._secrets(), steps, None))
        left = {"period": self.period + steps, "periods": self.periods - steps, "secret": secret}
        return self.model_copy(update=left)

    def private_key(self, period: int) -> bytes | None:
        seed = self.at(period)
        return self._key(seed.secret) if seed and seed.period == period else None

    def public_keys(self) -> PacketKeys:
        suite = suites.BY_NAME[self.suite]
        keys = tuple(suite.public_key(self._key(secret)) for secret in self._secrets())
        return PacketKeys(self.period, keys)

    def _secrets(self) -> Iterator[bytes]:
        secret = self.secret
        for _ in range(self.periods):
            yield secret
            secret = hmac.digest(secret, _NEXT_LABEL, "sha256")

    def _key(self, secret: bytes) -> bytes:
        tries = (hmac.digest(secret, _KEY_LABEL + bytes([n]), "sha256") for n in range(256))
        return suites.BY_NAME[self.suite].generate(lambda _: next(tries))


class Seeds:
    """A node's seed files. After a renewal it has two, as the old routes are still in force.

    Each call reads the files, so a running node finds a seed that was added beside it.
    """

    def __init__(self, folder: Folder, node: Entry | str) -> None:
        self._folder = folder
        self._name = node if isinstance(node, str) else node.name

    def read(self) -> tuple[dict[Path, Seed], list[SphinxnetError]]:
        """The good files, and what is wrong with the others."""
        seeds, faults = {}, []
        for path in self._folder.seed_files(self._name):
            try:
                seeds[path] = Seed.load(path)
            except SphinxnetError as error:
                faults.append(error)
        return seeds, faults

    def load(self) -> dict[Path, Seed]:
        """A bad file takes nothing from the good ones."""
        return self.read()[0]

    def add(self, seed: Seed) -> Path:
        path = self._folder.new_seed_file(self._name)
        files.write(path, seed.encode(), private=True)
        return path

    def private_key(self, period: int, public_key: bytes) -> bytes | None:
        """The key behind one of the directory's; None if it is erased, or was never here."""
        for seed in self.load().values():
            key = seed.private_key(period)
            if key and suites.BY_NAME[seed.suite].public_key(key) == public_key:
                return key
        return None

    def erase_until(self, unix_s: int) -> None:
        """Destroy the keys of all periods that have ended by then, and what a crash has left.

        It raises SphinxnetError for a file that may still hold some, but only after the others.
        """
        seeds, faults = self.read()
        left = {path: seed.at(unix_s // seed.key_period_s) for path, seed in seeds.items()}
        left |= dict.fromkeys(files.leftovers(self._folder.path / "keys", f"{self._name}.*.seed"))
        for path, seed in left.items():
            try:
                if not seed or seed != seeds[path]:
                    files.shred(path, seed.encode() if seed else None)
            except SphinxnetError as error:
                faults.append(error)
        if faults:
            raise faults[0]
