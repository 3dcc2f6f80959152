"""The packets of a publisher, in MQTT 5 and 3.1.1.

| type (4 bits), flags (4 bits) | the body's length (1 to 4) | body |
"""

import contextlib
from collections.abc import Mapping
from typing import NamedTuple

from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties, VariableByteIntegers
from paho.mqtt.reasoncodes import ReasonCode

V5, V311 = 5, 4
CONNECT, CONNACK, PUBLISH, PUBACK, PUBREC, PUBREL, PUBCOMP = range(1, 8)
PINGREQ, PINGRESP, DISCONNECT = range(12, 15)
FAILURE = 0x80
"""The reason codes from here on are failures."""
UNSUPPORTED_VERSION = 0x84

KEEP_ALIVE_S = 30
_SESSION_S = 30 * 86_400
_INCOMING_MAX = 1 << 16
_MORE = 0x80  # in a byte of a length
_FROM_A_BROKER = {kind << 4 for kind in (CONNACK, PUBACK, PUBREC, PUBCOMP, PINGRESP, DISCONNECT)}
_HAS_USERNAME, _HAS_PASSWORD, _CLEAN = 0x80, 0x40, 0x02
_USER_PROPERTY = b"\x26"
_AS_REASON = {0: 0, 1: UNSUPPORTED_VERSION, 2: 0x85, 3: 0x88, 4: 0x86, 5: 0x87}
"""What MQTT 5 calls the return codes of 3.1.1."""


class Malformed(Exception):
    pass


class Packet(NamedTuple):
    kind: int
    body: bytes

    @property
    def id(self) -> int:
        return int.from_bytes(self.body[:2])

    @property
    def reason(self) -> int:
        """Of an acknowledgement or a DISCONNECT. It is left out for a success."""
        at = 0 if self.kind == DISCONNECT else 2
        return int.from_bytes(self.body[at : at + 1])


class Terms(NamedTuple):
    """What a broker says in its CONNACK."""

    reason: int
    has_session: bool
    window: int = 20  # 3.1.1 cannot say it, and this is Mosquitto's
    qos: int = 2
    retains: bool = True
    packet_max: int = 1 << 28
    keep_alive_s: int = KEEP_ALIVE_S

    @classmethod
    def read(cls, packet: Packet) -> "Terms":
        if packet.kind != CONNACK or len(packet.body) < 2:
            raise Malformed
        has_session, code = bool(packet.body[0] & 1), packet.body[1]
        if code or len(packet.body) == 2:
            return cls(_AS_REASON.get(code, code), has_session)
        try:
            said, _ = Properties(PacketTypes.CONNACK).unpack(packet.body[2:])
        except Exception as error:  # paho's have no common base
            raise Malformed from error
        return cls(
            0,
            has_session,
            window=getattr(said, "ReceiveMaximum", 0xFFFF),
            qos=getattr(said, "MaximumQoS", 2),
            retains=bool(getattr(said, "RetainAvailable", True)),
            packet_max=getattr(said, "MaximumPacketSize", 1 << 28),
            keep_alive_s=getattr(said, "ServerKeepAlive", 0) or KEEP_ALIVE_S,
        )


def describe(reason: int) -> str:
    for kind in (CONNACK, PUBACK, DISCONNECT):
        with contextlib.suppress(KeyError, ValueError):
            return ReasonCode(kind, identifier=reason).getName()
    return f"reason {reason}"


def split(buffer: bytearray) -> Packet | None:
    """Takes the first packet off, if it is whole."""
    if buffer and buffer[0] not in _FROM_A_BROKER:
        raise Malformed
    if all(byte & _MORE for byte in buffer[1:4]):
        if len(buffer) < 4:
            return None
        raise Malformed
    length, size = VariableByteIntegers.decode(buffer[1:4])
    if length > _INCOMING_MAX:
        raise Malformed
    if len(buffer) < (end := 1 + size + length):
        return None
    packet = Packet(buffer[0] >> 4, bytes(buffer[1 + size : end]))
    del buffer[:end]
    return packet


def connect(
    version: int, client: str, username: str | None, password: str | None, *, clean: bool
) -> bytes:
    """It ends the session that the broker has of this client if `clean`, and else asks for it."""
    flags = (0 if username is None else _HAS_USERNAME) | (0 if password is None else _HAS_PASSWORD)
    if clean:
        flags |= _CLEAN
    body = _text("MQTT") + bytes([version, flags]) + KEEP_ALIVE_S.to_bytes(2)
    if version == V5:
        properties = Properties(PacketTypes.CONNECT)
        properties.SessionExpiryInterval = 0 if clean else _SESSION_S
        body += properties.pack()
    texts = (text for text in (client, username, password) if text is not None)
    return _packet(CONNECT, 0, body + b"".join(map(_text, texts)))


def publish(
    topic: str,
    data: bytes,
    packet_id: int,
    qos: int,
    *,
    retain: bool,
    again: bool,
    notes: Mapping[str, str] | None,
) -> bytes:
    """`notes` are its user properties; None in 3.1.1."""
    body = _text(topic) + (packet_id.to_bytes(2) if qos else b"")
    if notes is not None:
        pairs = (_USER_PROPERTY + _text(name) + _text(value) for name, value in notes.items())
        body += _sized(b"".join(pairs))
    return _packet(PUBLISH, (again and qos > 0) << 3 | qos << 1 | retain, body + data)


def release(packet_id: int) -> bytes:
    return _packet(PUBREL, 0b0010, packet_id.to_bytes(2))


def bare(kind: int) -> bytes:
    return _packet(kind, 0, b"")


def _packet(kind: int, flags: int, body: bytes) -> bytes:
    return bytes([kind << 4 | flags]) + _sized(body)


def _sized(data: bytes) -> bytes:
    return bytes(VariableByteIntegers.encode(len(data))) + data


def _text(text: str) -> bytes:
    return len(data := text.encode()).to_bytes(2) + data
