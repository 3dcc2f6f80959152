"""`--forward mqtt://`: a server publishes each message, and answers once the broker has it."""

import asyncio
import contextlib
import logging
import math
import socket
from typing import Any, Self
from urllib.parse import unquote

import aiomqtt

from ...model.errors import SphinxnetError
from ..tally import Tally
from .base import UNLOGGED, Forwarder, Limits, NotTaken, cause
from .config import Config
from .url import Url

TAKEN = b"ok"
_KEEPALIVE_S = 15
_IN_FLIGHT_MAX = 10  # paho ignores the broker's Receive Maximum, which can be as low as this
_PAUSE_S = (0.1, 2.0)  # between attempts to connect: the first and the longest
_log = logging.getLogger("sphinxnet")


class _Client(aiomqtt.Client):
    """aiomqtt takes any PUBACK for a success, though the broker may refuse a message in it."""

    refusals = 0
    refusal = ""

    def _on_publish(self, client: Any, data: Any, mid: int, reason: Any, properties: Any) -> None:
        if reason.is_failure:
            self.refusals, self.refusal = self.refusals + 1, str(reason)
        super()._on_publish(client, data, mid, reason, properties)


class MqttForwarder(Forwarder):
    """Each connection is a new session, so a message whose failure was told is not sent later."""

    def __init__(self, url: Url, config: Config, limits: Limits, tally: Tally) -> None:
        super().__init__(url, limits, tally)
        self.url = url
        self._topic = _topic(url)
        self._config = config
        self._tls = config.tls() if url.secure else None
        self._client: _Client | None = None
        self._fault = ""
        self._tried = asyncio.Event()

    async def __aenter__(self) -> Self:
        self._task = asyncio.create_task(self._stay_connected())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._task.cancel()
        await asyncio.gather(self._task, return_exceptions=True)

    async def _ask(self, message: bytes) -> bytes:
        await self._tried.wait()
        if not (client := self._client):
            raise NotTaken(self._fault)
        refusals = client.refusals
        try:
            await client.publish(self._topic, message, qos=1, timeout=math.inf)
        except aiomqtt.MqttError as error:
            raise NotTaken(_cause(error)) from None
        if client.refusals != refusals:
            raise NotTaken(f"the broker says: {client.refusal}")
        return TAKEN

    async def _stay_connected(self) -> None:
        pause_s = _PAUSE_S[0]
        while True:
            try:
                async with self._connection() as client:
                    if self._fault:
                        _log.warning("%s is back", self.url)
                    self._client, self._fault, pause_s = client, "", _PAUSE_S[0]
                    self._tried.set()
                    async for _ in client.messages:  # none comes; it raises when the line drops
                        pass
            except aiomqtt.MqttError as error:
                if (fault := _cause(error)) != self._fault:
                    _log.warning("no connection to %s: %s", self.url, fault)
                self._client, self._fault = None, fault
                self._tried.set()
            await asyncio.sleep(pause_s)
            pause_s = min(2 * pause_s, _PAUSE_S[1])

    def _connection(self) -> contextlib.AbstractAsyncContextManager[_Client]:
        return _Client(
            self.url.host,
            self.url.port,
            username=self._config.username,
            password=self._config.password,
            tls_context=self._tls,
            protocol=aiomqtt.ProtocolVersion.V5,  # before it, a broker drops a message silently
            max_inflight_messages=_IN_FLIGHT_MAX,
            keepalive=_KEEPALIVE_S,
            socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
            logger=UNLOGGED,
        )


def _topic(url: Url) -> str:
    try:
        topic = unquote(url.path[1:], errors="strict")
    except UnicodeDecodeError:
        topic = ""
    if not 0 < len(topic.encode()) < 1 << 16 or set(topic) & set("+#\0") or url.query:
        raise SphinxnetError(
            f"{url.scheme}:// needs a topic without +, # or ?, such as mqtt://localhost/readings"
        )
    return topic


def _cause(error: aiomqtt.MqttError) -> str:
    if isinstance(error, aiomqtt.MqttCodeError):
        return f"the broker says: {error.rc}"
    return cause(error)
