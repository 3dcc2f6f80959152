"""A Linux server's file of unfinished long messages."""

import shutil
from pathlib import Path

import pytest

from sphinxnet.node.parts import StoredParts
from sphinxnet.node.tally import Tally
from support import rounds

SAMPLE = Path(__file__).parents[1] / "fixtures/parts/server-1.parts"
SECRET = b"a secret reading"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "server-1.parts"


@pytest.fixture
def tally():
    return Tally()


@pytest.fixture
def net(make, path, tally, monkeypatch):
    """Its server stores each part as it comes."""
    stored, opened = StoredParts(path, tally), rounds.Node.open

    def keep_part(_node, message, part):
        stored.note(message, part)
        stored.write()

    def open_(node, entry):
        opened(node, entry)
        if entry.name == "server-1":
            stored.restore(node.engine)

    monkeypatch.setattr(rounds.Node, "keep_part", keep_part)
    monkeypatch.setattr(rounds.Node, "open", open_)
    made = make("rounds")
    made.answer = lambda _: b"ok"
    return made


def test_a_long_message_outlives_its_server_and_then_leaves_no_trace(net, path):
    assert not path.exists()
    sent = net.rig.send(SECRET * 80)
    for _ in range(2):
        net.rig.rounds(4, 500)
        assert SECRET in path.read_bytes()
        net.boot("server-1")
    assert net.results(sent)[0].answer == b"ok"
    assert net.received == [SECRET * 80]
    assert SECRET not in path.read_bytes()
    assert path.stat().st_mode & 0o077 == 0


def test_a_damaged_file_costs_only_the_messages_in_it(net, path, tally):
    sent = net.rig.send(SECRET * 80)
    net.rig.rounds(4, 500)
    path.write_bytes(bytes(range(256)) * 16)
    net.boot("server-1")
    assert not net.results(sent)[0].acknowledged
    assert net.ask(SECRET * 20).acknowledged
    assert (net.received, tally.counts["parts_failed"]) == ([SECRET * 20], 1)


def test_a_file_of_version_1_opens(path, tally):
    class Node:
        def restore_part(self, part):
            parts.append(part)
            return True

    parts = []
    shutil.copy(SAMPLE, path)
    StoredParts(path, tally).restore(Node())
    assert [part[16:] for part in parts] == [bytes([n]) * 112 for n in range(2)]
