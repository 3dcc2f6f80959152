"""Finding room on the loopback interface for a network of Linux nodes."""

import contextlib
import secrets
import socket

from .model.errors import SphinxnetError

_LOWEST, _SPAN = 20_000, 10_000  # below the ports that Linux hands out by itself


def free_base_port(nodes: int) -> int:
    """A port P such that P + 1 to P + `nodes` are free just now, for UDP and for TCP."""
    for _ in range(100):
        base = _LOWEST + secrets.randbelow(_SPAN)
        with contextlib.suppress(OSError), contextlib.ExitStack() as sockets:
            for port in range(base + 1, base + nodes + 1):
                for kind in (socket.SOCK_DGRAM, socket.SOCK_STREAM):
                    sockets.enter_context(socket.socket(type=kind)).bind(("127.0.0.1", port))
            return base
    raise SphinxnetError(f"127.0.0.1 has no {nodes} free ports in a row")
