"""What a sensor and a gateway say to each other. `key` is their member key."""

from dataclasses import dataclass

from ..errors import Rejected
from ..primitives import hmac
from .tickets import Mark

SEEK, JOIN, UPLOAD, FETCH, OFFER, RESPONSE, BLOCK = 0x20, 0x21, 0x22, 0x23, 0x28, 0x29, 0x2A
TAKEN, CLOSED, REFUSED, STRANGER = range(4)
BATTERY_LOW, ASKS_FRESH = 0x80, 0x40
ROUTES, PROOF = 1, 2
BLOCK_MAX = 168


def _cut(data: bytes, *lengths: int) -> list[int]:
    starts = [sum(lengths[:i]) for i in range(len(lengths))]
    return [int.from_bytes(data[at : at + n]) for at, n in zip(starts, lengths, strict=True)]


def seek(network_id: bytes, nonce: bytes) -> bytes:
    return bytes([SEEK]) + network_id[:8] + nonce + bytes(24)


def offer(seek_: bytes, public_key: bytes) -> bytes:
    return bytes([OFFER]) + seek_[9:17] + public_key


@dataclass(frozen=True)
class Join:
    id: int
    round: int
    flags: int
    public_key: bytes
    nonce: bytes

    def encode(self) -> bytes:
        head = bytes([JOIN]) + self.id.to_bytes(2) + self.round.to_bytes(4)
        return head + bytes([self.flags]) + self.public_key + self.nonce


@dataclass(frozen=True)
class Upload:
    id: int
    round: int
    flags: int
    """With the attempt."""
    submission: bytes

    def encode(self) -> bytes:
        head = bytes([UPLOAD]) + self.id.to_bytes(2) + self.round.to_bytes(4)
        return head + bytes([self.flags]) + self.submission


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
    time: int = 0
    turn: int = 0
    pace: int = 0
    serial: int = 0
    mark: Mark = Mark()  # noqa: RUF009
    ticket: bytes = bytes(8)
    reply: bytes = b""

    def encode(self) -> bytes:
        head = bytes([RESPONSE, 16 * self.verdict + self.mark.kind]) + self.time.to_bytes(6)
        head += self.turn.to_bytes(2) + bytes([self.pace]) + self.serial.to_bytes(4)
        return head + self.mark.round.to_bytes(4) + self.ticket + self.reply


@dataclass(frozen=True)
class Block:
    serial: int
    size: int
    data: bytes

    def encode(self) -> bytes:
        return bytes([BLOCK]) + self.serial.to_bytes(4) + self.size.to_bytes(2) + self.data


def sign_request(key: bytes, request: Join | Upload | Fetch) -> bytes:
    body = request.encode()
    return body + hmac(key, body)[:8]


def parse_request(datagram: bytes) -> Join | Upload | Fetch:
    """Does not check the MAC."""
    body = datagram[:-8]
    kind, sender = _cut(body, 1, 2)
    if kind == JOIN and len(datagram) == 64:
        return Join(sender, *_cut(body[3:], 4, 1), body[8:40], body[40:])
    if kind == UPLOAD and len(datagram) >= 64:
        return Upload(sender, *_cut(body[3:], 4, 1), body[8:])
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
    if body[0] == RESPONSE and len(datagram) >= 35:
        verdict, kind = divmod(body[1], 16)
        *fields, start = _cut(body[2:], 6, 2, 1, 4, 4)
        return Response(verdict, *fields, Mark(kind, start), body[19:27], body[27:])
    if body[0] == BLOCK and len(datagram) >= 15:
        return Block(*_cut(body[1:], 4, 2), body[7:])
    raise Rejected("no answer")
