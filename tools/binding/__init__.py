"""The C engine and its shell in Python, for Linux nodes and for the simulator."""

from ..model.tables import Tables
from .host import Host
from .node import CNode, Result
from .structs import CDirectory

__all__ = ["CDirectory", "CNode", "Host", "Result", "Tables"]
