"""The same on a board, which has room for one directory of eight nodes."""

import time

import pytest
from pending.changes import Authority, expected_names

from sphinxnet.console import Refused
from sphinxnet.provision import set_up_from, stage


async def load(device, signed):
    await stage(device, signed)
    await device.command("sphinx pki load", "sphinx: directory: ")


async def names(device):
    before = len(device.lines)
    await device.command("test nodes 00", "test: ")
    return {line.removeprefix("node: ") for line in device.lines[before:-1]}


@pytest.mark.parametrize("seed", range(3))
async def test_it_has_the_latest_members_and_the_routes_in_force(device, seed):
    now = int(time.time())
    authority = Authority(seed, now - 1)
    await set_up_from(authority.keyring, device)
    in_force, waited = authority.latest, 0

    for _ in range(25):
        step = authority.draw.choice(["members", "routes", "refused", "time"])
        if step == "time":
            now += 3600
            await device.command(f"sphinx time {now}", "sphinx: time")
            await device.command("test input 00", "test: ")
        elif step == "refused":
            with pytest.raises(Refused):
                await load(device, authority.latest.signed[:-1])
        else:
            if step == "members":
                authority.change_members(now)
            else:
                authority.change_routes(now, 3000)
            await load(device, authority.latest.signed)
        latest = authority.latest
        room = expected_names(in_force, latest) | {node.name for node in latest.nodes}
        if latest.routes.start <= now or len(room) > 8:
            in_force = latest
        waited += in_force.routes != latest.routes
        assert await names(device) == expected_names(in_force, latest)

    assert waited and "running" in await device.state()
