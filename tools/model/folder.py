"""The folder that keygen writes and that nodes are started from."""

import os
from dataclasses import dataclass
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from . import files, pem
from .directory import Directory, Entry
from .errors import SphinxnetError
from .suites import Suite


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

    def history_file(self, node: Entry) -> Path:
        return self.path / "state" / f"{node.name}.db"

    def seal_files(self, node: Entry) -> tuple[Path, Path]:
        """Where the seal of the history belongs, and where it is if that cannot be written."""
        return self.path / "keys" / f"{node.name}.seal", self.path / "state" / f"{node.name}.seal"

    def accepted_file(self, node: Entry) -> Path:
        """The latest directory that the node has accepted."""
        return self.path / "state" / f"{node.name}.directory"

    def journal_file(self, node: Entry) -> Path:
        return self.path / "state" / f"{node.name}.journal"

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
