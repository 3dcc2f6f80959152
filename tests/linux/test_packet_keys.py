"""When a mix erases its seeds, and what a bad file beside them does."""

import asyncio
import threading
from types import SimpleNamespace

import pytest

from sphinxnet import SphinxnetError
from sphinxnet.keygen import AuthorityFolder, generate
from sphinxnet.model import files
from sphinxnet.model.plan import Plan
from sphinxnet.node.rounds import packet_keys
from sphinxnet.node.rounds.packet_keys import PacketKeys
from sphinxnet.node.status.journal import Journal
from support import rounds
from support.wire import until

DAY_S = 86400
FIRST = 20_000


class Mix:
    def __init__(self, path):
        plan = Plan.parse({"nodes": rounds.NODES, "network": {"round_s": 2}})
        keyring = generate(plan.members, plan.params, now=FIRST * DAY_S, periods=40)
        self.folder, self.directory = AuthorityFolder(path / "net"), keyring.directory
        self.folder.create(keyring)
        self.entry = self.directory.find("mix-1")
        self.journal, self.warnings, self.running_s = Journal(), [], 0
        self.stepped_s = 0
        self.tally = SimpleNamespace(warn=lambda _, text: self.warnings.append(text))
        self.keys = PacketKeys(self)

    async def open_round(self, period):
        assert self.keys.private_key(self.directory, period)
        self.keys.erase_before(period, self.directory)
        await until(lambda: not self.keys._due)
        await asyncio.wrap_future(self.keys._thread.submit(int))

    def restart(self):
        self.keys.close()
        self.keys = PacketKeys(self)

    def has_key_of(self, period):
        try:
            return bool(PacketKeys(self).private_key(self.directory, period))
        except SphinxnetError:
            return False


@pytest.fixture
async def mix(tmp_path, monkeypatch):
    monkeypatch.setattr(packet_keys, "ERASE_AFTER_S", 0)
    clocks = SimpleNamespace(monotonic=lambda: 0, time=lambda: 0)
    monkeypatch.setattr(packet_keys, "time", clocks)
    mix = Mix(tmp_path)
    clocks.monotonic, clocks.time = lambda: mix.running_s, lambda: mix.running_s + mix.stepped_s
    yield mix
    mix.keys.close()


async def test_the_next_period_erases_the_last(mix):
    await mix.open_round(FIRST)
    assert mix.has_key_of(FIRST)
    await mix.open_round(FIRST + 1)
    assert not mix.has_key_of(FIRST) and mix.has_key_of(FIRST + 1)


async def test_a_disk_that_is_stuck_in_erasing_holds_up_no_key(mix, monkeypatch):
    stuck, free, shred = threading.Event(), threading.Event(), files.shred

    def slow_shred(*arguments):
        stuck.set()
        assert free.wait(60)
        shred(*arguments)

    monkeypatch.setattr(files, "shred", slow_shred)
    mix.keys.erase_before(FIRST + 1, mix.directory)
    await until(stuck.is_set)
    assert mix.keys.private_key(mix.directory, FIRST + 1)
    free.set()
    mix.restart()
    assert not mix.has_key_of(FIRST)


async def test_a_clock_that_is_far_ahead_for_a_while_destroys_nothing(mix):
    for _ in range(3):
        await mix.open_round(FIRST + 30)
        mix.running_s += DAY_S // 2
        await mix.open_round(FIRST + 30)
        await mix.open_round(FIRST)
    assert mix.has_key_of(FIRST)


async def test_nor_does_one_that_steps_a_single_day_ahead(mix):
    await mix.open_round(FIRST)
    mix.stepped_s = DAY_S
    for _ in range(2):
        await mix.open_round(FIRST + 1)
        await mix.open_round(FIRST + 1)
        mix.restart()
    assert mix.has_key_of(FIRST)

    mix.stepped_s = 0
    await mix.open_round(FIRST)
    await mix.open_round(FIRST + 1)
    assert not mix.has_key_of(FIRST)


@pytest.mark.parametrize("restarts", [False, True])
async def test_after_a_skip_it_erases_when_it_has_run_for_a_period(mix, restarts):
    for _ in range(4):
        await mix.open_round(FIRST + 2)
        assert mix.has_key_of(FIRST)
        mix.running_s += DAY_S // 4
        if restarts:
            mix.restart()
            mix.running_s += 10 * DAY_S  # while it is down
    await mix.open_round(FIRST + 2)
    assert not mix.has_key_of(FIRST + 1)
    assert not list(mix.folder.path.glob("state/*.skip"))


async def test_a_seed_that_is_damaged_in_mid_period_costs_no_round_of_it(mix):
    await mix.open_round(FIRST)
    (path,) = mix.folder.seed_files("mix-1")
    path.write_bytes(b"")
    await mix.open_round(FIRST)
    await until(lambda: mix.warnings)
    assert f"{path} is damaged" in mix.warnings[0]
    with pytest.raises(SphinxnetError, match=f"{path} is damaged"):
        mix.keys.private_key(mix.directory, FIRST + 1)
