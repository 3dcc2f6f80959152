"""TLS between Linux nodes: who gets in, and what ends a connection."""

import asyncio
import collections
import contextlib
import hashlib
import socket
import ssl
import struct

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from sphinxnet.node.address import Address
from sphinxnet.node.rounds import link, listener, tls
from sphinxnet.node.rounds.link import Frame, LinkError, Peer
from sphinxnet.ports import free_base_port

LIMIT = 1 << 20


def key_of(name):
    return Ed25519PrivateKey.from_private_bytes(hashlib.sha256(name.encode()).digest())


def public(name):
    return key_of(name).public_key().public_bytes_raw()


class Echo:
    """A mix that knows the peer "gateway", and returns its batch."""

    def __init__(self):
        self.port = free_base_port(1) + 1
        self.refusals = collections.Counter()
        self.served = []
        self.listener = listener.Listener(
            Address.of("127.0.0.1", self.port),
            tls.Identity(key_of("mix")),
            self._serve,
            lambda counter, _: self.refusals.update([counter]),
        )
        self.listener.admit([Peer(1, "gateway", public("gateway"), None)])

    async def _serve(self, accepted):
        self.served.append(accepted.peer.name)
        await accepted.send(Frame.REPLIES, await accepted.receive(Frame.BATCH, LIMIT))
        await accepted.finish(100)

    async def call(self, caller="gateway", expected="mix", addresses=()):
        peer = Peer(2, "mix", public(expected), ("127.0.0.1", self.port))
        return await link.call(peer, tls.Identity(key_of(caller)).calling(peer.link_key), addresses)

    async def exchange(self, body=b"batch", **who):
        with contextlib.closing(await self.call(**who)) as called:
            await called.send(Frame.BATCH, body)
            return await called.receive(Frame.REPLIES, LIMIT)


@pytest.fixture
async def mix():
    echo = Echo()
    yield echo
    echo.listener.close()


async def test_a_known_peer_exchanges_frames_up_to_the_limit(mix):
    body = hashlib.shake_128(b"body").digest(LIMIT)
    assert await mix.exchange(body) == body
    assert mix.served == ["gateway"]
    assert not mix.refusals


async def test_a_caller_with_another_key_is_not_served(mix):
    with pytest.raises(LinkError):
        await mix.exchange(caller="stranger")
    assert not mix.served


async def test_a_listener_with_another_key_gets_nothing(mix):
    with pytest.raises(LinkError, match="another key"):
        await mix.exchange(expected="another mix")
    assert not mix.served


async def test_a_peer_that_leaves_the_directory_is_cut_off(mix):
    with contextlib.closing(await mix.call()) as called:
        while not mix.served:
            await asyncio.sleep(0.01)
        mix.listener.admit([])
        with pytest.raises(LinkError, match="hung up"):
            await called.receive(Frame.REPLIES, LIMIT)
    with pytest.raises(LinkError):
        await mix.exchange()


async def test_tls_1_2_is_refused(mix):
    context = tls.Identity(key_of("gateway")).calling(public("mix"))
    context.minimum_version = context.maximum_version = ssl.TLSVersion.TLSv1_2
    with pytest.raises(LinkError):
        await link.call(Peer(2, "mix", public("mix"), ("127.0.0.1", mix.port)), context)
    assert not mix.served


async def test_each_address_of_a_name_is_tried(mix):
    """The first address refuses, and at the second something accepts and stays silent."""
    with socket.socket() as refusing, socket.create_server(("127.0.0.2", mix.port)):
        refusing.bind(("127.0.0.3", mix.port))
        assert await mix.exchange(addresses=["127.0.0.3", "127.0.0.2", "127.0.0.1"]) == b"batch"


async def test_silent_strangers_cannot_crowd_a_peer_out(mix, monkeypatch):
    monkeypatch.setattr(listener, "HANDSHAKES_MAX", 8)
    monkeypatch.setattr(listener, "HANDSHAKE_S", 100)
    with contextlib.ExitStack() as stack:
        for _ in range(30):
            stack.enter_context(socket.create_connection(("127.0.0.1", mix.port)))
        assert await mix.exchange() == b"batch"
        assert mix.refusals["stranger"] == 30 + 1 - 8


@pytest.mark.parametrize("greeting", [b"GET / HTTP/1.1\r\n\r\n", b""])
async def test_a_stranger_is_hung_up_on(mix, monkeypatch, greeting):
    monkeypatch.setattr(listener, "HANDSHAKE_S", 100 if greeting else 0.05)
    reader, writer = await asyncio.open_connection("127.0.0.1", mix.port)
    with contextlib.closing(writer), contextlib.suppress(ConnectionResetError):
        writer.write(greeting)
        await asyncio.wait_for(reader.read(), 20)
    while not mix.refusals:
        await asyncio.sleep(0.01)
    assert mix.refusals == {"stranger": 1}


@pytest.mark.parametrize(
    ("start", "counter", "words"),
    [
        (struct.pack("!BI", Frame.BATCH, LIMIT + 1), "too_large", f"the limit is {LIMIT}"),
        (struct.pack("!BI", Frame.BATCH, 100) + b"slow", "too_slow", "bytes a second"),
        (struct.pack("!BI", 99, 0), "malformed", "kind 99"),
    ],
)
async def test_a_peer_that_breaks_a_limit_is_told_which(mix, monkeypatch, start, counter, words):
    monkeypatch.setattr(link, "GRACE_S", 0.3)
    with contextlib.closing(await mix.call()) as called:
        called._writer.write(start)
        with pytest.raises(LinkError, match=words):
            await called.receive(Frame.REPLIES, LIMIT)
    assert mix.refusals == {counter: 1}
    assert await mix.exchange() == b"batch"
