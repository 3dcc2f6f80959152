"""A directory that one clock is given reaches real nodes over their sockets."""

import time

from sphinxnet.provision import stage

NODES = {"clients": 1, "mixes": 3, "servers": 1, "clocks": 1}


async def test_a_dead_mix_is_dropped_over_the_air(net):
    await net.up(NODES, without=["mix-3"], refresh_s=2)
    kept = [node for node in net.directory.nodes if node.name != "mix-3"]
    now = time.time()
    signed = net.keyring.revise(now, start=now + 4, nodes=kept).signed

    await stage(net.nodes["clock-1"], signed)
    await net.nodes["clock-1"].command("sphinx pki load", "sphinx: directory: .*")

    for node in kept:
        await net.wait(node.name, r"sphinx: directory: .*serial 2, 5 nodes")
    assert time.time() >= now + 2, "nodes that were given their time are up to a second ahead"
    for number in range(4):
        assert await net.send(f"server-1 {number}") == "acknowledged"
    stats = [await net.nodes[node.name].stats() for node in kept]
    assert [(node["directories_refused"], node["drop_unknown_hop"]) for node in stats] == [
        (0, 0)
    ] * 5
