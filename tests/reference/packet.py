"""Creating, processing and answering packets."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from .errors import Rejected
from .keys import blinding_factor, header_stream, hop_key, mac, payload_key, replay_tag, reply_key
from .network import SLOT_SIZE, Network
from .payload import Payload, decode_payload
from .primitives import lioness_decrypt, lioness_encrypt, mul, public_key, xor

DELIVER = 1 << 15


@dataclass(frozen=True)
class Hop:
    id: int
    public_key: bytes


@dataclass(frozen=True)
class ReplyKeys:
    """What the sender keeps: the token, and the hop keys K[r] to K[n-1]."""

    token: bytes
    keys: tuple[bytes, ...]


@dataclass(frozen=True)
class Unwrapped:
    next_id: int
    deliver: bool
    packet: bytes  # outgoing, with `payload` at its end
    payload: bytes  # decrypted once
    key: bytes  # the hop key K
    tag: bytes
    epoch: int


def shared_secrets(net: Network, ephemeral: bytes, path: list[Hop]) -> list[bytes]:
    """Each hop's secret by nested multiplications, which takes n (n + 1) / 2 of them."""
    scalars, secrets = [ephemeral], []
    for hop in path:
        point = hop.public_key
        for scalar in scalars:
            point = mul(net.suite, scalar, point)
        secrets.append(point)
        scalars.append(blinding_factor(hop_key(net, point)))
    return secrets


def _header(
    net: Network, keys: list[bytes], routes: list[int], token: bytes, padding: bytes, epoch: int
) -> bytes:
    """Returns gamma | beta. `routes[i]` is the 16-bit word that starts hop i's slot."""
    n, size = len(keys), net.beta_size
    streams = [header_stream(net, key) for key in keys]

    filler = b""
    for i in range(n - 1):
        filler = xor(filler + bytes(SLOT_SIZE), streams[i][size - SLOT_SIZE * i :])

    gamma, beta = token, b""
    for i in reversed(range(n)):
        slot = routes[i].to_bytes(2, "big") + gamma
        if i == n - 1:
            beta = xor(slot + padding, streams[i][: size - SLOT_SIZE * i]) + filler
        else:
            beta = xor(slot + beta[: size - SLOT_SIZE], streams[i][:size])
        gamma = mac(keys[i], epoch, beta)
    return gamma + beta


def _split(net: Network, packet: bytes) -> tuple[bytes, bytes, bytes, bytes]:
    """Returns alpha, gamma, beta and the payload."""
    end = 48 + net.beta_size
    return packet[:32], packet[32:48], packet[48:end], packet[end:]


def create(
    net: Network,
    path: list[Hop],
    recipient: int | None,
    sender_id: int,
    plaintext: bytes,
    epoch: int,
    *,
    randbytes: Callable[[int], bytes] = os.urandom,
) -> tuple[bytes, ReplyKeys]:
    """Seals the raw payload `plaintext` for `path[recipient]`.

    The rules for drawing a path are not enforced. With `recipient=None` no slot has the deliver
    bit, the plaintext comes out of the last hop, and no reply can be read.
    """
    n, slots = len(path), net.beta_size // SLOT_SIZE
    next_ids = [hop.id for hop in path[1:]] + [sender_id]
    if not 1 <= n <= slots:
        raise ValueError(f"a path has 1 to {slots} hops")
    if recipient is not None and not 0 <= recipient < n:
        raise ValueError("the recipient is not on the path")
    if not all(0 <= next_id < DELIVER for next_id in next_ids):
        raise ValueError("an id has 15 bits")
    if len(plaintext) != net.payload_size:
        raise ValueError(f"a payload has {net.payload_size} bytes")

    ephemeral = randbytes(32)
    token = randbytes(16)
    padding = randbytes(net.beta_size - SLOT_SIZE * n)

    keys = [hop_key(net, secret) for secret in shared_secrets(net, ephemeral, path)]
    routes = [next_id | (DELIVER if i == recipient else 0) for i, next_id in enumerate(next_ids)]
    header = public_key(ephemeral, net.suite) + _header(net, keys, routes, token, padding, epoch)

    r = n if recipient is None else recipient
    payload = plaintext
    for key in reversed(keys[: r + 1]):
        payload = lioness_encrypt(payload_key(key), payload)
    return header + payload, ReplyKeys(token, tuple(keys[r:]))


def unwrap(net: Network, private_key: bytes, packet: bytes, epochs: Iterable[int]) -> Unwrapped:
    """Takes off one layer. The caller checks the replay tag, the next id and its own roles."""
    if len(packet) != net.packet_size:
        raise Rejected("not the length of a packet")
    alpha, gamma, beta, payload = _split(net, packet)
    if len(private_key) != 32:
        raise ValueError("a private key has 32 bytes")
    try:
        key = hop_key(net, mul(net.suite, private_key, alpha))
    except ValueError:
        raise Rejected("alpha is refused") from None

    epoch = next((e for e in epochs if mac(key, e, beta) == gamma), None)
    if epoch is None:
        raise Rejected("the MAC fits no epoch")

    opened = xor(beta + bytes(SLOT_SIZE), header_stream(net, key))
    route, next_gamma, next_beta = opened[:2], opened[2:SLOT_SIZE], opened[SLOT_SIZE:]
    deliver, next_id = divmod(int.from_bytes(route, "big"), DELIVER)
    next_alpha = mul(net.suite, blinding_factor(key), alpha)
    payload = lioness_decrypt(payload_key(key), payload)
    outgoing = next_alpha + next_gamma + next_beta + payload
    return Unwrapped(next_id, bool(deliver), outgoing, payload, key, replay_tag(key), epoch)


def reply(net: Network, unwrapped: Unwrapped, plaintext: bytes) -> bytes:
    """The recipient's outgoing packet, which carries the raw payload `plaintext`."""
    if len(plaintext) != net.payload_size:
        raise ValueError(f"a payload has {net.payload_size} bytes")
    header = unwrapped.packet[: -net.payload_size]
    return header + lioness_encrypt(reply_key(unwrapped.key), plaintext)


def take_reply(net: Network, reply_keys: ReplyKeys, packet: bytes) -> Payload | None:
    """The payload, if the packet has their token and is intact.

    The caller compares the message id, which the keys do not hold.
    """
    _, gamma, _, payload = _split(net, packet)
    if len(packet) != net.packet_size or gamma != reply_keys.token or not reply_keys.keys:
        return None
    for key in reversed(reply_keys.keys[1:]):
        payload = lioness_encrypt(payload_key(key), payload)
    return decode_payload(net, lioness_decrypt(reply_key(reply_keys.keys[0]), payload))
