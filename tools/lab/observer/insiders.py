"""What nodes tell the observer. With a node's key, it undoes that node's hop itself."""

import hmac
from collections.abc import Iterator, Mapping, Sequence

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms

from ...model import suites
from ...model.directory import Directory
from .inference import Confession
from .sniffer import GAMMA, SLOT, Transfer

_HOP_KEY = 1
_HEADER_STREAM, _PAYLOAD_KEY = 2, 4
_DELIVER = 0x80
_ID = slice(16, 23)
_PAYLOAD_HEAD = 25


def confess(
    transfers: Sequence[Transfer], keys: Mapping[int, bytes], directory: Directory
) -> dict[int, Confession]:
    """For each transfer to a node whose private key is in `keys`, by node id."""
    departures = {
        (t.source, bytes(t.packet[GAMMA])): i for i, t in enumerate(transfers) if t.source in keys
    }
    return {
        index: Confession(
            departures.get((transfers[index].destination, slot[2:])), bool(slot[0] & _DELIVER)
        )
        for index, _, slot in _open(transfers, keys, directory)
    }


def carriers(
    transfers: Sequence[Transfer], keys: Mapping[int, bytes], directory: Directory
) -> dict[bytes, int]:
    """The first transfer that brought each message id to a server whose key is in `keys`."""
    found: dict[bytes, int] = {}
    for index, message_id in opened(transfers, keys, directory):
        found.setdefault(message_id, index)
    return found


def opened(
    transfers: Sequence[Transfer], keys: Mapping[int, bytes], directory: Directory
) -> Iterator[tuple[int, bytes]]:
    """Each transfer that is for one of those servers, with the id of its message or decoy."""
    end = directory.params.packet_size
    start = end - _PAYLOAD_HEAD - directory.params.data_size
    for index, key, slot in _open(transfers, keys, directory):
        if slot[0] & _DELIVER:
            payload = bytes(transfers[index].packet[start:end])
            yield index, _decrypt_start(_stream(key, _PAYLOAD_KEY, bytes(128)), payload)[_ID]


def _open(
    transfers: Sequence[Transfer], keys: Mapping[int, bytes], directory: Directory
) -> Iterator[tuple[int, bytes, bytes]]:
    """Each transfer's hop key and slot."""
    params = directory.params
    context = (
        b"sphinx"
        + bytes([1, _HOP_KEY, params.suite, params.max_mixes, params.data_size])
        + params.epoch_s.to_bytes(4)
        + directory.network_id
    )
    agree = {node: suites.BY_ID[params.suite].agreement(key) for node, key in keys.items()}
    for index, transfer in enumerate(transfers):
        if transfer.destination in keys:
            secret = agree[transfer.destination](bytes(transfer.packet[: GAMMA.start]))
            key = hmac.digest(context, secret, "sha256")
            yield index, key, _stream(key, _HEADER_STREAM, bytes(transfer.packet[SLOT]))


def _decrypt_start(key: bytes, payload: bytes) -> bytes:
    """The left part of LIONESS, which has the message id."""
    left, right = payload[:32], payload[32:]
    left = _xor(left, hmac.digest(key[96:], right, "sha256"))
    right = _stream(_xor(left, key[64:96]), 0, right)
    return _xor(left, hmac.digest(key[32:64], right, "sha256"))


def _stream(key: bytes, label: int, data: bytes) -> bytes:
    return Cipher(algorithms.ChaCha20(key, label.to_bytes(16)), None).encryptor().update(data)


def _xor(a: bytes, b: bytes) -> bytes:
    return (int.from_bytes(a) ^ int.from_bytes(b)).to_bytes(len(a))
