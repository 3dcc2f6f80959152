"""How long to wait for the testbed, and ways of waiting that hold under Ctrl-C."""

import asyncio
import concurrent.futures
import contextlib
import threading
from collections.abc import AsyncIterator, Callable, Coroutine
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Patience:
    """Every time-out and pause. docs/guides/iotlab.md lists them."""

    api_s: float = 60
    """One request."""
    nodes_s: float = 300
    """One request that flashes or resets nodes, which is answered when they are all done."""
    ssh_s: float = 30
    """A login."""
    answer_s: float = 20
    """A node's first answer after a reset."""
    reconnect_s: float = 60
    """A dropped serial line."""
    bench_s: float = 180
    file_s: float = 300
    """One consumption file."""
    flush_s: float = 60
    """For the consumption files to be complete."""
    pause_s: float = 2
    """Between two tries of anything."""
    watch_s: float = 30
    """Between two looks at a running experiment's state."""


async def in_thread(function: Callable[[], T]) -> T:
    """As asyncio.to_thread, but a call that is given up does not hold back the process's exit."""
    future: concurrent.futures.Future[T] = concurrent.futures.Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(function())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return await asyncio.wrap_future(future)


async def uninterrupted(work: Coroutine[Any, Any, None]) -> None:
    """A cancellation takes effect only when `work` has ended, and gives way to its failure."""
    task = asyncio.create_task(work)
    cancelled = None
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancelled = error
    task.result()
    if cancelled:
        raise cancelled


@contextlib.asynccontextmanager
async def guarded_by(guard: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    """Run `guard` during the block. If it fails, the block is cancelled and that is raised."""
    try:
        async with asyncio.TaskGroup() as group:
            task = group.create_task(guard)
            yield
            task.cancel()
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
