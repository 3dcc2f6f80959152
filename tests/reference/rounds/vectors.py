"""Makes the test vectors. In tests/: python -m reference.rounds.vectors > vectors/rounds.json"""

import json
from hashlib import shake_256
from typing import Any

from ..payload import MESSAGE, Payload
from ..primitives import P256, X25519, public_key
from ..vectors import NOTE
from . import datagrams, keys, packet

SEED = "sphinx test vectors, rounds, version 1"
ROUND_S = 60
START = 1_780_000_020  # May 2026
SENDER_ID = 0x1234


def _vector(mixes: int, data_size: int, length: int, suite: int = X25519) -> dict[str, Any]:
    def draw(name: str, size: int = 32) -> bytes:
        return shake_256(f"{SEED}/{mixes}/{name}".encode()).digest(size)

    round_ = packet.Round(START, draw("routes"), mixes, data_size, suite)
    network_id = draw("network_id", 16)
    identities = {name: draw(name) for name in ("sensor", "gateway", "first_mix")}
    with_gateway, with_mix = (
        keys.member_key(suite, network_id, peer, identities["sensor"], public_key(other, suite))
        for peer, other in enumerate((identities["gateway"], identities["first_mix"]), 1)
    )
    seeds = [draw(f"seed {place}") for place in range(mixes + 1)]
    private_keys = [keys.packet_key(suite, seed) for seed in seeds]
    key_set = [public_key(key, suite) for key in private_keys]
    message, answer = Payload(draw("id", 7), MESSAGE, draw("data", length)), draw("answer", length)

    first, hop_keys = packet.create(round_, SENDER_ID, key_set, message, draw("ephemeral"))
    packets = [first]
    for place, key in enumerate(private_keys[:-1]):
        packets.append(packet.peel(round_, place, key, packets[-1], SENDER_ID)[0])
    replies = [packet.seal(round_, hop_keys[-1], packet.ANSWERED, answer)]
    for key in reversed(hop_keys[:-1]):
        replies.insert(0, packet.layer(key, replies[0]))

    def exchange(request: Any, answer: Any) -> dict[str, str]:
        sent = datagrams.sign_request(with_gateway, request)
        back = datagrams.sign_answer(with_gateway, sent, answer)
        return {"request": sent.hex(), "answer": back.hex()}

    mac = datagrams.mix_mac(with_mix, START, first)
    time = 1000 * START + 300 * ROUND_S
    return {
        "suite": suite,
        "data_size": data_size,
        "network_id": network_id.hex(),
        "routes_hash": round_.routes_hash.hex(),
        "round": START,
        "sender_id": SENDER_ID,
        "identity_keys": {name: key.hex() for name, key in identities.items()},
        "member_keys": {"gateway": with_gateway.hex(), "first_mix": with_mix.hex()},
        "ephemeral": draw("ephemeral").hex(),
        "message_id": message.id.hex(),
        "data": message.data.hex(),
        "answer": answer.hex(),
        "mix_mac": mac.hex(),
        "hops": [
            {
                "seed": seeds[place].hex(),
                "next_seed": keys.next_seed(seeds[place]).hex(),
                "private_key": private_keys[place].hex(),
                "public_key": key_set[place].hex(),
                "packet": packets[place].hex(),
                "hop_key": hop_keys[place].hex(),
                "replay_tag": packet.replay_tag(hop_keys[place]).hex(),
                "reply": replies[place].hex(),
            }
            for place in range(mixes + 1)
        ],
        "join": exchange(
            datagrams.Join(SENDER_ID, public_key(identities["sensor"], suite), draw("nonce", 16)),
            datagrams.Response(datagrams.TAKEN, time, 0x3B13, 4, 7),
        ),
        "upload": exchange(
            datagrams.Upload(SENDER_ID, START, 2, mac, first),
            datagrams.Response(datagrams.TAKEN, time, 0x3B13, 4, 7, draw("noise", 18 + data_size)),
        ),
        "fetch": exchange(
            datagrams.Fetch(SENDER_ID, datagrams.PROOF, 7, START // 86_400, 336, draw("nonce", 8)),
            datagrams.Block(7, 416, draw("block", 80)),
        ),
    }


def make_vectors() -> dict[str, Any]:
    vectors = [_vector(3, 128, 21), _vector(5, 255, 255), _vector(2, 39, 1, P256)]
    return {"version": 1, "note": NOTE, "vectors": vectors}


if __name__ == "__main__":
    print(json.dumps(make_vectors(), indent=2))
