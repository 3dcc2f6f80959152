"""The TOML file that describes a network and an experiment on it. See docs/reference/plans.md."""

from .member import Member
from .model import Plan
from .study import Study

__all__ = ["Member", "Plan", "Study"]
