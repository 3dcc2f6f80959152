"""A request or response as it crosses the network: 0xC1, the code, the options and the payload."""

from collections.abc import Container

from aiocoap import Code, Message, OptionNumber, error

VERSION = b"\xc1"

_LOCAL = {
    OptionNumber.URI_HOST,
    OptionNumber.URI_PORT,
    OptionNumber.OBSERVE,
    OptionNumber.HOP_LIMIT,
    OptionNumber.BLOCK1,
    OptionNumber.BLOCK2,
    OptionNumber.SIZE1,
    OptionNumber.SIZE2,
    OptionNumber.NO_RESPONSE,
    OptionNumber.REQUEST_TAG,
}
"""They are about one hop, and some would tell senders apart."""
_UNDERSTOOD = _LOCAL | {OptionNumber.URI_PATH, OptionNumber.URI_QUERY, OptionNumber.MAX_AGE}


class Refusal(Exception):
    """Ends a request with an error response."""

    def __init__(self, code: Code, reason: str, **options: object) -> None:
        self.response = Message(code=code, payload=reason.encode(), **options)


def encode(message: Message) -> bytes:
    payload = b"\xff" + message.payload if message.payload else b""
    return VERSION + bytes([message.code]) + bytes(message.opt.encode() + payload)


def decode(data: bytes) -> Message | None:
    if len(data) < 2 or data[:1] != VERSION:
        return None
    message = Message(code=Code(data[1]))
    try:
        message.payload = message.opt.decode(data[2:])
    except (error.UnparsableMessage, ValueError):
        return None
    return message


def without(message: Message, numbers: Container[int]) -> Message:
    """A new message, which also lacks the type, the id, the token and the address."""
    bare = Message(code=message.code, payload=message.payload)
    for option in message.opt.option_list():
        if option.number not in numbers:
            bare.opt.add_option(option)
    return bare


def for_next_hop(message: Message) -> Message:
    """Refuses an option that a proxy may pass on only if it knows it (RFC 7252, 5.7.1)."""
    is_request = message.code.is_request()
    for option in message.opt.option_list():
        if option.number in (OptionNumber.PROXY_URI, OptionNumber.PROXY_SCHEME):
            raise Refusal(Code.PROXYING_NOT_SUPPORTED, "only the server's own service is reached")
        if option.number.is_unsafe() and option.number not in _UNDERSTOOD:
            code = Code.BAD_OPTION if is_request else Code.BAD_GATEWAY
            raise Refusal(code, f"option {int(option.number)} cannot cross")
    return without(message, _LOCAL if is_request else _LOCAL - {OptionNumber.SIZE1})
