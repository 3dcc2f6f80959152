"""Three operators in separate folders follow docs/operating.md."""

import asyncio
import os
import signal
import time
from pathlib import Path

import pytest
from keys.manual import HOMES, Manual
from keys.tools import run

from sphinxnet.model.folder import Folder
from sphinxnet.model.seeds import Seeds
from sphinxnet.ports import free_base_port

ROUND_S = 3


def test_its_commands_do_what_it_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manual = Manual(7000, 7200)

    assert "Warning" not in manual.follow(3)
    told = manual.follow(3)

    directory = manual.directory
    assert not manual.blocks
    assert sorted(directory.authority_names) == ["alice", "carol", "dave"]
    assert [node.name for node in directory.cascade] == ["mix-a", "mix-d", "mix-c", "server"]
    assert not directory.get("yard")
    assert "THE AUTHORITIES CHANGE" in told
    for folder in directory.authority_names:
        assert "serial 5, 7 nodes: verified" in run("directory", "verify", folder)


@pytest.mark.slow
@pytest.mark.timeout(600)
async def test_the_network_follows_them_over_the_air(linux, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manual = Manual(free_base_port(9), 8 * ROUND_S, round_s=ROUND_S, key_period_s=2 * ROUND_S)

    async def start(name):
        await linux.console(name).start_linux(Path(HOMES.get(name, "alice")))

    async def gets_through(text):
        """A busy machine loses a round now and then."""
        results = []
        while "acknowledged" not in results and len(results) < 4:
            results.append(await linux.send(f"server {text}", "hall"))
        assert "acknowledged" in results
        assert text in linux.received("server")

    async def hand_out():
        os.kill(linux.nodes["gateway"].pid, signal.SIGHUP)
        await asyncio.sleep(manual.directory.routes.start + ROUND_S - time.time())

    manual.follow(3)
    await asyncio.gather(*map(start, manual.names))
    await linux.wait("hall", "sphinx: joined")
    await asyncio.sleep(ROUND_S)
    for text in ("one", "two", "three"):
        await gets_through(text)
    (seed,) = Seeds(Folder(Path("alice")), "mix-a").load().values()
    assert seed.period >= manual.directory.routes.first_period + 3

    manual.follow()
    await start("mix-d")
    await hand_out()
    await linux.nodes["mix-b"].stop()
    await gets_through("replaced")

    manual.follow()
    await hand_out()
    await linux.wait("yard", "sphinx: .*not a member")
    await gets_through("revoked")

    await linux.nodes["hall"].stop(signal.SIGKILL)
    manual.follow()
    await hand_out()
    for name in ("hall", "mix-a"):
        await linux.nodes[name].stop(signal.SIGKILL)
        await start(name)
    await linux.wait("hall", "sphinx: joined", count=2)
    await asyncio.sleep(2 * ROUND_S)
    await gets_through("renewed")
