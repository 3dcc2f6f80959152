"""A Linux node's directories, as a state machine over loads, restarts, full disks and clocks."""

import os
import time

import pytest
from pending.changes import NAME, Authority, expected_names

from sphinxnet import SphinxnetError
from sphinxnet.keygen import AuthorityFolder
from sphinxnet.model import files
from sphinxnet.node import kept
from sphinxnet.node.history import seal
from sphinxnet.node.linux import LinuxNode
from sphinxnet.node.tally import Tally
from sphinxnet.ports import free_base_port

HOUR = 3600


class Walk:
    def __init__(self, path, clock, monkeypatch, seed):
        self.clock, self.full = clock, False
        self.authority = Authority(seed, time.time(), free_base_port(5))
        self.folder = AuthorityFolder(path / "net")
        self.folder.create(self.authority.keyring)
        self.in_force = self.latest = self.authority.latest
        """What the node should have."""
        self.unsaved = False
        write = files.write

        def write_if_room(*arguments, **options):
            if self.full:
                raise SphinxnetError("cannot write: No space left on device")
            write(*arguments, **options)

        monkeypatch.setattr(files, "write", write_if_room)
        monkeypatch.setattr(kept, "RETRY_S", 0)
        monkeypatch.setattr(seal, "SPARES", 16)
        monkeypatch.setattr(os, "fsync", lambda _: None)
        monkeypatch.setattr(os, "fdatasync", lambda _: None)
        self.start()

    def start(self):
        self.node = LinuxNode(self.folder, NAME, lambda *_: None, Tally())
        self.node.start()

    def check(self):
        self.node._work()
        self.unsaved &= self.full
        if self.latest.routes.start <= time.time():
            self.in_force = self.latest
        directory = self.node.directory
        assert self.node.node.running and self.node.latest == self.latest
        assert (directory.serial, directory.routes) == (self.latest.serial, self.in_force.routes)
        assert {n.name for n in directory.nodes} == expected_names(self.in_force, self.latest)

    def hand_over(self):
        self.latest, self.unsaved = self.authority.latest, self.full
        way = self.authority.draw.choice(["reload", "peer", "restart"])
        if way == "peer":
            assert self.node.offer(self.latest.signed, "a peer")
            return
        self.folder.directory_file.write_bytes(self.latest.signed)
        if way == "restart" and not self.full:
            self.restart()
        else:
            assert self.node.reload()

    def new_members(self):
        self.authority.change_members(time.time())
        self.hand_over()

    def new_routes(self):
        self.authority.change_routes(time.time(), self.authority.draw.choice([0, HOUR, 3 * HOUR]))
        self.hand_over()

    def bad_load(self):
        older = [directory.signed for directory in self.authority.issued[:-1]]
        with self.node.transaction(), pytest.raises(SphinxnetError, match="refused"):
            self.node.node.load(self.authority.draw.choice([*older, b"\x80"]))

    def restart(self):
        if not self.unsaved:
            self.node.shut_down()
            self.start()

    def time_passes(self):
        self.clock.advance(HOUR + 1)

    def clock_is_ahead_for_a_moment(self):
        self.clock.advance(30 * 24 * HOUR)
        self.check()
        self.clock.advance(-30 * 24 * HOUR)

    def clock_is_behind_for_a_moment(self):
        self.clock.advance(-24 * HOUR)
        self.restart()
        self.check()
        self.clock.advance(24 * HOUR)

    def disk_fills_or_empties(self):
        self.full = not self.full


STEPS = (
    *(Walk.new_members, Walk.new_routes, Walk.restart) * 2,
    *(Walk.bad_load, Walk.time_passes, Walk.disk_fills_or_empties),
    *(Walk.clock_is_ahead_for_a_moment, Walk.clock_is_behind_for_a_moment),
)


@pytest.fixture
async def walk(request, tmp_path, clock, monkeypatch):
    walk = Walk(tmp_path, clock, monkeypatch, getattr(request, "param", 0))
    yield walk
    walk.node.shut_down()


@pytest.mark.parametrize("walk", range(6), indirect=True)
async def test_it_has_the_latest_members_and_the_routes_in_force(walk):
    for _ in range(60):
        walk.authority.draw.choice(STEPS)(walk)
        walk.check()


async def test_members_that_could_not_be_saved_are_not_forgotten_by_a_restart(walk):
    walk.full = True
    walk.authority.change_routes(time.time(), HOUR)
    assert walk.node.offer(walk.authority.latest.signed, "a peer")
    assert walk.node.stats()["history_failed"]
    walk.node.shut_down()

    with pytest.raises(SphinxnetError, match="give it the latest directory"):
        walk.start()


async def test_a_new_node_takes_the_routes_in_force_from_its_folder(walk):
    walk.node.shut_down()
    for path in (*walk.folder.path.glob("state/*"), *walk.folder.path.glob("keys/*.seal")):
        path.unlink()
    walk.authority.change_routes(time.time(), HOUR)
    walk.latest = walk.authority.latest
    walk.folder.directory_file.write_bytes(walk.latest.signed)
    walk.folder.in_force_file.write_bytes(walk.in_force.signed)

    walk.start()

    walk.check()
    assert walk.node.directory.routes.serial == 1
