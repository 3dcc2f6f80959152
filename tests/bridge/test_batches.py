"""The spool at a server of rounds."""

import asyncio
import json
import signal
import sys
import time
from asyncio.subprocess import PIPE
from collections import Counter

import pytest
from bridge.delivery import serving, until
from bridge.last_mix import ROUND_S, LastMix

from sphinxnet.binding.wired import Outcome
from sphinxnet.console import ProcessConsole
from sphinxnet.node.bridge.spool.store import Spool
from support.clock import SharedClock
from support.services import free_port, listening, mosquitto, run, running, subscriber

READINGS = [b"reading %d" % n for n in range(10_000)]
ONE_THREAD = """if 1:
    import sys
    from http.server import BaseHTTPRequestHandler, HTTPServer

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            print(self.headers["Idempotency-Key"], body.decode(), flush=True)
            self.send_response(204)
            self.end_headers()

    HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""


async def test_a_batch_is_one_write_and_a_full_spool_refuses_the_next_whole(
    tmp_path, clock, monkeypatch
):
    def add(spool, arrivals, real=Spool.add, **options):
        writes.append(len(arrivals))
        real(spool, arrivals, **options)

    monkeypatch.setattr(Spool, "add", add)
    mix, port, writes = LastMix(tmp_path, 100, clock.set), free_port(), []
    first = [READINGS[n : n + 5] for n in range(0, 500, 5)]
    second = [[READINGS[0], b"new"], []]
    async with serving(mix.folder.path, f"mqtt://127.0.0.1:{port}/t", limit_bytes=1000) as server:
        assert await mix.hand_in(first) == Outcome.TAKEN
        assert await mix.hand_in(second) == Outcome.REFUSED
        assert (writes, server.stats()["spool_full"], server.spooler.full) == ([500], 1, True)
        async with mosquitto(tmp_path, port):
            await until(lambda: not server.stats()["spool_messages"])
            assert await mix.hand_in(second) == Outcome.TAKEN
    assert writes == [500, 1]


async def test_a_repeated_reading_has_the_round_of_its_tick(tmp_path, clock):
    def pack(value):
        return json.dumps([{"n": "t", "v": value}]).encode()

    mix, port = LastMix(tmp_path, 2, clock.set), free_port()
    start, url = mix.round, f"mqtt://127.0.0.1:{port}/office"
    async with (
        mosquitto(tmp_path, port),
        subscriber(port, "office/#") as receive,
        serving(mix.folder.path, url, decode=True),
    ):
        await mix.hand_in([[pack(1), (pack(2), 2)], [pack(3), (pack(4), 2)]])
        late, current = json.loads(await receive()), json.loads(await receive())
    assert (current["time"], current["values"]) == (start, [1, 3])
    assert (late["time"], late["values"]) == (start - 2 * ROUND_S, [2, 4])


class Server(ProcessConsole):
    """A process, with a member for each of the readings."""

    def __init__(self, path, url):
        super().__init__("server-1")
        self._clock, self._url = SharedClock(path / "clock"), url
        self.mix = LastMix(path, len(READINGS), lambda at: self._clock.shift(at - time.time() - 1))

    async def restart(self):
        await self.stop(signal.SIGKILL)
        options = self.mix.folder.path, "server-1", "--forward", self._url
        await self.start([*self._clock.command, "node", *options])
        await self.expect("sphinx: started")

    async def hand_in(self, readings):
        assert await self.mix.hand_in([[reading] for reading in readings]) == Outcome.TAKEN

    async def drained(self):
        while (await self.stats())["spool_messages"]:
            await asyncio.sleep(0.05)


@pytest.mark.slow
async def test_10_000_readings_of_a_round_reach_mosquitto_once_across_kills(tmp_path, linux):
    port, got = free_port(), []
    server = Server(tmp_path, f"mqtt://127.0.0.1:{port}/t")
    linux.push_async_callback(server.stop, signal.SIGKILL)
    settings = "allow_anonymous true\nmax_queued_messages 0"
    await server.restart()
    async with mosquitto(tmp_path, port, settings):
        await server.hand_in([])
    await server.hand_in(READINGS)
    await server.stop(signal.SIGKILL)

    async with mosquitto(tmp_path, port, settings), subscriber(port, "t") as receive:
        for count in range(1000, 10_001, 1500):
            await server.restart()
            while len(got) < count:
                got.append(await receive())
        await server.hand_in(READINGS)  # as sensors repeat what was not acknowledged
        await server.drained()
        await run("mosquitto_pub", "-h", "127.0.0.1", "-p", port, "-t", "t", "-m", "end")
        assert await receive() == b"end"
    assert sorted(got) == sorted(READINGS)


@pytest.mark.slow
async def test_and_a_one_threaded_http_server_under_one_key_each(tmp_path, linux):
    port, lines = free_port(), []
    server = Server(tmp_path, f"http://127.0.0.1:{port}/")
    linux.push_async_callback(server.stop, signal.SIGKILL)
    await server.restart()
    await server.hand_in(READINGS)

    async def read(count):
        while len(set(lines)) < count:
            lines.extend([await service.stdout.readline() for _ in range(count - len(set(lines)))])

    for count in (2000, 6000, 10_000):
        async with running(sys.executable, "-c", ONE_THREAD, port, stdout=PIPE) as service:
            await listening(port)
            await read(count - 1500)
            await server.restart()
            await read(count)
            if count == len(READINGS):
                await server.drained()
        lines += (await service.stdout.read()).splitlines(keepends=True)
    by_key = Counter(lines)
    assert sorted(line.strip().partition(b" ")[2] for line in by_key) == sorted(READINGS)
    assert by_key.total() - len(READINGS) <= 5  # at most one for each kill
