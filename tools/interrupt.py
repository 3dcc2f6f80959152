"""Running a coroutine so that its clean-up also happens when the process is told to end."""

import asyncio
import signal
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

T = TypeVar("T")
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def run_interruptible(
    main: Coroutine[Any, Any, T],
    loop_factory: Callable[[], asyncio.AbstractEventLoop] | None = None,
) -> T:
    """The first signal cancels `main`, and ends in KeyboardInterrupt. Later ones are ignored."""
    with asyncio.Runner(loop_factory=loop_factory) as runner:
        loop = runner.get_loop()
        task = loop.create_task(main)
        signalled = False

        def cancel(*_: object) -> None:
            nonlocal signalled
            if not signalled:
                signalled = True
                loop.call_soon_threadsafe(task.cancel)

        # one that the caller ignores, as nohup does, stays ignored
        heeded = [
            n for n in _SIGNALS if n == signal.SIGINT or signal.getsignal(n) != signal.SIG_IGN
        ]
        before = {number: signal.signal(number, cancel) for number in heeded}
        try:
            return loop.run_until_complete(task)
        except asyncio.CancelledError:
            raise KeyboardInterrupt from None
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
