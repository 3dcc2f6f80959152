"""Long messages, the notice and the bridges through `sphinxnet.Node`."""

import asyncio
import contextlib

import pytest
from click.testing import CliRunner

from sphinxnet import Node, SphinxnetError
from sphinxnet.cli import main
from sphinxnet.console import ProcessConsole
from sphinxnet.tasks import all_of
from support.services import free_port, mosquitto, subscriber


async def test_more_long_and_short_messages_than_fit_wait_for_their_turns(linux):
    async def double(data):
        return data * 2

    linux.plan(message_size=600, delay_ms=1, answer_ms=20_000)
    for name in ("mix-1", "mix-2", "server-1", "client-1"):
        client = await linux.enter_async_context(Node(linux.folder.path, name, double))
    messages = [b"%03d" % n * (1 if n % 10 else 100) for n in range(300)]
    answers = await all_of(client.request("server-1", message) for message in messages)
    assert answers == [message * 2 for message in messages]
    with pytest.raises(SphinxnetError, match="the limit is 600"):
        await client.send("server-1", bytes(client.message_size + 1))


async def test_an_application_hears_each_notice_once(linux):
    linux.plan(message_size=600)
    heard, folder = asyncio.Queue(), str(linux.folder.path)
    async with Node(folder, "client-1", on_notice=heard.put_nowait) as node:
        assert node.notice == b""
        for text in ("interval=30", "interval=5"):
            done = CliRunner().invoke(main, ["directory", "notice", folder, text, "--start", "+0s"])
            assert done.exit_code == 0, done.output
            assert node.reload() and node.reload()
            assert await asyncio.wait_for(heard.get(), 60) == node.notice == text.encode()
    async with Node(folder, "client-1", on_notice=heard.put_nowait) as node:
        await asyncio.sleep(0.1)
        assert (node.notice, heard.qsize()) == (b"interval=5", 0)


@pytest.mark.slow
async def test_in_rounds_the_broker_gets_a_batch_in_a_shuffled_order(rounds_folder, tmp_path):
    sensors = [f"client-{n}" for n in range(1, 13)]
    nodes = {"clients": len(sensors), "mixes": 2, "servers": 1, "gateways": 1}
    (folder, _), broker = rounds_folder(nodes, round_s=5), free_port()
    server, lines = ProcessConsole("server-1"), []
    server.listeners.append(lines.append)
    async with contextlib.AsyncExitStack() as stack:
        await stack.enter_async_context(mosquitto(tmp_path, broker))
        receive = await stack.enter_async_context(subscriber(broker, "t"))
        stack.push_async_callback(server.stop)
        await server.start_linux(folder, "--forward", f"mqtt://127.0.0.1:{broker}/t")
        running = {
            name: await stack.enter_async_context(Node(folder, name))
            for name in ("mix-1", "mix-2", "gateway-1", *sensors)
        }
        answers = await all_of(running[n].request("server-1", n.encode()) for n in sensors)
        published = [(await receive()).decode() for _ in sensors]
    assert set(answers) == {b"ok"}
    assert not [line for line in lines if "message received" in line]
    assert sorted(published) == sorted(sensors)
    assert published != sensors
