"""The C that moves a Linux node's datagrams, at the edges of its buffers."""

import socket
from ipaddress import ip_address

import pytest

import reference
from sphinxnet import Node
from sphinxnet.keygen import AuthorityFolder, generate
from sphinxnet.model.plan import Plan
from sphinxnet.ports import free_base_port
from support.networks import SMALL
from support.wire import until

BURST = 150
"""More than two batches."""


@pytest.fixture(params=["127.0.0.1", "::1"])
async def mix(request, tmp_path):
    """A running mix, and a socket that is connected to it."""
    plan, base_port = (
        Plan.parse({"nodes": SMALL, "network": {"routing": "free"}}),
        free_base_port(4),
    )
    ip = ip_address(request.param)
    keyring = generate([m.at(ip, base_port + m.id) for m in plan.members], plan.params)
    AuthorityFolder(tmp_path / "net").create(keyring)
    family = socket.AF_INET if ip.version == 4 else socket.AF_INET6
    with socket.socket(family, socket.SOCK_DGRAM) as sock:
        sock.connect((request.param, keyring.directory.find("mix-1").endpoint.port))
        async with Node(tmp_path / "net", "mix-1") as node:
            yield node, sock


def drops(node):
    return sum(count for name, count in node.stats().items() if name.startswith("drop_"))


async def test_datagrams_of_any_length_are_counted(mix):
    node, sock = mix
    lengths = [0, 1, 1270, 1271, 1279, 1280, 1281, 60_000]
    for length in lengths:
        sock.send(bytes(length))
    await until(lambda: drops(node) == len(lengths))


async def test_each_packet_of_a_burst_gets_its_receipt(mix):
    node, sock = mix
    size = node._linux.directory.params.packet_size
    packets = [bytes([1, number]).ljust(size, b"\x55") for number in range(BURST)]
    for packet in packets:
        sock.send(packet)
    await until(lambda: drops(node) == BURST)
    sock.settimeout(10)
    assert [sock.recv(100) for _ in packets] == [reference.receipt(packet) for packet in packets]
