"""A gateway's sockets for the border routers on this machine; see docs/guides/routing.md.

The pump reads and answers what they relay.
"""

import asyncio
import contextlib
import logging
import socket
from collections.abc import Callable

HOST = "fe80::1"
"""An interface that has this address is a router's uplink."""
PORT = 61622
ROUTERS_MAX = 32

_LOOK_S = 1
_log = logging.getLogger("sphinxnet")


class Routers:
    """It keeps looking, as a USB uplink is a new interface after each reset of its router, and
    another gateway may hold an uplink until it dies."""

    def __init__(self, on_change: Callable[[list[socket.socket]], None]) -> None:
        """`on_change` gets all sockets. One that it no longer gets is closed afterwards."""
        self._on_change = on_change
        self._sockets: dict[tuple[int, str], socket.socket] = {}
        self._timer: asyncio.Handle = asyncio.get_running_loop().call_soon(self._look)

    def __len__(self) -> int:
        return len(self._sockets)

    def close(self) -> None:
        self._timer.cancel()
        for sock in self._sockets.values():
            sock.close()

    def _look(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(_LOOK_S, self._look)
        try:
            interfaces = socket.if_nameindex()
        except OSError:  # out of files, for now
            return
        gone = [self._sockets.pop(key) for key in list(self._sockets) if key not in interfaces]
        kept = len(self._sockets)
        for index, name in interfaces:
            free = (index, name) not in self._sockets and len(self._sockets) < ROUTERS_MAX
            if free and (sock := _bind(index)):
                self._sockets[index, name] = sock
                _log.info("serving the border router on %s", name)
        if gone or len(self._sockets) > kept:
            self._on_change(list(self._sockets.values()))
        for sock in gone:
            sock.close()


def _bind(interface: int) -> socket.socket | None:
    """None if the interface is no uplink, or another gateway has it."""
    with contextlib.suppress(OSError), contextlib.ExitStack() as undo:
        sock = undo.enter_context(socket.socket(socket.AF_INET6, socket.SOCK_DGRAM))
        sock.bind((HOST, PORT, 0, interface))
        undo.pop_all()
        return sock
    return None
