"""One connection to a broker, from its CONNECT on."""

import asyncio
import contextlib
import socket
import ssl
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..base import cause
from ..config import Config
from ..url import Url
from . import packets
from .packets import Packet, Terms

PATIENCE_S = 15
"""For a connection, and for each of the broker's packets."""


class Broker(NamedTuple):
    url: Url
    config: Config
    tls: ssl.SSLContext | None
    client: str
    """The name of the session there."""


class Broken(Exception):
    """The connection is of no more use."""


class Closed(Broken):
    """By the broker, which may give a reason code."""

    def __init__(self, reason: int = 0) -> None:
        super().__init__(packets.describe(reason) if reason else "the connection is closed")
        self.reason = reason


class Connection:
    """Its methods raise Broken."""

    version: int
    terms: Terms

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._buffer = bytearray()
        self._sent_at = 0.0

    @classmethod
    async def open(cls, broker: Broker, *, clean: bool = False) -> "Connection":
        """MQTT 5 comes first each time, as only there can a broker say that it refuses a message.
        An older one says that it lacks the version, or just closes the connection. But so does a
        proxy whose broker is about to come back, so MQTT 5 gets a second try once 3.1.1 works."""
        if connection := await cls._open_in_version_5(broker, clean):
            return connection
        (await cls._open(broker, packets.V311, clean)).close()
        connection = await cls._open_in_version_5(broker, clean)
        return connection or await cls._open(broker, packets.V311, clean)

    @classmethod
    async def _open_in_version_5(cls, broker: Broker, clean: bool) -> "Connection | None":
        try:
            return await cls._open(broker, packets.V5, clean)
        except Closed as closed:
            if closed.reason not in (0, packets.UNSUPPORTED_VERSION):
                raise
        return None

    @classmethod
    async def _open(cls, broker: Broker, version: int, clean: bool) -> "Connection":
        url, config, tls, client = broker
        try:
            async with asyncio.timeout(PATIENCE_S):
                streams = await asyncio.open_connection(
                    url.host, url.port, ssl=tls, happy_eyeballs_delay=0.25
                )
        except OSError as error:
            raise Broken(cause(error)) from None
        self = cls(*streams)
        self.version = version
        with contextlib.ExitStack() as undo:
            undo.callback(self.abort)
            self.send(
                [packets.connect(version, client, config.username, config.password, clean=clean)]
            )
            with _understood():
                self.terms = Terms.read(await self.receive())
            if self.terms.reason:
                raise Closed(self.terms.reason)
            undo.pop_all()
        return self

    def close(self) -> None:
        self.send([packets.bare(packets.DISCONNECT)])
        self._writer.close()

    def abort(self) -> None:
        self._writer.transport.abort()

    @property
    def ended(self) -> bool:
        return self._reader.at_eof() or self._writer.is_closing()

    @property
    def needs_ping(self) -> bool:
        return time.monotonic() - self._sent_at > self.terms.keep_alive_s / 3

    def send(self, some: Iterable[bytes]) -> None:
        if not self._writer.is_closing():
            self._writer.write(b"".join(some))
        self._sent_at = time.monotonic()

    async def ping(self) -> None:
        """A broker works in order, so it has then dealt with all that was sent before."""
        self.send([packets.bare(packets.PINGREQ)])
        while (await self.receive()).kind != packets.PINGRESP:
            pass

    async def receive(self) -> Packet:
        with _understood():
            while not (packet := packets.split(self._buffer)):
                self._buffer += await self._read()
        if packet.kind == packets.DISCONNECT:
            raise Closed(packet.reason)
        return packet

    async def _read(self) -> bytes:
        # Mosquitto holds its small packets back until TCP has acknowledged the first, which would
        # otherwise take 40 ms.
        with contextlib.suppress(OSError, AttributeError):  # the socket may be gone
            sock = self._writer.get_extra_info("socket")
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, True)
        try:
            async with asyncio.timeout(PATIENCE_S):
                data = await self._reader.read(1 << 16)
        except ConnectionError:
            data = b""
        except OSError as error:
            raise Broken(cause(error)) from None
        if not data:
            raise Closed
        return data


@contextlib.contextmanager
def _understood() -> Iterator[None]:
    try:
        yield
    except packets.Malformed:
        raise Broken("it does not speak MQTT") from None
