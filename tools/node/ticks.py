"""A client's ticks, in asyncio.

What is sent from a tick must get into that tick's packet. A program sends from a task, which runs a
little later. So the node does no further step until the event loop has turned a few times.
"""

import asyncio
import contextvars
from collections.abc import Callable
from contextlib import AbstractContextManager

from ..binding.pump import Pump
from .outbox import Outbox

LOOP_TURNS = 16

_cause: contextvars.ContextVar[object] = contextvars.ContextVar("tick", default=None)


class Ticks:
    def __init__(
        self,
        pump: Pump,
        outbox: Outbox,
        transaction: Callable[[], AbstractContextManager[None]],
        resume: Callable[[], None],
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._pump, self._outbox = pump, outbox
        self._transaction, self._resume = transaction, resume
        self._open: object = None
        self._next: asyncio.Handle | None = None
        self.listener: Callable[[int], object] | None = None

    @property
    def is_inside(self) -> bool:
        """Whether the listener has caused the running code, and its tick is still open."""
        return self._open is not None and _cause.get() is self._open

    def begin(self, start: int) -> None:
        """From the engine."""
        self._pump.hold(True)
        self._open = object()
        self._next = self._loop.call_soon(self._tell, start)

    def close(self) -> None:
        self._open = None
        if self._next:
            self._next.cancel()

    def _tell(self, start: int) -> None:
        self._next = self._loop.call_soon(self._wait, start, LOOP_TURNS)
        with self._transaction():
            self._outbox.open_tick()
        if self.listener and self._open:
            context = contextvars.copy_context()
            context.run(_cause.set, self._open)
            context.run(self.listener, start)

    def _wait(self, start: int, turns: int) -> None:
        if turns:
            self._next = self._loop.call_soon(self._wait, start, turns - 1)
            return
        self._open = None
        self._outbox.close_tick(start)
        self._pump.hold(False)
        self._resume()
