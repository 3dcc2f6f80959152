"""What is derived from a shared secret."""

from .network import SLOT_SIZE, Network
from .primitives import hmac, stream

VERSION = 1


def context(net: Network, purpose: int) -> bytes:
    small = bytes([VERSION, purpose, net.suite, net.max_mixes, net.data_size])
    return b"sphinx" + small + net.epoch_s.to_bytes(4, "big") + net.network_id


def hop_key(net: Network, secret: bytes) -> bytes:
    return hmac(context(net, 1), secret)


def time_key(net: Network, secret: bytes) -> bytes:
    return hmac(context(net, 2), secret)


def fingerprint(suite: int, public_key: bytes) -> str:
    digits = hmac(b"sphinx fingerprint", bytes([suite]) + public_key)[:12].hex()
    return "-".join(digits[i : i + 4] for i in range(0, 24, 4))


def mac(key: bytes, epoch: int, beta: bytes) -> bytes:
    return hmac(stream(key, 1, 32), epoch.to_bytes(4, "big") + beta)[:16]


def header_stream(net: Network, key: bytes) -> bytes:
    return stream(key, 2, net.beta_size + SLOT_SIZE)


def blinding_factor(key: bytes) -> bytes:
    return stream(key, 3, 32)


def payload_key(key: bytes) -> bytes:
    return stream(key, 4, 128)


def replay_tag(key: bytes) -> bytes:
    return stream(key, 5, 4)


def reply_key(key: bytes) -> bytes:
    return stream(key, 6, 128)
