"""`sphinx key`, and the self-test."""

import re

import pytest
from keys.tools import SUITES

import reference
from sphinxnet.console import Refused
from sphinxnet.model.suites import BY_NAME
from sphinxnet.provision import bring_up_to_date, give_key


async def generate(device, suite=""):
    await device.ask(f"key generate {suite}", "fingerprint")
    return device.lines[-2].removeprefix("sphinx: public key: ")


@pytest.mark.parametrize("suite", SUITES)
async def test_a_key_made_on_the_device_is_enrolled_and_outlives_a_reboot(device, operator, suite):
    operator.keygen(suite=suite)
    public_key = await generate(device, suite)
    fingerprint = reference.fingerprint(BY_NAME[suite].id, bytes.fromhex(public_key))
    assert device.lines[1:] == [
        f"sphinx: public key: {public_key}",
        f"sphinx: fingerprint: {fingerprint} ({suite}, stored)",
    ]

    assert fingerprint in operator("rekey", "mix-1", "--public-key", public_key)
    assert await bring_up_to_date(operator.folder, device) == "sphinx: started as mix-1"

    assert await device.boot() == "no error"
    started = await bring_up_to_date(operator.folder, device)
    assert re.match(r"sphinx: started as mix-1, refusing packets for \d+ s", started)


async def test_only_a_reset_replaces_a_key(device, operator):
    operator.keygen()
    first = await generate(device)
    with pytest.raises(Refused, match="the node has a key"):
        await generate(device)
    with pytest.raises(Refused, match="the node has a key"):
        await give_key(device, bytes(range(32)), unused=True)
    assert await device.ask("key", "public key") == first

    await device.ask("key reset", "key destroyed")

    assert not list(device.folder.iterdir())
    assert "no key" in await device.boot()
    assert await generate(device) != first


async def test_a_reset_frees_a_running_node_for_another_network(device, operator):
    operator.keygen()
    await bring_up_to_date(operator.folder, device, keep=True)
    operator.keygen("--force", suite="p256")

    await device.ask("key reset", "key destroyed")

    assert (await device.state()).startswith("stopped, no directory")
    assert await bring_up_to_date(operator.folder, device) == "sphinx: started as mix-1"


async def test_a_damaged_stored_key_is_not_used(device):
    await generate(device)
    (stored,) = device.folder.iterdir()
    stored.write_bytes(stored.read_bytes()[:-9])

    assert "storage failed" in await device.boot()
    with pytest.raises(Refused, match="storage failed"):
        await generate(device)


async def test_bad_key_commands(device):
    for command in ("key generate rsa", "key reset now", "key export", "key import --forever"):
        with pytest.raises(Refused, match="usage: sphinx key"):
            await device.ask(command, "public key")


@pytest.mark.parametrize("suite", SUITES)
@pytest.mark.parametrize("backend", ["agreement", "hmac", "chacha20"])
async def test_a_wrong_backend_is_refused(device, operator, monkeypatch, suite, backend):
    operator.keygen(suite=suite)
    monkeypatch.setenv("DEVICE_BREAK", backend)
    await device.boot()

    with pytest.raises(Refused, match="self-test"):
        await generate(device, suite)
    with pytest.raises(Refused, match="self-test"):
        await bring_up_to_date(operator.folder, device)
