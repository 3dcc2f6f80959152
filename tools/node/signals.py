"""SIGTERM, SIGINT and SIGHUP, for the one node of a process."""

import asyncio
import signal
from typing import Self


class Signals:
    """Within `with`, in the main thread."""

    def __init__(self) -> None:
        self.stop, self.reload = asyncio.Event(), asyncio.Event()
        self._events = {
            signal.SIGTERM: self.stop,
            signal.SIGINT: self.stop,
            signal.SIGHUP: self.reload,
        }

    def __enter__(self) -> Self:
        for number, event in self._events.items():
            asyncio.get_running_loop().add_signal_handler(number, event.set)
        # the command holds SIGHUP back from its first moment until here
        self._mask = signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGHUP])
        return self

    def __exit__(self, *_: object) -> None:
        signal.pthread_sigmask(signal.SIG_SETMASK, self._mask)
        for number in self._events:
            asyncio.get_running_loop().remove_signal_handler(number)
