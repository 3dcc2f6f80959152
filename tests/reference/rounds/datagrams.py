"""What a sensor and its gateway say to each other. `key` is their member key."""

from dataclasses import dataclass

from ..errors import Rejected
from ..primitives import hmac

JOIN, UPLOAD, FETCH, RESPONSE, BLOCK = 0x10, 0x11, 0x12, 0x18, 0x19
TAKEN, CLOSED, REFUSED, STRANGER = range(4)
ROUTES, PROOF = 1, 2
BLOCK_MAX = 168


def _cut(data: bytes, *lengths: int) -> list[int]:
    starts = [sum(lengths[:i]) for i in range(len(lengths))]
    return [int.from_bytes(data[at : at + n]) for at, n in zip(starts, lengths, strict=True)]


@dataclass(frozen=True)
class Join:
    id: int
    public_key: bytes
    nonce: bytes

    def encode(self) -> bytes:
        return bytes([JOIN]) + self.id.to_bytes(2) + self.public_key + self.nonce


@dataclass(frozen=True)
class Upload:
    id: int
    round: int
    attempt: int
    mix_mac: bytes
    packet: bytes

    def encode(self) -> bytes:
        head = bytes([UPLOAD]) + self.id.to_bytes(2) + self.round.to_bytes(4)
        return head + bytes([self.attempt]) + self.mix_mac + self.packet


@dataclass(frozen=True)
class Fetch:
    id: int
    what: int
    serial: int
    period: int
    offset: int
    nonce: bytes

    def encode(self) -> bytes:
        head = bytes([FETCH]) + self.id.to_bytes(2) + bytes([self.what]) + self.serial.to_bytes(4)
        return head + self.period.to_bytes(4) + self.offset.to_bytes(2) + self.nonce + bytes(153)


@dataclass(frozen=True)
class Response:
    verdict: int
    time: int
    turn: int
    pace: int
    serial: int
    reply: bytes = b""

    def encode(self) -> bytes:
        head = bytes([RESPONSE, self.verdict]) + self.time.to_bytes(6) + self.turn.to_bytes(2)
        return head + bytes([self.pace]) + self.serial.to_bytes(4) + self.reply


@dataclass(frozen=True)
class Block:
    serial: int
    size: int
    data: bytes

    def encode(self) -> bytes:
        return bytes([BLOCK]) + self.serial.to_bytes(4) + self.size.to_bytes(2) + self.data


def mix_mac(key: bytes, round_start: int, packet: bytes) -> bytes:
    """Here `key` is the member key for the first mix."""
    return hmac(key, round_start.to_bytes(4) + packet)[:8]


def sign_request(key: bytes, request: Join | Upload | Fetch) -> bytes:
    body = request.encode()
    return body + hmac(key, body)[:8]


def parse_request(datagram: bytes) -> Join | Upload | Fetch:
    """Does not check the MAC."""
    body = datagram[:-8]
    kind, sender = _cut(body, 1, 2)
    if kind == JOIN and len(datagram) == 59:
        return Join(sender, body[3:35], body[35:])
    if kind == UPLOAD and len(datagram) >= 59:
        return Upload(sender, *_cut(body[3:], 4, 1), body[8:16], body[16:])
    if kind == FETCH and len(datagram) == 183:
        return Fetch(sender, *_cut(body[3:], 1, 4, 4, 2), body[14:22])
    raise Rejected("no request")


def read_request(key: bytes, datagram: bytes) -> Join | Upload | Fetch:
    if hmac(key, datagram[:-8])[:8] != datagram[-8:]:
        raise Rejected("wrong MAC")
    return parse_request(datagram)


def _answer_mac(key: bytes, request: bytes, body: bytes) -> bytes:
    return hmac(hmac(key, request[:-8])[8:], body)[:8]


def sign_answer(key: bytes, request: bytes, answer: Response | Block) -> bytes:
    body = answer.encode()
    return body + _answer_mac(key, request, body)


def read_answer(key: bytes, request: bytes, datagram: bytes) -> Response | Block:
    body = datagram[:-8]
    if _answer_mac(key, request, body) != datagram[-8:]:
        raise Rejected("wrong MAC")
    if body[0] == RESPONSE and len(datagram) >= 23:
        return Response(*_cut(body[1:], 1, 6, 2, 1, 4), body[15:])
    if body[0] == BLOCK and len(datagram) >= 15:
        return Block(*_cut(body[1:], 4, 2), body[7:])
    raise Rejected("no answer")
