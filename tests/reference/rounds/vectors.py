"""Makes the test vectors. In tests/: python -m reference.rounds.vectors > vectors/rounds.json"""

import json
from hashlib import shake_256
from typing import Any

from ..primitives import P256, X25519, public_key
from ..vectors import NOTE
from . import datagrams, keys, packet, tickets
from .counting import Counting

SEED = "sphinx test vectors, rounds, version 2"
ROUND_S = 60
START = 1_780_000_020  # May 2026
SENDER_ID = 0x1234


def _vector(mixes: int, data_size: int, lengths: list[int], suite: int = X25519) -> dict[str, Any]:
    """A batch of one packet, whose records have these lengths."""

    def draw(name: str, size: int = 32) -> bytes:
        return shake_256(f"{SEED}/{mixes}/{name}".encode()).digest(size)

    def member_key(peer: int, name: str) -> bytes:
        other = public_key(draw(name), suite)
        return keys.member_key(suite, network_id, peer, draw("sensor"), other)

    round_ = packet.Round(START, draw("routes"), mixes, data_size, suite)
    network_id = draw("network_id", 16)
    with_gateway = member_key(keys.GATEWAY, "gateway")
    with_mixes = [member_key(keys.MIX, f"mix {place}") for place in range(mixes)]
    seeds = [draw(f"seed {place}") for place in range(mixes + 1)]
    private_keys = [keys.packet_key(suite, seed) for seed in seeds]
    key_set = [public_key(key, suite) for key in private_keys]
    records = [
        packet.Record(draw(f"id {n}", 7), draw(f"data {n}", length), age=2 * n)
        for n, length in enumerate(lengths)
    ]
    answer = draw("answer", lengths[0])

    plaintext = b"".join(record.encode() for record in records)
    first, layers = packet.create(round_, SENDER_ID, key_set, plaintext, draw("ephemeral"))
    counting = Counting(round_, {SENDER_ID: with_mixes}, [frozenset([SENDER_ID])], 1)
    submission = counting.submit(SENDER_ID, first, layers)
    batches = [counting.first_mix(private_keys[0], [(SENDER_ID, submission)])]
    for place in range(1, mixes):
        batches.append(counting.later_mix(place, private_keys[place], batches[-1]))
    packets = [first, *(batch.packets[0] for batch in batches)]

    def hop(place: int) -> dict[str, Any]:
        values = {
            "seed": seeds[place].hex(),
            "next_seed": keys.next_seed(seeds[place]).hex(),
            "private_key": private_keys[place].hex(),
            "public_key": key_set[place].hex(),
            "packet": packets[place].hex(),
            "hop_key": layers[place].key.hex(),
            "reply": packet.seal(round_, layers[place:], packet.ANSWERED, answer).hex(),
        }
        if place == mixes:
            return values
        return values | {
            "identity_key": draw(f"mix {place}").hex(),
            "member_key": with_mixes[place].hex(),
            "digest": f"{counting.digest(layers[place]):016x}",
            "sums_passed_on": [f"{value:016x}" for value in batches[place].sums],
        }

    def exchange(request: Any, answer: Any) -> dict[str, str]:
        sent = datagrams.sign_request(with_gateway, request)
        back = datagrams.sign_answer(with_gateway, sent, answer)
        return {"request": sent.hex(), "answer": back.hex()}

    def response(start: int, mark: tickets.Mark, reply: bytes = b"") -> datagrams.Response:
        its_round = packet.Round(start, round_.routes_hash, mixes, data_size, suite)
        ticket, time = tickets.ticket(its_round, with_mixes, mark), 1000 * START + 300 * ROUND_S
        return datagrams.Response(datagrams.TAKEN, time, 0x3B13, 4, 7, mark, ticket, reply)

    seek = datagrams.seek(network_id, draw("nonce", 8))
    sensor_key, joined = public_key(draw("sensor"), suite), response(START, tickets.fresh(START))
    return {
        "suite": suite,
        "data_size": data_size,
        "network_id": network_id.hex(),
        "routes_hash": round_.routes_hash.hex(),
        "round_s": ROUND_S,
        "round": START,
        "salt": round_.salt.hex(),
        "sender_id": SENDER_ID,
        "sensor_identity_key": draw("sensor").hex(),
        "gateway_identity_key": draw("gateway").hex(),
        "gateway_member_key": with_gateway.hex(),
        "mark": joined.mark.encode().hex(),
        "ticket": joined.ticket.hex(),
        "ephemeral": draw("ephemeral").hex(),
        "records": [{"id": r.id.hex(), "age": r.age, "data": r.data.hex()} for r in records],
        "answer": answer.hex(),
        "submission": submission.encode().hex(),
        "hops": [hop(place) for place in range(mixes + 1)],
        "seek": {
            "request": seek.hex(),
            "answer": datagrams.offer(seek, public_key(draw("gateway"), suite)).hex(),
        },
        "join": exchange(
            datagrams.Join(SENDER_ID, START, datagrams.ASKS_FRESH, sensor_key, draw("nonce", 16)),
            joined,
        ),
        "upload": exchange(
            datagrams.Upload(SENDER_ID, START, datagrams.BATTERY_LOW + 2, submission.encode()),
            response(START + ROUND_S, tickets.done(START - ROUND_S), draw("noise", 18 + data_size)),
        ),
        "fetch": exchange(
            datagrams.Fetch(SENDER_ID, datagrams.PROOF, 7, START // 86_400, 336, draw("nonce", 8)),
            datagrams.Block(7, 416, draw("block", 80)),
        ),
    }


def make_vectors() -> dict[str, Any]:
    vectors = [_vector(3, 128, [21, 0, 24]), _vector(5, 255, [255]), _vector(2, 39, [1], P256)]
    return {"version": 2, "note": NOTE, "vectors": vectors}


if __name__ == "__main__":
    print(json.dumps(make_vectors(), indent=2))
