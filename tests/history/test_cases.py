"""Which fates of state/ cost a wait, and which do not."""

import shutil
import sqlite3
from dataclasses import replace
from pathlib import Path

import pytest

from sphinxnet import SphinxnetError
from sphinxnet.model import files
from sphinxnet.model.history import History
from sphinxnet.node.history import disk, seal, store

OLD = Path(__file__).parents[1] / "fixtures/state-v1"
"""Of a server with the rig's first keys, which has delivered the three messages in packets.bin."""
DAY_MS = 86_400_000


def served(machine, count=3):
    packets = [machine.packet() for _ in range(count)]
    assert all(machine.passes(packet) for packet in packets)
    return packets


def path(machine, suffix):
    return machine.folder.path / f"state/server-1.{suffix}"


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_a_sound_history_costs_no_wait(machine, ending):
    machine.start()
    packets = served(machine)
    getattr(machine, ending)()
    path(machine, "state").write_bytes(History(machine.entry.public_key).encode())

    machine.start()

    assert not any(map(machine.replays, packets))
    assert machine.drops == {"replay": 3}
    served(machine)


@pytest.mark.parametrize(("ending", "waits"), [("stop", False), ("kill", True)])
def test_only_a_closed_history_outlives_the_machine(machine, monkeypatch, ending, waits):
    machine.start()
    served(machine)
    getattr(machine, ending)()
    monkeypatch.setattr(seal, "boot_id", lambda: b"x" * 36)

    machine.start()

    assert machine.waits == waits


def test_a_blank_state_that_cannot_be_removed_counts_once(machine, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(store, "Store", refuse)
    machine.start()
    packets = served(machine)
    assert machine.tally.counts["history_failed"]
    machine.stop()

    machine.start()

    assert machine.waits
    assert not any(map(machine.replays, packets))


def test_a_node_that_can_write_nothing_does_not_start(machine):
    for place in machine.folder.seal_files(machine.rig.keyring.directory.find("server-1")):
        place.mkdir()

    with pytest.raises(SphinxnetError, match="cannot keep the node's history"):
        machine.start()


def test_a_seal_in_state_serves_when_keys_is_read_only(machine, monkeypatch):
    class Elsewhere(seal.Seal):
        def __init__(self, place):
            if place.parent.name == "keys":
                raise PermissionError(13, "Permission denied")
            super().__init__(place)

    monkeypatch.setattr(seal, "Seal", Elsewhere)
    machine.start()
    packets = served(machine)
    machine.kill()

    machine.start()

    assert not machine.waits
    assert not any(map(machine.replays, packets))


def test_a_log_that_is_cut_at_a_commit_is_noticed(machine):
    machine.start()
    served(machine)
    shorter = path(machine, "db-wal").read_bytes()
    packets = served(machine, 2)
    machine.kill()
    path(machine, "db-wal").write_bytes(shorter)

    machine.start()

    assert not any(map(machine.replays, packets))
    assert machine.drops == {"restarted": 2}


@pytest.mark.parametrize("fate", ["emptied before", "removed after"])
def test_no_second_delivery(machine, fate):
    if fate == "emptied before":
        path(machine, "state").write_bytes(b"")
    machine.start()
    machine.rig.run(70)
    assert machine.passes(machine.packet(b"once"))
    machine.kill()
    if fate == "removed after":
        shutil.rmtree(machine.folder.path / "state")

    machine.start()
    machine.rig.run(70)

    assert machine.passes(machine.packet(b"once"))
    assert machine.delivered == [b"once"]


def test_the_store_resumes_after_a_full_disk(machine, monkeypatch, caplog):
    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr(disk, "RETRY_S", 0)
    machine.start()
    with monkeypatch.context() as patch:
        patch.setattr(store.Store, "append", full)
        packets = served(machine)
    machine.history.commit()
    machine.kill()

    machine.start()

    assert "disk is full" in caplog.text and "is written again" in caplog.text
    assert not machine.waits
    assert not any(map(machine.replays, packets))


@pytest.mark.parametrize("restart", ["never", "while ahead", "afterwards"])
def test_a_clock_that_was_a_day_ahead(machine, restart):
    machine.start()
    packets = served(machine)
    machine.step_clock(DAY_MS)
    future = machine.rig.outsider.create(
        ["server-1"], epoch=machine.rig.outsider.epoch() + DAY_MS // 60_000
    )[0]
    assert machine.passes(future)
    if restart == "while ahead":
        machine.kill()
        shutil.rmtree(machine.folder.path / "state")
        machine.start()
    machine.step_clock(0)
    if restart == "afterwards":
        machine.kill()
        machine.start()

    assert not any(map(machine.replays, packets))
    machine.rig.run(70)
    served(machine)
    machine.rig.run(86_400 - 70)
    assert not machine.replays(future)


def test_an_older_directory_is_refused_without_any_state(machine):
    rig, first = machine.rig, machine.rig.keyring
    rig.use(replace(first, directory=replace(first.directory, serial=7)))
    machine.start()
    machine.stop()
    shutil.rmtree(machine.folder.path / "state")
    rig.use(first)

    with pytest.raises(SphinxnetError, match="has serial 1, but the node has accepted 7"):
        machine.start()


def test_a_new_key_keeps_the_delivered_ids(machine):
    rig = machine.rig
    machine.start()
    assert machine.passes(machine.packet(b"once"))
    machine.stop()
    directory, key = rig.keyring.directory, bytes(range(32))
    entry = replace(machine.entry, public_key=directory.suite.public_key(key))
    nodes = tuple(entry if node.id == entry.id else node for node in directory.nodes)
    keys = {**rig.keyring.keys, entry.name: key}
    rig.use(replace(rig.keyring, directory=replace(directory, nodes=nodes), keys=keys))
    History(entry.public_key).save(path(machine, "state"))

    machine.start()

    assert machine.passes(machine.packet(b"once"))
    assert machine.delivered == [b"once"]


@pytest.mark.parametrize("suffix", ["state", "journal"])
def test_files_of_version_1_migrate(machine, suffix):
    data, size = (OLD / "packets.bin").read_bytes(), machine.rig.params.packet_size
    packets = [data[start : start + size] for start in range(0, len(data), size)]
    path(machine, "state").unlink()
    shutil.copy(OLD / f"server-1.{suffix}", path(machine, suffix))

    for _ in range(2):
        machine.start()
        assert machine.waits == (suffix == "journal")  # nothing shows that a journal is whole
        assert not any(map(machine.replays, packets))
        assert machine.drops == {"replay" if suffix == "state" else "restarted": 3}
        assert not path(machine, suffix).exists()
        machine.kill()
    machine.start()
    machine.rig.run(70)
    assert machine.passes(machine.packet(b"old id2"))
    assert machine.delivered == []


@pytest.mark.parametrize("suffix", ["state", "journal", "db"])
def test_a_huge_file_is_not_read(machine, suffix):
    path(machine, "state").unlink()
    with path(machine, suffix).open("wb") as file:
        file.truncate(1 << 30)

    machine.start()

    assert machine.waits


def test_a_later_format_is_left_alone(machine):
    files.write(path(machine, "db"), b"")
    database = sqlite3.connect(path(machine, "db"))
    database.executescript("PRAGMA user_version = 2; CREATE TABLE log_v2 (x)")
    database.close()

    with pytest.raises(SphinxnetError, match="unknown format version 2"):
        machine.start()
