"""What keygen and an operator's commands do to a folder."""

import contextlib
import fcntl
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from ..model import files, pem
from ..model.directory import Directory, Entry
from ..model.errors import SphinxnetError
from ..model.folder import Folder
from ..model.history import History
from ..model.seeds import Seeds
from ..model.suites import P256, Suite
from .c_source import directory_source
from .generate import Keyring
from .issued import Issued

_SYNCS_MAX = 500
"""For more nodes than this, one sync of the disk is quicker than one of each file."""


class AuthorityFolder(Folder):
    @property
    def proposal_file(self) -> Path:
        return self.path / "proposal.cbor"

    @property
    def seen_file(self) -> Path:
        """The directory at which the operator last looked, while the folder is ahead of that."""
        return self.path / "seen.cbor"

    @property
    def public_file(self) -> Path:
        return self.path / "public.json"

    @property
    def proposed(self) -> "AuthorityFolder":
        """Where new keys wait until their proposal has its signatures."""
        return AuthorityFolder(self.path / "proposed")

    def refuse_keys(self, *, own: bool = False) -> None:
        """With `own`, an operator's keys may be there, but no network yet."""
        taken = [self.directory_file, self.proposal_file] + ([] if own else self._secrets())
        if any(map(os.path.lexists, taken)):
            raise SphinxnetError(
                f"{self.path} has keys already: choose another folder, or replace them with --force"
            )

    def create(
        self,
        keyring: Keyring,
        *,
        force: bool = False,
        progress: Callable[[int], object] = lambda count: None,
    ) -> None:
        with self.locked(make=True):
            if force:
                self.clear()
            self.refuse_keys()
            self.write_keys(keyring, progress)
            self.write_signing_key(keyring.authority)
            public = keyring.authority.public_key()
            pem_key = public.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
            files.write(self.authority_file, pem_key)
            Issued.first(keyring.directory).save(self.issued_file)
            self.publish(keyring.directory, keyring.signed)

    def clear(self) -> None:
        others = [self.directory_file, self.in_force_file, self.seen_file]
        others += self.path.glob("keys/*.seal")
        remove([*others, *self._secrets(), *self.path.glob("state/*.*")])
        self.drop_proposal()

    def _secrets(self) -> list[Path]:
        return [self.authority_key_file, *self.path.glob("keys/*.key"), *self.seed_files("*")]

    def write_keys(self, keyring: Keyring, progress: Callable[[int], object]) -> None:
        many = len(keyring.keys) > _SYNCS_MAX
        for name, key in keyring.keys.items():
            self.write_key(name, keyring.directory.suite, key, sync=not many)
            progress(1)
        if many:
            os.sync()
        for name, seed in keyring.seeds.items():
            Seeds(self, name).add(seed)

    def write_key(self, name: str, suite: Suite, key: bytes, *, sync: bool = True) -> None:
        """The key has just been made."""
        remove([self.path / "state" / f"{name}.journal"])
        pem.write(self.key_file(name), suite.wrap(key), sync=sync)
        History(suite.public_key(key)).save(self.state_file(name), sync=sync)

    def write_trust(self, directory: Directory) -> None:
        digest = directory.routes.authorities.digest
        files.write(self.authority_file, f"authorities: {digest.hex()}\n".encode())

    def forget_key(self, name: str) -> None:
        """The node keeps its history, which has the messages that it has delivered."""
        journal = self.path / "state" / f"{name}.journal"
        remove([self.key_file(name), self.state_file(name), journal])

    def forget(self, name: str) -> None:
        for path in filter(Path.is_file, self.seed_files(name)):
            files.shred(path)
        remove([*self.path.glob(f"keys/{name}.*"), *self.path.glob(f"state/{name}.*")])

    def publish(self, directory: Directory, signed: bytes) -> None:
        files.write(self.source_file, directory_source(directory).encode())
        files.write(self.directory_file, signed)

    def drop_proposal(self) -> None:
        remove([self.proposal_file, *self.proposed.path.glob("*/*")])
        for folder in [*self.proposed.path.glob("*"), self.proposed.path]:
            with contextlib.suppress(OSError):
                folder.rmdir()

    @contextlib.contextmanager
    def locked(self, *, make: bool = False) -> Iterator[None]:
        """Wait until no other process is changing the folder, and clear up after a killed one."""
        try:
            if make:
                self.path.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(self.path, os.O_RDONLY)
        except OSError as error:
            verb = "write" if make else "open"
            raise SphinxnetError(f"cannot {verb} {self.path}: {error.strerror}") from error
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            for path in self.leftovers():
                with contextlib.suppress(SphinxnetError):  # `directory verify` tells of it
                    files.shred(path)
            yield
        finally:
            os.close(descriptor)

    def runs(self, node: Entry, suite: Suite) -> bool:
        """Whether a mix or server runs from here. One whose seed was moved away does not."""
        is_here = bool(self.seed_files(node.name)) or self.history_file(node).exists()
        return is_here and self.holds_key(node, suite)

    def leftovers(self) -> list[Path]:
        """Copies of secrets, from a write that was killed."""
        places = (self.path, self.path / "keys", self.proposed.path / "keys")
        return [
            path
            for place in places
            for pattern in ("*.key", "*.seed")
            for path in files.leftovers(place, pattern)
        ]

    def write_signing_key(self, key: ec.EllipticCurvePrivateKey) -> None:
        """No node needs it, so it stays root's if root makes it in a service's folder."""
        pem.write(self.authority_key_file, key, own=True)

    def signing_key(self) -> ec.EllipticCurvePrivateKey:
        return P256.wrap(pem.read(self.authority_key_file, P256)[1])


def remove(paths: list[Path]) -> None:
    files.remove(*(path for path in paths if os.path.lexists(path) and not path.is_dir()))
