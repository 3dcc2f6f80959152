"""One run, from the start of its nodes to its last result."""

import asyncio
import contextlib
import random
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from ...console import Console, Refused, Unresponsive
from ...model.boards import Usage
from ...model.directory import Entry, Params, Role
from ...tasks import all_of
from . import faults, periods, timeline
from .ledger import Ledger
from .platform import Deployment, Platform, Run
from .protocols import PROTOCOLS, Protocol, Sphinx, reply_wait_s
from .ticker import Ticker
from .traffic import offers

_TICK_S = 0.5
_STATS_TIMEOUT_S = 10
_BACKLOG_ROUNDS = 24


@dataclass
class Findings:
    """What a run has shown so far."""

    ledger: Ledger
    deployment: Deployment | None = None
    complete: bool = False
    start_s: float = 0
    """When the traffic began."""
    end_s: float = 0
    zero_unix_s: float = 0
    """In rounds, the network's time at the run's 0."""
    dead: list[str] = field(default_factory=list)
    """Switched off by the plan."""
    failed: dict[str, str] = field(default_factory=dict)
    """Other nodes that were gone or silent at the end, with the cause."""
    stats: dict[str, dict[str, int]] = field(default_factory=dict)
    stats_before: dict[str, dict[str, int]] = field(default_factory=dict)
    """In rounds, where the sensors have joined before the traffic."""
    restarted: Collection[str] = ()
    """The counters of these nodes have begun again."""
    usage: dict[str, Usage] = field(default_factory=dict)
    """From the traffic's start to the end."""


async def conduct(
    platform: Platform, run: Run, findings: Findings, tick: Callable[[], None]
) -> None:
    """Fill in `findings`, which stay good if this is cancelled or fails."""
    async with run.watch.over(), platform.deploy(run) as deployment:
        protocol = PROTOCOLS[run.plan.traffic.protocol](run, deployment)
        await protocol.prepare()
        if attendance := deployment.attendance:
            run.extras |= await attendance.settle()
            run.gauges.append(attendance.gauge)
            await all_of(_collect(c, findings) for c in deployment.consoles.values())
            findings.stats_before, findings.stats = findings.stats, {}
            findings.restarted = [run.plan.faults.down]
            findings.zero_unix_s = attendance.unix_s() - run.now()
        if deployment.directory.params.cascade:
            run.extras |= await periods.settle(run, deployment)
        # without its clock, a network could not even be told of the loss
        mixes = [n.name for n in deployment.directory.having(Role.MIX) if Role.CLOCK not in n.roles]
        findings.dead = random.Random(f"faults {run.seed}").sample(
            mixes, run.plan.faults.dead_mixes
        )
        await all_of(_kill(deployment, name) for name in findings.dead)

        before = await deployment.usage()
        findings.deployment = deployment
        findings.start_s = run.start_s = run.now()
        for begin in run.at_start:
            begin()
        chores = [
            _every_tick(run, tick),
            timeline.keep(run),
            *faults.plays(run, deployment, findings.dead),
        ]
        tasks = [run.watch.spawn(chore) for chore in chores]
        try:
            await _offer_traffic(run, deployment, findings, protocol)
            await _await_results(run, deployment, findings.ledger)
            if attendance:
                await attendance.next_pause()
            findings.complete = True
        finally:
            findings.end_s = run.now()
            for task in tasks:
                task.cancel()
            protocol.stop()
            await asyncio.wait(tasks)
            after = await deployment.usage()
            findings.usage = {name: after[name] - before[name] for name in before if name in after}
            living = [c for c in deployment.consoles.values() if c.name not in findings.dead]
            await all_of(_collect(console, findings) for console in living)


async def _kill(deployment: Deployment, name: str) -> None:
    await deployment.kill(name)


async def _every_tick(run: Run, tick: Callable[[], None]) -> None:
    while True:
        tick()
        await asyncio.sleep(max(_TICK_S, run.plan.traffic.duration_s / 10_000))


async def _offer_traffic(
    run: Run, deployment: Deployment, findings: Findings, protocol: Protocol
) -> None:
    def living(role: Role) -> list[Entry]:
        return [
            node for node in deployment.directory.having(role) if node.name not in findings.dead
        ]

    async def client(sender: Entry) -> None:
        planned = offers(run.plan.traffic, sender, servers, run.seed)
        if run.plan.traffic.periodic and deployment.each_tick and deployment.attendance:
            assert isinstance(protocol, Sphinx)
            ticker = Ticker(run, deployment.attendance, protocol, sender.name, planned)
            deployment.each_tick(sender.name, ticker.tick)
            return await ticker.finish()
        for offer in planned:
            await asyncio.sleep(findings.start_s + offer.time_s - run.now())
            await protocol.send(findings.ledger.offer(sender.name, offer.recipient, offer.payload))

    servers = living(Role.SERVER)
    await all_of(map(client, living(Role.CLIENT)))
    await asyncio.sleep(findings.start_s + run.plan.traffic.duration_s - run.now())


async def _await_results(run: Run, deployment: Deployment, ledger: Ledger) -> None:
    params = deployment.directory.params
    give_up = run.now() + longest_life_s(params) * run.plan.parts
    while run.now() < give_up and any(
        not deployment.consoles[message.sender].gone for message in ledger.open.values()
    ):
        await asyncio.sleep(max(_TICK_S, params.round_s / 4))
    # a copy that is still on its way could yet be delivered a second time
    if not params.rounds and any(m.transmissions > 1 for m in ledger.messages.values()):
        await asyncio.sleep(params.timeout_ms / 1000)


def longest_life_s(params: Params) -> float:
    """A generous bound for one message, which shares its sender's slots with others."""
    if params.rounds:
        return params.round_s * _BACKLOG_ROUNDS
    if params.cascade:
        return (params.tries + 2) * params.epoch_s
    waits = sum(reply_wait_s(params, tries + 1, 1) for tries in range(params.tries))
    return 60 + 2 * waits + 20 * params.tries * params.cover_ms / 1000


async def _collect(console: Console, findings: Findings) -> None:
    findings.failed[console.name] = f"{console.name} did not answer"
    with contextlib.suppress(TimeoutError):
        try:
            async with asyncio.timeout(_STATS_TIMEOUT_S):
                findings.stats[console.name] = await console.stats()
            del findings.failed[console.name]
        except (Refused, Unresponsive) as error:
            findings.failed[console.name] = str(error)
