"""Whole networks while routes wait."""

import contextlib
import shutil
import time
from dataclasses import replace

import pytest

import sphinxnet
from sphinxnet.keygen import AuthorityFolder, generate
from sphinxnet.model.plan import Plan
from sphinxnet.ports import free_base_port
from support import continuous, rounds
from support.wire import until

HOUR = 3600


def test_a_removed_sensor_is_out_at_once(binding):
    rig = rounds.Rig(binding, rounds.NODES | {"clients": 4}).ready()
    rig.publish(notice=b"soon", start=rig.round + 2 * HOUR)
    rig.publish(nodes=[node for node in rig.directory.nodes if node.name != "client-2"])
    rig.rounds(6)

    for name in "client-1", "client-2":
        with contextlib.suppress(sphinxnet.SphinxnetError):
            rig.send(name.encode(), name)
    rig.rounds(4)

    assert rig["server-1"].received == ["client-1"]
    assert rig["mix-1"].engine.directory.routes.serial == 1


def test_a_clock_serves_a_copy_of_what_its_program_has_loaded(binding):
    nodes = continuous.NODES | {"clocks": 1}
    rig = continuous.Rig(binding, nodes, refresh_s=60, delay_ms=10).boot_all()
    now = rig.unix_ms // 1000
    signed = rig.keyring.revise(now, start=now + 300).signed
    buffer = binding.ffi.new("uint8_t[]", signed)
    clock = rig["clock-1"].engine.pointer

    assert not binding.lib.sphinx_node_load_directory(clock, buffer, len(signed))
    binding.ffi.memmove(buffer, bytes(len(signed)), len(signed))
    rig.run(301)

    assert {node.engine.directory.routes.serial for node in rig.nodes.values()} == {2}


class Wired(contextlib.AsyncExitStack):
    """Mixes with a folder each. mix-1 runs, and routes wait in it."""

    def __init__(self, path):
        super().__init__()
        plan = Plan.parse({"nodes": rounds.NODES, "network": {"round_s": 2}})
        base_port = free_base_port(len(plan.members))
        members = [member.on_loopback(base_port) for member in plan.members]
        self.path, self.old = path, generate(members, plan.params, periods=40)
        self.new = self.old.revise(time.time(), notice=b"soon", start=time.time() + 2 * HOUR)

    async def start(self, name, keyring):
        folder = AuthorityFolder(self.path / name)
        folder.create(self.old)
        folder.directory_file.write_bytes(keyring.signed)
        shutil.rmtree(folder.path / "state", ignore_errors=True)
        return (await self.enter_async_context(sphinxnet.Node(folder.path, name)))._linux


@pytest.fixture
async def wired(tmp_path, clock):
    async with Wired(tmp_path) as wired:
        wired.first = await wired.start("mix-1", wired.old)
        assert wired.first.offer(wired.new.signed, "its operator")
        yield wired


async def test_a_mix_that_has_only_the_latest_gets_the_routes_in_force(wired):
    mix = await wired.start("mix-2", wired.new)

    await until(lambda: mix.directory.routes.serial == 1)
    assert (mix.directory.serial, mix.latest) == (2, wired.new.directory)
    assert (mix.folder.path / "state/mix-2.in-force").read_bytes() == wired.old.signed


async def test_so_does_one_whose_clock_was_ahead(wired):
    mix = await wired.start("mix-2", wired.old)
    await until(lambda: mix.node.next_directory)

    with mix.transaction():
        mix.node.set_time(time.time_ns() // 10**6 + 3 * HOUR * 1000)
        mix.node.step()
        assert mix.directory.routes.serial == 2
        mix.node.set_time(time.time_ns() // 10**6)

    await until(lambda: mix.directory.routes.serial == 1)


async def test_no_peer_brings_back_routes_that_are_not_in_force(wired, clock):
    mix, old, stranger = wired.first, wired.old.directory, Wired(wired.path).old
    usurped = replace(old.routes, authorities=stranger.directory.routes.authorities)

    def offer(signed):
        return mix.offer(signed, "a peer", in_force=True)

    assert not offer(old.signed) and not offer(wired.new.signed)
    clock.advance(3 * HOUR)
    mix._work()
    assert not offer(old.signed)
    clock.advance(-3 * HOUR)
    assert not offer(replace(old, routes=usurped).sign(stranger.authority))
    assert mix.directory.routes.serial == 2
    assert offer(old.signed)
