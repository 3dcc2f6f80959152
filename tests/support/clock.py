"""The system's clock, as Linux nodes see it.

Run as a program, with a file and the arguments of `sphinxnet`, it is that command on a clock which
is ahead by the seconds in the file.
"""

import sys
import time
from pathlib import Path

_real_ns = time.time_ns


class Clock:
    """For the nodes of this process."""

    def __init__(self, monkeypatch):
        self._offset_ns = 0
        monkeypatch.setattr(time, "time_ns", lambda: _real_ns() + self._offset_ns)
        monkeypatch.setattr(time, "time", lambda: time.time_ns() / 1e9)

    def set(self, unix_s):
        self._offset_ns += round(unix_s * 1e9) - time.time_ns()

    def advance(self, seconds):
        self._offset_ns += round(seconds * 1e9)


class SharedClock:
    """For the processes that are started with `command`."""

    def __init__(self, path):
        self._path = path
        self.command = [sys.executable, "-P", __file__, path]
        self.shift(0)

    def shift(self, seconds):
        """Be that far ahead of the true time."""
        new = self._path.with_suffix(".new")
        new.write_text(str(round(seconds)))
        new.replace(self._path)


if __name__ == "__main__":
    from sphinxnet.__main__ import main

    offset = Path(sys.argv.pop(1))
    time.time_ns = lambda: _real_ns() + int(offset.read_text()) * 10**9
    time.time = lambda: time.time_ns() / 1e9
    sys.exit(main())
