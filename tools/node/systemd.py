"""Tells systemd that the node is ready, and that its event loop still turns: sd_notify(3)."""

import asyncio
import contextlib
import os
import socket
from collections.abc import Iterator


@contextlib.contextmanager
def supervised() -> Iterator[None]:
    """Does nothing unless systemd has asked for it."""
    _notify("READY=1")
    gap_s = _watchdog_gap_s()
    task = asyncio.create_task(_keep_alive(gap_s)) if gap_s else None
    try:
        yield
    finally:
        if task:
            task.cancel()
        _notify("STOPPING=1")


def _watchdog_gap_s() -> float:
    own, limit_us = str(os.getpid()), os.environ.get("WATCHDOG_USEC", "")
    asked = limit_us.isdecimal() and len(limit_us) <= 20
    return int(limit_us) / 3e6 if asked and os.environ.get("WATCHDOG_PID", own) == own else 0


async def _keep_alive(gap_s: float) -> None:
    while True:
        _notify("WATCHDOG=1")
        await asyncio.sleep(gap_s)


def _notify(state: str) -> None:
    if (path := os.environ.get("NOTIFY_SOCKET", "")).startswith(("/", "@")):
        with (
            contextlib.suppress(OSError),
            socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as sock,
        ):
            sock.sendto(state.encode(), path if path[0] == "/" else "\0" + path[1:])
