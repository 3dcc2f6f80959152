"""A network of version 0.2 goes on with new software and the same folders."""

import asyncio
import contextlib
import subprocess

import pytest
from apps.conftest import namespace, office  # noqa: F401

from sphinxnet import Node

NODES = {
    "rounds": ["server-1", "mix-2", "mix-1", "gateway-1", "client-2", "client-1"],
    "continuous": ["server-1", "mix-2", "mix-1", "client-1"],
}


@pytest.mark.parametrize("kind", NODES)
async def test_a_message_gets_its_answer(unpack, same_boot, kind):
    same_boot(path := unpack(kind))
    received = []

    async def shout(data):
        received.append(data)
        return data.upper()

    async with contextlib.AsyncExitStack() as stack, asyncio.timeout(120):
        for name in NODES[kind]:
            node = await stack.enter_async_context(Node(path / "net", name, shout))
        assert await node.request("server-1", b"hello") == b"HELLO"
    assert received == [b"hello"]


async def test_a_sensor_on_riot_goes_on_from_its_flash(unpack, office):  # noqa: F811
    path = unpack("rounds")
    gateway = "address add fd00:2::ff:fe00:1/128 dev lo nodad"
    subprocess.run(["ip", *gateway.split()], check=True)
    await office.open_radio()
    for name in "gateway-2", *NODES["rounds"]:
        await office.enter_async_context(Node(path / "net", name))

    await office.boot("sensor-1")

    await office.acknowledged("sensor-1")
