"""Name resolution that knows the stand-in's own sockets and nothing else."""

import socket

_getaddrinfo = socket.getaddrinfo


class Fence:
    """Takes the place of socket.getaddrinfo, which requests, asyncssh and asyncio all use."""

    def __init__(self):
        self.ports = {}
        """The port on 127.0.0.1 for each host and port."""
        self.refused = []

    def getaddrinfo(self, host, port, family=0, type=0, proto=0, flags=0):
        if port is None and flags & socket.AI_NUMERICHOST:  # parses an address, and looks none up
            return _getaddrinfo(host, port, family, type, proto, flags)
        if (host, port) not in self.ports:
            self.refused.append((host, port))
            raise socket.gaierror(socket.EAI_NONAME, f"{host} is outside the stand-in")
        address = ("127.0.0.1", self.ports[host, port])
        return [(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", address)]
