"""The P-256 suite's own arithmetic and checks, against Python's integers and the reference."""

import itertools
import json
from random import Random

from keys.tools import run

from reference.primitives import P256_ORDER as N
from reference.primitives import P256_PRIME as P
from sphinxnet.keygen import generate
from sphinxnet.model.plan import Plan
from sphinxnet.provision import set_up_from
from support.networks import SMALL
from support.outsider import Outsider

B = 0x5AC635D8AA3A93E7B3EBBD55769886BC651D06B0CC53B0F63BCE3C3E27D2604B
TOP = 2**256 - 1


def square_of(x):
    return (x**3 - 3 * x + B) % P


def has_point(x):
    return pow(square_of(x), P // 2, P) == 1


def samples(seed, count):
    """Random numbers, half of them of limbs that provoke carries."""
    source = Random(seed)
    for _ in range(count):
        yield source.getrandbits(256)
        yield sum(source.choice([0, 1, 2**31, 2**32 - 1]) << 32 * i for i in range(8))


async def call(device, name, *numbers):
    words = " ".join(f"{number:064x}" for number in numbers)
    return bytes.fromhex((await device.command(f"test {name} {words}", "test: (.*)"))[1])


async def test_only_coordinates_of_points_are_lifted(device):
    for x in [*range(8), *range(P - 8, P + 8), TOP, *samples(1, 40)]:
        point = await call(device, "lift", x)
        assert bool(point) == (0 < x < P and has_point(x))
        if point:
            y = int.from_bytes(point[33:])
            assert (point[:33], y < P, y * y % P) == (b"\4" + x.to_bytes(32), True, square_of(x))


async def test_blinding_multiplies_scalars_of_the_group(device):
    edges = [0, 1, 2, N - 1, N, N + 1, TOP]
    for a, b in [*itertools.product(edges, edges), *itertools.pairwise(samples(2, 100))]:
        assert int.from_bytes(await call(device, "blind", a, b)) == (a % N or 1) * (b % N or 1) % N


async def test_a_bad_alpha_never_reaches_a_multiplication(device):
    plan = Plan.parse({"nodes": SMALL, "network": {"suite": "p256", "routing": "free"}})
    keyring = generate(plan.members, plan.params)
    await set_up_from(keyring, device)
    packet, _ = Outsider(keyring).create(["mix-1"])
    off_curve = [x for x in [*range(1, 9), *samples(3, 10)] if not has_point(x)]
    # these would be points if they were reduced
    out_of_range = [0, *(P + x for x in range(20) if has_point(x))]
    bad = [*off_curve, *out_of_range, TOP]
    before = (await device.stats())["agreements"]

    for alpha in bad:
        await device.command(f"test input {alpha:064x}{packet[32:].hex()}", "test: ")
    refused = await device.stats()
    await device.command(f"test input {packet.hex()}", "test: ")
    after = await device.stats()

    assert min(len(off_curve), len(out_of_range)) > 5
    assert (refused["drop_bad_alpha"], refused["agreements"]) == (len(bad), before)
    assert (after["forwarded"], after["agreements"]) == (1, before + 2)


async def test_a_mix_gives_the_bytes_of_the_reference(net):
    await net.up(without=["client-1", "mix-2", "server-1"], suite="p256")
    outsider, peer = Outsider(net.keyring), net.peer("client-1")
    packet, _ = outsider.create(["mix-1"])

    await peer.send("mix-1", packet)

    assert await peer.packet() == outsider.unwrap("mix-1", packet).packet


async def test_a_p256_network_acknowledges_every_message(net):
    await net.up(suite="p256")

    assert [await net.send(f"server-1 number {n}") for n in range(6)] == ["acknowledged"] * 6
    assert net.received() == [f"number {n}" for n in range(6)]


def test_the_simulator_runs_p256(tmp_path):
    plan = tmp_path / "plan.toml"
    plan.write_text(
        '[nodes]\nmesh = 4\n[network]\nsuite = "p256"\n[traffic]\ninterval_s = 5\nduration_s = 8\n'
    )

    run("run", plan, "--on", "sim", "--out", tmp_path / "out")

    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["acknowledged"] == summary["offered"] > 0
