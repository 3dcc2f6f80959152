"""Ending a run at the first fault of the runner itself, which would else pass for the network's.

An event loop only logs what a callback or an unattended task raises. A full disk would so silence
a node or the channel, and the run would go on and count their messages as lost.
"""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from typing import Any, TypeVar

from ...model.errors import SphinxnetError

T = TypeVar("T")
_BEAT_S, _STALL_S = 0.5, 10


class Watch:
    def __init__(self) -> None:
        self.fault: BaseException | None = None
        """The first."""
        self._main: asyncio.Task[Any] | None = None

    @contextlib.asynccontextmanager
    async def over(self) -> AsyncIterator[None]:
        """A fault cancels the block, and is raised at its end."""
        self._main = asyncio.current_task()
        asyncio.get_running_loop().set_exception_handler(self._unhandled)
        try:
            yield
        except (asyncio.CancelledError, Exception):
            if not self.fault:
                raise
        finally:
            self._main = None
        if self.fault:
            raise self.fault

    def fail(self, error: BaseException) -> None:
        if not self.fault:
            self.fault = error
            if self._main:
                self._main.cancel()

    def spawn(self, coroutine: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """A task that nobody waits for."""

        def ended(task: asyncio.Task[None]) -> None:
            if not task.cancelled() and (error := task.exception()):
                self.fail(error)

        task = asyncio.create_task(coroutine)
        task.add_done_callback(ended)
        return task

    @contextlib.contextmanager
    def during(self, coroutine: Coroutine[Any, Any, None]) -> Iterator[None]:
        """The same for the time of a block."""
        task = self.spawn(coroutine)
        try:
            yield
        finally:
            task.cancel()

    def guarded(self, listener: Callable[[T], None]) -> Callable[[T], None]:
        """A listener whose errors do not reach the node that calls it."""

        def listen(item: T) -> None:
            try:
                listener(item)
            except Exception as error:
                self.fail(error)

        return listen

    def punctual(self) -> contextlib.AbstractContextManager[None]:
        """For a runner that is the channel of nodes in real time, and so must keep up."""

        def clock() -> float:
            return time.clock_gettime(time.CLOCK_BOOTTIME)  # goes on while a laptop sleeps

        async def beat() -> None:
            while True:
                before = clock()
                await asyncio.sleep(_BEAT_S)
                if (late_s := clock() - before - _BEAT_S) > _STALL_S:
                    raise SphinxnetError(f"the runner stood still for {late_s:.0f} s")

        return self.during(beat())

    def _unhandled(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        error = context.get("exception")
        if error and ("handle" in context or isinstance(context.get("future"), asyncio.Task)):
            self.fail(error)
        else:
            loop.default_exception_handler(context)
