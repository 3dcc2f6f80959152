"""Giving a node another directory: with the firmware's parser, on Linux and on RIOT native."""

from dataclasses import replace

import cbor2
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.hashes import SHA256

from sphinxnet.console import Refused
from sphinxnet.keygen import generate
from sphinxnet.model.directory import Role, authority_point
from sphinxnet.model.plan import Plan
from sphinxnet.provision import give_directory, set_up_from, stage
from support.networks import SMALL

STRANGER = ec.generate_private_key(ec.SECP256R1())


async def load(console, signed):
    await stage(console, signed)
    return (await console.command("sphinx pki load", r"sphinx: directory: .* serial (\d+)"))[1]


def sign_payload(payload, key):
    header = cbor2.dumps({1: -7})
    der = key.sign(cbor2.dumps(["Signature1", header, b"", payload]), ec.ECDSA(SHA256()))
    signature = b"".join(part.to_bytes(32) for part in utils.decode_dss_signature(der))
    return cbor2.dumps(cbor2.CBORTag(18, [header, {}, payload, signature]))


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
    current = replace(keyring.directory, serial=5)
    newer = replace(current, serial=6)
    good = newer.sign(keyring.authority)
    payload = cbor2.loads(good).value[2]
    body = cbor2.loads(payload)

    def signed(params=None, **changes):
        params = replace(newer.params, **(params or {}))
        return replace(newer, params=params, **changes).sign(keyring.authority)

    def holding(contents):
        return sign_payload(contents, keyring.authority)

    refusals = [
        (newer.sign(STRANGER), "signature is wrong"),
        (good.replace(b"mix-2", b"mix-3"), "signature is wrong"),
        (signed(serial=4), "serial is older"),
        (signed(network_id=bytes(16)), "another network"),
        (signed({"data_size": 100}), "packet format or epoch length differs"),
        (signed({"max_mixes": 5}), "geometry out of range"),
        (signed({"suite": 3}), "unknown suite"),
        (signed({"tries": 0}), "parameter out of range"),
        (signed(nodes=newer.nodes[::-1]), "ids out of order"),
        (signed(nodes=()), "malformed"),
        (signed(nodes=[replace(newer.nodes[0], name="a\0b")]), "malformed"),
        (holding(cbor2.dumps([2, *body[1:], "more"])), "unknown format version"),
        (holding(cbor2.dumps([*body, 0])), "malformed"),
        (holding(payload[:-1]), "malformed"),
        (holding(payload + b"\0"), "malformed"),
        (holding(b"\x85\x18" + payload[1:]), "malformed"),
        (good[:-1], "cut off"),
        (good[:40], "cut off"),
        (good + b"\0", "cut off or not a signed directory"),
        (b"", "cut off"),
    ]
    assert await load(console, current.sign(keyring.authority)) == "5"

    for data, cause in refusals:
        with pytest.raises(Refused, match=f"directory refused: .*{cause}"):
            await load(console, data)
    await stage(console, authority_point(STRANGER.public_key()))
    with pytest.raises(Refused, match="belongs to another authority"):
        await console.command("sphinx pki trust", "sphinx: authority set")

    await console.command("sphinx pki", "sphinx: directory: .* serial 5, 4 nodes")
    await console.command("sphinx status", "sphinx: state: running$")
    assert await load(console, good) == "6"


async def test_a_node_follows_its_own_entry(running):
    console, keyring = running
    client, mix, *others = keyring.directory.nodes

    async def state_with(serial, *entries):
        directory = replace(keyring.directory, serial=serial, nodes=(client, *entries, *others))
        await load(console, directory.sign(keyring.authority))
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
