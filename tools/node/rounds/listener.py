"""The TCP port of a mix or a server. Strangers get no further than the handshake."""

import asyncio
import collections
import contextlib
import errno
import socket
from collections.abc import Awaitable, Callable, Iterable

from ..address import Address
from . import tls
from .link import GRACE_S, HANDSHAKE_S, Breach, Link, LinkError, Peer

HANDSHAKES_MAX = 128
LINKS_MAX = 4
"""Of one peer. A further one ends its oldest, which may be left from before a restart."""

_OUT_OF_FILES_S = 0.1


class Listener:
    """Calls `serve` for each connection of a known peer, and `refused` with a counter's name."""

    def __init__(
        self,
        address: Address,
        identity: tls.Identity,
        serve: Callable[[Link], Awaitable[None]],
        refused: Callable[[str, str], None],
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._identity, self._serve, self._refused = identity, serve, refused
        self._tasks: set[asyncio.Task[None]] = set()
        self._handshakes: dict[asyncio.Task[None], str] = {}
        self._links: dict[asyncio.Task[None], Peer] = {}
        self.admit([])
        self._sockets = address.listen(socket.SOCK_STREAM, _reuse)
        for sock in self._sockets:
            sock.listen(socket.SOMAXCONN)
            self._watch(sock)

    def admit(self, peers: Iterable[Peer]) -> None:
        """Name all who may connect, and hang up on the others."""
        self._peers = {peer.link_key: peer for peer in peers}
        self._context = self._identity.answering(self._peers)
        for task, peer in self._links.items():
            if peer.link_key not in self._peers:
                task.cancel()

    def close(self) -> None:
        while self._sockets:
            sock = self._sockets.pop()
            self._loop.remove_reader(sock)
            sock.close()
        for task in self._tasks:
            task.cancel()

    def _watch(self, sock: socket.socket) -> None:
        if sock in self._sockets:
            self._loop.add_reader(sock, self._accept, sock)

    def _accept(self, sock: socket.socket) -> None:
        try:
            accepted, (host, *_) = sock.accept()
        except OSError as error:
            if error.errno in (errno.EMFILE, errno.ENFILE):
                self._loop.remove_reader(sock)
                self._loop.call_later(_OUT_OF_FILES_S, self._watch, sock)
            return
        if len(self._handshakes) >= HANDSHAKES_MAX:
            self._make_room()
        task = self._loop.create_task(self._attend(accepted, host))
        self._tasks.add(task)
        self._handshakes[task] = host
        task.add_done_callback(self._forget)

    def _make_room(self) -> None:
        # Who crowds the port loses its own connections, and a newcomer is never turned away.
        [(crowder, _)] = collections.Counter(self._handshakes.values()).most_common(1)
        oldest = next(task for task, host in self._handshakes.items() if host == crowder)
        del self._handshakes[oldest]
        oldest.cancel()
        self._refused("stranger", f"{crowder} has too many handshakes open")

    def _forget(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        self._handshakes.pop(task, None)
        self._links.pop(task, None)

    async def _attend(self, sock: socket.socket, host: str) -> None:
        link = await self._shake_hands(sock)
        if not link:
            self._refused("stranger", f"{host} has shown no key of the directory")
            return
        task = asyncio.current_task()
        assert task
        self._handshakes.pop(task, None)
        others = [other for other, peer in self._links.items() if peer == link.peer]
        if len(others) >= LINKS_MAX:
            del self._links[others[0]]
            others[0].cancel()
        self._links[task] = link.peer
        with contextlib.closing(link), contextlib.suppress(LinkError, TimeoutError):
            try:
                await self._serve(link)
            except Breach as breach:
                self._refused(breach.counter, f"{link.peer.name}: {breach}")
                await link.refuse(str(breach))
                await link.finish(GRACE_S)

    async def _shake_hands(self, sock: socket.socket) -> Link | None:
        reader = asyncio.StreamReader()
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        try:
            transport, protocol = await self._loop.connect_accepted_socket(
                lambda: asyncio.StreamReaderProtocol(reader),
                sock,
                ssl=self._context,
                ssl_handshake_timeout=HANDSHAKE_S,
            )
        except OSError:
            return None
        peer = self._peers.get(tls.proven_key(transport.get_extra_info("ssl_object")) or b"")
        if not peer:
            transport.abort()
            return None
        return Link(peer, reader, asyncio.StreamWriter(transport, protocol, reader, self._loop))


def _reuse(sock: socket.socket) -> None:
    """So that a node can start again while its last connections linger."""
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
