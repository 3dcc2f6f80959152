"""The faults of a plan that come and go during the traffic."""

import asyncio
import random
from collections.abc import Collection, Coroutine, Iterator
from operator import attrgetter
from typing import Any

from ...model.directory import Entry, Role
from ...model.errors import SphinxnetError
from ...model.plan import Plan
from ...model.plan.experiment import Faults
from .platform import Deployment, Run

_ROUTER_BOOT_S = 1


def check(plan: Plan) -> None:
    """Refuse faults that the plan's network cannot have."""
    for key, role in (("dishonest_mixes", Role.MIX), ("dishonest_servers", Role.SERVER)):
        if (count := getattr(plan.faults, key)) > plan.count(role):
            raise SphinxnetError(f"faults.{key} = {count}, but the network has {plan.count(role)}")
    if not plan.params.rounds:
        refuse(plan, "a continuous network", "faults.gateway_gone_s", "faults.router_restart_s")
        if plan.faults.update_s and not plan.params.refresh_s:
            raise SphinxnetError("faults.update_s needs network.refresh_s")
    elif plan.traffic.protocol != "sphinx":
        raise SphinxnetError("a network of rounds has no plain UDP to compare: remove round_s")
    elif plan.faults.update_s:
        refuse(plan, "an update in rounds", "faults.dead_mixes")


def refuse(plan: Plan, what: str, *keys: str) -> None:
    """Refuse a plan that gives one of these keys a value."""
    for key in keys:
        if attrgetter(key)(plan):
            raise SphinxnetError(f"{what} cannot have {key}")


def outages(faults: Faults, node_id: int, seed: int) -> Iterator[tuple[float, float]]:
    """The start and the end of each of a client's, in seconds of the traffic and without end."""
    source, end_s = random.Random(f"outages {seed} {node_id}"), 0.0
    while faults.outage_s:
        start_s = end_s + source.expovariate(1 / (faults.outage_every_s - faults.outage_s))
        end_s = start_s + faults.outage_s
        yield start_s, end_s


def plays(
    run: Run, deployment: Deployment, dead: Collection[str]
) -> Iterator[Coroutine[Any, Any, None]]:
    """To be started with the traffic."""
    zero_s = run.now()

    async def until(traffic_s: float) -> None:
        await asyncio.sleep(zero_s + traffic_s - run.now())

    async def come_and_go(client: Entry) -> None:
        assert deployment.reach
        for start_s, end_s in outages(run.plan.faults, client.id, run.seed):
            await until(start_s)
            deployment.reach(client.name, False)
            await until(end_s)
            deployment.reach(client.name, True)

    async def lose_gateways(start_s: float, end_s: float) -> None:
        assert deployment.reach
        for time_s, within in ((start_s, False), (end_s, True)):
            await until(time_s)
            for gateway in deployment.directory.having(Role.GATEWAY):
                deployment.reach(gateway.name, within)

    async def restart_routers(time_s: float) -> None:
        if deployment.restart_routers:
            await until(time_s)
            await deployment.restart_routers()
        else:
            await lose_gateways(time_s, time_s + _ROUTER_BOOT_S)

    async def update(time_s: float) -> None:
        assert deployment.update
        await until(time_s)
        deployment.update(dead)

    faults = run.plan.faults
    if faults.outage_s:
        yield from map(come_and_go, deployment.directory.having(Role.CLIENT))
    if faults.gateway_gone_s:
        yield lose_gateways(0, faults.gateway_gone_s)
    if faults.router_restart_s:
        yield restart_routers(faults.router_restart_s)
    if faults.update_s:
        yield update(faults.update_s)
