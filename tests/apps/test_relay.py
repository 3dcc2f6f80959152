"""`--tunnel` and `--forward`, between real UDP programs."""

import asyncio
import contextlib
import random
import socket

import pytest

from sphinxnet.node.address import Address
from sphinxnet.node.forward import Forwarder
from sphinxnet.node.tally import Tally
from sphinxnet.node.tunnel import Tunnel
from sphinxnet.ports import free_base_port
from sphinxnet.tasks import all_of


def udp(host="127.0.0.1"):
    sock = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM)
    sock.setblocking(False)
    sock.bind((host, 0))
    return sock


async def receive(sock):
    async with asyncio.timeout(60):
        return await asyncio.get_running_loop().sock_recvfrom(sock, 2000)


@pytest.fixture
def relay(linux, run_nodes):
    async def up(service, **settings):
        """Returns the tunnel's port."""
        linux.plan(**{"delay_ms": 1} | settings)
        await run_nodes("mix-1", "mix-2")
        port = free_base_port(1) + 1
        await all_of(
            [
                linux.start("server-1", "--forward", service, "--quiet"),
                linux.start("client-1", "--tunnel", f"127.0.0.1:{port}=server-1"),
            ]
        )
        return port

    return up


async def test_requests_and_answers_of_every_size(linux, relay):
    with udp("::1") as service, contextlib.ExitStack() as stack:
        tunnel = "127.0.0.1", await relay(f"[::1]:{service.getsockname()[1]}", answer_ms=30_000)
        requests = [b"", bytes(128), *(b"request %d" % n for n in range(20))]
        programs = [stack.enter_context(udp()) for _ in requests]

        # all wait at the service at once, and it answers each twice, in another order
        for program, request in zip(programs, requests, strict=True):
            program.sendto(request, tunnel)
        waiting = [await receive(service) for _ in requests]
        for request, source in reversed(waiting):
            service.sendto((b"re: " + request)[:128], source)
            service.sendto(b"once more", source)
        for program, request in zip(programs, requests, strict=True):
            assert await receive(program) == ((b"re: " + request)[:128], tunnel)
        assert {source[0] for _, source in waiting} == {"::1"}

        programs[0].sendto(bytes(129), tunnel)
        await linux.wait("client-1", "sphinx: warning: datagram too large: it has 129 bytes")
        programs[0].sendto(b"a large answer, please", tunnel)
        request, source = await receive(service)
        assert request == b"a large answer, please"
        service.sendto(bytes(5000), source)
        await linux.wait("server-1", "sphinx: warning: answer too large: it has 5000 bytes")

        client = await linux.wait_for_stat("client-1", "tunnel_unanswered")
        assert (client["drop_tunnel_too_large"], client["tunnel_answered"]) == (1, len(requests))
        assert (await linux.nodes["server-1"].stats())["drop_answer_too_large"] == 1
        with pytest.raises(BlockingIOError):
            programs[0].recv(1)
    assert not linux.received()  # --quiet
    with socket.socket(type=socket.SOCK_DGRAM) as beside:
        beside.bind(("127.0.0.2", tunnel[1]))  # fails if the tunnel listens on every address


async def test_a_slow_or_dead_service_still_gets_the_sender_its_acknowledgement(linux, relay):
    with udp() as service:
        await relay(f"127.0.0.1:{service.getsockname()[1]}", answer_ms=200)
        assert await linux.send("server-1 slow") == "acknowledged"
        await linux.wait("server-1", "sphinx: warning: .* did not answer within answer_ms")
    assert await linux.send("server-1 dead") == "acknowledged"

    stats = await linux.wait_for_stat("server-1", "forward_failed")
    assert stats["forward_slow"] == 1
    assert not linux.matching("client-1", ".*answer: ")


async def test_libcoap_through_the_tunnel(linux, relay, tmp_path):
    async def coap(port, *options):
        (tmp_path / "answer").write_bytes(b"")
        process = await asyncio.create_subprocess_exec(
            *("coap-client-notls", "-B", "60", "-o", tmp_path / "answer", *options),
            f"coap://127.0.0.1:{port}/example_data",
        )
        assert await process.wait() == 0
        return (tmp_path / "answer").read_bytes()

    direct = free_base_port(1) + 1
    server = await asyncio.create_subprocess_exec(
        "coap-server-notls", "-A", "127.0.0.1", "-p", str(direct)
    )
    try:
        tunnel = await relay(f"127.0.0.1:{direct}", answer_ms=30_000)
        await coap(tunnel, "-m", "put", "-e", "21.5")
        assert await coap(direct) == await coap(tunnel) == b"21.5"

        kilobyte = random.Random(1).randbytes(1024)
        (tmp_path / "large").write_bytes(kilobyte)
        await coap(tunnel, "-m", "put", "-b", "64", "-f", tmp_path / "large")
        assert await coap(direct) == kilobyte
        assert await coap(tunnel, "-b", "64") == kilobyte
        assert (await linux.nodes["client-1"].stats())["tunnel_answered"] >= 2 + 2 * 16
    finally:
        server.terminate()
        await server.wait()


async def test_coap_requests_share_a_port_unless_their_message_ids_collide():
    async def arrives(request):
        task = asyncio.create_task(forwarder.ask(request, 60_000))
        _, source = await receive(service)
        return task, source

    with udp() as service:
        forwarder = Forwarder(Address.of(*service.getsockname()), Tally())
        first, shared = await arrives(b"\x40\x01\x00\x01")
        service.sendto(b"\x60\x45\x00\x01\xffone", shared)
        assert await first == b"\x60\x45\x00\x01\xffone"

        second, port_2 = await arrives(b"\x40\x01\x00\x02")
        third, port_3 = await arrives(b"\x40\x01\x00\x03")
        repeat, port_r = await arrives(b"\x40\x01\x00\x03")
        collision, port_c = await arrives(b"\x40\x01\x00\x01\xb1x")
        plain, port_p = await arrives(b"not CoAP")
        assert port_2 == port_3 == port_r == shared
        assert len({shared, port_c, port_p}) == 3
        for stray in (b"", b"\x60\x45\x00\x01\xffone", b"\x50\x45\x00\x02\xffnotification"):
            service.sendto(stray, shared)
        service.sendto(b"\x60\x45\x00\x03\xffthree", shared)
        service.sendto(b"\x60\x45\x00\x02\xfftwo", shared)
        service.sendto(b"\x60\x45\x00\x01\xffother", port_c)
        service.sendto(b"plain", port_p)

        answers = await asyncio.gather(second, third, repeat, collision, plain)
        assert [a.split(b"\xff")[-1] for a in answers] == b"two three three other plain".split()
        forwarder.close()


async def test_a_tunnel_refuses_what_is_past_its_limit(linux, run_nodes, until, monkeypatch):
    monkeypatch.setattr("sphinxnet.node.tunnel.WAITING_MAX", 2)
    linux.plan(timeout_ms=200, tries=1, link_tries=1)
    tally, address = Tally(), Address.resolve(f"127.0.0.1:{free_base_port(1) + 1}")
    tunnel = Tunnel(address, "server-1", await run_nodes("client-1"), tally)
    with contextlib.closing(tunnel), udp() as program:
        tunnel.start()
        for _ in range(5):
            program.sendto(b"no mix runs", address.places[0].sockaddr)

        await until(lambda: tally.counts["drop_tunnel_failed"] == 2)
    assert tally.counts["drop_tunnel_busy"] == 3
