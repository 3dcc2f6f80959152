"""The folder that keygen writes and that nodes are started from."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from . import files, pem
from .directory import SIZE_MAX, Directory, Entry, Trust
from .errors import SphinxnetError
from .suites import Suite


def _name(node: Entry | str) -> str:
    return node if isinstance(node, str) else node.name


@dataclass(frozen=True)
class Folder:
    path: Path

    @property
    def directory_file(self) -> Path:
        return self.path / "directory.cbor"

    @property
    def in_force_file(self) -> Path:
        """While the routes of the directory wait for their start: one with the routes in force."""
        return self.path / "in-force.cbor"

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

    def key_file(self, node: Entry | str) -> Path:
        return self.path / "keys" / f"{_name(node)}.key"

    def seed_files(self, name: str) -> list[Path]:
        return sorted(self.path.glob(f"keys/{name}.*.seed"))

    def new_seed_file(self, name: str) -> Path:
        return self.path / "keys" / f"{name}.{os.urandom(4).hex()}.seed"

    def state_file(self, node: Entry | str) -> Path:
        return self.path / "state" / f"{_name(node)}.state"

    def socket_file(self, node: Entry | str) -> Path:
        """While the node runs."""
        return self.path / "state" / f"{_name(node)}.sock"

    def history_file(self, node: Entry) -> Path:
        return self.path / "state" / f"{node.name}.db"

    def seal_files(self, node: Entry) -> tuple[Path, Path]:
        """Where the seal of the history belongs, and where it is if that cannot be written."""
        return self.path / "keys" / f"{node.name}.seal", self.path / "state" / f"{node.name}.seal"

    def accepted_file(self, node: Entry) -> Path:
        """The latest directory that the node has accepted."""
        return self.path / "state" / f"{node.name}.directory"

    def spool_file(self, node: Entry | str) -> Path:
        return self.path / "state" / f"{_name(node)}.spool"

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

    def trust(self) -> Trust:
        """authority.pub has one authority's key, or the digest of the first set of several."""
        text = files.read_text(self.authority_file)
        digest = re.fullmatch(r"\s*authorities:\s*([0-9a-f]{64})\s*", text, re.IGNORECASE)
        return Trust(bytes.fromhex(digest[1])) if digest else Trust.in_key(self.authority())

    def directory(self) -> Directory:
        signed, trust = files.read(self.directory_file, SIZE_MAX), self.trust()
        try:
            return trust.read(signed)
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
