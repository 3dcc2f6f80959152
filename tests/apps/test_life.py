"""A node serves, or exits with an error. Nothing that happens to its streams stops it."""

import asyncio
import contextlib
import fcntl
import os
import signal
import socket
import sys
from dataclasses import replace
from subprocess import DEVNULL, PIPE

import pytest

from sphinxnet import NoAnswer, Node, SphinxnetError
from sphinxnet.node import streams
from sphinxnet.node.history import seal
from sphinxnet.node.tally import Tally
from support.outsider import Outsider


@contextlib.asynccontextmanager
async def process(linux, name, shell='exec "$@"', **pipes):
    node = (sys.executable, "-m", "sphinxnet", "node", linux.folder.path, name)
    child = await asyncio.create_subprocess_exec("sh", "-c", shell, "-", *node, **pipes)
    try:
        yield child
    finally:
        if child.returncode is None:
            child.kill()
        await child.wait()


def publish(linux, **changes):
    """The next directory, with these changes to mix-1's entry."""
    nodes = [replace(n, **changes) if n.name == "mix-1" else n for n in linux.directory.nodes]
    linux.folder.directory_file.write_bytes(linux.keyring.revise(0, nodes=nodes).signed)


async def test_an_unread_pipe_neither_freezes_it_nor_keeps_it_from_stopping(linux, run_nodes):
    linux.plan(delay_ms=1)
    client = await run_nodes("mix-1", "mix-2", "client-1")
    reading, writing = os.pipe()
    fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, 4096)

    async with process(linux, "server-1", stdin=DEVNULL, stdout=writing, stderr=writing) as child:
        assert b"started" in await asyncio.to_thread(os.read, reading, 100)
        await asyncio.gather(*(client.send("server-1", bytes(128)) for _ in range(30)))
        child.terminate()
        assert await child.wait() == 0
    os.close(reading)
    os.close(writing)


async def test_closed_streams_do_not_become_its_files(linux, run_nodes):
    linux.plan(delay_ms=1, timeout_ms=500, tries=32)
    client = await run_nodes("mix-1", "mix-2", "client-1")

    async with process(linux, "server-1", 'exec "$@" <&- >&- 2>&-') as child:
        await client.send("server-1", b"hello")
        assert {os.path.realpath(f"/proc/{child.pid}/fd/{n}") for n in range(3)} == {os.devnull}
        child.terminate()
        assert await child.wait() == 0


def test_a_full_backlog_is_counted(monkeypatch):
    monkeypatch.setattr(streams, "BACKLOG_BYTES", 100)
    tally, (reading, writing) = Tally(), os.pipe()
    os.write(writing, bytes(fcntl.fcntl(writing, fcntl.F_GETPIPE_SZ)))
    output = streams.Output(writing, tally)

    for _ in range(15):
        output.write("123456789")

    assert tally.counts["drop_log"] == 5
    os.close(reading)
    output.finish()
    os.close(writing)


async def test_sighup_during_the_start_waits_for_the_node(linux):
    linux.plan()

    async with process(linux, "mix-1", stdin=DEVNULL, stdout=PIPE) as child:
        status = linux.path / f"/proc/{child.pid}/status"
        while "SigBlk:\t0000000000000001" not in status.read_text():
            await asyncio.sleep(0)
        child.send_signal(signal.SIGHUP)
        assert await child.stdout.readline() == b"sphinx: started as mix-1\n"
        assert (await child.stdout.readline()).startswith(b"sphinx: directory: ")


async def test_a_port_that_is_taken_at_a_reload_ends_the_process(linux):
    linux.plan()
    await linux.start("mix-1")

    with socket.socket(type=socket.SOCK_DGRAM) as other:
        other.bind(("127.0.0.1", 0))
        endpoint = linux.directory.find("mix-1").endpoint
        publish(linux, endpoint=endpoint._replace(port=other.getsockname()[1]))
        os.kill(linux.nodes["mix-1"].pid, signal.SIGHUP)
        await linux.wait("mix-1", "Error: the node's UDP port is in use")

    assert await linux.nodes["mix-1"].stop(signal.SIGCONT) == 1


async def test_a_node_that_loses_its_entry_says_so_to_its_program(linux):
    linux.plan()

    with pytest.raises(SphinxnetError, match="the key is not in the directory"):
        async with Node(linux.folder.path, "mix-1") as node:
            publish(linux, public_key=linux.directory.suite.public_key(bytes(range(32))))
            assert not node.reload()
            await node.serve_forever()


async def test_nothing_leaves_a_node_whose_seal_cannot_be_written(linux, monkeypatch):
    def fail(*_):
        raise OSError(5, "Input/output error")

    linux.plan(delay_ms=0)
    peer = linux.peer("client-1")

    with pytest.raises(SphinxnetError, match="Input/output error; the node stops"):
        async with Node(linux.folder.path, "mix-1") as node:
            monkeypatch.setattr(seal.Seal, "_put", fail)
            await peer.send_once("mix-1", Outsider(linux.keyring).create(["mix-1"])[0])
            await node.serve_forever()
    await asyncio.sleep(0.05)
    assert not peer._seen


async def test_a_restart_keeps_the_directory_that_a_reload_has_kept(linux):
    linux.plan()
    older = linux.folder.directory_file.read_bytes()
    publish(linux)
    async with Node(linux.folder.path, "mix-1") as node:
        linux.folder.directory_file.write_bytes(older)
        assert not node.reload()

    async with Node(linux.folder.path, "mix-1") as node:
        assert node._linux.directory.serial == 2
        assert not node.reload()


async def test_handlers_never_exceed_their_limit(linux, run_nodes, monkeypatch):
    monkeypatch.setattr("sphinxnet.node.api.HANDLERS_MAX", 2)
    running, most = set(), []

    async def handler(data):
        running.add(data)
        most.append(len(running))
        await asyncio.sleep(0.005)
        running.remove(data)

    linux.plan(delay_ms=0)
    await run_nodes("server-1", handler=handler)
    outsider, peer = Outsider(linux.keyring), linux.peer("client-1")
    packets = [outsider.create(["server-1"], outsider.message(b"%d" % n))[0] for n in range(12)]
    await asyncio.gather(*(peer.send("server-1", packet) for packet in packets))
    for _ in packets:
        await peer.packet()

    assert (len(most), max(most)) == (12, 2)


async def test_many_nodes_share_a_process(linux, run_nodes):
    linux.plan({"clients": 1, "mixes": 40, "servers": 1}, delay_ms=1)

    client = await run_nodes(*(node.name for node in reversed(linux.directory.nodes)))

    assert await client.send("server-1", b"hello") == b""


async def test_request_tells_a_failure_from_an_empty_answer(linux, run_nodes):
    async def handler(data):
        return {b"empty": b"", b"large": bytes(129)}[data]

    linux.plan(delay_ms=1, answer_ms=30_000)
    await run_nodes("mix-1", "mix-2", "server-1", handler=handler)
    client = await run_nodes("client-1")

    assert await client.request("server-1", b"empty") == b""
    for data in (b"raises", b"large"):
        with pytest.raises(NoAnswer, match="server-1 has the message") as raised:
            await client.request("server-1", data)
        assert raised.value.reason == "failed"
