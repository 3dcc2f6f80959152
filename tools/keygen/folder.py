"""The folder that keygen writes and that nodes are started from."""

import contextlib
import fcntl
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from .. import files
from ..directory import Directory, Entry
from ..errors import SphinxnetError
from ..suites import P256, PrivateKey, Suite
from . import pem
from .c_source import directory_source
from .generate import Keyring
from .history import History
from .issued import Issued


@dataclass(frozen=True)
class Folder:
    path: Path

    @property
    def directory_file(self) -> Path:
        return self.path / "directory.cbor"

    @property
    def authority_file(self) -> Path:
        return self.path / "authority.pub"

    @property
    def authority_key_file(self) -> Path:
        return self.path / "authority.key"

    @property
    def source_file(self) -> Path:
        return self.path / "directory.c"

    @property
    def issued_file(self) -> Path:
        return self.path / "issued.json"

    def key_file(self, node: Entry) -> Path:
        return self.path / "keys" / f"{node.name}.key"

    def state_file(self, node: Entry) -> Path:
        return self.path / "state" / f"{node.name}.state"

    def journal_file(self, node: Entry) -> Path:
        return self.path / "state" / f"{node.name}.journal"

    def create(self, keyring: Keyring, *, force: bool = False) -> None:
        old = [self.directory_file, self.authority_key_file, *self.path.glob("keys/*.key")]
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

    def authority(self) -> ec.EllipticCurvePublicKey:
        try:
            key = serialization.load_pem_public_key(files.read_text(self.authority_file).encode())
        except (ValueError, UnsupportedAlgorithm):
            key = None
        if not isinstance(key, ec.EllipticCurvePublicKey) or key.curve.name != "secp256r1":
            raise SphinxnetError(f"{self.authority_file} is damaged, or not a P-256 public key")
        return key

    def directory(self) -> Directory:
        signed, authority = files.read(self.directory_file), self.authority()
        try:
            return Directory.verify(signed, authority)
        except SphinxnetError as error:
            raise SphinxnetError(f"{self.directory_file} is refused: {error}") from error

    def has_key(self, node: Entry) -> bool:
        return os.access(self.key_file(node), os.F_OK)

    def holds_key(self, node: Entry, suite: Suite) -> bool:
        """Whether the node's key file is there, and has the key of this entry."""
        try:
            self.private_key(node, suite)
        except SphinxnetError:
            return False
        return True

    def private_key(self, node: Entry, suite: Suite) -> bytes:
        path = self.key_file(node)
        _, key = pem.read(path, suite)
        if suite.public_key(key) != node.public_key:
            raise SphinxnetError(
                f"{path} is the wrong key: the directory has another for {node.name}"
            )
        return key
