"""Three operators in separate folders follow docs/guides/office.md."""

import asyncio
import shutil
import signal
import time
from pathlib import Path

import pytest
from keys.tools import run

from sphinxnet.model.folder import Folder
from sphinxnet.model.seeds import Seeds
from sphinxnet.ports import free_base_port
from sphinxnet.tasks import all_of
from support.manual import HOMES, Manual

ROUND_S = 4
TIMES = {"lead_s": 8 * ROUND_S, "round_s": ROUND_S, "key_period_s": 2 * ROUND_S}


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_its_commands_do_what_it_says():
    manual = Manual(7000, lead_s=7200, floors=True)

    assert "Warning" not in manual.follow(3)
    told = ""
    for _ in range(3):
        told += manual.follow()
        for folder in ("carol", "dave"):  # as their mixes would
            shutil.copy("alice/directory.cbor", f"{folder}/state/mix.directory")

    directory = manual.directory
    assert not manual.blocks
    assert sorted(directory.authority_names) == ["alice", "carol", "dave"]
    assert [node.name for node in directory.cascade] == ["mix-a", "mix-d", "mix-c", "server-1"]
    assert not directory.get("floor-2-7")
    assert "THE AUTHORITIES CHANGE" in told
    for folder in directory.authority_names:
        assert "serial 5, 35 nodes: verified" in run("directory", "verify", folder)


async def start(net, name):
    await net.console(name).stop(signal.SIGKILL)
    await net.console(name).start_linux(Path(HOMES.get(name, "alice")))


async def walk(net, manual, *, set_up, reboot, gets_through):
    """Nobody touches the sensor `hall` after it is set up, but to cut its power."""

    async def change_over():
        await asyncio.sleep(manual.directory.routes.start + 2 * ROUND_S - time.time())

    manual.follow(3)
    await all_of(start(net, name) for name in manual.names if name != "hall")
    await set_up()
    for _ in range(3):
        await gets_through()
    (seed,) = Seeds(Folder(Path("alice")), "mix-a").load().values()
    assert seed.period >= manual.directory.routes.first_period + 2

    manual.follow()  # Dave for Bob
    await start(net, "mix-d")
    await change_over()
    await net.nodes["mix-b"].stop()
    await gets_through()
    await reboot()
    await gets_through()

    manual.follow()  # without yard
    await change_over()
    await net.wait("yard", "sphinx: not joined: the network does not know this node")

    await net.nodes["hall"].stop(signal.SIGKILL)
    manual.follow()  # new packet keys, signed by the new authorities, while hall is off
    await change_over()
    await start(net, "mix-a")
    await reboot()
    await gets_through()


@pytest.mark.slow
@pytest.mark.timeout(600)
async def test_linux_nodes_follow_them_over_the_air(linux, monkeypatch):
    monkeypatch.setattr("support.networks.PATIENCE_S", 30 * ROUND_S)

    async def boot():
        joins = len(linux.matching("hall", "sphinx: joined"))
        await start(linux, "hall")
        await linux.wait("hall", "sphinx: joined", joins + 1)

    async def gets_through():
        """A busy machine loses a reply now and then."""
        before, result = len(linux.received()), r"sphinx: \w+: message (acknowledged|discarded)"
        for _ in range(3):
            count = len(linux.matching("hall", result))
            await linux.nodes["hall"].write("sphinx send server-1 hello")
            if (await linux.wait("hall", result, count + 1))[1] == "acknowledged":
                break
        assert len(linux.received()) > before

    manual = Manual(free_base_port(9), **TIMES)
    await walk(linux, manual, set_up=boot, reboot=boot, gets_through=gets_through)


@pytest.mark.slow
@pytest.mark.timeout(600)
async def test_so_does_a_sensor_on_riot(office, monkeypatch):
    monkeypatch.setattr("support.networks.PATIENCE_S", 30 * ROUND_S)
    office.folder = Folder(Path("alice"))
    await office.open_radio()

    await walk(
        office,
        Manual(7000, radios=["hall"], **TIMES),
        set_up=lambda: office.provision("hall"),
        reboot=lambda: office.boot("hall"),
        gets_through=lambda: office.acknowledged("hall"),
    )
