"""Making a network's keys and directory, and keeping them in a folder."""

from .folder import Folder
from .generate import Keyring, generate

__all__ = ["Folder", "Keyring", "generate"]
