"""`--tunnel coap://`: a client is a CoAP server for local programs."""

import contextlib
from collections.abc import Hashable
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from aiocoap import Code, Message, OptionNumber, TransportTuning

from ....model.errors import Discarded, NoAnswer, SphinxnetError
from ...address import Address, Place
from ...tally import Tally
from ..base import Limits, Send
from ..url import Url
from . import blocks, contexts, crossing
from .crossing import Refusal

WAITING_MAX = 1024
HOLD_S = 25  # a client's last repeat comes after 30 s at the earliest
_RETRY_S = 5
_BLOCKS = (OptionNumber.BLOCK1, OptionNumber.BLOCK2, OptionNumber.OBSERVE)
_PROXY = (OptionNumber.PROXY_URI, OptionNumber.PROXY_SCHEME)


class CoapTunnel:
    """aiocoap drops a request's repeats, so each crosses once."""

    def __init__(self, url: Url, server: str, send: Send, limits: Limits, tally: Tally) -> None:
        self.url = url
        self._server = server
        self._send = send
        self._limits = limits
        self._tally = tally
        self._requests = blocks.Shelf()
        self._responses = blocks.Shelf()
        self._waiting = 0
        self._open = False

    async def __aenter__(self) -> Self:
        """Binds the port. Until start(), requests are dropped, and their programs repeat them."""
        address = Address.of(self.url.host, self.url.port)
        async with contextlib.AsyncExitStack() as stack:
            try:
                probes = address.listen()  # shows which of a name's addresses are this machine's
                places = [Place(sock.family, sock.getsockname()) for sock in probes]
                for sock in probes:
                    sock.close()
                for place in places:
                    context = await contexts.server(self, place, self._admit)
                    stack.push_async_callback(context.shutdown)
            except OSError as error:
                raise SphinxnetError(f"cannot listen on {address}: {error.strerror}") from error
            self._contexts = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._contexts.aclose()

    def start(self) -> None:
        self._open = True

    def stop(self) -> None:
        self._open = False

    def _admit(self, message: Message) -> bool:
        """libcoap 4.3.1 drops the first block of a response that follows an empty ACK. So that
        is held back, unless the response cannot come in time anyway."""
        if self._open and 2 * self._limits.round_s < HOLD_S:
            message.transport_tuning = TransportTuning()
            message.transport_tuning.EMPTY_ACK_DELAY = HOLD_S
        return self._open

    async def render_to_pipe(self, pipe: Any) -> None:
        """aiocoap calls it for each request."""
        try:
            response = await self._respond(pipe.request)
        except Refusal as refusal:
            response = refusal.response
        response.opt.no_response = pipe.request.opt.no_response
        pipe.add_response(response, is_last=True)

    async def _respond(self, local: Message) -> Message:
        sent, wanted = local.opt.block1, local.opt.block2
        blocks.check(sent)
        blocks.check(wanted)
        request = crossing.for_next_hop(self._direct(local))
        if sent and not self._assemble(local, request):
            return Message(code=Code.CONTINUE, block1=sent)

        start, exponent = blocks.place(wanted)
        key = self._response_key(local, request)
        whole = self._responses.take(key)
        if not (start and whole):
            request.opt.block2 = (wanted.block_number, False, exponent) if start else None
            whole = await self._cross(request)
        if not whole.code.is_successful():
            return whole.copy(payload=whole.payload[: blocks.size(blocks.EXPONENT_MAX)])

        if whole.opt.block2:
            response = _at_most(whole, exponent)
        else:
            is_long = len(whole.payload) > blocks.size(exponent)
            if is_long:
                self._responses.put(key, whole)
            response = blocks.cut(whole, start, exponent) if is_long or wanted else whole
            if is_long or local.opt.size2 is not None:
                response.opt.size2 = len(whole.payload)
        response.opt.block1 = sent
        return response

    def _direct(self, local: Message) -> Message:
        """A program that knows it has a proxy names the server: coap://server-1/path."""
        if local.opt.proxy_uri is not None:
            try:
                uri = urlsplit(local.opt.proxy_uri)
            except ValueError:
                raise Refusal(Code.BAD_OPTION, "Proxy-Uri is malformed") from None
            scheme, host = uri.scheme, uri.hostname
            direct = crossing.without(local, _PROXY)
            direct.opt.uri_path = [unquote(p) for p in uri.path[1:].split("/") if uri.path[1:]]
            direct.opt.uri_query = [unquote(p) for p in uri.query.split("&") if uri.query]
        elif local.opt.proxy_scheme is not None:
            scheme, host = local.opt.proxy_scheme, local.opt.uri_host
            direct = crossing.without(local, _PROXY)
        else:
            return local
        if (scheme, host) != ("coap", self._server.lower()):
            raise Refusal(Code.PROXYING_NOT_SUPPORTED, f"this leads only to coap://{self._server}")
        return direct

    def _assemble(self, local: Message, request: Message) -> bool:
        """Puts the earlier blocks before the request's payload. False while more must come."""
        block, key = local.opt.block1, (local.remote.blockwise_key, local.get_cache_key(_BLOCKS))
        earlier = self._requests.take(key)
        before = earlier.payload if earlier and block.start else b""
        if not block.is_valid_for_payload_size(len(request.payload)):
            raise Refusal(Code.BAD_REQUEST, "the block's size is not as stated")
        if block.start > len(before):
            raise Refusal(Code.REQUEST_ENTITY_INCOMPLETE, "an earlier block is missing")
        request.payload = before[: block.start] + request.payload
        self._check_size(request, max(len(request.payload), local.opt.size1 or 0))
        if block.more:
            self._requests.put(key, request)
        return not block.more

    def _check_size(self, request: Message, payload_size: int) -> None:
        limit = self._limits.message_size
        room = limit - len(crossing.encode(request.copy(payload=b"")))
        if payload_size + bool(payload_size) > room:
            text = f"the request is too large: message_size is {limit}"
            self._tally.warn("drop_tunnel_too_large", text)
            raise Refusal(Code.REQUEST_ENTITY_TOO_LARGE, text, size1=max(room - 1, 0))

    @staticmethod
    def _response_key(local: Message, request: Message) -> Hashable:
        """Clients differ in which of a request's other options they repeat for later blocks. So a
        program that fetches one resource twice at once needs two ports or Request-Tags."""
        names = tuple(request.opt.uri_path), tuple(request.opt.uri_query), request.opt.accept
        return local.remote.blockwise_key, tuple(local.opt.request_tag), request.code, names

    async def _cross(self, request: Message) -> Message:
        self._check_size(request, len(request.payload))
        if self._waiting >= WAITING_MAX:
            text = f"{WAITING_MAX} requests wait for their responses"
            self._tally.warn("drop_tunnel_busy", f"request refused: {text}")
            raise Refusal(Code.SERVICE_UNAVAILABLE, text, max_age=_RETRY_S)
        self._waiting += 1
        try:
            answer = await self._send(self._server, crossing.encode(request))
        except NoAnswer as error:
            self._tally.warn("tunnel_unanswered", str(error))
            code = Code.GATEWAY_TIMEOUT if error.reason == "late" else Code.BAD_GATEWAY
            raise Refusal(code, str(error)) from None
        except SphinxnetError as error:
            self._tally.warn("drop_tunnel_failed", f"request failed: {error}")
            if isinstance(error, Discarded):
                raise Refusal(Code.GATEWAY_TIMEOUT, str(error)) from None
            raise Refusal(Code.SERVICE_UNAVAILABLE, str(error), max_age=_RETRY_S) from None
        finally:
            self._waiting -= 1
        response = crossing.decode(answer)
        if not response or not response.code.is_response():
            text = f"{self._server} gave no CoAP response: it needs --forward coap://"
            self._tally.warn("tunnel_unanswered", text)
            raise Refusal(Code.BAD_GATEWAY, text)
        self._tally.counts["tunnel_answered"] += 1
        return response


def _at_most(block: Message, exponent: int) -> Message:
    """The server has cut the response itself. Its first block may be too large for the program."""
    size = blocks.size(exponent)
    if block.opt.block2.size_exponent <= exponent:
        return block
    more = block.opt.block2.more or len(block.payload) > size
    return block.copy(payload=block.payload[:size], block2=(0, more, exponent))
