"""The router's image alone, with more radio nodes than GNRC has neighbour entries."""

import asyncio
import contextlib
import signal
import socket
import struct
from functools import partial
from ipaddress import IPv6Address

import pytest

from sphinxnet.console import ProcessConsole
from sphinxnet.model import lowpan, mac
from sphinxnet.model.plan.experiment import Radio
from sphinxnet.node import routers
from sphinxnet.radio.channel import Channel, Station
from sphinxnet.radio.zep import Medium

NODES = range(1, 251)
ROUTER = bytes.fromhex("0200000100000000")
ROUTER_IP = IPv6Address("fe80::1:0:0")
GATEWAY_IP = IPv6Address("fd00:2::ff:fe00:1")
PORT, SENSOR_PORT = 0xF0B0, 61621
UDP, ICMP = 17, 58


def checksum(source, to, protocol, body):
    words = source.packed + to.packed + body + bytes(len(body) % 2)
    return (0xFFFF - (int.from_bytes(words) + protocol + len(body)) % 0xFFFF).to_bytes(2)


class Leaf:
    """Knows the router's address and both contexts, and sends only what the test tells it to."""

    def __init__(self, channel, number):
        self.ip = IPv6Address(f"fd00:1::ff:fe00:{number:x}")
        self.frames = asyncio.Queue()
        self._eui64 = b"\x02" + self.ip.packed[9:]
        self._channel = channel
        self._station = channel.stations[self._eui64] = Station(self._take)
        self._sent = 0

    def _take(self, frame):
        if (frame := mac.parse(frame)).destination:
            self.frames.put_nowait(frame.payload)

    def _send(self, *payloads):
        for payload in payloads:
            self._sent += 1
            self._channel.send(self._station, mac.build(self._eui64, ROUTER, self._sent, payload))

    def upload(self, data):
        """280 bytes in three fragments; RFC 6282 and 4944."""
        udp = struct.pack(">HHHH", PORT, PORT, 8 + len(data), 0) + data
        header = b"\x7e\xf6\x01\x00\x01\xf3\x00" + checksum(self.ip, GATEWAY_IP, UDP, udp)
        size, tag = 40 + len(udp), self._sent
        self._send(
            struct.pack(">HH", 0xC000 | size, tag) + header + data[:88],
            struct.pack(">HHB", 0xE000 | size, tag, 17) + data[88:184],
            struct.pack(">HHB", 0xE000 | size, tag, 29) + data[184:],
        )

    def relay(self, data):
        """The same from a sensor of rounds, which has only its link-local address."""
        ends = (lowpan.link_local(address, SENSOR_PORT) for address in (self._eui64, ROUTER))
        self._send(*lowpan.cut(*ends, data, self._sent))

    def register(self):
        """A neighbour solicitation with a registration; RFC 6775, 4.1."""
        rest = bytes(4) + ROUTER_IP.packed + b"\x01\x02" + self._eui64 + bytes(6)
        rest += b"\x21\x02" + bytes(5) + b"\x0f" + self._eui64
        check = checksum(self.ip, ROUTER_IP, ICMP, b"\x87\0\0\0" + rest)
        self._send(b"\x7b\x73" + bytes([ICMP]) + b"\x87\0" + check + rest)


@pytest.fixture
async def cell(image, uplink):
    """The radio nodes, and a function that starts the router or cuts its power and does so."""
    with (
        contextlib.closing(Channel(Radio(), 1, lambda *_: None)) as channel,
        contextlib.closing(Medium(channel)) as medium,
    ):
        router, eui64 = ProcessConsole("router"), f"--eui64={ROUTER.hex(':')}"

        async def restart():
            await router.stop(signal.SIGKILL)
            await router.start([image("router"), "sphinx0", "-z", medium.address, eui64])
            await router.expect("border_router: ready")

        try:
            await restart()
            yield [Leaf(channel, number) for number in NODES], restart
        finally:
            await router.stop(signal.SIGKILL)


async def arrival(send, upload, gateway):
    """Repeats it as a sensor does: native's radio is deaf for a moment after it has sent."""
    while True:
        send()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(0.3):
                while True:
                    data, source = await asyncio.get_running_loop().sock_recvfrom(gateway, 1000)
                    if data == upload:
                        return source


async def test_it_reaches_250_nodes_that_never_register_also_right_after_a_restart(cell):
    leaves, restart = cell
    with socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as gateway:
        gateway.setblocking(False)
        gateway.bind((str(GATEWAY_IP), PORT))
        for number, leaf in enumerate(leaves):
            upload, response = bytes([number]) * 280, bytes([255 - number]) * 184
            async with asyncio.timeout(20):
                source = await arrival(partial(leaf.upload, upload), upload, gateway)
                assert IPv6Address(source[0]) == leaf.ip
                if number % 100 == 50:
                    await restart()
                gateway.sendto(response, source)
                first, second = await leaf.frames.get(), await leaf.frames.get()
            assert first[-88:] + second[5:] == response
    assert all(leaf.frames.empty() for leaf in leaves)


async def test_it_accepts_the_registrations_of_250_nodes(cell):
    leaves, _ = cell
    for leaf in leaves:
        async with asyncio.timeout(20):
            while leaf.frames.empty():
                leaf.register()
                with contextlib.suppress(TimeoutError):
                    leaf.frames.put_nowait(await asyncio.wait_for(leaf.frames.get(), 0.3))
        advertisement = leaf.frames.get_nowait()
        status = advertisement[advertisement.rindex(b"\x21\x02") + 2]
        assert status == 0


async def test_it_relays_for_250_sensors_in_3_and_2_frames_also_across_a_restart(cell):
    leaves, restart = cell
    with socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as gateway:
        gateway.setblocking(False)
        gateway.bind((routers.HOST, routers.PORT, 0, socket.if_nametoindex("sphinx0")))
        for number, leaf in enumerate(leaves):
            upload, response = bytes([number]) * 280, bytes([255 - number]) * 184
            header = b"\x01" + leaf.ip.packed[8:]
            async with asyncio.timeout(20):
                source = await arrival(partial(leaf.relay, upload), header + upload, gateway)
                if number % 100 == 50:
                    await restart()
                for malformed in (b"", header, b"\x02" + header[1:] + response):
                    gateway.sendto(malformed, source)
                gateway.sendto(header + response, source)
                pieces = [lowpan.parse(await leaf.frames.get()) for _ in range(2)]
            assert b"".join(piece.data for piece in pieces) == response
    assert all(leaf.frames.empty() for leaf in leaves)
