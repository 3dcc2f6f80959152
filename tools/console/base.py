"""A node's shell, as lines in and lines out."""

import asyncio
import contextlib
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

from ..model.errors import SphinxnetError

TIMEOUT_S = 20.0
_ERROR = re.compile(r"\w+: error: (.*)|shell: (command not found.*)")


class Refused(SphinxnetError):
    """The node answered with an error line."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(f"{name}: {cause}")
        self.cause = cause


class Unresponsive(SphinxnetError):
    """The node is silent or gone."""


class Console(ABC):
    """A subclass passes each line that the node prints to feed(), and calls lost() at the end."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.listeners: list[Callable[[str], None]] = []
        self.gone: str | None = None
        """Why no more lines will come."""
        self._turn = asyncio.Lock()
        self._waiting: list[asyncio.Future[re.Match[str]]] = []

    @abstractmethod
    async def write(self, line: str) -> None:
        """Send one line, which has no line end."""

    def feed(self, line: str) -> None:
        for listener in tuple(self.listeners):
            listener(line)

    def lost(self, cause: str) -> None:
        self.gone = self.gone or cause
        for future in self._waiting:
            if not future.done():
                future.set_exception(Unresponsive(f"{self.name} {cause}"))

    async def command(self, line: str, answer: str, timeout_s: float = TIMEOUT_S) -> re.Match[str]:
        """Run a command, and wait for the line that starts with the pattern `answer`."""
        async with self._turn:
            return await self._exchange(line, answer, timeout_s)

    async def expect(self, pattern: str, timeout_s: float = TIMEOUT_S) -> re.Match[str]:
        """Wait for a line that has not come yet."""
        return await self._exchange(None, pattern, timeout_s)

    async def stats(self) -> dict[str, int]:
        text = (await self.command("sphinx stats", r'\{"version":.*\}$'))[0]
        try:
            return {name: int(value) for name, value in json.loads(text).items()}
        except ValueError as error:
            raise Unresponsive(f"{self.name} sent a damaged line") from error

    async def _exchange(self, line: str | None, pattern: str, timeout_s: float) -> re.Match[str]:
        if self.gone:
            raise Unresponsive(f"{self.name} {self.gone}")
        try:
            with self._watch(pattern) as future:
                async with asyncio.timeout(timeout_s):
                    if line is not None:
                        await self.write(line)
                    return await future
        except TimeoutError:
            # the line is not shown, as it may be part of a key
            raise Unresponsive(f"{self.name} did not answer within {timeout_s:g} s") from None

    @contextlib.contextmanager
    def _watch(self, pattern: str) -> Iterator[asyncio.Future[re.Match[str]]]:
        future: asyncio.Future[re.Match[str]] = asyncio.get_running_loop().create_future()

        def listen(line: str) -> None:
            if future.done():
                return
            if match := re.match(pattern, line):
                future.set_result(match)
            elif error := _ERROR.match(line):
                future.set_exception(Refused(self.name, error[1] or error[2]))

        self.listeners.append(listen)
        self._waiting.append(future)
        try:
            yield future
        finally:
            self.listeners.remove(listen)
            self._waiting.remove(future)
