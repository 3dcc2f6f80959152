"""What a node remembers, and what it refuses, after a stop or a crash."""

import asyncio
import random
import signal

from support.outsider import Outsider

OTHERS = ["client-1", "mix-2", "server-1"]


async def forwarded_once(net):
    """Have mix-1 forward a packet. Returns a peer and a replay of that packet."""
    outsider, peer = Outsider(net.keyring), net.peer("client-1")
    packet, _ = outsider.create(["mix-1"])
    await peer.send("mix-1", packet)
    await peer.packet()
    # with another payload, only the replay tag can tell
    return peer, packet[:-1] + bytes([packet[-1] ^ 1])


async def test_a_replay_is_refused_after_stop_and_start(net):
    await net.up(without=OTHERS)
    peer, replay = await forwarded_once(net)
    await net.nodes["mix-1"].command("sphinx stop", "sphinx: stopped")
    await net.nodes["mix-1"].command("sphinx start", "sphinx: started as mix-1$")

    await peer.send("mix-1", replay)

    assert (await net.wait_for_stat("mix-1", "drop_replay"))["forwarded"] == 1


async def test_a_replay_is_refused_after_a_power_cut(net):
    await net.up(without=OTHERS)
    peer, replay = await forwarded_once(net)
    await net.nodes["mix-1"].stop(signal.SIGKILL)
    for unsynced in net.path.glob("net/state/*.db-wal"):
        unsynced.unlink()
    await net.start("mix-1")

    await peer.send("mix-1", replay)

    assert (await net.wait_for_stat("mix-1", "drop_restarted"))["forwarded"] == 0
    await net.nodes["mix-1"].command("sphinx status", r"sphinx: state: running, refusing .* \d+ s")


async def test_a_linux_node_keeps_its_tags_over_a_clean_exit(linux):
    await linux.up(without=OTHERS)
    peer, replay = await forwarded_once(linux)
    assert await linux.nodes["mix-1"].stop() == 0
    await linux.start("mix-1")

    await peer.send("mix-1", replay)
    await peer.send("mix-1", Outsider(linux.keyring).create(["mix-1"])[0])

    stats = await linux.wait_for_stat("mix-1", "forwarded")
    assert (stats["drop_replay"], stats["forwarded"]) == (1, 1)


async def test_first_packets_differ_between_boots(net):
    await net.up(without=["mix-1", "mix-2", "server-1"])
    mixes = [net.peer("mix-1"), net.peer("mix-2")]
    firsts = []
    for _ in range(2):
        message_id = await net.queue("server-1 same")
        await net.wait("client-1", f"sphinx: {message_id}: message sent")
        waits = [asyncio.create_task(mix.packet()) for mix in mixes]
        done, pending = await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        for task in pending:
            task.cancel()
        firsts.append((message_id, done.pop().result()[:32]))
        await net.nodes["client-1"].stop(signal.SIGKILL)
        await net.start("client-1")

    assert firsts[0][0] != firsts[1][0]
    assert firsts[0][1] != firsts[1][1]


async def test_stop_and_start_under_traffic(net):
    await net.up(timeout_ms=1000, tries=32, link_ms=50)
    ids = [await net.queue(f"server-1 message {n}") for n in range(4)]
    for name in ["mix-1", "server-1", "mix-2"] * 5:
        await net.nodes[name].command("sphinx stop", "sphinx: stopped")
        await asyncio.sleep(0.01)
        await net.nodes[name].command("sphinx start", "sphinx: started")

    assert [await net.result(message_id) for message_id in ids] == ["acknowledged"] * 4
    assert sorted(net.received()) == [f"message {n}" for n in range(4)]


async def test_a_stop_gives_each_message_its_result(net):
    await net.up(without=["mix-1", "mix-2", "server-1"])
    ids = [await net.queue("server-1 waiting") for _ in range(3)]

    await net.nodes["client-1"].command("sphinx stop", "sphinx: stopped")

    assert [await net.result(message_id) for message_id in ids] == ["discarded"] * 3


async def test_a_node_serves_again_after_garbage(net):
    await net.up(without=OTHERS)
    outsider, peer = Outsider(net.keyring), net.peer("client-1")
    source = random.Random(1)
    for length in [*range(1, 45), 362, 364, 700, *[363] * 30]:
        await peer.send_once("mix-1", source.randbytes(length))
    await net.wait_for_stat("mix-1", "drop_bad_mac", 10)

    packet, _ = outsider.create(["mix-1"])
    await peer.send("mix-1", packet)

    assert await peer.packet() == outsider.unwrap("mix-1", packet).packet
    assert (await net.nodes["mix-1"].stats())["drop_malformed"] > 20
    assert len(net.matching("mix-1", "sphinx: dropped")) <= 2
