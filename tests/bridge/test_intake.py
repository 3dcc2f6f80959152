"""A server with a spool, and what its senders are told."""

import asyncio
import errno
import json
import logging
import time

import pytest
from aiohttp import web
from bridge.delivery import serving, until

from sphinxnet import NoAnswer, Node, SphinxnetError
from sphinxnet.node.bridge.spool.store import Spool, SpoolError
from sphinxnet.tasks import all_of
from support.services import free_port, mosquitto, subscriber


@pytest.fixture
async def client(linux):
    linux.plan(delay_ms=1, answer_ms=1000, timeout_ms=1200, tries=30)
    for name in ("mix-1", "mix-2", "client-1"):
        node = await linux.enter_async_context(Node(linux.folder.path, name))
    return node


@pytest.fixture
def down():
    return f"mqtt://127.0.0.1:{free_port()}/t"


async def test_an_http_answer_in_time_goes_back_and_no_log_has_it(linux, client, caplog):
    async def handle(request):
        taken.append(message := await request.read())
        status = 400 if message == b"bad" else 200
        return web.Response(status=status, body=bytes(200) if message == b"long" else message * 2)

    caplog.set_level(logging.DEBUG, "sphinxnet")
    port, taken = free_port(), []
    async with serving(linux.folder.path, f"http://127.0.0.1:{port}") as server:
        with pytest.raises(NoAnswer, match="longer than answer_ms"):
            await client.request("server-1", b"early")
        runner = web.ServerRunner(web.Server(handle, access_log=None))
        await runner.setup()
        linux.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, "127.0.0.1", port).start()
        await until(lambda: taken)
        assert await client.request("server-1", b"private") == b"privateprivate"
        for message, told in ((b"bad", "failed"), (b"long", "answer_ms")):
            with pytest.raises(NoAnswer, match=told):
                await client.request("server-1", message)
        stats = server.stats()
    assert taken == [b"early", b"private", b"bad", b"long"]
    assert (stats["drop_service_status_400"], stats["drop_answer_too_large"]) == (1, 1)
    assert ("acknowledged" in caplog.text, "private" in caplog.text) == (True, False)


async def test_a_full_spool_or_disk_is_told_to_the_sender(linux, client, down, monkeypatch, caplog):
    def no_space(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    async with serving(linux.folder.path, down, limit_bytes=1000) as server:
        with monkeypatch.context() as patch, pytest.raises(NoAnswer, match="failed"):
            patch.setattr("os.posix_fallocate", no_space)
            await client.request("server-1", b"21.5")
        answers = await all_of(client.send("server-1", bytes(36)) for _ in range(15))
        stats = server.stats()
    assert sorted(answers) == [b""] * 5 + [b"ok"] * 10
    assert (stats["spool_messages"], stats["spool_bytes"], stats["spool_full"]) == (10, 1000, 6)
    assert "the disk of" in caplog.text


@pytest.mark.parametrize("written", [False, True])
async def test_a_server_that_ends_before_it_writes_its_history_stores_the_message_once(
    linux, client, down, monkeypatch, written
):
    def add(spool, *arguments, real=Spool.add, **options):
        if written and not spool.depth:
            real(spool, *arguments, **options)
        raise SpoolError("cannot write")

    with monkeypatch.context() as patch, pytest.raises(SphinxnetError, match="cannot write"):
        async with serving(linux.folder.path, down) as server:
            patch.setattr(Spool, "add", add)
            sending = asyncio.create_task(client.request("server-1", b"21.5"))
            await server._linux.ended.wait()
    assert not sending.done()
    async with serving(linux.folder.path, down) as server:
        assert await sending == b"ok"
        assert (server.stats()["spool_messages"], server.stats()["copies"]) == (1, 0)


async def test_readings_become_a_figure(linux, client, tmp_path, monkeypatch):
    span = [600]
    monkeypatch.setattr(
        "sphinxnet.node.bridge.spool.intake.Intake._present_round", lambda _: span[0]
    )
    monkeypatch.setattr("sphinxnet.node.bridge.spool.intake.SPAN_S", 0.05)
    port = free_port()
    async with (
        mosquitto(tmp_path, port),
        subscriber(port, "office/floor-2/temperature") as receive,
        serving(linux.folder.path, f"mqtt://127.0.0.1:{port}/office", decode=True),
    ):
        for value in (20, 23):
            pack = [{"bn": "floor-2/", "n": "temperature", "u": "Cel", "v": value}]
            assert await client.request("server-1", json.dumps(pack).encode()) == b"ok"
        span[0] += 10
        assert json.loads(await receive()) == {
            **{"time": 600, "count": 2, "values": [20, 23]},
            **{"mean": 21.5, "min": 20, "max": 23, "unit": "Cel"},
        }


async def test_in_a_cascade_a_period_stands_for_a_round(linux, down, monkeypatch, clock):
    monkeypatch.setattr("support.networks.QUICK", {})
    linux.plan(routing="cascade", phase_ms=60_000, answer_ms=40_000)
    period = int(time.time()) // 400 * 400 + 400
    clock.set(period + 100)
    async with serving(linux.folder.path, down) as server:
        intake = server.spooler.intake
        assert (intake.open_for_s(period - 400), 200 < intake.open_for_s(period) <= 300) == (
            0,
            True,
        )
