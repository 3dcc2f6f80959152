"""libcoap's, Mosquitto's and Prometheus's programs, on free ports of the loopback interface."""

import asyncio
import contextlib
import secrets
import shutil
import socket
from asyncio.subprocess import DEVNULL, PIPE

import pytest

PATIENCE_S = 60


def program(name):
    found = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    return found or pytest.skip(f"needs {name}")


def free_port():
    """Free for TCP and UDP alike."""
    while True:
        with socket.socket() as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
            tcp.bind(("127.0.0.1", 0))
            with contextlib.suppress(OSError):
                udp.bind(tcp.getsockname())
                return tcp.getsockname()[1]


async def run(name, *arguments, stdin=b""):
    """Its exit status, standard output and standard error."""
    async with running(name, *arguments, stdin=PIPE, stdout=PIPE, stderr=PIPE) as process:
        output, errors = await asyncio.wait_for(process.communicate(stdin), PATIENCE_S)
        return process.returncode, output, errors.decode()


@contextlib.asynccontextmanager
async def running(name, *arguments, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL):
    process = await asyncio.create_subprocess_exec(
        program(name), *map(str, arguments), stdin=stdin, stdout=stdout, stderr=stderr
    )
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
        await process.wait()


async def listening(port):
    async with asyncio.timeout(PATIENCE_S):
        while True:
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", port)):
                    return
            await asyncio.sleep(0.01)


@contextlib.asynccontextmanager
async def coap_server():
    """libcoap's example server, where a PUT makes a resource. Gives its port."""
    port = free_port()
    async with running("coap-server-notls", "-A", "127.0.0.1", "-p", port, "-d", 100):
        await listening(port)  # it also serves CoAP over TCP
        yield port


@contextlib.asynccontextmanager
async def mosquitto(folder, port, settings="allow_anonymous true"):
    config = folder / "mosquitto.conf"
    config.write_text(f"user root\nlistener {port} 127.0.0.1\n{settings}\n")
    async with running("mosquitto", "-c", config):
        await listening(port)
        yield


@contextlib.asynccontextmanager
async def subscriber(port, topic, *options):
    """mosquitto_sub. Gives a function that waits for the next message."""
    common = ("-h", "127.0.0.1", "-p", port, *options)
    ready = f"ready-{secrets.token_hex(4)}"  # its own, as there may be several subscribers
    assert (await run("mosquitto_pub", *common, "-t", ready, "-r", "-m", "x"))[0] == 0
    command = ("mosquitto_sub", *common, "-q", 1, "-t", topic, "-t", ready, "-F", "%x")
    async with running(*command, stdout=PIPE) as process:

        async def receive():
            line = await asyncio.wait_for(process.stdout.readline(), PATIENCE_S)
            return bytes.fromhex(line.decode())

        assert await receive() == b"x"
        yield receive
