"""The C node and its shell in Python, for Linux nodes and for the simulator."""

from ..model.tables import Tables
from .callbacks import AnswerStatus, Result
from .host import Host, Topic
from .node import CNode
from .structs import CDirectory

__all__ = ["AnswerStatus", "CDirectory", "CNode", "Host", "Result", "Tables", "Topic"]
