"""Addresses as real machines have them: behind NAT, several at once, and by name."""

import asyncio
import contextlib
import socket
from dataclasses import replace
from ipaddress import ip_address
from types import SimpleNamespace

import pytest

from sphinxnet import Node, SphinxnetError
from sphinxnet.model.endpoint import Endpoint
from sphinxnet.node.address import Address
from sphinxnet.node.api import Unanswered
from sphinxnet.node.bridge.udp import source_ports
from sphinxnet.node.bridge.udp.forward import UdpForwarder
from sphinxnet.node.tally import Tally
from sphinxnet.ports import free_base_port


def move(linux, name, address):
    """Give a node another address in the directory, and return its port."""
    port = linux.directory.find(name).endpoint.port
    endpoint = Endpoint.of(ip_address(address), port)
    nodes = [replace(n, endpoint=endpoint) if n.name == name else n for n in linux.directory.nodes]
    signed = replace(linux.directory, nodes=tuple(nodes)).sign(linux.keyring.authority)
    linux.folder.directory_file.write_bytes(signed)
    return port


@pytest.fixture
def both(monkeypatch):
    """The name `both` has ::1, and then 127.0.0.1."""
    real = socket.getaddrinfo

    def look_up(host, *arguments, **options):
        hosts = ["::1", "127.0.0.1"] if host == "both" else [host]
        return [found for host in hosts for found in real(host, *arguments, **options)]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)


@contextlib.contextmanager
def service():
    with socket.socket(type=socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as sock:
        sock.bind(("127.0.0.1", 0))
        yield sock


async def test_a_node_whose_address_is_not_its_machines_needs_listen(linux):
    linux.plan()
    port = move(linux, "mix-1", "192.0.2.1")  # it is only bound to, and nothing is sent

    with pytest.raises(SphinxnetError, match="behind NAT or in a container, use --listen"):
        await Node(linux.folder.path, "mix-1").__aenter__()
    await linux.start("mix-1", "--listen", f"127.0.0.1:{port}")


@pytest.mark.parametrize("wildcard", ["0.0.0.0", "[::]"])
async def test_receipts_come_from_the_address_that_was_asked(linux, run_nodes, wildcard):
    linux.plan(delay_ms=1)
    port = move(linux, "mix-1", "127.0.0.9")
    others = [await run_nodes(name) for name in ("mix-2", "server-1", "client-1")]

    async with Node(linux.folder.path, "mix-1", listen=f"{wildcard}:{port}") as mix:
        await others[-1].send("server-1", b"hello")
        assert mix.stats()["forwarded"] > 0
    assert [node.stats()["drop_stray_receipt"] for node in others] == [0, 0, 0]


def test_a_name_is_listened_on_at_all_its_addresses(both):
    sockets = Address.resolve(f"both:{free_base_port(1) + 1}").listen()

    assert [sock.getsockname()[0] for sock in sockets] == ["::1", "127.0.0.1"]
    for sock in sockets:
        sock.close()


async def test_a_service_is_found_at_its_second_address(both):
    with service() as sock:
        limits = SimpleNamespace(answer_ms=60_000)
        forwarder = UdpForwarder(Address.of("both", sock.getsockname()[1]), limits, Tally())
        asking = asyncio.create_task(forwarder(b"hello"))
        _, source = await asyncio.get_running_loop().sock_recvfrom(sock, 100)
        sock.sendto(b"found", source)

        assert await asking == b"found"


async def test_a_port_whose_answer_may_still_come_is_not_used_again(tmp_path, monkeypatch):
    base = free_base_port(5)
    (tmp_path / "range").write_text(f"{base + 1}\t{base + 5}\n")
    monkeypatch.setattr(source_ports, "_RANGE", tmp_path / "range")
    tally = Tally()

    with service() as sock:
        forwarder = UdpForwarder(
            Address.of(*sock.getsockname()), SimpleNamespace(answer_ms=1), tally
        )
        for _ in range(8):
            with pytest.raises(Unanswered):
                await forwarder(b"slow")
        ports = {sock.recvfrom(100)[1][1] for _ in range(tally.counts["forward_slow"])}

    assert (len(ports), tally.counts["forward_slow"], tally.counts["forward_failed"]) == (5, 5, 3)
