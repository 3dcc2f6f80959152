"""Source ports for requests to a UDP service, chosen so that a late answer meets no other request.

The kernel picks at random, and so gives out a port again the moment that it is closed.
"""

import contextlib
import errno
import random
import socket
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from ...address import Place

ANSWERED_S = 5
"""How long a port rests after its answer, for a second one."""
UNANSWERED_S = 300
"""How long it rests if its answer may still come."""
_RANGE = Path("/proc/sys/net/ipv4/ip_local_port_range")


class SourcePorts:
    """Takes the port that has rested longest."""

    def __init__(self) -> None:
        low, high = map(int, _RANGE.read_text().split())
        self._free = deque(random.SystemRandom().sample(range(low, high + 1), high + 1 - low))
        self._resting: dict[int, deque[tuple[float, int]]] = {
            ANSWERED_S: deque(),
            UNANSWERED_S: deque(),
        }

    @contextlib.contextmanager
    def connect(self, service: Place) -> Iterator[socket.socket]:
        """Raises OSError. An OSError from within means that the service has not got the request."""
        with service.open() as sock:
            port, rest_s = self._bind(sock), UNANSWERED_S
            try:
                sock.connect(service.sockaddr)
                yield sock
                rest_s = ANSWERED_S
            except OSError:
                rest_s = ANSWERED_S
                raise
            finally:
                self._resting[rest_s].append((time.monotonic() + rest_s, port))

    def _bind(self, sock: socket.socket) -> int:
        for resting in self._resting.values():
            while resting and resting[0][0] <= time.monotonic():
                self._free.append(resting.popleft()[1])
        for _ in range(len(self._free)):
            try:
                sock.bind(("", self._free[0]))
                return self._free.popleft()
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise
                self._free.rotate(-1)
        raise OSError(errno.EADDRNOTAVAIL, "every source port still waits for a late answer")
