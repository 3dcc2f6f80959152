"""Driving a node through its shell, wherever it runs."""

from .base import Console, Refused, Unresponsive
from .process import ProcessConsole

__all__ = ["Console", "ProcessConsole", "Refused", "Unresponsive"]
