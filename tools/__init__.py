"""A Sphinx mix network for RIOT devices: keys, Linux nodes, experiments and benchmarks.

The names in __all__ are the public API, which docs/reference/python-api.md describes.
"""

from typing import TYPE_CHECKING, Any

from .model.errors import Discarded, NoAnswer, SphinxnetError

if TYPE_CHECKING:
    from .node.api import Node

__all__ = ["Discarded", "NoAnswer", "Node", "SphinxnetError"]


def __getattr__(name: str) -> Any:
    # Imported on use, so that the other commands do not load the engine.
    if name == "Node":
        from .node.api import Node

        return Node
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
