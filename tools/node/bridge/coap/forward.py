"""`--forward coap://`: a server is a CoAP client of its service."""

import secrets

from aiocoap import Code, Message, error

from ...address import Address, Place
from ...tally import Tally
from ..base import Forwarder, Limits, NotTaken, TooSlow, cause
from ..candidates import Candidates
from ..url import Url
from . import blocks, contexts, crossing
from .crossing import Refusal


class CoapForwarder(Forwarder):
    """Each request has a port of its own, by which a service tells transfers apart."""

    def __init__(self, url: Url, limits: Limits, tally: Tally) -> None:
        super().__init__(url, limits, tally)
        self._candidates = Candidates(Address.of(url.host, url.port))

    async def __aexit__(self, *_: object) -> None:
        self._candidates.close()

    async def __call__(self, message: bytes) -> bytes:
        """Every failure is an error response."""
        try:
            return await super().__call__(message)
        except Refusal as refusal:
            response = refusal.response
        except NotTaken as failure:
            if isinstance(failure, TooSlow):
                response = Message(code=Code.GATEWAY_TIMEOUT, payload=b"the service is too slow")
            else:
                response = Message(code=Code.BAD_GATEWAY, payload=b"the service has failed")
        return crossing.encode(response)[: self._limits.message_size]

    async def _ask(self, message: bytes) -> bytes:
        request = crossing.decode(message)
        if not request or not request.code.is_request():
            self._tally.warn(
                "forward_failed",
                "a message is no CoAP request: its sender needs --tunnel coap:// or sphinx_coap",
            )
            raise Refusal(Code.BAD_REQUEST, "this is no request")
        blocks.check(request.opt.block2)
        if request.opt.block1:
            raise Refusal(Code.BAD_OPTION, "a request crosses whole")
        if request.opt.block2 and request.opt.block2.start and not _is_safe(request):
            raise Refusal(Code.REQUEST_ENTITY_INCOMPLETE, "that response is no longer kept")
        onward = crossing.for_next_hop(request)
        try:
            response = await self._candidates.ask(lambda place: self._exchange(place, onward))
        except OSError as failure:
            raise NotTaken(cause(failure)) from None
        return self._fit(request, crossing.for_next_hop(response))

    async def _exchange(self, place: Place, request: Message) -> Message:
        request = crossing.without(request, ())
        if len(request.payload) > blocks.size(blocks.EXPONENT_MAX):
            # Linux may hand out a port again while the service still has its last transfer
            request.opt.request_tag = [secrets.token_bytes(8)]
        try:
            return await contexts.exchange(place, request)
        except error.Error as failure:
            if isinstance(failure.__cause__, OSError):
                raise failure.__cause__ from None
            raise NotTaken(cause(failure)) from None

    def _fit(self, request: Message, response: Message) -> bytes:
        """What is too long for one answer goes in blocks, if it can be asked for again."""
        limit, wanted = self._limits.message_size, request.opt.block2
        whole = crossing.encode(response)
        sliceable = _is_safe(request) and response.code.is_successful()
        if len(whole) <= limit and not (wanted and sliceable):
            return whole
        if sliceable:
            start, most = blocks.place(wanted)
            for exponent in range(most, -1, -1):
                if len(block := crossing.encode(blocks.cut(response, start, exponent))) <= limit:
                    return block
        elif not response.code.is_successful():  # its payload is only for people
            return crossing.encode(Message(code=response.code))
        text = f"the response has {len(whole)} bytes, and message_size is {limit}"
        self._tally.warn("drop_answer_too_large", text)
        raise Refusal(Code.BAD_GATEWAY, text)


def _is_safe(request: Message) -> bool:
    return request.code in (Code.GET, Code.FETCH)
