"""A node that both the user and the command itself talk to."""

import re
from collections.abc import Callable

from ..console import Console, Refused, Unresponsive

_EVENT = re.compile(r"sphinx: (\w+: )?(message|answer|joined|not joined|held back|warning|asleep)")


class SharedConsole(Console):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.show: Callable[[str], None] = lambda _: None
        """Gets the node's lines, but for the answers to what the user has not typed."""
        self._questioned = False

    def feed(self, line: str) -> None:
        if not self._questioned or _EVENT.match(line):
            self.show(line)
        super().feed(line)

    def lost(self, cause: str) -> None:
        self.show(f"sphinx: error: the node {cause}")
        super().lost(cause)

    async def type_in(self, line: str) -> None:
        """Pass on a line of the user's, but not in the middle of a question."""
        async with self._turn:
            await self.write(line)

    async def awaited(self) -> str | None:
        """What the node says that it waits for; None if nothing."""
        self._questioned = True
        try:
            state = (await self.command("sphinx status", "sphinx: state: (.*)"))[1]
        except (Refused, Unresponsive) as error:
            return str(error)
        finally:
            self._questioned = False
        return None if state == "running" else f"{self.name}: {state}"
