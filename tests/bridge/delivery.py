"""A spool with or without its node, and a relay that stands between it and a broker."""

import asyncio
import contextlib
import os
import time

from sphinxnet import Node
from sphinxnet.node.bridge.spool.courier import Courier
from sphinxnet.node.bridge.spool.spooler import Settings, Spooler
from sphinxnet.node.bridge.spool.store import Arrival, Spool
from sphinxnet.node.bridge.url import Url
from sphinxnet.node.tally import Tally
from support.services import PATIENCE_S, free_port


def arrivals(messages, round_=600, sent=None):
    return [Arrival(os.urandom(7), sent or round_, time.time(), m, round_) for m in messages]


async def until(condition):
    async with asyncio.timeout(PATIENCE_S):
        while not condition():
            await asyncio.sleep(0.002)


class Server(Node):
    def _take_messages(self, linux):
        self.spooler.attach(linux)


@contextlib.asynccontextmanager
async def serving(folder, url, **settings):
    server = Server(folder, "server-1")
    server.spooler = Spooler(Settings(Url.parse(url), **settings), server._tally)
    async with server.spooler, server:
        yield server


class Delivery:
    """To leave `running` cuts the courier off, as a crash would. The file stays."""

    def __init__(self, path):
        self.spool, self.tally = Spool(path), Tally()
        self.tally.counts |= {"forward_refused": 0, "spool_failed": 0}
        self.courier, self.answers = None, {}

    @contextlib.asynccontextmanager
    async def running(self, recipient, url="the service"):
        self.courier = Courier(self.spool, url, recipient, self.tally, self._ended)

        async def run():
            while True:
                await self.courier.step()

        async with asyncio.TaskGroup() as group:
            self.task = group.create_task(run())
            yield self
            self.task.cancel()
        await self.courier.close()

    def add(self, *messages):
        self.spool.add(arrivals(messages), decode=False)
        if self.courier:
            self.courier.stored.set()

    async def drain(self, *messages, left=0):
        self.add(*messages)
        await until(lambda: self.spool.depth <= left)

    async def fault(self, words):
        await until(lambda: words in self.courier.fault)

    @property
    def refusals(self):
        prefix, counts = "drop_service_", self.tally.counts
        return {name.removeprefix(prefix): counts[name] for name in counts if prefix in name}

    def _ended(self, item, answer):
        self.answers[item.data] = answer


class Relay:
    """Passes MQTT packets on. `up` and `down` see each, and return what is passed on in its place,
    or None to hang up."""

    def __init__(self, broker):
        self._broker, self.port, self.connections = broker, free_port(), 0
        self.up = self.down = lambda packet: packet
        self._tasks = []

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", self.port)
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _serve(self, reader, writer):
        self.connections += 1
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._broker)
        self.client = writer
        self._tasks.append(asyncio.create_task(self._carry("up", reader, far_writer, writer)))
        self._tasks.append(asyncio.create_task(self._carry("down", far_reader, writer, far_writer)))

    async def _carry(self, way, reader, writer, other):
        with (
            contextlib.closing(writer),
            contextlib.closing(other),
            contextlib.suppress(OSError, EOFError),
        ):
            while (packet := getattr(self, way)(await _packet(reader))) is not None:
                if writer.is_closing():
                    break
                writer.write(packet)


async def _packet(reader):
    head = await reader.readexactly(2)
    while head[-1] & 0x80:
        head += await reader.readexactly(1)
    length = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(head[1:]))
    return head + await reader.readexactly(length)
