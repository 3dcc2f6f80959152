"""From frames to packets, and the frames themselves as Wireshark reads them."""

import random
import shutil
import subprocess

import pytest

from sphinxnet.keygen import generate
from sphinxnet.lab.observer.sniffer import Transfer, sniff
from sphinxnet.model import lowpan, mac
from sphinxnet.model.plan import Plan
from sphinxnet.model.plan.member import default_endpoint
from sphinxnet.radio import pcap

PLAN = Plan.parse(
    {"nodes": {"clients": 3, "mixes": 4, "servers": 2}, "network": {"routing": "free"}}
)
DIRECTORY = generate(PLAN.members, PLAN.params).directory
PACKET, OTHER = (random.Random(seed).randbytes(PLAN.params.packet_size) for seed in (1, 2))
RECEIPT = b"\x01" + PACKET[32:48]


def frames(start, source, destination, datagram, tag=1):
    """One frame a second."""
    ends = default_endpoint(source), default_endpoint(destination)
    return [
        (start + number, mac.build(*map(lowpan.eui64, ends), number, payload))
        for number, payload in enumerate(lowpan.cut(*ends, datagram, tag))
    ]


def test_a_packet_lasts_from_its_first_frame_to_its_last():
    heard = frames(10, 1, 4, PACKET) + frames(20, 4, 1, RECEIPT)
    assert sniff(heard, DIRECTORY) == [Transfer(1, 4, 10, 13, receipted=True)]


def test_a_resent_packet_is_one_transfer_that_arrives_before_its_receipt():
    heard = frames(0, 1, 4, PACKET) + frames(10, 1, 4, PACKET, tag=2)
    heard += frames(20, 4, 1, RECEIPT) + frames(30, 1, 4, PACKET, tag=3)
    assert sniff(heard, DIRECTORY) == [Transfer(1, 4, 0, 13, receipted=True)]


def test_interleaved_packets_are_kept_apart():
    heard = sorted(frames(0, 1, 4, PACKET) + frames(0.5, 2, 4, OTHER)) + frames(9, 4, 1, RECEIPT)
    assert sniff(heard, DIRECTORY) == [Transfer(1, 4, 0, 3, True), Transfer(2, 4, 0.5, 3.5, False)]


def test_other_traffic_is_left_out():
    heard = frames(0, 99, 4, PACKET) + frames(0, 1, 99, PACKET) + frames(0, 1, 4, PACKET[:-1])
    heard += frames(0, 4, 1, RECEIPT) + frames(0, 1, 4, PACKET)[1:]
    source = random.Random(3)
    header = frames(0, 1, 4, PACKET)[0][1][:21]
    heard += [(0, start + source.randbytes(n)) for n in range(100) for start in (b"", header)]
    assert sniff(heard, DIRECTORY) == []


@pytest.mark.parametrize("suite", ["x25519", "p256"])
def test_it_sees_each_link_of_a_simulated_run_once(simulate, suite):
    network = {
        "suite": suite,
        "min_mixes": 3,
        "max_mixes": 3,
        "link_tries": 16,
        "timeout_ms": 60_000,
    }
    run = simulate(network=network, radio={"frame_loss": 0.1, "mac_retries": 0})
    plan = Plan.parse({"nodes": run["settings"]["nodes"], "network": {"routing": "free"} | network})
    directory = generate(plan.members, plan.params).directory
    transfers = sniff(pcap.read(run.folder / "radio.pcap"), directory)
    assert run["channel"]["lost"] > 20 and run["acknowledged_at_first_try"] == run["offered"]
    assert len(transfers) == 8 * run["offered"]
    assert all(transfer.receipted for transfer in transfers)


@pytest.mark.skipif(not shutil.which("tshark"), reason="needs tshark")
def test_wireshark_reads_the_capture(simulate):
    run = simulate(nodes={"clients": 1, "mixes": 2, "servers": 1}, network={"profile": "compact"})
    command = ["tshark", "-n", "-r", run.folder / "radio.pcap", "-o", "udp.check_checksum:TRUE"]
    for field in ("wpan.fcs_ok", "udp.checksum.status", "udp.length", "udp.dstport", "ipv6.dst"):
        command += ["-e", field]
    output = subprocess.run([*command, "-T", "fields"], capture_output=True, text=True, check=True)
    rows = [line.split("\t") for line in output.stdout.splitlines()]
    assert len(rows) == run["channel"]["frames"]
    assert {row[0] for row in rows} <= {"1", "True"}
    assert {tuple(row[1:]) for row in rows if row[1]} == {
        ("1", str(8 + size), "61621", f"fe80::{node}") for size in (17, 275) for node in range(1, 5)
    }
