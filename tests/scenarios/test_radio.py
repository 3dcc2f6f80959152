"""RIOT native nodes on the simulated 802.15.4 channel. All of these need an image."""

import asyncio
import subprocess
from collections import Counter

import pytest

from sphinxnet.model import lowpan, mac
from sphinxnet.radio.channel import Station
from sphinxnet.tasks import all_of
from support.outsider import Outsider

CLIENTS = [f"client-{n}" for n in range(1, 6)]
PATH = ["mix-1", "server-1", "mix-2"]


@pytest.mark.parametrize(("profile", "frames"), [("standard", 4), ("compact", 3)])
async def test_tshark_counts_the_frames_of_a_packet(native, profile, frames):
    await native.up(profile=profile)
    assert await native.send("server-1 hello") == "acknowledged"

    size = native.directory.params.packet_size
    command = ["tshark", "-r", native.capture, "-Y", f"udp.length == {size + 8}"]
    command += ["-T", "fields", "-e", "6lowpan.fragment.count"]
    done = await asyncio.to_thread(subprocess.run, command, capture_output=True, check=True)
    counts = Counter(map(int, done.stdout.split()))
    # a frame that the radio repeats is counted again
    assert min(counts) == frames
    assert counts.total() >= 6


async def test_five_neighbours_at_the_same_moment(native):
    # these senders have no end-to-end retry, so the hop after the mix must not give up
    await native.up({"clients": 5, "mixes": 2, "servers": 1}, without=CLIENTS, link_tries=8)
    outsider, peers = Outsider(native.keyring), [native.peer(name) for name in CLIENTS]

    for turn in range(3):
        texts = [f"{name} {turn}" for name in CLIENTS]
        packets = [outsider.create(PATH, outsider.message(text.encode()))[0] for text in texts]
        await all_of(p.send("mix-1", packet) for p, packet in zip(peers, packets, strict=True))
        for text in texts:
            await native.wait("server-1", f"sphinx: message received: {text}")

    stats = await native.nodes["mix-1"].stats()
    assert (stats["drop_gnrc_reassembly_full"], stats["drop_gnrc_buffer_full"]) == (0, 0)


async def test_a_full_packet_buffer_does_not_crash_a_node(native):
    await native.up()
    victim = native.directory.find("mix-1").endpoint
    stranger = bytes.fromhex("02000000000000ff")
    source, station = lowpan.link_local(stranger, victim.port), Station(lambda frame: None)

    # each first fragment reserves its whole datagram; falling sizes fill the gaps that are left
    for tag, size in enumerate([1990] * 8 + list(range(1990, 100, -30))):
        first = lowpan.cut(source, victim, bytes(size), tag)[0]
        native.channel.send(station, mac.build(stranger, lowpan.eui64(victim), tag, first))
    await native.wait_for_stat("mix-1", "drop_gnrc_buffer_full")

    assert await native.send("server-1 still there") == "acknowledged"
