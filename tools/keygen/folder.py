"""The folder that keygen writes and that nodes are started from."""

from dataclasses import dataclass
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat, PublicFormat

from .. import files
from ..directory import Directory, Entry
from ..errors import SphinxnetError
from ..suites import PrivateKey, Suite
from .c_source import directory_source
from .generate import Keyring
from .history import History


@dataclass(frozen=True)
class Folder:
    path: Path

    @property
    def directory_file(self) -> Path:
        return self.path / "directory.cbor"

    @property
    def authority_file(self) -> Path:
        return self.path / "authority.pub"

    def key_file(self, node: Entry) -> Path:
        return self.path / "keys" / f"{node.name}.key"

    def state_file(self, node: Entry) -> Path:
        return self.path / "state" / f"{node.name}.state"

    def journal_file(self, node: Entry) -> Path:
        return self.path / "state" / f"{node.name}.journal"

    def create(self, keyring: Keyring, *, force: bool = False) -> None:
        old = [self.directory_file, self.path / "authority.key", *self.path.glob("keys/*.key")]
        if not force and any(path.exists() for path in old):
            raise SphinxnetError(
                f"{self.path} has keys already: choose another folder, or replace them with --force"
            )
        for path in [*old, *self.path.glob("state/*.state"), *self.path.glob("state/*.journal")]:
            if path.exists():
                files.remove(path)

        directory = keyring.directory
        for node in directory.nodes:
            key = directory.suite.wrap(keyring.keys[node.name])
            files.write(self.key_file(node), _private_pem(key), private=True)
            History(node.public_key).save(self.state_file(node))
        files.write(self.path / "authority.key", _private_pem(keyring.authority), private=True)
        public = keyring.authority.public_key()
        files.write(
            self.authority_file,
            public.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo),
        )
        files.write(self.path / "directory.c", directory_source(directory).encode())
        files.write(self.directory_file, keyring.signed)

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

    def private_key(self, node: Entry, suite: Suite) -> bytes:
        path = self.key_file(node)
        key = _read_private(path, suite)
        if suite.public_key(key) != node.public_key:
            raise SphinxnetError(
                f"{path} is the wrong key: the directory has another for {node.name}"
            )
        return key


def _read_private(path: Path, suite: Suite) -> bytes:
    try:
        key = suite.unwrap(serialization.load_pem_private_key(files.read_text(path).encode(), None))
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if key is None:
        raise SphinxnetError(f"{path} is damaged, or not a private key of the suite {suite.name}")
    return key


def _private_pem(key: PrivateKey) -> bytes:
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, serialization.NoEncryption())
