"""What the authority does to a network's folder."""

import contextlib
import fcntl
import os
from collections.abc import Iterator

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from ..model import files, pem
from ..model.directory import Directory, Entry
from ..model.errors import SphinxnetError
from ..model.folder import Folder
from ..model.history import History
from ..model.seeds import Seeds
from ..model.suites import P256, PrivateKey
from .c_source import directory_source
from .generate import Keyring
from .issued import Issued


class AuthorityFolder(Folder):
    def create(self, keyring: Keyring, *, force: bool = False) -> None:
        old = [self.directory_file, self.authority_key_file, *self.path.glob("keys/*.key")]
        old += self.seed_files("*")
        if not force and any(path.exists() for path in old):
            raise SphinxnetError(
                f"{self.path} has keys already: choose another folder, or replace them with --force"
            )
        for path in [*old, *self.path.glob("state/*.state"), *self.path.glob("state/*.journal")]:
            if path.exists():
                files.remove(path)

        directory = keyring.directory
        for name, key in keyring.keys.items():
            self.write_key(directory.find(name), directory.suite.wrap(key))
        for name, seed in keyring.seeds.items():
            Seeds(self, name).add(seed)
        pem.write(self.authority_key_file, keyring.authority)
        public = keyring.authority.public_key()
        files.write(
            self.authority_file,
            public.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo),
        )
        Issued.first(directory).save(self.issued_file)
        self.publish(directory, keyring.signed)

    def write_key(self, node: Entry, key: PrivateKey) -> None:
        """The key has just been made."""
        pem.write(self.key_file(node), key)
        History(node.public_key).save(self.state_file(node))

    def forget(self, node: Entry) -> None:
        for path in [
            *self.path.glob(f"keys/{node.name}.key"),
            *self.path.glob(f"state/{node.name}.*"),
        ]:
            files.remove(path)

    def publish(self, directory: Directory, signed: bytes) -> None:
        files.write(self.source_file, directory_source(directory).encode())
        files.write(self.directory_file, signed)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Wait until no other process is changing the directory."""
        try:
            descriptor = os.open(self.path, os.O_RDONLY)
        except OSError as error:
            raise SphinxnetError(f"cannot open {self.path}: {error.strerror}") from error
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)

    def authority_key(self) -> ec.EllipticCurvePrivateKey:
        key = P256.wrap(pem.read(self.authority_key_file, P256)[1])
        if key.public_key() != self.authority():
            raise SphinxnetError(
                f"{self.authority_key_file} is the wrong key: {self.authority_file} has another"
            )
        return key
