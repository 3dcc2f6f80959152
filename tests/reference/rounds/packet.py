"""The packet and its reply."""

from dataclasses import dataclass

from ..errors import Rejected
from ..payload import Payload
from ..primitives import X25519, hmac, mul, public_key, stream, xor
from .keys import PROTOCOL

NONE, ANSWERED, FAILED, LATE, LOST = range(5)


@dataclass(frozen=True)
class Round:
    start: int
    routes_hash: bytes
    mixes: int
    data_size: int
    suite: int = X25519

    def hop_key(self, place: int, sender: int, secret: bytes) -> bytes:
        salt = hmac(PROTOCOL, self.routes_hash + self.start.to_bytes(4))
        return hmac(salt, bytes([place]) + (0 if place else sender).to_bytes(2) + secret)

    def packet_size(self, place: int = 0) -> int:
        return 57 + 16 * (self.mixes - place) + self.data_size

    @property
    def reply_size(self) -> int:
        return 18 + self.data_size


def _gamma(key: bytes, body: bytes) -> bytes:
    return hmac(stream(key, 1, 64)[:32], body)[:16]


def _blinding_factor(key: bytes) -> bytes:
    return stream(key, 1, 64)[32:]


def replay_tag(key: bytes) -> bytes:
    return stream(key, 3, 16)


def create(
    round_: Round, sender: int, key_set: list[bytes], payload: Payload, ephemeral: bytes
) -> tuple[bytes, list[bytes]]:
    """The packet and its hop keys. Each secret is multiplied out, factor by factor."""
    keys: list[bytes] = []
    for place, point in enumerate(key_set):
        for scalar in (ephemeral, *map(_blinding_factor, keys)):
            point = mul(round_.suite, scalar, point)
        keys.append(round_.hop_key(place, sender, point))
    body = payload.id + bytes([payload.kind, len(payload.data)])
    body += payload.data.ljust(round_.data_size, b"\0")
    for key in reversed(keys):
        body = xor(body, stream(key, 2, len(body)))
        body = _gamma(key, body) + body
    return public_key(ephemeral, round_.suite) + body, keys


def peel(
    round_: Round, place: int, private_key: bytes, packet: bytes, sender: int = 0
) -> tuple[bytes, bytes]:
    """What the hop passes on, which for the server is the payload, and the hop key."""
    alpha, gamma, body = packet[:32], packet[32:48], packet[48:]
    if len(packet) != round_.packet_size(place):
        raise Rejected("wrong length")
    if round_.suite == X25519 and alpha[31] >> 7:
        raise Rejected("alpha has its top bit set")
    try:
        key = round_.hop_key(place, sender, mul(round_.suite, private_key, alpha))
    except ValueError as error:
        raise Rejected("bad alpha") from error
    if _gamma(key, body) != gamma:
        raise Rejected("wrong gamma")
    body = xor(body, stream(key, 2, len(body)))
    if place == round_.mixes:
        return body, key
    return mul(round_.suite, _blinding_factor(key), alpha) + body, key


def read_payload(payload: bytes) -> Payload:
    if payload[8] > len(payload) - 9:
        raise Rejected("the length is out of range")
    return Payload(payload[:7], payload[7], payload[9 : 9 + payload[8]])


def layer(key: bytes, reply: bytes) -> bytes:
    return xor(reply, stream(key, 4, len(reply)))


def _reply_tag(key: bytes, content: bytes) -> bytes:
    return hmac(stream(key, 5, 32), content)[:16]


def seal(round_: Round, key: bytes, status: int, data: bytes = b"") -> bytes:
    content = bytes([status, len(data)]) + data.ljust(round_.data_size, b"\0")
    return layer(key, _reply_tag(key, content) + content)


def open_reply(keys: list[bytes], reply: bytes) -> tuple[int, bytes]:
    """The status and the data."""
    for key in keys:
        reply = layer(key, reply)
    tag, content = reply[:16], reply[16:]
    if tag != _reply_tag(keys[-1], content) or content[1] > len(content) - 2:
        raise Rejected("noise")
    return content[0], content[2 : 2 + content[1]]
