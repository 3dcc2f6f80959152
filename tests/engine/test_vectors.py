"""The committed packets, which later releases must still process byte for byte."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from sphinxnet.keygen import Keyring
from sphinxnet.model import suites
from sphinxnet.model.directory import Role

VECTORS = json.loads((Path(__file__).parents[1] / "vectors/packets.json").read_text())["vectors"]


def keyring_of(vector, template):
    """The template's nodes, with the vector's ids and keys; the last one is the sender."""
    *hops, sender = template.directory.nodes
    nodes, keys = [replace(sender, id=vector["sender_id"])], dict(template.keys)
    for node, hop in zip(hops, vector["path"], strict=True):
        public_key = bytes.fromhex(hop["public_key"])
        nodes.append(
            replace(node, id=hop["id"], public_key=public_key, roles=Role.MIX | Role.SERVER)
        )
        keys[node.name] = bytes.fromhex(hop["private_key"])
    directory = replace(
        template.directory,
        network_id=bytes.fromhex(vector["network_id"]),
        nodes=tuple(sorted(nodes, key=lambda node: node.id)),
    )
    return Keyring(directory, template.authority, keys)


@pytest.mark.parametrize("vector", VECTORS, ids=lambda v: f"{v['profile']}-{v['suite']}")
def test_the_engine_reproduces_each_link(make, vector):
    hops = len(vector["path"])
    rig = make(
        {"mesh": hops + 1},
        suite=suites.BY_ID[vector["suite"]].name,
        profile=vector["profile"],
        epoch_s=vector["epoch_s"],
        link_tries=1,
    )
    rig.use(keyring_of(vector, rig.keyring))
    offset_ms = 1000 * vector["epoch"] * vector["epoch_s"] - rig.unix_ms
    nodes = [rig.boot(f"node-{n + 1}", offset_ms=offset_ms) for n in range(hops)]
    recipient, requests = nodes[vector["recipient"]].engine, []

    def receive(message_id, data):
        requests.append((message_id.hex(), data.hex()))
        recipient.reply(message_id, bytes.fromhex(vector["answer"]))
        return True

    recipient.receive(receive)
    rig.inject("node-1", bytes.fromhex(vector["packets"][0]), f"node-{hops + 1}")
    rig.run(30)
    assert [datagram.data.hex() for datagram in rig.wire] == vector["packets"][1:]
    assert requests == [(vector["message_id"], vector["data"])]
