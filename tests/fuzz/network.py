"""The network of rounds.c, as a C header, and inputs to start from."""

import random

from sphinxnet.keygen import generate
from sphinxnet.model.plan import Plan

START_S, ROUND_S, PERIODS = 1_800_000_000, 2, 40
NODES = {"clients": 2, "mixes": 3, "servers": 1, "gateways": 1}

# Pairs of action and value. The low digit is: wait, spoil the next letters of these nodes, send,
# set a clock, damage a history, rewrite it, reboot. The high digit is the node, or more messages.
# A spoiled letter reads how from the bytes after the wait in which it is sent.
FLOWING = "00ff 00ff 00ff "
STARTS = [
    bytes.fromhex(actions)
    for actions in (
        FLOWING + "0204 0206 0207 00ff 00ff",
        FLOWING + "0204 0040 0120 0080 040101 00ff 00ff",
        FLOWING + "f227 00ff 5600 f201 00ff 00ff",
        "0141 0010 040901 040901 0180 0080",
        FLOWING + "0101 0080 60 0102030405060700000103616263 0102030405060700000900" + "00" * 25,
        FLOWING + "0010 0140 0080 60f005 00ff 0140 0080 602005 00ff",
        FLOWING + "0080 017c 0080 600103 600102 600001 600202 600003 00ff",
        FLOWING + "0080 010c 0080 043001 041501 00ff 00ff",
        "0180 00ff 01c0 00ff 040601",
        FLOWING + "6340 2340 00ff 6300 2500 2600 0500 0600 00ff",
        FLOWING + "0402 0301 0600 2401 0701 2600 54ff 84" + "01" * 15 + "5600",
    )
]


def _array(data):
    if isinstance(data, bytes):
        return "{" + ",".join(map(str, data)) + "}"
    return "{" + ",".join(map(_array, data)) + "}"


def header():
    network = {"round_s": ROUND_S, "key_period_s": 8 * ROUND_S, "data_size": 39, "group": 2}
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
static const uint8_t network_packet_keys[][4][32] = {_array(packet_keys)};
"""
