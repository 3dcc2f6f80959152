"""sphinxnet.Node, as docs/reference/python-api.md describes it."""

import asyncio
import logging
from dataclasses import replace

import pytest

import sphinxnet
from sphinxnet import Discarded, Node, SphinxnetError
from sphinxnet.node.linux import TABLES


@pytest.fixture
def network(linux, run_nodes):
    async def up(handler, **settings):
        linux.plan(**{"answer_ms": 30_000, "delay_ms": 1} | settings)
        await run_nodes("mix-1", "mix-2")
        return await run_nodes("client-1"), await run_nodes("server-1", handler=handler)

    return up


async def reverse(data):
    return data[::-1]


async def test_more_senders_than_the_table_holds_get_their_own_answers(network, monkeypatch):
    for module in ("api", "linux"):
        monkeypatch.setattr(f"sphinxnet.node.{module}.TABLES", replace(TABLES, messages=8))
    client, server = await network(reverse)
    requests = [b"", bytes(range(client.data_size))] + [b"request %d" % n for n in range(20)]

    answers = await asyncio.gather(*(client.send("Server-1", data) for data in requests))

    assert answers == [data[::-1] for data in requests]
    assert server.stats()["delivered"] == len(requests)


async def test_without_a_handler_messages_are_acknowledged(network):
    client, _ = await network(None)

    assert await client.send("server-1", bytearray(b"hello")) == b""


async def test_what_cannot_be_sent_is_refused_with_its_cause(network):
    client, server = await network(reverse)

    for node, to, data, cause in [
        (client, "server-1", bytes(129), "129 bytes, and the limit is 128"),
        (client, "nobody", b"", "no node 'nobody'"),
        (client, "mix-1", b"", "not a server"),
        (server, "server-1", b"", "not a client"),
    ]:
        with pytest.raises(SphinxnetError, match=cause):
            await node.send(to, data)
    for wrong in ("text", 5):
        with pytest.raises(TypeError):
            await client.send("server-1", wrong)


async def test_a_faulty_handler_is_logged_and_its_message_acknowledged(network, caplog):
    async def handler(data):
        return {b"none": None, b"text": "text", b"large": bytes(129), b"good": b"ok"}[data]

    client, server = await network(handler)

    for data in (b"raises", b"none", b"text", b"large"):
        assert await client.send("server-1", data) == b""
    assert await client.send("server-1", b"good") == b"ok"
    assert (server.stats()["handler_failed"], server.stats()["drop_answer_too_large"]) == (2, 1)
    assert "KeyError" in caplog.text
    assert "answer too large: it has 129 bytes" in caplog.text


async def test_a_slow_handler_runs_to_its_end_after_the_acknowledgement(network, until):
    release, stored = asyncio.Event(), []

    async def handler(data):
        await release.wait()
        stored.append(data)
        return b"late"

    client, server = await network(handler, answer_ms=20)

    assert await client.send("server-1", b"reading") == b""
    release.set()
    await until(lambda: stored == [b"reading"])
    assert server.stats()["answers_missed"] == 1


async def test_a_busy_server_leaves_messages_with_their_senders(network, until, monkeypatch):
    monkeypatch.setattr("sphinxnet.node.api.HANDLERS_MAX", 1)
    release = asyncio.Event()

    async def handler(data):
        await release.wait()
        return data

    client, server = await network(handler)
    first = asyncio.create_task(client.send("server-1", b"first"))
    await until(lambda: server.stats()["delivered"])
    second = asyncio.create_task(client.send("server-1", b"second"))
    await until(lambda: server.stats()["drop_paused"])

    assert server.stats()["delivered"] == 1
    release.set()
    assert [await first, await second] == [b"first", b"second"]


async def test_a_server_that_stops_still_sends_the_answer_in_hand(linux, run_nodes):
    linux.plan(answer_ms=30_000)
    client = await run_nodes("mix-1", "mix-2", "client-1")
    received = asyncio.Event()

    async def handler(data):
        received.set()
        await asyncio.sleep(0.05)
        return b"last words"

    async with Node(linux.folder.path, "server-1", handler):
        sending = asyncio.create_task(client.send("server-1", b"hello"))
        await received.wait()

    assert await sending == b"last words"


async def test_a_message_is_discarded_when_its_tries_run_out_or_its_node_stops(linux):
    linux.plan(timeout_ms=50, tries=2, link_tries=1)

    async with Node(str(linux.folder.path), "client-1") as client:
        with pytest.raises(Discarded, match="server-1 did not acknowledge"):
            await client.send("server-1", b"lost")
        stranded = asyncio.create_task(client.send("server-1", b"stranded"))
        await asyncio.sleep(0)

    with pytest.raises(Discarded):
        await stranded
    with pytest.raises(SphinxnetError, match="not running"):
        await client.send("server-1", b"")


async def test_a_cancelled_send_harms_no_other(network):
    client, _ = await network(reverse)
    cancelled = asyncio.create_task(client.send("server-1", b"never mind"))
    await asyncio.sleep(0)
    cancelled.cancel()

    assert await client.send("server-1", b"ab") == b"ba"


async def test_contents_are_not_logged(network, caplog):
    caplog.set_level(logging.DEBUG, "sphinxnet")
    client, _ = await network(reverse)

    await client.send("server-1", b"secret")

    assert "message acknowledged" in caplog.text
    assert "secret" not in caplog.text and "terces" not in caplog.text
    assert ("sphinxnet", logging.INFO, "sphinx: started as mix-1") in caplog.record_tuples


def test_the_public_names():
    assert all(hasattr(sphinxnet, name) for name in sphinxnet.__all__)
    assert not hasattr(sphinxnet, "Service")
