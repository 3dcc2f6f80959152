"""`--tunnel` and `--forward`, between real UDP programs."""

import asyncio
import contextlib
import random
import socket
from types import SimpleNamespace

import pytest

from sphinxnet.node.address import Address
from sphinxnet.node.bridge.udp import not_coap
from sphinxnet.node.bridge.udp.forward import UdpForwarder
from sphinxnet.node.bridge.udp.tunnel import UdpTunnel
from sphinxnet.node.tally import Tally
from sphinxnet.ports import free_base_port
from sphinxnet.tasks import all_of
from support.services import free_port, run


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


@contextlib.asynccontextmanager
async def tunnel_to(send, host="127.0.0.1"):
    """Gives the port."""
    address, limits = Address.of(host, free_port()), SimpleNamespace(message_size=128)
    async with UdpTunnel(address, "server-1", send, limits, Tally()) as tunnel:
        tunnel.start()
        yield address.port


@pytest.mark.parametrize(("host", "asked"), [("0.0.0.0", "127.0.0.9"), ("::", "::1")])
async def test_a_tunnel_answers_from_the_address_that_was_asked(host, asked):
    async def send(_, data):
        return data[::-1]

    async with tunnel_to(send, host) as port:
        with udp("::1" if ":" in host else "127.0.0.1") as program:
            program.sendto(b"ab", (asked, port))
            answer, source = await receive(program)
    assert (answer, source[:2]) == (b"ba", (asked, port))


@pytest.mark.parametrize("options", [(), ("-N",), ("-m", "put", "-b", 64, "-e", "x" * 200)])
async def test_the_plain_tunnel_tells_a_coap_program_to_use_the_proxy(options, caplog):
    async with tunnel_to(None) as port:
        *_, errors = await run("coap-client-notls", *options, f"coap://127.0.0.1:{port}/a")
    assert "5.02 use coap:// at both ends" in errors
    assert "use coap://" in caplog.text


async def test_so_does_the_plain_forwarder():
    limits, tally = SimpleNamespace(message_size=128, answer_ms=60_000), Tally()
    with udp() as service:
        forward = UdpForwarder(Address.of(*service.getsockname()), limits, tally)
        answer = await forward(bytes.fromhex("4102 0001 07 b161 ff31"))
    assert answer == bytes.fromhex("61a2 0001 07 ff") + b"use coap:// at both ends"
    assert tally.counts["drop_plain_coap"] == 1


def test_other_protocols_are_not_taken_for_coap():
    question = bytes.fromhex("0100 0001 0000 0000 0000") + b"\7example\3org\0\0\1\0\1"
    dns = (number.to_bytes(2) + question for number in range(1 << 16))
    draw = random.Random(1).randbytes
    noise = (draw(64) for _ in range(20_000))
    assert not any(not_coap.refusal(datagram, Tally()) for datagram in (*dns, *noise, b""))


async def test_a_tunnel_refuses_what_is_past_its_limit(linux, run_nodes, until, monkeypatch):
    monkeypatch.setattr("sphinxnet.node.bridge.udp.tunnel.WAITING_MAX", 2)
    linux.plan(timeout_ms=200, tries=1, link_tries=1)
    tally, address = Tally(), Address.resolve(f"127.0.0.1:{free_base_port(1) + 1}")
    node = await run_nodes("client-1")
    async with UdpTunnel(address, "server-1", node.send, node, tally) as tunnel:
        tunnel.start()
        with udp() as program:
            for _ in range(5):
                program.sendto(b"no mix runs", address.places[0].sockaddr)

        await until(lambda: tally.counts["drop_tunnel_failed"] == 2)
    assert tally.counts["drop_tunnel_busy"] == 3
