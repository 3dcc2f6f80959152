"""The command `plain` of modules/plain_udp, for a simulated node."""

from collections.abc import Callable
from ipaddress import IPv6Address

from ...model.endpoint import Endpoint
from ...radio.stack import Stack

_PORT = 61622
_REQUEST, _ECHO = b"Q", b"E"


class Plain:
    def __init__(self, stack: Stack, print_line: Callable[[str], None]) -> None:
        self._stack = stack
        self._print = print_line

    def command(self, line: str) -> None:
        match line.split()[1:]:
            case ["start"]:
                self._stack.sockets[_PORT] = self._receive
                self._print("plain: started")
            case ["send", address, size, text]:
                datagram = (_REQUEST + text.encode()).ljust(int(size), b"\0")
                self._stack.queue(_PORT, Endpoint.of(IPv6Address(address), _PORT), datagram)
                self._print("plain: sent")

    def _receive(self, source: Endpoint, datagram: bytes) -> None:
        text = datagram[1:].rstrip(b"\0").decode()
        if datagram.startswith(_REQUEST):
            self._print(f"plain: received: {text}")
            self._stack.queue(_PORT, source, _ECHO + datagram[1:])
        else:
            self._print(f"plain: echoed: {text}")
