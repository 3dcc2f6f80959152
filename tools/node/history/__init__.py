"""What a node's key has done, kept so that no fate of state/ lets a replay or a copy through.

The facts are in one SQLite file (store.py). No file can show that it is the latest of its kind,
so a seal beside the key (seal.py) names the store's last commit.
"""

from .disk import RETRY_S, DiskHistory

__all__ = ["RETRY_S", "DiskHistory"]
