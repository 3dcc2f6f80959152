"""The packet, its records and its reply."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..errors import Rejected
from ..primitives import X25519, hmac, mul, public_key, stream, xor
from .keys import PROTOCOL

MESSAGE = 1
RECORD_HEAD = 11
NONE, ANSWERED, FAILED, LATE, LOST = range(5)
UNTOLD = 128


@dataclass(frozen=True)
class Round:
    start: int
    routes_hash: bytes
    mixes: int
    data_size: int
    suite: int = X25519

    @cached_property
    def salt(self) -> bytes:
        return hmac(PROTOCOL, self.routes_hash + self.start.to_bytes(4))

    def hop_key(self, place: int, sender: int, secret: bytes) -> bytes:
        return hmac(self.salt, bytes([place]) + (0 if place else sender).to_bytes(2) + secret)

    @property
    def packet_size(self) -> int:
        return 59 + self.data_size

    @property
    def reply_size(self) -> int:
        return 18 + self.data_size


class Record(NamedTuple):
    id: bytes
    data: bytes
    age: int = 0
    kind: int = MESSAGE

    def encode(self) -> bytes:
        head = self.id + min(self.age, 65_535).to_bytes(2) + bytes([self.kind, len(self.data)])
        return head + self.data


class Layer(NamedTuple):
    """What a packet's sender shares with one hop."""

    key: bytes
    body: bytes
    """As it reaches that hop."""


def read_records(plaintext: bytes) -> list[Record]:
    """With those of unknown kinds."""
    records = []
    while len(plaintext) >= RECORD_HEAD and plaintext[9]:
        end = RECORD_HEAD + plaintext[10]
        if end > len(plaintext):
            raise Rejected("a record runs past the end")
        age = int.from_bytes(plaintext[7:9])
        records.append(Record(plaintext[:7], plaintext[RECORD_HEAD:end], age, plaintext[9]))
        plaintext = plaintext[end:]
    return records


def body_mac(key: bytes, body: bytes) -> bytes:
    return hmac(stream(key, 1, 64)[:32], body)


def _blinding_factor(key: bytes) -> bytes:
    return stream(key, 1, 64)[32:]


def _crypt(key: bytes, body: bytes) -> bytes:
    return xor(body, stream(key, 2, len(body)))


def create(
    round_: Round, sender: int, key_set: Sequence[bytes], records: bytes, ephemeral: bytes
) -> tuple[bytes, list[Layer]]:
    """The packet and its layers. With the end of a key set, one that enters at a later place."""
    keys: list[bytes] = []
    for place, point in enumerate(key_set, round_.mixes + 1 - len(key_set)):
        for scalar in (ephemeral, *map(_blinding_factor, keys)):
            point = mul(round_.suite, scalar, point)
        keys.append(round_.hop_key(place, sender, point))
    body = _crypt(keys[-1], records.ljust(RECORD_HEAD + round_.data_size, b"\0"))
    layers = [Layer(keys[-1], body_mac(keys[-1], body)[:16] + body)]
    for key in reversed(keys[:-1]):
        layers.insert(0, Layer(key, _crypt(key, layers[0].body)))
    return public_key(ephemeral, round_.suite) + layers[0].body, layers


def peel(
    round_: Round, place: int, private_key: bytes, packet: bytes, sender: int = 0
) -> tuple[bytes, Layer]:
    """What the hop passes on, which for the server is the plaintext, and the layer taken off."""
    alpha, body = packet[:32], packet[32:]
    if len(packet) != round_.packet_size:
        raise Rejected("wrong length")
    if round_.suite == X25519 and alpha[31] >> 7:
        raise Rejected("alpha has its top bit set")
    try:
        key = round_.hop_key(place, sender, mul(round_.suite, private_key, alpha))
    except ValueError as error:
        raise Rejected("bad alpha") from error
    if place < round_.mixes:
        return mul(round_.suite, _blinding_factor(key), alpha) + _crypt(key, body), Layer(key, body)
    if body_mac(key, body[16:])[:16] != body[:16]:
        raise Rejected("wrong gamma")
    return _crypt(key, body[16:]), Layer(key, body)


def wrap(layer: Layer, reply: bytes) -> bytes:
    """Puts a hop's reply stream on, or takes it off."""
    return xor(reply, stream(layer.key, 4, len(reply)))


def _reply_tag(layer: Layer, content: bytes) -> bytes:
    return hmac(stream(layer.key, 5, 32), content)[:16]


def seal(round_: Round, layers: list[Layer], status: int, data: bytes = b"") -> bytes:
    """The reply as it leaves the first of these hops, of which the server is the last."""
    content = bytes([status, len(data)]) + data.ljust(round_.data_size, b"\0")
    reply = _reply_tag(layers[-1], content) + content
    for layer in layers:
        reply = wrap(layer, reply)
    return reply


def open_reply(layers: list[Layer], reply: bytes) -> tuple[int, bytes]:
    """The status and the data."""
    for layer in layers:
        reply = wrap(layer, reply)
    tag, content = reply[:16], reply[16:]
    if tag != _reply_tag(layers[-1], content) or content[1] > len(content) - 2:
        raise Rejected("noise")
    return content[0], content[2 : 2 + content[1]]
