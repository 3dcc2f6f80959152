"""An office with three operators, each with a folder, and a Prometheus that watches their nodes.

Gateways, mixes and the server are processes. The sensors are Linux nodes in the test's own.
"""

import asyncio
import contextlib
import json
import os
import signal
import sys
import time
from collections import Counter
from pathlib import Path

import aiohttp

from sphinxnet import Node
from sphinxnet.model import control
from sphinxnet.model.folder import Folder
from sphinxnet.ports import free_base_port
from sphinxnet.tasks import all_of

from .clock import SharedClock
from .networks import PATIENCE_S, Network
from .services import free_port, listening, run, running

ALERTS = Path(__file__).parents[2] / "examples/alerts.yml"
ROUND_S = 5
OWNERS = {"mix-a": "alice", "mix-b": "bob", "mix-c": "carol", "server-1": "carol"}
OWNERS |= {f"gateway-{floor}": "carol" for floor in (1, 2, 3)}
_RECOVERY_ROUNDS = 12


class Office(Network):
    def __init__(self, path):
        super().__init__(path)
        self.sensors = {}
        self.commands = Counter()
        """How many each step took, but for starting nodes and looking at them."""
        self.recoveries = {}
        """For each step, the rounds from its mending until no node and no alert had a word."""
        self.step = ""
        self.clocks = {"server-1": SharedClock(path / "clock")}
        self._metrics = {name: free_port() for name in OWNERS}
        self.push_async_callback(lambda: all_of(map(self.unplug, list(self.sensors))))

    def folder(self, name):
        return Folder(self.path / OWNERS.get(name, "alice"))

    def in_zone(self, zone):
        """All sensors, for the empty name."""
        nodes = self.folder("alice").directory().nodes
        return [node.name for node in nodes if node.zone and zone in ("", node.zone)]

    def write_plan(self, sensors):
        """Returns the base port."""
        roles = {name: name.partition("-")[0] for name in OWNERS}
        nodes = ", ".join(f'{{name = "{name}", roles = ["{roles[name]}"]}}' for name in OWNERS)
        zones = ", ".join(
            f'{{name = "floor-{n}", sensors = {c}}}' for n, c in enumerate(sensors, 1)
        )
        plan = f"nodes = [{nodes}]\nzones = [{zones}]\n[network]\nround_s = {ROUND_S}\n"
        (self.path / "net.toml").write_text(plan)
        return free_base_port(len(OWNERS) + sum(sensors) + 20)

    async def sphinxnet(self, line):
        """Its exit status, and all that it prints."""
        command = ("env", "-C", self.path, sys.executable, "-m", "sphinxnet", *line.split())
        status, output, errors = await run(*command)
        return status, output.decode() + errors

    async def operate(self, *lines):
        for line in lines:
            status, output = await self.sphinxnet(line)
            assert status == 0, f"{line}: {output}"
            self.commands[self.step] += 1

    async def start(self, name):
        if name in OWNERS:
            clock, console = self.clocks.get(name), self.console(name)
            program = clock.command if clock else [sys.executable, "-m", "sphinxnet"]
            metrics = f"--metrics=127.0.0.1:{self._metrics[name]}"
            await console.start([*program, "node", self.folder(name).path, name, metrics])
            await console.expect("sphinx: started", PATIENCE_S)
        else:
            self.sensors[name] = await Node(self.folder(name).path, name).__aenter__()
            await asyncio.sleep(0)

    async def unplug(self, name):
        if name in OWNERS:
            await self.nodes[name].stop(signal.SIGKILL)
        else:
            await self.sensors.pop(name).__aexit__(None)

    def signal(self, name, number):
        os.kill(self.nodes[name].pid, number)

    async def watch(self):
        """Start Prometheus with the example's rules."""
        targets = [
            {"targets": [f"127.0.0.1:{port}"], "labels": {"instance": name}}
            for name, port in self._metrics.items()
        ]
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "500ms"},
            "rule_files": [str(ALERTS)],
            "scrape_configs": [{"job_name": "sphinxnet", "static_configs": targets}],
        }
        (file := self.path / "prometheus.yml").write_text(json.dumps(config))
        port = free_port()
        options = {
            "config.file": file,
            "storage.tsdb.path": self.path / "prometheus",
            "web.listen-address": f"127.0.0.1:{port}",
        }
        flags = (f"--{name}={value}" for name, value in options.items())
        await self.enter_async_context(running("prometheus", *flags))
        self._http = await self.enter_async_context(
            aiohttp.ClientSession(f"http://127.0.0.1:{port}")
        )
        await listening(port)

    async def alerts(self):
        """Those that fire, as `instance: name: summary`."""
        async with self._http.get("/api/v1/alerts") as response:
            found = (await response.json())["data"]["alerts"] if response.ok else []
        return {
            ": ".join([labels["instance"], labels["alertname"], alert["annotations"]["summary"]])
            for alert in found
            if alert["state"] == "firing" and (labels := alert["labels"])
        }

    async def report(self, name):
        return await asyncio.to_thread(control.ask, self.folder(name), name, "status")

    async def names(self, cause, alert, *, at, since=None):
        """Check that each node `at` says so within three rounds, and so does Prometheus."""
        since = since or time.time()
        for name in at:

            async def says(name=name):
                return any(cause in each["text"] for each in (await self.report(name))["problems"])

            async def fires(name=name):
                return any(each.startswith(f"{name}: {alert}") for each in await self.alerts())

            await self._within(3, says, name, since)
            await self._within(3.5, fires, name, since)
        status, output = await self.sphinxnet(f"status {OWNERS[at[0]]} {at[0]}")
        assert status == 1 and cause in " ".join(output.split()), output

    async def fires(self, alert):
        async def fires():
            return any(each.startswith(alert) for each in await self.alerts())

        await self._within(_RECOVERY_ROUNDS, fires, "mix-a", time.time())

    async def gateway_that_says(self, cause):
        gateways = [name for name in OWNERS if name.startswith("gateway")]
        (name,) = [name for name in gateways if cause in (await self.report(name))["verdict"]]
        return name

    async def changes_over(self):
        """Wait for the start of the routes that the first mix holds, and return it."""
        deadlines = (await self.report("mix-a"))["deadlines"]
        (start,) = (each["at"] for each in deadlines if each["what"] == "change_over")
        await asyncio.sleep(start + 1.5 * ROUND_S - time.time())
        return start

    async def calms_down(self):
        async def quiet():
            reports = await all_of(map(self.report, OWNERS))
            is_well = all(each["level"] == "ok" and not each["absent"] for each in reports)
            return is_well and not await self.alerts()

        since = time.time()
        await self._within(_RECOVERY_ROUNDS, quiet, "mix-a", since)
        self.recoveries[self.step] = round((time.time() - since) / ROUND_S, 1)

    async def _within(self, rounds, holds, name, since):
        """Each check begins before its deadline, so a slow machine does not fail it by itself."""
        # A node settles a round up to half a round after its end.
        deadline = (since // ROUND_S + rounds + 0.5) * ROUND_S
        while True:
            is_last = time.time() > deadline
            with contextlib.suppress(control.NotRunning):
                if await holds():
                    return
            if is_last:
                _, status = await self.sphinxnet(f"status {OWNERS[name]}")
                raise AssertionError(f"{self.step}, {name}:\n{status}\n{await self.alerts()}")
            await asyncio.sleep(0.25)
