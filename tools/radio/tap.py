"""The uplink of a border router on RIOT native: a tap interface in a namespace of the run's own."""

import asyncio
import contextlib
import os
import socket
import subprocess
import sys
from collections.abc import Iterator

from ..model.errors import SphinxnetError
from .ethernet import UplinkHost

_OUTSIDE = "SPHINXNET_OUTER_NAMESPACE"
_UNSHARE = ("unshare", "--user", "--map-root-user", "--net")
_IPV6 = 0x86DD


def enter_namespace() -> None:
    """Run this command again in a new network namespace, unless that has happened."""
    own = os.readlink("/proc/self/ns/net")  # noqa: PTH115 (it is no path)
    if os.environ.get(_OUTSIDE, own) == own:
        _call(*_UNSHARE, "true")
        command = [*_UNSHARE, sys.executable, "-m", "sphinxnet", *sys.argv[1:]]
        os.execvpe(command[0], command, os.environ | {_OUTSIDE: own})
    ip("link", "set", "lo", "up")


@contextlib.contextmanager
def tap(name: str) -> Iterator[UplinkHost]:
    """Only after enter_namespace(). The kernel has no address on it, and so keeps quiet."""
    loop = asyncio.get_running_loop()
    ip("tuntap", "add", name, "mode", "tap")
    try:
        ip("link", "set", name, "addrgenmode", "none")
        ip("link", "set", name, "up")
        with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as wire:
            wire.bind((name, _IPV6))

            def send(frame: bytes) -> None:
                with contextlib.suppress(OSError):  # no carrier while the router restarts
                    wire.send(frame)

            host = UplinkHost(send)
            loop.add_reader(wire, lambda: host.receive(wire.recv(2048)))
            try:
                yield host
            finally:
                loop.remove_reader(wire)
    finally:
        ip("link", "delete", name)


def ip(*words: str) -> None:
    _call("ip", *words)


def _call(*command: str) -> None:
    try:
        subprocess.run(command, check=True, capture_output=True, text=True)
    except (OSError, subprocess.CalledProcessError) as error:
        cause = getattr(error, "stderr", "").strip() or error
        raise SphinxnetError(
            f"--router needs a network namespace with a tap interface, and `{' '.join(command)}` "
            f"failed: {cause}"
        ) from None
