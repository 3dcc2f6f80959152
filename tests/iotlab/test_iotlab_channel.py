"""The command `testbed channel` on RIOT native, whose radio has the same SubMAC as the nRF52's."""

import asyncio
import contextlib
import itertools
import socket

from sphinxnet.console import ProcessConsole
from sphinxnet.model import lowpan, mac

ZEP_DATA = b"EX\x02\x01"
NODE, PEER = bytes([2, 0, 0, 0, 0, 0, 0, 1]), bytes([2, 0, 0, 0, 0, 0, 0, 2])
PLAIN_PORT = 61622


async def test_a_radio_that_is_transmitting_changes_its_channel(firmware, tmp_path, monkeypatch):
    # as between native nodes, no frame asks for an ACK: see modules/sphinx/defaults.mk
    monkeypatch.setattr(mac, "_CONTROL", b"\x41\xdc")
    loop, node, tags = asyncio.get_running_loop(), ProcessConsole("node"), itertools.count()

    async def hear(text):
        """The channel and the socket that a frame with this text comes from."""
        while True:
            datagram, source = await loop.sock_recvfrom(air, 256)
            if datagram.startswith(ZEP_DATA) and text in datagram:
                return datagram[4], source

    async def probe():
        await node.command("plain send fe80::2 40 probe", "plain: sent")
        return await asyncio.wait_for(hear(b"probe"), 20)

    async def start_an_echo(channel, source):
        ends = lowpan.link_local(PEER, PLAIN_PORT), lowpan.link_local(NODE, PLAIN_PORT)
        for _ in range(40):  # a radio that is transmitting misses a frame
            for payload in lowpan.cut(*ends, b"Qbusy".ljust(363, b"\0"), next(tags)):
                frame = mac.build(PEER, NODE, 0, payload)
                header = (ZEP_DATA + bytes([channel])).ljust(31, b"\0") + bytes([len(frame)])
                await asyncio.sleep(0.01)
                air.sendto(header + frame, source)
            with contextlib.suppress(TimeoutError):
                return await asyncio.wait_for(hear(b"busy"), 0.5)
        raise AssertionError("the node does not echo")

    with socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as air:
        air.bind(("::1", 0))
        air.setblocking(False)
        options = ["-z", f"[::1]:{air.getsockname()[1]}", f"--eui64={NODE.hex(':')}"]
        await node.start([firmware.absolute(), *options], tmp_path)
        try:
            await node.expect("sphinx: ready")
            await node.command("plain start", "plain: started")
            heard = await probe()
            for channel in range(11, 16):
                await start_an_echo(*heard)
                await node.command(f"testbed channel {channel}", f"testbed: channel {channel}")
                heard = await probe()
                assert heard[0] == channel
        finally:
            await node.stop()
