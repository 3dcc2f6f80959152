"""The plain form refuses CoAP (RFC 7252), which does not fit one answer for each datagram.

A repeated request would be carried out again, and blocks and separate responses would go astray.
"""

from ...tally import Tally

_ADVICE = "use coap:// at both ends"
_CONFIRMABLE, _NON_CONFIRMABLE, _ACKNOWLEDGEMENT = 0x40, 0x50, 0x60  # with the version
_METHODS = range(1, 8)
_BAD_GATEWAY = 5 << 5 | 2
_PAYLOAD_MARKER = 0xFF
_EXTENDED = {13: (1, 13), 14: (2, 269)}
"""By an option's nibble: how many more bytes its value has, and what is added to them."""
_OPTIONS = {1, 3, 4, 5, 6, 7, 9, 11, 12, 14, 15, 16, 17, 23, 27, 28, 35, 39, 60, 252, 258, 292}
"""Those that requests commonly have. Few datagrams of another protocol read as only these."""


def refusal(datagram: bytes, tally: Tally) -> bytes | None:
    """If it is a CoAP request, that is counted and logged, and this is the error response."""
    if len(datagram) < 4 or datagram[1] not in _METHODS:
        return None
    kind, token_length = datagram[0] & 0xF0, datagram[0] & 0x0F
    start = 4 + token_length
    if kind not in (_CONFIRMABLE, _NON_CONFIRMABLE) or token_length > 8:
        return None
    if not _has_options(datagram, start):
        return None
    tally.warn("drop_plain_coap", f"a CoAP request is refused, as HOST:PORT is plain: {_ADVICE}")
    first = (_ACKNOWLEDGEMENT if kind == _CONFIRMABLE else _NON_CONFIRMABLE) | token_length
    id_and_token = datagram[2:start]
    return bytes([first, _BAD_GATEWAY, *id_and_token, _PAYLOAD_MARKER, *_ADVICE.encode()])


def _has_options(datagram: bytes, at: int) -> bool:
    """Whether at least one starts there, and they end with the datagram or at its payload."""
    number = 0
    while at < len(datagram) and datagram[at] != _PAYLOAD_MARKER:
        fields, at = list(divmod(datagram[at], 16)), at + 1
        for index, nibble in enumerate(fields):
            size, base = _EXTENDED.get(nibble, (0, nibble))
            fields[index], at = base + int.from_bytes(datagram[at : at + size]), at + size
        delta, length = fields
        number, at = number + delta, at + length
        if number not in _OPTIONS:
            return False
    return number > 0 and at <= len(datagram)
