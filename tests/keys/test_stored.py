"""Files that earlier releases wrote, and the upgrade of a running network of version 1.

The fixtures' node keys come from random.Random(1) and Random(2), and their authorities' private
keys are the numbers 1 and 2.
"""

import asyncio
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

from keys.tools import Operator, version_1

from sphinxnet.keygen import generate
from sphinxnet.model import control, pem
from sphinxnet.model.directory import NEVER, Form, Trust
from sphinxnet.model.plan import Plan
from sphinxnet.model.seeds import Seeds
from sphinxnet.model.suites import P256, X25519
from sphinxnet.provision import bring_up_to_date, give_key, give_time
from sphinxnet.tasks import all_of

ROOT = Path(__file__).parents[2]
NODES = {"clients": 1, "mixes": 2, "servers": 1, "clocks": 1}


def copy_of(version, operator, authority):
    shutil.copytree(ROOT / f"tests/fixtures/directory-v{version}", operator.path)
    pem.write(operator.folder.authority_key_file, P256.wrap(authority.to_bytes(32)))


def compiles(source):
    command = ["gcc", "-fsyntax-only", "-Wall", "-Wextra", "-Werror", source]
    return subprocess.run([*command, f"-I{ROOT}/modules/pki/include"]).returncode == 0


def test_version_1_is_read_and_upgraded_by_the_first_change(operator):
    copy_of(1, operator, 1)
    old = operator.folder.directory()
    assert "verified" in operator("verify")
    assert "Version 1" in operator("show")

    told = operator("add", "extra", "--roles", "client")

    new = operator.folder.directory()
    assert "now has version 2" in told and "give this directory to every node" in told
    assert (new.serial, new.routes.serial, new.routes.start, new.routes.expires) == (2, 2, 0, NEVER)
    assert (new.network_id, new.params, new.nodes[:-1]) == (old.network_id, old.params, old.nodes)
    assert "verified" in operator("verify")
    assert compiles(operator.folder.source_file)
    assert "It expires at" in operator("renew", "--days", 40)
    assert "It does not expire" in operator("renew", "--forever")
    assert "expire" not in operator("renew")
    assert "refresh_s changes from 0 to 3600" in operator("upgrade")
    assert "to a clock" in operator("set", "delay_ms=9000")
    longer = operator.folder.directory().params
    assert longer.timeout_ms > old.params.timeout_ms and longer.epoch_s > old.params.epoch_s
    operator("set", "delay_ms=1")
    assert operator.folder.directory().params.epoch_s == longer.epoch_s


def keys_of_version_1():
    plan = Plan.parse({"nodes": NODES})
    return generate(plan.members, plan.params, random.Random(1).randbytes).keys


async def test_the_c_of_version_1_makes_a_node_that_takes_version_2(
    operator, device, link_device, tmp_path
):
    copy_of(1, operator, 1)
    device.image = link_device(tmp_path / "image", operator.folder.source_file)
    await device.boot()
    await give_key(device, keys_of_version_1()["mix-1"], unused=True)
    await give_time(device)
    assert (await device.ask("start", "started as")).startswith("mix-1")

    operator("set", "tries=3")

    assert await bring_up_to_date(operator.folder, device) == "sphinx: started as mix-1"
    assert "serial 2," in await device.ask("pki", "directory")


async def test_a_board_with_version_1_is_provisioned_with_version_2(operator, device):
    copy_of(1, operator, 1)
    operator.folder.write_key("mix-1", X25519, keys_of_version_1()["mix-1"])

    for serial in (1, 2):
        assert await bring_up_to_date(operator.folder, device) == "sphinx: started as mix-1"
        assert f"serial {serial}," in await device.ask("pki", "directory")
        operator("rekey", "client-1")


def test_version_2_is_read(operator, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1_800_000_000)
    copy_of(2, operator, 2)
    directory = operator.folder.directory()
    mix, routes = directory.find("mix-1"), directory.routes

    assert (directory.serial, len(directory.chain), routes.notice) == (3, 1, b"interval=30")
    assert (mix.place, directory.authority_names) == ("mix-1.example.org:61621", ("alice", "bob"))
    last = routes.first_period + 2
    assert Seeds(operator.folder, mix).private_key(last, directory.key_set(last)[0])
    extract = (operator.path / "extract.cbor").read_bytes()
    trust = Trust(routes.authorities.digest)
    assert trust.read(extract, Form.EXTRACT) == directory.extract(directory.find("client-1"))

    told = operator("sign", "--yes", "--operator", operator.path / "public.json")
    assert "The notice is 'interval=60'" in told
    assert "The keys of mix-1 are those" in told
    assert "serial 4" in operator("accept")
    assert compiles(operator.folder.source_file)


async def test_a_running_network_upgrades_in_the_documented_order(linux, monkeypatch):
    await linux.up(NODES, without=["client-1", "mix-1", "mix-2", "server-1", "clock-1"])
    linux.folder.directory_file.write_bytes(version_1(linux.directory, linux.keyring.authority))
    await all_of(linux.start(node.name) for node in linux.directory.nodes)
    operator = Operator(linux.folder.path)
    monkeypatch.setattr(control, "running", lambda _: [])  # as if each had a machine of its own

    async def has(name, serial):
        while (
            f"serial {serial},"
            not in (await linux.nodes[name].command("sphinx pki", "sphinx: directory: .*"))[0]
        ):
            await asyncio.sleep(0.1)

    operator("upgrade", "--refresh-s", 1)
    for name in ("clock-1", "mix-1", "client-1", "server-1", "mix-2"):
        os.kill(linux.nodes[name].pid, signal.SIGHUP)
        await has(name, 2)
        assert await linux.send(f"server-1 {name}") == "acknowledged"

    operator("notice", "over the air")
    os.kill(linux.nodes["clock-1"].pid, signal.SIGHUP)
    for name in linux.nodes:
        await has(name, 3)
    assert await linux.send("server-1 last") == "acknowledged"
    assert len(linux.received()) == 6
    assert all(len(linux.matching(name, "sphinx: started")) == 1 for name in linux.nodes)
