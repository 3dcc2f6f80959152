"""The network of rounds.c, as a C header, and inputs to start from."""

import random

from sphinxnet.keygen import generate
from sphinxnet.model.plan import Plan

START_S, ROUND_S, PERIODS = 1_800_000_000, 2, 40
NODES = {"clients": 1, "mixes": 2, "servers": 1, "gateways": 1}

# Pairs of action and value: wait, spoil the next letters of these nodes, send, set the gateway's
# clock, reboot. A spoiled letter reads how from the bytes after the wait in which it is sent.
STARTS = [
    bytes.fromhex(actions)
    for actions in (
        "0080 0205 00ff 00ff",
        "0110 0010 040c01 0110 0010 0180 0080",
        "0080 0111 0080 040301 040101 0080",
        "00ff 011e 00ff 040901 0508 0a01 042001 042001",
        "0180 00ff 0190 00ff 040601",
        "00ff 0340 00ff 0300 0404 04ff",
    )
]


def _array(data):
    if isinstance(data, bytes):
        return "{" + ",".join(map(str, data)) + "}"
    return "{" + ",".join(map(_array, data)) + "}"


def header():
    network = {"round_s": ROUND_S, "key_period_s": 8 * ROUND_S, "data_size": 39, "tries": 2}
    plan = Plan.parse({"nodes": NODES, "network": network})
    draw = random.Random(1).randbytes
    keyring = generate(plan.members, plan.params, draw, now=START_S, periods=PERIODS)
    directory, first = keyring.directory, keyring.directory.routes.first_period
    keys = [keyring.keys[node.name] for node in directory.nodes]
    packet_keys = [
        [keyring.seeds[hop.name].private_key(first + n) for hop in directory.cascade]
        for n in range(PERIODS)
    ]
    return f"""
#include <stdint.h>
#define NETWORK_START_S {START_S}
#define NETWORK_ROUND_S {ROUND_S}
#define NETWORK_PERIODS {PERIODS}
static const uint8_t network_file[] = {_array(keyring.signed)};
static const uint8_t network_keys[][32] = {_array(keys)};
static const uint8_t network_packet_keys[][3][32] = {_array(packet_keys)};
"""
