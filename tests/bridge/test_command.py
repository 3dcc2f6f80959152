"""`sphinxnet node` with its bridges, as processes."""

import asyncio
import contextlib
import os
import random
import signal
import socket

import aiocoap
import pytest
from click.testing import CliRunner

from sphinxnet import Node
from sphinxnet.cli import main
from sphinxnet.tasks import all_of
from support.services import coap_server, free_port, mosquitto, run, subscriber


@contextlib.asynccontextmanager
async def lossy_mix(linux, name, share):
    """A mix behind a relay that loses this share of the datagrams for it."""
    loop, chance, inner = asyncio.get_running_loop(), random.Random(1), free_port()
    lost = []

    class Relay(asyncio.DatagramProtocol):
        def datagram_received(self, data, _):
            if chance.random() < share:
                lost.append(data)
            else:
                transport.sendto(data, ("127.0.0.1", inner))

    outer = ("127.0.0.1", linux.directory.find(name).endpoint.port)
    transport, _ = await loop.create_datagram_endpoint(Relay, outer)
    with contextlib.closing(transport):
        async with Node(linux.folder.path, name, listen=f"127.0.0.1:{inner}"):
            yield lost


async def test_several_coap_clients_move_4_kb_each_way_while_packets_are_lost(linux):
    linux.plan(
        message_size=8192,
        delay_ms=2,
        link_ms=20,
        link_tries=2,
        timeout_ms=500,
        tries=30,
        answer_ms=20_000,
    )
    port, bodies = free_port(), [random.Random(n).randbytes(4096) for n in range(4)]
    url = f"coap://127.0.0.1:{port}"

    async def with_libcoap(n):
        await run("coap-client-notls", "-m", "put", "-f", "-", f"{url}/{n}", stdin=bodies[n])
        return (await run("coap-client-notls", "-o", "-", f"{url}/{n}"))[1]

    async def with_aiocoap(n):
        context = await aiocoap.Context.create_client_context(transports=["udp6"])
        linux.push_async_callback(context.shutdown)
        put = aiocoap.Message(code=aiocoap.PUT, uri=f"{url}/{n}", payload=bodies[n])
        assert (await context.request(put).response).code == aiocoap.CREATED
        get = aiocoap.Message(code=aiocoap.GET, uri=f"{url}/{n}")
        return (await context.request(get).response).payload

    async with (
        coap_server() as service,
        lossy_mix(linux, "mix-1", 0.1) as lost,
        Node(linux.folder.path, "mix-2"),
    ):
        await all_of(
            [
                linux.start("server-1", "--quiet", "--forward", f"coap://localhost:{service}"),
                linux.start("client-1", "--quiet", "--tunnel", f"{url}=server-1"),
            ]
        )
        assert await all_of([*map(with_libcoap, (0, 1)), *map(with_aiocoap, (2, 3))]) == bodies
    assert len(lost) > 20


async def test_a_server_under_systemd_keeps_messages_through_an_outage_and_a_kill(
    linux, tmp_path, monkeypatch, certificate
):
    linux.plan(message_size=1000, answer_ms=20_0000)
    broker, scraped = free_port(), free_port()
    manager = linux.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    manager.bind("")
    manager.setblocking(False)

    async def told():
        return await asyncio.wait_for(asyncio.get_running_loop().sock_recv(manager, 99), 60)

    for name in ("mix-1", "mix-2", "client-1"):
        client = await linux.enter_async_context(Node(linux.folder.path, name))
    async with mosquitto(tmp_path, broker), subscriber(broker, "office/#") as receive:
        monkeypatch.setenv("NOTIFY_SOCKET", "@" + manager.getsockname()[1:].decode())
        monkeypatch.setenv("WATCHDOG_USEC", "600000")
        forward = ("--forward", f"mqtt://127.0.0.1:{broker}/office/readings")
        await linux.start("server-1", *forward, "--metrics", f"127.0.0.1:{scraped}")
        assert [await told() for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
        assert await client.request("server-1", bytes(1000)) == b"ok"
        assert await receive() == bytes(1000)
        while (await linux.nodes["server-1"].stats())["spool_messages"]:
            await asyncio.sleep(0.01)
    assert await client.request("server-1", b"21.5") == b"ok"

    reader, writer = await asyncio.open_connection("127.0.0.1", scraped)
    writer.write(b"GET /metrics HTTP/1.0\r\n\r\n")
    assert (
        b'sphinxnet_node_info{kind="continuous",name="server-1",roles="server"}'
        in await reader.read()
    )
    writer.close()
    assert (await linux.nodes["server-1"].stats())["spool_messages"] == 1
    await linux.nodes["server-1"].stop(signal.SIGKILL)

    # It comes back with settings that are wrong, and SIGHUP mends them.
    (crt, key), config = certificate("broker"), tmp_path / "forward.toml"
    config.touch()
    secure = free_port()
    settings = f"allow_anonymous true\nlistener {secure} 127.0.0.1\ncertfile {crt}\nkeyfile {key}"
    async with mosquitto(tmp_path, broker, settings), subscriber(broker, "office/#") as receive:
        url = f"mqtts://127.0.0.1:{secure}/office/readings"
        await linux.start("server-1", "--forward", url, "--forward-config", str(config))
        await linux.wait("server-1", ".* its certificate is refused")
        for text, line in ("ca_file = 1", "old settings stay"), (f'ca_file = "{crt}"', "is back"):
            config.write_text(text)
            os.kill(linux.nodes["server-1"].pid, signal.SIGHUP)
            await linux.wait("server-1", f".* {line}")
        assert await receive() == b"21.5"
        assert await linux.nodes["server-1"].stop(signal.SIGTERM) == 0
    while await told() != b"STOPPING=1":
        pass
    assert not [line for line in linux.lines["server-1"] if "Traceback" in line or "21.5" in line]


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ("--forward mqtt://me:secret@localhost/t", "--forward-config"),
        ("--forward me:secret@localhost:1883", "starts with coap://"),
        ("--forward 127.0.0.1:1 --forward-config x", "needs --forward with"),
        ("--forward coap://localhost --spool-mb 1", "needs --forward with"),
        ("--forward http://localhost/ --decode senml", "needs --forward with mqtt"),
        ("--metrics 9465", "not HOST:PORT"),
    ],
)
def test_a_bad_option_is_refused(options, fault):
    result = CliRunner().invoke(main, ["node", "net", "server-1", *options.split()])
    assert (result.exit_code, fault in result.stderr, "secret" in result.stderr) == (1, True, False)
