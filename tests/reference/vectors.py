"""Makes the test vectors. In tests/: python -m reference.vectors > vectors/packets.json"""

import json
from hashlib import shake_256
from typing import Any

from .network import SLOT_SIZE, Network
from .packet import Hop, create, reply, unwrap
from .payload import ANSWER, MESSAGE, Payload
from .primitives import P256, P256_ORDER, X25519, public_key

SEED = "sphinx test vectors, version 1"
NOTE = "All keys in this file are test data, made from a public seed. Never use them in a network."
UNIX_S = 1_780_000_000  # May 2026

# min_mixes, max_mixes, data_size and epoch_s
PROFILES = {"standard": (2, 4, 128, 3600), "compact": (2, 2, 112, 600)}
SENDER_ID = 0x1234
HOP_IDS = (7, 1, 32_767, 256, 255, 16_384, 2, 1000, 21_845)


def _vector(
    profile: str, forward: int, back: int, data_len: int, answer_len: int, suite: int = X25519
) -> dict:
    def draw(name: str, size: int) -> bytes:
        return shake_256(f"{SEED}/{profile}/{forward}+{back}/{name}".encode()).digest(size)

    min_mixes, max_mixes, data_size, epoch_s = PROFILES[profile]
    net = Network(draw("network_id", 16), max_mixes, data_size, epoch_s, suite)
    epoch = UNIX_S // epoch_s
    private_keys = [draw(f"key {i}", 32) for i in range(forward + 1 + back)]
    assert suite == X25519 or all(int.from_bytes(key) < P256_ORDER for key in private_keys)
    path = [Hop(HOP_IDS[i], public_key(key, suite)) for i, key in enumerate(private_keys)]
    random = {
        "ephemeral": draw("ephemeral", 32),
        "token": draw("token", 16),
        "padding": draw("padding", net.beta_size - SLOT_SIZE * len(path)),
    }
    message = Payload(draw("message_id", 7), MESSAGE, draw("data", data_len))
    answer = Payload(message.id, ANSWER, draw("answer", answer_len))

    draws = iter(random.values())
    packet, _ = create(
        net, path, forward, SENDER_ID, message.encode(net), epoch, randbytes=lambda _: next(draws)
    )
    packets = [packet]
    for key in private_keys:
        step = unwrap(net, key, packets[-1], [epoch])
        packets.append(reply(net, step, answer.encode(net)) if step.deliver else step.packet)

    return {
        "profile": profile,
        "suite": suite,
        "network_id": net.network_id.hex(),
        "min_mixes": min_mixes,
        "max_mixes": max_mixes,
        "data_size": data_size,
        "epoch_s": epoch_s,
        "epoch": epoch,
        "sender_id": SENDER_ID,
        "recipient": forward,
        "path": [
            {"id": hop.id, "private_key": key.hex(), "public_key": hop.public_key.hex()}
            for hop, key in zip(path, private_keys, strict=True)
        ],
        **{name: value.hex() for name, value in random.items()},
        "message_id": message.id.hex(),
        "data": message.data.hex(),
        "answer": answer.data.hex(),
        "packets": [packet.hex() for packet in packets],
    }


def make_vectors() -> dict[str, Any]:
    return {
        "version": 1,
        "note": NOTE,
        "vectors": [
            _vector("standard", 2, 3, data_len=21, answer_len=5),
            _vector("standard", 4, 4, data_len=128, answer_len=128),
            _vector("compact", 2, 2, data_len=112, answer_len=1),
            _vector("standard", 3, 4, data_len=64, answer_len=9, suite=P256),
        ],
    }


if __name__ == "__main__":
    print(json.dumps(make_vectors(), indent=2))
