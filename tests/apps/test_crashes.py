"""What a Linux node remembers after its process is killed."""

import asyncio
import logging
import signal
import socket
from dataclasses import replace

import pytest

from sphinxnet import SphinxnetError
from sphinxnet.model import files
from sphinxnet.model.history import History
from sphinxnet.node import journal
from support.outsider import Outsider

KEY = bytes(32)


async def test_a_killed_mix_refuses_replays_and_serves_at_once(linux):
    linux.plan()
    outsider, peer = Outsider(linux.keyring), linux.peer("client-1")
    seen = []
    for _ in range(3):
        await linux.start("mix-1")
        assert linux.lines["mix-1"][-1] == "sphinx: started as mix-1"
        for packet in seen:
            await peer.send("mix-1", packet)
        seen.append(outsider.create(["mix-1"])[0])
        await peer.send("mix-1", seen[-1])

        assert await peer.packet() == outsider.unwrap("mix-1", seen[-1]).packet
        stats = await linux.nodes["mix-1"].stats()
        assert (stats["forwarded"], stats["drop_replay"]) == (1, len(seen) - 1)
        await linux.nodes["mix-1"].stop(signal.SIGKILL)


async def test_a_killed_server_delivers_a_retransmission_no_second_time(linux, run_nodes):
    linux.plan(answer_ms=600_000, timeout_ms=300, tries=32)
    client = await run_nodes("mix-1", "mix-2", "client-1")
    with socket.socket(type=socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        await linux.start("server-1", "--forward", f"127.0.0.1:{silent.getsockname()[1]}")
        sending = asyncio.create_task(client.send("server-1", b"once"))
        await linux.wait_for_stat("server-1", "delivered")
        await linux.nodes["server-1"].stop(signal.SIGKILL)
    server = await run_nodes("server-1")

    assert await sending == b""
    assert server.stats()["delivered"] == 0 < server.stats()["copies"]


def test_a_journal_adds_up(tmp_path):
    path, first = tmp_path / "journal", History(KEY, 9, 3, ((1,), (2,)), (b"first..",))
    journal.begin(path, first)
    journal.append(path, replace(first, tags=((), (3,)), ids=()))
    journal.append(path, replace(first, tags=((4,), ()), ids=(b"second.",)))

    assert journal.read(path, KEY) == History(KEY, 9, 3, ((1, 4), (2, 3)), (b"first..", b"second."))
    with pytest.raises(SphinxnetError, match="another key"):
        journal.read(path, b"\1" * 32)


def test_a_damaged_journal_is_refused(tmp_path):
    path = tmp_path / "journal"
    journal.begin(path, History(KEY, 9, 3, ((1,), (2,))))
    good = path.read_bytes()
    flipped = [good[:n] + bytes([good[n] ^ 0x24]) + good[n + 1 :] for n in range(len(good))]

    for contents in [*flipped, *(good[:n] for n in range(len(good))), good + b"\0"]:
        path.write_bytes(contents)
        with pytest.raises(SphinxnetError):
            journal.read(path, KEY)


async def test_a_journal_proves_nothing_after_the_machine_has_restarted(
    linux, run_nodes, tmp_path, monkeypatch, caplog
):
    linux.plan()
    entry = linux.directory.find("mix-1")
    history = History.take(linux.folder.state_file(entry), entry.public_key)
    journal.begin(linux.folder.journal_file(entry), history)
    (tmp_path / "boot_id").write_text("another")
    monkeypatch.setattr(journal, "_BOOT_ID", tmp_path / "boot_id")
    caplog.set_level(logging.INFO, "sphinxnet")

    await run_nodes("mix-1")

    assert "before the machine restarted" in caplog.text
    assert "started as mix-1, refusing packets" in caplog.text


@pytest.mark.parametrize("removable", [True, False])
async def test_no_outdated_journal_stays_behind_a_running_node(
    linux, run_nodes, monkeypatch, caplog, until, removable
):
    def fail(*_):
        raise SphinxnetError("the disk has failed")

    linux.plan(epoch_s=86_400, link_tries=1)
    mix = await run_nodes("mix-1")
    monkeypatch.setattr(journal, "append", fail)
    if not removable:
        monkeypatch.setattr(files, "remove", fail)
    peer = linux.peer("client-1")

    await peer.send_once("mix-1", Outsider(linux.keyring).create(["mix-1"])[0])

    if removable:
        await peer.packet()
        assert not list(linux.folder.path.glob("state/*.journal"))
        assert "a crash would now lose" in caplog.text
    else:
        await until(lambda: "the node stops" in caplog.text)
        assert (mix.stats()["transmitted"], mix.stats()["drop_stopped"]) == (0, 1)
