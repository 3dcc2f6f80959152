"""A Linux gateway's side of the border routers. Veth pairs stand in for their uplinks."""

import asyncio
import contextlib
import socket
import subprocess
import time

import pytest

from sphinxnet import Node
from sphinxnet.keygen import AuthorityFolder, generate
from sphinxnet.model.plan import Plan
from sphinxnet.node import routers

HEADER = b"\x01" + bytes.fromhex("a1a2a3a4a5a6a7a8")


@pytest.fixture
def folder(tmp_path, monkeypatch, namespace):
    monkeypatch.setattr(routers, "_LOOK_S", 0.02)
    nodes = {"clients": 2, "mixes": 2, "servers": 1, "gateways": 2}
    plan = Plan.parse({"nodes": nodes, "network": {"round_s": 2}})
    members = [member.on_loopback(7000) for member in plan.members]
    AuthorityFolder(tmp_path).create(generate(members, plan.params, now=time.time()))
    return tmp_path


def ip(commands):
    subprocess.run(["ip", "-batch", "-"], input=commands, text=True, check=True)


@contextlib.contextmanager
def router(name):
    """Plugs it in, and gives its socket on the uplink."""
    ip(f"""link add {name} type veth peer name {name}-usb
        address add fe80::1/64 dev {name} nodad
        address add fe80::2/64 dev {name}-usb nodad
        link set {name} up
        link set {name}-usb up""")
    with socket.socket(socket.AF_INET6, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as sock:
        index = socket.if_nametoindex(f"{name}-usb")
        sock.bind(("fe80::2", routers.PORT, 0, index))
        sock.connect((routers.HOST, routers.PORT, 0, index))
        yield sock
    ip(f"link delete {name}")


async def first_request(folder):
    """What a real sensor says first, to the gateway's own address."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as sock:
        sock.bind(
            ("127.0.0.1", AuthorityFolder(folder).directory().find("gateway-1").endpoint.port)
        )
        async with Node(folder, "client-1"):
            return await asyncio.get_running_loop().sock_recv(sock, 2000)


async def answer(sock, request):
    async with asyncio.timeout(20):
        while True:
            with contextlib.suppress(TimeoutError, ConnectionRefusedError):
                sock.send(HEADER + request)
                return await asyncio.wait_for(asyncio.get_running_loop().sock_recv(sock, 2000), 0.1)


async def test_a_gateway_answers_through_each_router_also_one_that_is_plugged_in_anew(
    folder, until
):
    request = await first_request(folder)
    async with Node(folder, "gateway-1") as gateway:
        with router("floor-1") as first:
            for _ in range(2):
                with router("floor-2") as second:
                    for sock in first, second:
                        assert (await answer(sock, request)).startswith(HEADER)
                    assert gateway.stats()["routers"] == 2
            for malformed in b"", HEADER[:5], b"\x02" + HEADER[1:] + request:
                first.send(malformed)
            await until(lambda: gateway.stats()["drop_malformed"] == 3)
        await until(lambda: gateway.stats()["routers"] == 0)


async def test_a_second_gateway_takes_the_routers_of_one_that_has_gone(folder, until):
    with router("floor-1"):
        async with contextlib.AsyncExitStack() as first_runs:
            first = await first_runs.enter_async_context(Node(folder, "gateway-1"))
            await until(lambda: first.stats()["routers"] == 1)
            async with Node(folder, "gateway-2") as second:
                await asyncio.sleep(0.1)
                assert second.stats()["routers"] == 0
                await first_runs.aclose()
                await until(lambda: second.stats()["routers"] == 1)
