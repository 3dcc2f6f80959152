"""Whom a node talks to, and how a new directory gets from one to all.

Each connection begins with both ends' serials, and the one that is ahead sends its directory. That
alone would not get past a dead mix, or introduce the one that replaces it. So a node also calls
each mix and the server until it knows that they have its serial, and when its successor is gone.

While the latest routes wait for their start, both ends also name the routes that they have in
force. So a node that lacks those gets them too.
"""

import asyncio
import contextlib
from collections.abc import Callable

from ...model.directory import SIZE_MAX, Entry
from ...model.errors import SphinxnetError
from ..kept import has_begun
from ..switch import DIRECT, Detour
from . import link, tls
from .host import WireHost
from .link import HANDSHAKE_S, Frame, Link, LinkError, Peer

_SERIAL_SIZE = 4


def peer_of(entry: Entry, detour: Detour = DIRECT) -> Peer:
    address = detour.locate(entry) if entry.in_routes else None
    return Peer(entry.id, entry.name, entry.link_key, address)


class Neighbours:
    def __init__(
        self,
        host: WireHost,
        identity: tls.Identity,
        spawn: Callable[..., asyncio.Task[None]],
    ) -> None:
        self._host, self._entry, self._spawn = host, host.entry, spawn
        self._identity = identity
        self._serials: dict[bytes, int] = {}
        self._calls: dict[bytes, asyncio.Task[None]] = {}
        self._refused: set[bytes] = set()
        self._misfits: set[tuple[bytes, int]] = set()
        """Peers whose routes in force are of no use to the node, with its latest serial then."""
        self._asked_all = False

    def all(self) -> list[Peer]:
        """Of both directories. Where a key is in both, the one in force counts."""
        nodes = (*self._host.latest.nodes, *self._host.directory.nodes)
        linked = {node.link_key: node for node in nodes if node.link_key}
        linked.pop(self._entry.link_key, None)
        return [peer_of(node, self._host.detour) for node in linked.values()]

    def successor(self) -> Peer | None:
        cascade = self._host.directory.cascade
        ids = [node.id for node in cascade]
        after = cascade[ids.index(self._entry.id) + 1 :] if self._entry.id in ids else cascade
        return peer_of(after[0], self._host.detour) if after else None

    def new_round(self) -> None:
        self._refused.clear()
        self._asked_all = False
        if not has_begun(self._host.directory):
            self.ask_all()
        self.spread()

    def ask_all(self) -> None:
        """Whether they have a newer directory, or the one in force. Once a round is enough."""
        if not self._asked_all:
            self._asked_all = True
            self._serials.clear()
            self.spread()

    def spread(self) -> None:
        for peer in self.all():
            behind = self._serials.get(peer.link_key, 0) < self._host.latest.serial
            earlier = self._calls.get(peer.link_key)
            if peer.address and behind and (not earlier or earlier.done()):
                self._calls[peer.link_key] = self._spawn(self._visit(peer))

    async def call(self, peer: Peer) -> Link:
        assert peer.address
        try:
            addresses = await self._host.resolver.addresses(peer.address[0])
        except SphinxnetError as error:
            raise LinkError(str(error)) from error
        called = await link.call(peer, self._identity.calling(peer.link_key), addresses)
        try:
            await self.greet(called)
        except BaseException:
            called.close()
            raise
        return called

    async def greet(self, other: Link) -> None:
        """Both ends do the same."""
        own, key = self._host.latest, other.peer.link_key
        current, in_force = self._host.directory, self._in_force_for(key)
        await other.send(Frame.HELLO, own.serial.to_bytes(_SERIAL_SIZE) + in_force)
        hello = await other.receive(Frame.HELLO, 2 * _SERIAL_SIZE, HANDSHAKE_S)
        serial, its_in_force = int.from_bytes(hello[:_SERIAL_SIZE]), hello[_SERIAL_SIZE:]
        if serial < own.serial:
            await other.send(Frame.DIRECTORY, own.signed)
        elif serial > own.serial:
            signed = await other.receive(Frame.DIRECTORY, SIZE_MAX, HANDSHAKE_S)
            # Checking one holds the node up, so a peer gets one refusal a round.
            wanted = serial > self._host.latest.serial and key not in self._refused
            if wanted and not self._host.offer(bytes(signed), other.peer.name):
                self._refused.add(key)
        if its_in_force and in_force > its_in_force:
            await other.send(Frame.IN_FORCE, current.signed)
        elif in_force and its_in_force > in_force:
            await self._take_in_force(other, bytes(its_in_force))
        self._serials[key] = serial

    def _in_force_for(self, key: bytes) -> bytes:
        """The serial of the routes in force, which is 0 if they are unknown; or nothing to say."""
        latest = self._host.latest
        if has_begun(latest) or (key, latest.serial) in self._misfits:
            return b""
        known = self._host.node.next_directory is not None
        return (self._host.directory.routes.serial if known else 0).to_bytes(_SERIAL_SIZE)

    async def _take_in_force(self, other: Link, serial: bytes) -> None:
        signed = await other.receive(Frame.IN_FORCE, SIZE_MAX, HANDSHAKE_S)
        key = other.peer.link_key
        if self._lacks(key, serial):  # another peer may have been quicker
            self._host.offer(bytes(signed), other.peer.name, in_force=True)
        if self._lacks(key, serial):
            self._misfits.add((key, self._host.latest.serial))

    def _lacks(self, key: bytes, serial: bytes) -> bool:
        return b"" < self._in_force_for(key) < serial

    async def _visit(self, peer: Peer) -> None:
        with contextlib.suppress(LinkError), contextlib.closing(await self.call(peer)) as called:
            await called.send(Frame.GOODBYE, b"")
            await called.finish(HANDSHAKE_S)
