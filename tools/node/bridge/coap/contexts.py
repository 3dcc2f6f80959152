"""aiocoap's endpoints, and the two places where its inner workings have to be adjusted."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from typing import Any

from aiocoap import Context, Message

_SETTINGS = {"loggername": "sphinxnet-coap", "transports": ["udp6"]}
logging.getLogger("sphinxnet-coap").setLevel(logging.CRITICAL)  # it would log single requests


async def client() -> Context:
    return _quieten(await Context.create_client_context(**_SETTINGS))


async def server(site: object, place: tuple[str, int], admit: Callable[[Message], bool]) -> Context:
    """`admit` sees each message first, and may tune it or have it dropped."""
    context = await Context.create_server_context(site, place, **_SETTINGS)
    manager = context.request_interfaces[0].token_interface
    dispatch = manager.dispatch_message
    manager.dispatch_message = lambda message: admit(message) and dispatch(message)
    return _quieten(context)


def _quieten(context: Context) -> Context:
    """An option that is not UTF-8, or a response just as its request ends, is only dropped."""
    protocol = context.request_interfaces[0].token_interface.message_interface
    receive = protocol.datagram_msg_received

    def receive_quietly(*datagram: Any) -> None:
        with contextlib.suppress(UnicodeDecodeError, asyncio.InvalidStateError):
            receive(*datagram)

    protocol.datagram_msg_received = receive_quietly
    return context
