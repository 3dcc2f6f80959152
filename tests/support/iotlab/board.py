"""A node with its gateway: the serial port on TCP, and the power meter."""

import asyncio
import contextlib
import time

IDLE_W, TRANSMISSION_J = 0.05, 0.002
"""Made up, so that a test can count what the energy figures must be."""

OML_HEADER = """protocol: 4
domain: 1
start-time: 0
sender-id: {name}
app-name: control_node_measures
schema: 0 _experiment_metadata subject:string key:string value:string
schema: 1 control_node_measures_consumption timestamp_s:uint64 timestamp_us:uint32 \
power:double voltage:double current:double
content: text

"""


class Board:
    def __init__(self, number, site, archi):
        self.number, self.site, self.archi = number, site, archi
        self.name = f"{archi.partition(':')[0]}-{number}"
        self.address = f"{self.name}.{site}.testbed.invalid"
        self.state = "Alive"
        self.shell = self.router = None
        """What runs on it, and what would with the border router's image."""
        self.typed, self.printed, self.transmissions = [], [], []
        self.boots = self.connections = 0
        self.metered = None
        """Since when, and the seconds between samples."""

        self.fails = set()
        """Of deploy, flash, reset and monitoring."""
        self.reachable = self.hears_uplink = True
        self.serial_stuck = False
        self.hears = lambda line: line
        """What the node gets of a line; None is nothing."""
        self.on_print = lambda line: None
        self._client = self._server = None

    def describe(self):
        return {
            "archi": self.archi,
            "camera": 0,
            "mobile": 0,
            "network_address": self.address,
            "site": self.site,
            "state": self.state,
            "uid": f"{self.number:04x}",
        }

    async def listen(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        return self._server.sockets[0].getsockname()[1]

    async def close(self):
        self._server.close()
        await self.power_off()

    async def reset(self):
        await self.shell.halt()
        await self.shell.boot()
        self.boots += 1

    async def power_off(self):
        self.drop(for_good=True)
        await self.shell.halt()

    def drop(self, *, for_good=False):
        if for_good:
            self.reachable = False
            self._server.close()
        if self._client:
            self._client.close()
            self._client = None

    def print(self, line):
        self.printed.append(line)
        self.write(f"{line}\n".encode())
        self.on_print(line)

    def write(self, data):
        if self._client:
            self._client.write(data)

    def consumption(self):
        start, period = self.metered
        counts = [0] * (int((time.time() - start) / period) + 1)
        for moment in self.transmissions:
            if moment >= start:
                counts[int((moment - start) / period)] += 1
        rows = []
        for number, count in enumerate(counts[:-1], 1):
            seconds, micro = divmod(round((start + number * period) * 1e6), 1_000_000)
            watts = IDLE_W + self.number / 1000 + count * TRANSMISSION_J / period
            row = (number * period, 1, number, seconds, micro, f"{watts:f}", 3.3, watts / 3.3)
            rows.append("\t".join(map(str, row)) + "\n")
        return OML_HEADER.format(name=self.name) + "".join(rows)

    async def _serve(self, reader, writer):
        if self._client or self.state != "Busy":  # one connection, and only during a booking
            writer.close()
            return
        self._client = writer
        self.connections += 1
        with contextlib.suppress(OSError), contextlib.closing(writer):
            while self.shell is self.router and (data := await reader.read(4096)):
                if self.hears_uplink:
                    self.router.take(data)
            async for raw in reader:
                self.typed.append(line := raw.decode().removesuffix("\n"))
                if not self.serial_stuck and (line := self.hears(line)):
                    await self.shell.type(line)
        if self._client is writer:
            self._client = None
