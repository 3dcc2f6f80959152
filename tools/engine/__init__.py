"""The C engine and its shell in Python, for Linux nodes and for the simulator."""

from ..tables import Tables
from .core import Engine, Result
from .host import Host
from .structs import CDirectory

__all__ = ["CDirectory", "Engine", "Host", "Result", "Tables"]
