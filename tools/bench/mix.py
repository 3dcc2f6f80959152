"""A saturated mix of a continuous network: `sphinxnet node`, with its sockets and its history."""

import contextlib
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ..binding import CDirectory, CNode, Host, Tables, _linux  # type: ignore[attr-defined]
from ..keygen import AuthorityFolder, Keyring, generate
from ..model.directory import Entry
from ..model.endpoint import Endpoint
from ..model.errors import SphinxnetError
from ..model.plan import Plan
from ..ports import free_base_port
from .cascade import processor_s

_PLAN = {"nodes": {"clients": 1, "mixes": 2, "servers": 1}, "network": {"delay_ms": 5}}
_WINDOW = 150
"""Packets inside the mix or its socket: enough that it never waits, and too few to be refused."""
_RECEIPT, _GAMMA = b"\x01", slice(32, 48)


class _Sender(Host):
    """A client that only builds packets."""

    def __init__(self, keyring: Keyring, first_hop: Endpoint) -> None:
        self.packets: dict[bytes, None] = {}
        self._first_hop = first_hop
        self._server = keyring.directory.find("server-1").id
        self._node = CNode(_linux, self, Tables(2, 1, 1, 1, 1, 1, 1))
        self._node.set_directory(CDirectory(_linux.ffi, keyring.directory))
        self._node.set_key(keyring.keys["client-1"], unused=True)
        self._node.set_time(time.time_ns() // 1_000_000)

    def build(self, count: int) -> list[bytes]:
        while len(self.packets) < count:
            self._node.start()
            self._node.send(self._server, b"", lambda _: None)
            while (due := self._node.deadline()) is not None and due <= self.now():
                self._node.step()
            self._node.command("sphinx stop")
        self._node.close()
        return list(self.packets)

    def now(self) -> int:
        return 1

    def transmit(self, to: Endpoint, datagram: bytes) -> bool:
        if to == self._first_hop:
            self.packets[datagram] = None
        return True

    def print(self, line: str) -> None:
        pass

    def open(self, entry: Entry) -> None:
        pass

    def close(self) -> None:
        pass


def _drive(packets: list[bytes], mix: Endpoint, next_hop: Endpoint) -> None:
    """One socket plays the hop before and the hop after."""
    forwarded: set[bytes] = set()
    sent = 0
    with socket.socket(type=socket.SOCK_DGRAM) as sock:
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
        sock.bind((str(next_hop.ip), next_hop.port))
        sock.connect((str(mix.ip), mix.port))
        sock.settimeout(10)
        while len(forwarded) < len(packets):
            while sent < min(len(packets), len(forwarded) + _WINDOW):
                sock.send(packets[sent])
                sent += 1
            datagram = sock.recv(len(packets[0]))
            if len(datagram) == len(packets[0]):
                sock.send(_RECEIPT + datagram[_GAMMA])
                forwarded.add(datagram)


def measure(count: int = 5000) -> float:
    """The mix's processor seconds for each packet."""
    plan = Plan.parse(_PLAN)
    base = free_base_port(len(plan.members))
    keyring = generate([member.on_loopback(base) for member in plan.members], plan.params)
    mix, next_hop = (keyring.directory.find(name).endpoint for name in ("mix-1", "mix-2"))
    packets = _Sender(keyring, mix).build(count)

    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        AuthorityFolder(Path(folder)).create(keyring)
        command = [sys.executable, "-m", "sphinxnet", "node", folder, "mix-1"]
        node = stack.enter_context(
            subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        )
        stack.callback(node.kill)
        if not (node.stdout and node.stdout.readline()):
            raise SphinxnetError("the mix did not start")
        before_s = processor_s(node.pid)
        try:
            _drive(packets, mix, next_hop)
        except OSError as error:
            raise SphinxnetError(f"the mix did not forward every packet: {error}") from error
        return (processor_s(node.pid) - before_s) / count
