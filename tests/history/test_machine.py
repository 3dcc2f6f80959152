"""Seeded walks over kills, damage, full disks, copies and clock steps."""

import random
import sqlite3

import pytest

from sphinxnet.node.history import disk, seal, store


class Walk:
    """Whatever is done to state/, no packet passes twice and no message is delivered twice."""

    def __init__(self, machine, monkeypatch, seed):
        self.machine, self.patch, self.random = machine, monkeypatch, random.Random(seed)
        self.passed, self.messages = [], []
        self.copies = [self.state()]
        self.disk_full = False
        append = store.Store.append

        def append_if_room(*arguments):
            if self.disk_full:
                raise sqlite3.OperationalError("database or disk is full")
            append(*arguments)

        monkeypatch.setattr(store.Store, "append", append_if_room)
        monkeypatch.setattr(disk, "RETRY_S", 0)
        monkeypatch.setattr(disk, "_COMPACT_BYTES", 200)

    def state(self):
        return {p: data for p, data in self.machine.snapshot().items() if p.parent.name == "state"}

    def offer(self, message):
        packet = self.machine.packet(message)
        if passed := self.machine.passes(packet):
            self.passed.append(packet)
        return passed

    def new_message(self):
        self.messages.append(self.random.randbytes(7))
        return self.offer(self.messages[-1])

    def copy_of_a_message(self):
        if self.messages:
            self.offer(self.random.choice(self.messages))

    def wait(self):
        self.machine.rig.run(self.random.choice([1, 20, 75]))

    def step_clock(self):
        self.machine.step_clock(
            1000 * self.random.choice([0, 0, 0, 8, -8, 70, -70, 86_400, -86_400])
        )

    def fill_or_free_disk(self):
        self.disk_full = not self.disk_full

    def back_up(self):
        self.copies.append(self.state())

    def restart(self):
        ending = self.random.choice(["stop", "kill", "power cut"])
        self.machine.stop() if ending == "stop" else self.machine.kill()
        if ending == "power cut":
            boot = self.random.randbytes(36)
            self.patch.setattr(seal, "boot_id", lambda: boot)
        self.random.choice([list, list, self.damage, self.copy_over, self.replace_all])()
        self.machine.start()

    def damage(self):
        for path, data in self.state().items():
            at = self.random.randrange(len(data) + 1)
            frame = 32 + (4096 + 24) * self.random.randrange(8)  # where a commit ends
            flipped = data[:at] + bytes(b ^ 0x10 for b in data[at : at + 1]) + data[at + 1 :]
            path.write_bytes(self.random.choice([data, b"", data[:at], data[:frame], flipped]))

    def copy_over(self):
        for path, data in self.random.choice(self.copies).items():
            path.write_bytes(data)

    def replace_all(self):
        for path in self.state():
            path.unlink()
        self.random.choice([list, self.copy_over])()

    def check(self):
        for packet in self.passed[-2:] + self.random.sample(self.passed, min(3, len(self.passed))):
            assert not self.machine.replays(packet)
        assert len(set(self.machine.delivered)) == len(self.machine.delivered)


@pytest.mark.parametrize("seed", range(12))
def test_a_walk(machine, monkeypatch, seed):
    walk = Walk(machine, monkeypatch, seed)
    machine.start()
    actions = [walk.new_message] * 4 + [walk.copy_of_a_message, walk.wait, walk.restart] * 2
    actions += [walk.step_clock, walk.fill_or_free_disk, walk.back_up]

    for _ in range(70):
        walk.random.choice(actions)()
        walk.check()

    walk.disk_full = False
    machine.step_clock(0)
    machine.passes(bytes(machine.rig.params.packet_size))
    machine.rig.run(machine.rig.params.epoch_s + machine.rig.params.skew_s)
    assert walk.new_message()
    machine.kill()
    machine.start()
    assert walk.new_message()
    walk.check()
