"""The datagrams that are not packets."""

from .keys import time_key
from .network import Network
from .primitives import hmac, mul


def receipt(packet: bytes) -> bytes:
    return b"\x01" + packet[32:48]


def time_request(asker_id: int, nonce: bytes) -> bytes:
    return b"\x02" + asker_id.to_bytes(2, "big") + nonce + bytes(22)


def time_answer(
    net: Network,
    private_key: bytes,
    other_public_key: bytes,
    asker_id: int,
    clock_id: int,
    nonce: bytes,
    unix_ms: int,
) -> bytes:
    """The clock's answer. The asker gets the same bytes from its own private key."""
    key = time_key(net, mul(net.suite, private_key, other_public_key))
    ids = asker_id.to_bytes(2, "big") + clock_id.to_bytes(2, "big")
    body = nonce + unix_ms.to_bytes(8, "big")
    return b"\x03" + body + hmac(key, b"\x03" + ids + body)[:16]
