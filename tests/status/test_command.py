"""`sphinxnet status` and `reload`, against nodes that run in this process."""

import asyncio
import json
import re
import socket
import stat

import pytest
from click.testing import CliRunner

from sphinxnet import Node, SphinxnetError
from sphinxnet.cli import main
from sphinxnet.keygen import AuthorityFolder, generate
from sphinxnet.model import control
from sphinxnet.model.plan import Plan
from sphinxnet.node import control as node_control
from support.services import free_port
from support.wire import until


async def sphinxnet(*words):
    return await asyncio.to_thread(CliRunner().invoke, main, list(map(str, words)))


async def kinds(folder, name):
    found = await sphinxnet("status", folder.path, name, "--json")
    return [problem["kind"] for problem in json.loads(found.stdout)["problems"]]


async def test_the_exit_status_says_well_wrong_or_no_answer(linux):
    linux.plan()
    path = linux.folder.path
    async with Node(path, "mix-1") as node:
        async with Node(path, "mix-2"), Node(path, "client-1"):
            for name in (), ("MIX-1",):
                well = await sphinxnet("status", path, *name)
                assert well.exit_code == 0 and well.stdout.startswith("OK       All is well.")
        gone = await sphinxnet("status", path)
        assert gone.exit_code == 2 and gone.stdout.startswith("CRITICAL mix-2 is not running.")
        assert "client-1" not in gone.stdout

        node._linux.command("sphinx stop")
        stopped = await sphinxnet("status", path, "mix-1", "--json")
        assert stopped.exit_code == 1
        assert json.loads(stopped.stdout)["verdict"] == "mix-1 is stopped."
    for words in (path,), (path, "mix-1"), (path, "../keys/x"), (path / "none",):
        silent = await sphinxnet("status", *words)
        assert (silent.exit_code, silent.stdout) == (2, "") and "runs from" in silent.stderr


async def test_the_socket_is_private_and_outlives_callers_and_its_file(rounds_folder, monkeypatch):
    monkeypatch.setattr(node_control, "_CHECK_S", 0.01)
    path = rounds_folder.socket_file("mix-1")
    async with Node(rounds_folder.path, "mix-1"):
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        with socket.socket(socket.AF_UNIX) as mute, control.short_path(path) as short:
            mute.connect(short)
            with pytest.raises(SphinxnetError, match="does not know this request"):
                await asyncio.to_thread(control.ask, rounds_folder, "mix-1", "other")
        path.unlink()
        await until(path.exists)
        assert (await sphinxnet("status", rounds_folder.path, "mix-1")).stdout
    assert not path.exists()


async def test_a_node_that_was_killed_or_hangs_does_not_answer(rounds_folder, monkeypatch):
    monkeypatch.setattr(control, "_PATIENCE_S", 0.05)
    with socket.socket(socket.AF_UNIX) as left:
        with control.short_path(rounds_folder.socket_file("mix-1")) as short:
            left.bind(short)
        killed = await sphinxnet("status", rounds_folder.path, "mix-1")
        left.listen()
        hung = await sphinxnet("status", rounds_folder.path, "mix-1")
    assert killed.exit_code == 2 and "mix-1 has ended" in killed.stderr
    assert hung.exit_code == 2 and "mix-1 has not answered" in hung.stderr
    monkeypatch.undo()
    async with Node(rounds_folder.path, "mix-1"):
        assert (await sphinxnet("status", rounds_folder.path, "mix-1")).exit_code != 2


async def test_a_reload_fails_if_the_directory_is_refused(rounds_folder):
    path, file = rounds_folder.path, rounds_folder.directory_file
    async with Node(path, "mix-1"):
        good = file.read_bytes()
        file.write_bytes(good[:-40])
        refused = await sphinxnet("reload", path, "mix-1")
        assert refused.exit_code == 1 and "mix-1: directory refused: " in refused.stderr
        assert "directory_refused" in await kinds(rounds_folder, "mix-1")
        file.write_bytes(good)
        taken = await sphinxnet("reload", path)
        assert (taken.exit_code, taken.stdout) == (0, "mix-1 has directory 1\n")
        assert "directory_refused" not in await kinds(rounds_folder, "mix-1")
    assert (await sphinxnet("reload", path, "mix-1")).exit_code == 2


async def test_a_seed_that_pending_routes_need_is_missed_at_once(
    rounds_folder, monkeypatch, caplog
):
    monkeypatch.setattr("sphinxnet.node.rounds.expiry._CHECK_S", 0.01)
    path, old = rounds_folder.path, set(rounds_folder.seed_files("mix-2"))
    async with Node(path, "mix-2") as node:
        assert (await sphinxnet("directory", "renew", path, "--start", "+5h")).exit_code == 0
        (seed,) = set(rounds_folder.seed_files("mix-2")) - old
        aside = seed.rename(path / "aside")
        assert node.reload()
        assert (await kinds(rounds_folder, "mix-2"))[0] == "seed_missing"
        assert node.stats()["keys_left_s"] <= 6 * 3600
        aside.rename(seed)
        await until(lambda: node.stats()["keys_left_s"] > 300 * 86_400)
        assert "seed_missing" not in await kinds(rounds_folder, "mix-2")
    assert caplog.text.count("which directory 2 names") == 1


@pytest.mark.parametrize(
    ("name", "network", "peer"),
    [("server-1", {"routing": "free"}, "mix-1"), ("gateway-1", {"round_s": 60}, "mix-1")],
)
async def test_a_node_that_can_reach_nobody_does_not_start(tmp_path, name, network, peer):
    plan = Plan.parse({"nodes": {"clients": 2, "mixes": 2, "servers": 1}, "network": network})
    AuthorityFolder(tmp_path).create(generate(plan.members, plan.params))
    with pytest.raises(SphinxnetError, match=f"{name} cannot reach {peer}, whose address is link"):
        async with Node(tmp_path, name, listen=f"127.0.0.1:{free_port()}"):
            pass


async def test_a_server_tells_of_its_service_and_its_spool(linux):
    linux.plan()
    path = linux.folder.path
    await linux.start("server-1", "--forward", f"http://127.0.0.1:{free_port()}/")
    async with Node(path, "mix-1"), Node(path, "mix-2"), Node(path, "client-1") as client:
        await client.send("server-1", b"hello")
        found = await sphinxnet("status", path)
    assert found.exit_code == 1
    assert "server-1: its service takes nothing: Connection refused." in found.stdout
    assert re.search(r"Spool +(server-1: )?1 message, the oldest for", found.stdout)
