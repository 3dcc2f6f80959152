"""What the user is told during a run, and what summary.json keeps of it."""

from collections.abc import Callable
from typing import Any


class Notes:
    def __init__(self, say: Callable[[str], None]) -> None:
        self.say = say
        self.facts: dict[str, Any] = {"warnings": []}
        """The key `iotlab` of summary.json."""

    def warn(self, text: str) -> None:
        self.facts["warnings"].append(text)
        self.say(f"Warning: {text}")
