"""A connection between two Linux nodes, and the frames on it: `kind (1) | length (4) | body`."""

import asyncio
import contextlib
import enum
import os
import ssl
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from . import tls

HANDSHAKE_S = 2
GRACE_S = 1
RATE_MIN = 50_000
"""Bytes a second that a frame must average, after GRACE_S."""
REASON_MAX = 200

_HEADER = struct.Struct("!BI")
_CHUNK = 1 << 18
_NEXT_ADDRESS_S = 0.1


class Frame(enum.IntEnum):
    HELLO = 1
    DIRECTORY = 2
    BATCH = 3
    REPLIES = 4
    REFUSAL = 5
    GOODBYE = 6
    IN_FORCE = 7
    QUESTION = 8
    ACCOUNT = 9


class LinkError(Exception):
    """The connection is of no more use. The message says why."""


class Refusal(LinkError):
    """The other end has said why it does not go on."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"it refuses: {reason!a}")
        self.reason = ascii(reason)[1:-1]


class Breach(LinkError):
    """The other end broke a limit or a rule."""

    def __init__(self, counter: str, reason: str) -> None:
        super().__init__(reason)
        self.counter = counter


@dataclass(frozen=True)
class Peer:
    id: int
    name: str
    link_key: bytes
    address: tuple[str, int] | None
    """Its host and port; a gateway has none."""

    def __str__(self) -> str:
        return (
            f"{self.name} ({self.address[0]}, port {self.address[1]})"
            if self.address
            else self.name
        )


class Link:
    def __init__(
        self, peer: Peer, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self.peer = peer
        self._reader, self._writer = reader, writer

    @property
    def is_open(self) -> bool:
        return not (self._reader.at_eof() or self._writer.is_closing())

    async def send(self, kind: Frame, body: bytes) -> None:
        with _as_link_error():
            self._writer.write(_HEADER.pack(kind, len(body)))
            for start in range(0, len(body), _CHUNK):
                self._writer.write(body[start : start + _CHUNK])
                await self._writer.drain()

    async def announced(self, kinds: Sequence[Frame], wait_s: float | None) -> tuple[Frame, int]:
        """Wait for a frame of one of these kinds to begin. Returns which, and its body's length."""
        with _as_link_error():
            async with asyncio.timeout(wait_s):
                first = await self._reader.readexactly(1)
        found, length = _HEADER.unpack(first + await self.body(_HEADER.size - 1, _HEADER.size))
        if found == Frame.GOODBYE:
            raise LinkError("it hung up")
        if found == Frame.REFUSAL:
            reason = (await self.body(length, REASON_MAX)).decode(errors="replace")
            raise Refusal(reason)
        if found not in kinds:
            raise Breach("malformed", f"a frame of kind {found} came in the place of {kinds[0]}")
        return Frame(found), length

    async def body(self, length: int, limit: int) -> bytearray:
        if length > limit:
            raise Breach("too_large", f"a frame has {length} bytes, and the limit is {limit}")
        body, start = bytearray(), asyncio.get_running_loop().time()
        try:
            while len(body) < length:
                async with asyncio.timeout_at(start + GRACE_S + len(body) / RATE_MIN):
                    with _as_link_error():
                        chunk = await self._reader.read(min(_CHUNK, length - len(body)))
                        if not chunk:
                            raise EOFError
                body += chunk
        except TimeoutError:
            raise Breach("too_slow", f"a frame came at under {RATE_MIN} bytes a second") from None
        return body

    async def receive(self, kind: Frame, limit: int, wait_s: float | None = None) -> bytearray:
        _, length = await self.announced([kind], wait_s)
        return await self.body(length, limit)

    async def refuse(self, reason: str) -> None:
        await self.send(Frame.REFUSAL, reason.encode()[:REASON_MAX])

    async def finish(self, wait_s: float) -> None:
        """Let the other end read what was sent. It hangs up first, so nothing is cut short."""
        with contextlib.suppress(OSError):
            async with asyncio.timeout(wait_s):
                while await self._reader.read(_CHUNK):
                    pass

    def close(self) -> None:
        self._writer.transport.abort()


async def call(peer: Peer, context: ssl.SSLContext, addresses: Sequence[str] = ()) -> Link:
    """Take the first of the `addresses` of the peer's host at which its key answers."""
    assert peer.address
    host, port = peer.address
    attempts = [
        asyncio.create_task(_call_at((address, port), peer, context, place * _NEXT_ADDRESS_S))
        for place, address in enumerate(addresses or [host])
    ]
    link, faults = None, []
    try:
        for attempt in asyncio.as_completed(attempts):
            try:
                link = await attempt
                return link
            except LinkError as error:
                faults.append(str(error))
        raise LinkError("; ".join(dict.fromkeys(faults)))
    finally:
        for task in attempts:
            if not (task.cancel() or task.cancelled() or task.exception() or task.result() is link):
                task.result().close()


async def _call_at(
    address: tuple[str, int], peer: Peer, context: ssl.SSLContext, delay_s: float
) -> Link:
    await asyncio.sleep(delay_s)
    with _as_link_error():
        async with asyncio.timeout(HANDSHAKE_S):
            reader, writer = await asyncio.open_connection(
                *address, ssl=context, server_hostname=""
            )
    link = Link(peer, reader, writer)
    if tls.proven_key(writer.get_extra_info("ssl_object")) != peer.link_key:
        link.close()
        raise LinkError("what answers there is not this node")
    return link


@contextlib.contextmanager
def _as_link_error() -> Iterator[None]:
    try:
        yield
    except ssl.SSLCertVerificationError as error:
        raise LinkError("what answers there has another key than the directory") from error
    except ssl.SSLError as error:
        raise LinkError(f"TLS failed: {error.reason}") from error
    except (EOFError, ConnectionResetError, BrokenPipeError) as error:
        raise LinkError("it hung up") from error
    except TimeoutError as error:
        raise LinkError("it does not answer") from error
    except OSError as error:
        raise LinkError(os.strerror(error.errno) if error.errno else str(error)) from error
