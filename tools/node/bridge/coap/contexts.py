"""aiocoap's endpoints. This is the one file that reaches into its inner workings.

It gets sockets and addresses ready-made. By itself, it would share a port with another process,
and refuse 127.0.0.1 or ::1 on a machine that has no other address of that version.
"""

import asyncio
import contextlib
import logging
import socket
from collections.abc import Callable
from typing import Any

from aiocoap import Context, Message
from aiocoap.transports.udp6 import MessageInterfaceUDP6, UDP6EndpointAddress

from ...address import Place

_LOGGER = "sphinxnet-coap"
logging.getLogger(_LOGGER).setLevel(logging.CRITICAL)  # it would log single requests


async def exchange(place: Place, request: Message) -> Message:
    """From a port of its own. Giving up also ends the request's repeats."""
    context, manager = await _open(None, None)
    try:
        request.remote = UDP6EndpointAddress(_as_ipv6(place), manager.message_interface)
        return await context.request(request).response
    finally:
        await asyncio.shield(context.shutdown())


async def server(site: object, place: Place, admit: Callable[[Message], bool]) -> Context:
    """`admit` sees each message first, and may tune it or have it dropped."""
    context, manager = await _open(site, place)
    dispatch = manager.dispatch_message
    manager.dispatch_message = lambda message: admit(message) and dispatch(message)
    return context


def _as_ipv6(place: Place) -> tuple[Any, ...]:
    host, port, *scope = place.sockaddr
    return place.sockaddr if scope else (f"::ffff:{host}", port, 0, 0)


async def _open(site: object, place: Place | None) -> tuple[Context, Any]:
    loop = asyncio.get_running_loop()
    context = Context(loop=loop, serversite=site, loggername=_LOGGER)
    with contextlib.ExitStack() as undo:
        sock = undo.enter_context(socket.socket(socket.AF_INET6, socket.SOCK_DGRAM))
        only_ipv6 = bool(place and place.family == socket.AF_INET6)
        sock.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, only_ipv6)
        if place:
            sock.bind(_as_ipv6(place))
        undo.pop_all()
    await context._append_tokenmanaged_messagemanaged_transport(
        lambda manager: MessageInterfaceUDP6._create_transport_endpoint(
            sock, manager, context.log, loop
        )
    )
    manager = context.request_interfaces[0].token_interface
    _quieten(manager.message_interface)
    return context, manager


def _quieten(protocol: Any) -> None:
    """An option that is not UTF-8, or a response just as its request ends, is only dropped."""
    receive = protocol.datagram_msg_received

    def receive_quietly(*datagram: Any) -> None:
        with contextlib.suppress(UnicodeDecodeError, asyncio.InvalidStateError):
            receive(*datagram)

    protocol.datagram_msg_received = receive_quietly
