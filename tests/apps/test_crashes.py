"""What a Linux node remembers after its process is killed."""

import asyncio
import signal
import socket

from support.outsider import Outsider


async def test_a_killed_mix_refuses_replays_and_serves_at_once(linux):
    linux.plan()
    outsider, peer = Outsider(linux.keyring), linux.peer("client-1")
    seen = []
    for _ in range(3):
        await linux.start("mix-1")
        assert linux.lines["mix-1"][-1] == "sphinx: started as mix-1"
        for packet in seen:
            await peer.send("mix-1", packet)
        seen.append(outsider.create(["mix-1"])[0])
        await peer.send("mix-1", seen[-1])

        assert await peer.packet() == outsider.unwrap("mix-1", seen[-1]).packet
        stats = await linux.nodes["mix-1"].stats()
        assert (stats["forwarded"], stats["drop_replay"]) == (1, len(seen) - 1)
        await linux.nodes["mix-1"].stop(signal.SIGKILL)


async def test_a_killed_server_delivers_a_retransmission_no_second_time(linux, run_nodes):
    linux.plan(answer_ms=600_000, timeout_ms=300, tries=32)
    client = await run_nodes("mix-1", "mix-2", "client-1")
    with socket.socket(type=socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        await linux.start("server-1", "--forward", f"127.0.0.1:{silent.getsockname()[1]}")
        sending = asyncio.create_task(client.send("server-1", b"once"))
        await linux.wait_for_stat("server-1", "delivered")
        await linux.nodes["server-1"].stop(signal.SIGKILL)
    server = await run_nodes("server-1")

    assert await sending == b""
    assert server.stats()["delivered"] == 0 < server.stats()["copies"]
