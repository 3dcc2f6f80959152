"""Private keys as files: unencrypted PKCS #8 in PEM."""

from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from . import files
from .errors import SphinxnetError
from .suites import PrivateKey, Suite


def read(path: Path, *suites: Suite) -> tuple[Suite, bytes]:
    try:
        key = serialization.load_pem_private_key(files.read_text(path).encode(), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    for suite in suites:
        if private_key := suite.unwrap(key):
            return suite, private_key
    names = " or ".join(suite.name for suite in suites)
    raise SphinxnetError(f"{path} is damaged, or not an unencrypted {names} private key")


def write(path: Path, key: PrivateKey, *, sync: bool = True, own: bool = False) -> None:
    contents = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    files.write(path, contents, private=True, sync=sync, own=own)
