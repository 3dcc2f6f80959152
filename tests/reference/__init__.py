"""docs/specs/protocol.md in plain Python, written from that page alone to check the C code.

It holds no state and is not constant-time: use it in tests only.
"""

from .control import receipt, time_answer, time_request
from .directory import read_directory
from .errors import Rejected
from .keys import fingerprint
from .network import Network
from .packet import Hop, ReplyKeys, Unwrapped, create, reply, take_reply, unwrap
from .payload import ACK, ANSWER, DECOY, DUPLICATE, MESSAGE, Payload, decode_payload
from .primitives import (
    P256,
    X25519,
    lioness_decrypt,
    lioness_encrypt,
    p256,
    public_key,
    stream,
    x25519,
)

__all__ = [
    "ACK",
    "ANSWER",
    "DECOY",
    "DUPLICATE",
    "MESSAGE",
    "P256",
    "X25519",
    "Hop",
    "Network",
    "Payload",
    "Rejected",
    "ReplyKeys",
    "Unwrapped",
    "create",
    "decode_payload",
    "fingerprint",
    "lioness_decrypt",
    "lioness_encrypt",
    "p256",
    "public_key",
    "read_directory",
    "receipt",
    "reply",
    "stream",
    "take_reply",
    "time_answer",
    "time_request",
    "unwrap",
    "x25519",
]
