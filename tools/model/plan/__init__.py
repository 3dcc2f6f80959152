"""The TOML file that describes a network and an experiment on it. See docs/plans.md."""

from .model import Plan
from .nodes import Member
from .study import Study

__all__ = ["Member", "Plan", "Study"]
