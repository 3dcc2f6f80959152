"""Changing a network while it carries messages."""

import asyncio
import signal

import pytest
from keys.tools import Operator

from sphinxnet.console import Refused
from sphinxnet.keygen import AuthorityFolder
from sphinxnet.model.directory import authority_point
from sphinxnet.provision import bring_up_to_date, give_directory
from support.networks import LinuxNetwork

NODES = {"clients": 1, "mixes": 3, "servers": 2}
RETRYING = {"timeout_ms": 600, "tries": 32, "link_ms": 50, "delay_ms": 30}
ON_A_RADIO = {"tries": 32, "delay_ms": 200}  # shorter waits would swamp the channel


async def up(net, nodes=NODES, **settings):
    await net.up(nodes, **settings)
    operator = Operator(net.path / "net")
    if not isinstance(net, LinuxNetwork):
        AuthorityFolder(operator.path).create(net.keyring)
    return operator


async def distribute(net, operator, names):
    net.directory = operator.folder.directory()
    signed, authority = operator.folder.directory_file.read_bytes(), operator.folder.authority()
    for name in names:
        await give_directory(net.nodes[name], signed, authority_point(authority))


async def join(net, operator, name):
    if isinstance(net, LinuxNetwork):
        await net.start(name)
    else:
        await net.boot(name)
        await bring_up_to_date(operator.folder, net.nodes[name])


async def test_a_mix_joins_and_another_leaves_under_traffic(net):
    operator = await up(net, **(RETRYING if isinstance(net, LinuxNetwork) else ON_A_RADIO))
    results, going = [], True

    async def keep_sending(lane):
        while going:
            results.append(await net.send(f"server-1 {lane} {len(net.lines['client-1'])}"))

    async with asyncio.TaskGroup() as group:
        for lane in range(3):
            group.create_task(keep_sending(lane))
        await net.wait_for_stat("mix-3", "forwarded")

        operator("add", "mix-4", "--roles", "mix")
        await distribute(net, operator, list(net.nodes))
        await join(net, operator, "mix-4")
        await net.wait_for_stat("mix-4", "forwarded")

        operator("remove", "mix-3")
        await distribute(net, operator, list(net.nodes))
        await net.wait("mix-3", "sphinx: stopped: ")
        await net.nodes["mix-3"].stop(signal.SIGKILL)
        going = False

    assert set(results) == {"acknowledged"}
    assert len(results) == (await net.nodes["client-1"].stats())["accepted"]
    assert len(net.received()) == len(set(net.received())) == len(results)
    assert await net.send("server-1 afterwards") == "acknowledged"
    assert len(net.matching("mix-1", "sphinx: stopped: ")) == 0


async def test_a_message_to_a_removed_server_is_discarded(net):
    absent = ["mix-1", "mix-2", "mix-3", "server-1", "server-2"]
    operator = await up(net, without=absent, timeout_ms=300, tries=32, link_tries=1)
    lost, waiting = await net.queue("server-2 lost"), await net.queue("server-1 waiting")

    operator("remove", "server-2")
    await distribute(net, operator, ["client-1"])

    assert await net.result(lost) == "discarded"
    assert not net.matching("client-1", f"sphinx: {waiting}: message discarded")
    with pytest.raises(Refused, match="unknown destination"):
        await net.queue("server-2 again")
