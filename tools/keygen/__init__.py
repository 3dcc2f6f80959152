"""Making a network's keys and directory, and keeping them in a folder."""

from .folder import AuthorityFolder
from .generate import Keyring, generate

__all__ = ["AuthorityFolder", "Keyring", "generate"]
