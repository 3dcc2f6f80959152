"""Giving a node another directory: with the firmware's parser, on Linux and on RIOT native."""

from dataclasses import replace

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from keys.tools import version_1

from sphinxnet.console import Refused
from sphinxnet.keygen import generate, revision
from sphinxnet.model.directory import Role, Trust, authority_point
from sphinxnet.model.errors import SphinxnetError
from sphinxnet.model.plan import Plan
from sphinxnet.provision import give_directory, set_up_from, stage
from support.networks import SMALL

STRANGER = ec.generate_private_key(ec.SECP256R1())
STRANGER_POINT = authority_point(STRANGER.public_key())


async def load(console, signed):
    await stage(console, signed)
    return (await console.command("sphinx pki load", r"sphinx: directory: .* serial (\d+)"))[1]


@pytest.fixture
async def on_device(device):
    plan = Plan.parse({"nodes": SMALL})
    keyring = generate(plan.members, plan.params)
    await set_up_from(keyring, device)
    return device, keyring


async def _alone(net):
    await net.up(without=["client-1", "mix-2", "server-1"])
    return net.nodes["mix-1"], net.keyring


@pytest.fixture
async def on_linux(linux):
    return await _alone(linux)


@pytest.fixture
async def on_native(native):
    return await _alone(native)


@pytest.fixture(params=["on_device", "on_linux", "on_native"])
def running(request):
    """The console of mix-1, and the network's keys."""
    return request.getfixturevalue(request.param)


async def test_a_bad_directory_is_refused_by_name_and_the_old_one_stays(running):
    console, keyring = running
    current = revision.with_routes(replace(keyring.directory, serial=5), serial=5)
    newer = revision.with_routes(replace(current, serial=6), serial=6)
    good = newer.sign(keyring.authority)

    def signed(params=None, **changes):
        params = replace(newer.params, **(params or {}))
        return replace(newer, params=params, **changes).sign(keyring.authority)

    refusals = [
        (
            revision.with_authorities(newer, 1, {"x": STRANGER_POINT}).sign(STRANGER),
            "other authorities",
        ),
        (good.replace(b"client-1", b"client-2"), "signature is wrong"),
        (keyring.signed, "serial is older"),
        (version_1(newer, keyring.authority), "version 1 cannot follow version 2"),
        (signed(network_id=bytes(16)), "another network"),
        (signed({"max_mixes": 5}), "geometry out of range"),
        (signed({"suite": 3}), "unknown suite"),
        (signed({"tries": 0}), "parameter out of range"),
        (signed(nodes=newer.nodes[::-1]), "(ids out of order|malformed)"),
        (signed(nodes=()), "malformed"),
        (signed(nodes=[replace(newer.nodes[1], name="a\0b")]), "malformed"),
        (good[:-1], "cut off"),
        (good[:40], "cut off"),
        (good + b"\0", "cut off or not a signed directory"),
        (b"", "cut off"),
    ]
    assert await load(console, current.sign(keyring.authority)) == "5"

    for data, cause in refusals:
        with pytest.raises(Refused, match=f"directory refused: .*{cause}"):
            await load(console, data)

    await console.command("sphinx pki", "sphinx: directory: .* serial 5, 4 nodes")
    await console.command("sphinx status", "sphinx: state: running$")
    assert await load(console, good) == "6"


async def test_both_readers_take_version_1_and_refuse_a_bad_one(device):
    plan = Plan.parse({"nodes": SMALL, "network": {"routing": "free"}})
    keyring = generate(plan.members, plan.params)
    directory, key = replace(keyring.directory, serial=5), keyring.authority
    good, trust = version_1(directory, key), Trust.in_key(key.public_key())
    refusals = [
        (version_1(directory, STRANGER), "signature is wrong"),
        (good.replace(b"mix-2", b"mix-3"), "signature is wrong"),
        (version_1(replace(directory, nodes=directory.nodes[::-1]), key), "ids out of order"),
        (version_1(replace(directory, nodes=()), key), "malformed"),
        (version_1(directory, key, lambda payload: payload[:-1]), "malformed"),
        (version_1(directory, key, lambda payload: payload + b"\0"), "malformed"),
        (version_1(directory, key, lambda payload: b"\x85\x18" + payload[1:]), "malformed"),
        (version_1(directory, key, lambda payload: b"\x85\x02" + payload[2:]), "malformed"),
        (good[:-1], "cut off"),
        (good + b"\0", "cut off"),
    ]
    await give_directory(device, good, trust.anchor)
    assert trust.read(good).nodes == directory.nodes

    for data, cause in refusals:
        with pytest.raises(Refused, match=f"directory refused: .*{cause}"):
            await load(device, data)
        with pytest.raises(SphinxnetError, match=cause):
            trust.read(data)
    with pytest.raises(Refused, match="serial is older"):
        await load(device, version_1(replace(directory, serial=4), key))
    with pytest.raises(Refused, match="belongs to another authority"):
        await give_directory(device, good, STRANGER_POINT)
    assert await load(device, version_1(replace(directory, serial=6), key)) == "6"


async def test_a_node_follows_its_own_entry(running):
    console, keyring = running
    client, mix, *others = keyring.directory.nodes

    async def state_with(serial, *entries):
        directory = replace(keyring.directory, serial=serial, nodes=(client, *entries, *others))
        await load(console, revision.with_routes(directory, serial=serial).sign(keyring.authority))
        return (await console.command("sphinx status", "sphinx: state: (.*)"))[1]

    assert await state_with(2, replace(mix, roles=Role.MIX | Role.SERVER)) == "running"
    await console.command("sphinx status", "sphinx: identity: 2 mix-1 .* mix,server$")
    await console.command("sphinx stats", "{")
    assert (await state_with(3)).startswith("stopped, ")
    assert await state_with(4, mix) == "running"


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ({"nodes": SMALL, "network": {"data_size": 129}}, "CONFIG_SPHINX_DATA_MAX"),
        ({"nodes": {"mesh": 9}}, "more nodes than CONFIG_PKI_NODES_MAX"),
        ({"nodes": {"mesh": 60}}, "room for: see CONFIG_PKI_NODES_MAX"),
    ],
)
async def test_a_network_that_the_image_cannot_hold(device, tables, cause):
    plan = Plan.parse(tables)
    keyring = generate(plan.members, plan.params)
    with pytest.raises(Refused, match=cause):
        await give_directory(
            device, keyring.signed, authority_point(keyring.authority.public_key())
        )
    assert (await device.state()).startswith("stopped, no directory")
