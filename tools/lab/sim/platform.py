"""`sphinxnet run --on sim`."""

import asyncio
import contextlib
import random
from collections.abc import AsyncIterator, Callable, Collection
from dataclasses import replace
from operator import methodcaller

from ...binding import CDirectory
from ...keygen import Keyring, generate
from ...model.boards import Usage
from ...model.directory import Role
from ...radio.router import Router
from ..run import limits, timeline
from ..run.air import Air, radio_members, radios, sensors_by_gateway
from ..run.platform import Deployment, Platform, Run
from ..run.rounds import Attendance
from . import _simulated  # type: ignore[attr-defined]
from .loop import VirtualLoop
from .node import UNIX_START_S, SimNode
from .wired import Gateway, WiredNode

_SWITCH_ON_GAP_S = 1
"""Sensors of one gateway are switched on one after another, as when they are put up."""


class Simulator(Platform):
    name = "sim"
    basis = "simulated"
    loop_factory = VirtualLoop

    @contextlib.asynccontextmanager
    async def deploy(self, run: Run) -> AsyncIterator[Deployment]:
        plan, source = run.plan, random.Random(f"keys {run.seed}")
        periods = limits.key_periods(plan) if plan.rounds else 1
        keyring = generate(
            radio_members(plan), plan.params, source.randbytes, now=UNIX_START_S, periods=periods
        )
        _simulated.lib.sim_seed(source.getrandbits(64))
        async with contextlib.AsyncExitStack() as stack:
            network = _Network(run, keyring, stack.enter_context(Air(run)))
            stack.push_async_callback(network.power_off)
            yield await network.rounds() if plan.rounds else network.continuous()


class _Network:
    def __init__(self, run: Run, keyring: Keyring, air: Air) -> None:
        self._run, self._keyring, self._air = run, keyring, air
        self._directory = keyring.directory
        self._shared = CDirectory(_simulated.ffi, keyring.directory)
        self._boards: dict[str, SimNode] = {}
        self._wired: dict[int, WiredNode] = {}

    def continuous(self) -> Deployment:
        run, directory = self._run, self._directory
        channel = self._air.channel(radios(directory.nodes))
        for entry in directory.nodes:
            node = self._boards[entry.name] = SimNode(run, entry, channel)
            self._install(node)
            node.boot(self._keyring.keys[entry.name])
        mixes = [self._boards[mix.name] for mix in directory.having(Role.MIX)]
        run.gauges.append(
            lambda: timeline.pool_gauge([m.engine.status().held for m in mixes if not m.gone])
        )
        return self._deployment()

    async def rounds(self) -> Deployment:
        run, directory, keyring = self._run, self._directory, self._keyring
        attendance = Attendance(directory, self._unix_s)
        tables = replace(run.board.tables, ids=2 * len(directory.nodes))
        for entry in directory.cascade:
            WiredNode(entry, self._wired, tables, keyring.seeds[entry.name])
        first, *_, server = (self._wired[entry.id] for entry in directory.cascade)
        first.on_request = lambda: attendance.passed(first.wired.origins())
        server.engine.receive(self._tracer(attendance))

        drifts, loop = random.Random(f"drift {run.seed}"), asyncio.get_running_loop()
        routes, booted_s = directory.routes_alone(), 0.0
        for gateway, sensors in sensors_by_gateway(directory).items():
            channel = self._air.channel(radios([gateway, *sensors]))
            router = Router(channel, gateway.endpoint, run.plan.radio.uplink_ms)
            Gateway(gateway, self._wired, tables, router, attendance)
            for place, sensor in enumerate(sensors, 1):
                drift = drifts.uniform(-1e-6, 1e-6) * run.plan.radio.drift_ppm
                node = self._boards[sensor.name] = SimNode(run, sensor, channel, drift)
                run.record(node)
                extract = routes.extract(sensor, gateway)
                node.engine.set_directory(CDirectory(_simulated.ffi, extract))
                boot = methodcaller("boot", keyring.keys[sensor.name], with_time=False)
                loop.call_later(place * _SWITCH_ON_GAP_S, boot, node)
            booted_s = max(booted_s, (len(sensors) + 1) * _SWITCH_ON_GAP_S)
        for wired in self._wired.values():
            self._install(wired)
            wired.boot(keyring.keys[wired.name])
        await asyncio.sleep(booted_s)
        return replace(self._deployment(), attendance=attendance)

    async def power_off(self) -> None:
        for node in self._nodes.values():
            await node.power_off()

    @property
    def _nodes(self) -> dict[str, SimNode | WiredNode]:
        return self._boards | {node.name: node for node in self._wired.values()}

    def _install(self, node: SimNode | WiredNode) -> None:
        self._run.record(node)
        node.engine.set_directory(self._shared)

    def _unix_s(self) -> float:
        return UNIX_START_S + asyncio.get_running_loop().time()

    def _deployment(self) -> Deployment:
        nodes = self._nodes

        async def kill(name: str) -> None:
            await nodes[name].power_off()
            if name in self._boards:
                self._air.switch_off(name)

        return Deployment(
            *(self._directory, nodes, kill, self._run.board.forward_s, self._keyring.keys),
            usage=self._usage,
            reach=self._air.reach,
            update=self._update,
        )

    async def _usage(self) -> dict[str, Usage]:
        return {
            name: self._air.usage(name, radio_s=node.radio_s, processor_s=node.processor_s)
            for name, node in self._boards.items()
        }

    def _update(self, dropped: Collection[str]) -> None:
        """With a notice, the routes are new even if no node is dropped."""
        kept = [node for node in self._directory.nodes if node.name not in dropped]
        signed = self._keyring.revise(self._unix_s(), nodes=kept, notice=b"updated").signed
        for node in self._wired.values():
            node.engine.load(signed)
            node.work()
        for clock in self._directory.having(Role.CLOCK):
            self._boards[clock.name].call(methodcaller("load", signed))

    def _tracer(self, attendance: Attendance) -> Callable[[bytes, bytes], bool]:
        """The server's application, which follows each message back as the observer can."""
        *mixes, server = (self._wired[entry.id].wired for entry in self._directory.cascade)
        told = self._run.plan.faults.dishonest_mixes
        ways: dict[int, list[int]] = {}

        def members_by_position() -> list[int]:
            members = mixes[0].origins() if told else sorted(mixes[0].origins())
            for mix in mixes[1:told]:
                members = [members[origin] for origin in mix.origins()]
            return members

        def receive(message_id: bytes, data: bytes) -> bool:
            if (now := attendance.round) not in ways:
                ways.clear()
                ways[now] = members_by_position()
            attendance.origins[data.decode()] = ways[now][server.position(message_id)]
            return False

        return receive
