"""`sphinxnet run --on sim`."""

import asyncio
import contextlib
import itertools
import random
from collections.abc import AsyncIterator, Callable, Collection
from dataclasses import replace
from operator import methodcaller

from ...binding import CDirectory
from ...binding.wired import Report, Standing
from ...keygen import Keyring, generate
from ...keygen.revision import lead_time_s
from ...model.boards import Usage
from ...model.directory import Entry, Role
from ...radio.router import Router
from ..run import faults, limits, timeline
from ..run.air import Air, floors, radio_members, radios
from ..run.platform import Deployment, Platform, Run
from ..run.rounds import Attendance
from . import _simulated  # type: ignore[attr-defined]
from .loop import VirtualLoop
from .node import UNIX_START_S, SimNode
from .wired import Gateway, WiredNode


class Simulator(Platform):
    name = "sim"
    basis = "simulated"
    loop_factory = VirtualLoop

    @contextlib.asynccontextmanager
    async def deploy(self, run: Run) -> AsyncIterator[Deployment]:
        plan, source = run.plan, random.Random(f"keys {run.seed}")
        periods = limits.key_periods(plan) if plan.rounds else 1
        members = radio_members(plan)
        keyring = generate(
            members, plan.params_at(members), source.randbytes, now=UNIX_START_S, periods=periods
        )
        _simulated.lib.sim_seed(source.getrandbits(64))
        async with contextlib.AsyncExitStack() as stack:
            network = _Network(run, keyring, stack.enter_context(Air(run)))
            stack.push_async_callback(network.power_off)
            yield network.rounds() if plan.rounds else network.continuous()


class _Network:
    def __init__(self, run: Run, keyring: Keyring, air: Air) -> None:
        self._run, self._keyring, self._air = run, keyring, air
        self._directory = keyring.directory
        self._shared = CDirectory(_simulated.ffi, keyring.directory)
        self._boards: dict[str, SimNode] = {}
        self._wired: dict[int, WiredNode] = {}
        self._routes, self._updated = keyring.directory.routes_alone(), b""
        self._attendance = Attendance(keyring.directory, self._unix_s)

    def continuous(self) -> Deployment:
        run, directory = self._run, self._directory
        channel = self._air.channel(radios(directory.nodes))
        # Free routes need no clock, and so are given perfect crystals.
        drifts = random.Random(f"drift {run.seed}")
        most = 1e-6 * run.plan.radio.drift_ppm if directory.params.cascade else 0
        for entry in directory.nodes:
            node = self._boards[entry.name] = SimNode(
                run, entry, channel, drifts.uniform(-most, most)
            )
            run.record(node)
            node.engine.set_directory(self._shared)
            with_time = Role.CLOCK in entry.roles or not directory.params.cascade
            node.boot(self._keyring.keys[entry.name], with_time=with_time)
        mixes = [self._boards[mix.name] for mix in directory.having(Role.MIX)]
        run.gauges.append(
            lambda: timeline.pool_gauge([m.engine.status().held for m in mixes if not m.gone])
        )
        return replace(self._deployment(), revive=self._reboot)

    def rounds(self) -> Deployment:
        """All are switched on together, as after a power cut."""
        run, directory, attendance = self._run, self._directory, self._attendance
        tables = replace(run.board.tables, ids=2 * len(directory.nodes))
        for entry in directory.cascade:
            WiredNode(entry, self._wired, tables, self._keyring.seeds[entry.name])
        drifts = random.Random(f"drift {run.seed}")
        for gateways, sensors in floors(run.plan, directory):
            channel = self._air.channel(radios([*gateways, *sensors]))
            for gateway in gateways:
                router = Router(channel, gateway.endpoint, run.plan.radio.uplink_ms)
                Gateway(gateway, self._wired, tables, router, attendance)
            for sensor in sensors:
                drift = drifts.uniform(-1e-6, 1e-6) * run.plan.radio.drift_ppm
                self._boards[sensor.name] = SimNode(run, sensor, channel, drift)

        first, *_, server = (self._wired[entry.id] for entry in directory.cascade)
        server.on_batch = lambda: attendance.passed(first.wired.origins())
        attendance.is_told = True
        if run.plan.faults.spoiling_sensors:
            run.at_start.append(lambda: self._spoil(first))
        nodes = self._nodes
        for entry in directory.nodes:
            run.record(node := nodes[entry.name])
            node.keeps_history = entry.name == run.plan.faults.down and entry.id in self._wired
            self._boot(entry)
        return replace(
            self._deployment(),
            attendance=attendance,
            each_tick=lambda name, application: self._boards[name].each_tick(application),
            revive=self._revive,
            wire=self._wire,
        )

    async def power_off(self) -> None:
        for node in self._nodes.values():
            await node.power_off()

    @property
    def _nodes(self) -> dict[str, SimNode | WiredNode]:
        return self._boards | {node.name: node for node in self._wired.values()}

    def _boot(self, entry: Entry) -> None:
        """In rounds."""
        key = self._keyring.keys[entry.name]
        if sensor := self._boards.get(entry.name):
            extract = self._routes.extract(entry, self._directory.by_id[entry.gateway])
            sensor.engine.set_directory(CDirectory(_simulated.ffi, extract))
            sensor.boot(key, with_time=False)
            return
        node = self._wired[entry.id]
        node.engine.set_directory(self._shared)
        if self._updated:
            node.engine.load(self._updated)
        if entry.roles == Role.SERVER:
            node.engine.receive(self._tracer(node))
        node.boot(key)

    async def _revive(self, name: str) -> None:
        self._nodes[name].power_on()
        if name in self._boards:
            self._air.switch_on(name)
        self._boot(self._directory.find(name))

    async def _reboot(self, name: str) -> None:
        """A board of a continuous network, which has its key and directory in flash."""
        node = self._boards[name]
        node.power_on()
        self._air.switch_on(name)
        node.engine.set_directory(self._shared)
        node.boot(self._keyring.keys[name], unused=False, with_time=False)

    def _wire(self, one: str, other: str, is_whole: bool) -> None:
        for here, there in itertools.permutations(self._directory.find(n).id for n in (one, other)):
            (self._wired[here].cut.discard if is_whole else self._wired[here].cut.add)(there)

    def _spoil(self, first: WiredNode) -> None:
        """Let sensors cheat from now on, and note in which round the first mix finds each group."""
        directory, start = self._directory, self._attendance.round
        spoilers, shut_out = faults.spoilers(self._run.plan, self._run.seed), dict[int, int]()
        for name in spoilers:
            self._boards[name].spoils = True
        self._run.extras["spoilers"] = {name: directory.find(name).group for name in spoilers}
        self._run.extras["shut_out"] = shut_out

        def look(report: Report) -> None:
            for member in first.wired.members():
                if member.standing == Standing.SHUT_OUT:
                    group = directory.by_id[member.id].group or member.id
                    shut_out.setdefault(group, report.round // directory.params.round_s - start)

        first.on_report = look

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
        """The routes are new even if no node is dropped."""
        kept = [node for node in self._directory.nodes if node.name not in dropped]
        now = self._unix_s()
        start = now + lead_time_s(self._directory)
        signed = self._updated = self._keyring.revise(now, nodes=kept, start=start).signed
        for node in self._wired.values():
            if not node.gone:
                node.engine.load(signed)
                node.work()
        for clock in self._directory.having(Role.CLOCK):
            self._boards[clock.name].call(methodcaller("load", signed))

    def _tracer(self, server: WiredNode) -> Callable[[bytes, bytes], bool]:
        """The server's application, which follows each message back as the observer can."""
        *mixes, _ = (self._wired[entry.id] for entry in self._directory.cascade)
        attendance, told = self._attendance, self._run.plan.faults.dishonest_mixes
        ways: dict[int, list[int]] = {}

        def members_by_position() -> list[int]:
            members = mixes[0].wired.origins() if told else sorted(mixes[0].wired.origins())
            for mix in mixes[1:told]:
                members = [members[origin] for origin in mix.wired.origins()]
            return members

        def receive(message_id: bytes, data: bytes) -> bool:
            if (now := attendance.round) not in ways:
                ways.clear()
                ways[now] = members_by_position()
            payload = data.decode()
            attendance.origins[payload] = ways[now][server.wired.position(message_id)]
            if stamp := server.engine.message_round:
                attendance.stamps[payload] = stamp // self._directory.params.round_s
            return False

        return receive
