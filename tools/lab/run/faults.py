"""The faults of a plan that come and go during the traffic."""

import asyncio
import random
from collections.abc import Coroutine, Iterator
from typing import Any

from ...model.directory import Entry, Role
from ...model.errors import SphinxnetError
from ...model.plan import Plan
from ...model.plan.experiment import Faults
from .platform import Deployment, Run


def check(plan: Plan) -> None:
    """Refuse faults that the plan's network cannot have."""
    for key, role in (("dishonest_mixes", Role.MIX), ("dishonest_servers", Role.SERVER)):
        if (count := getattr(plan.faults, key)) > plan.count(role):
            raise SphinxnetError(f"faults.{key} = {count}, but the network has {plan.count(role)}")


def outages(faults: Faults, node_id: int, seed: int) -> Iterator[tuple[float, float]]:
    """The start and the end of each of a client's, in seconds of the traffic and without end."""
    source, end_s = random.Random(f"outages {seed} {node_id}"), 0.0
    while faults.outage_s:
        start_s = end_s + source.expovariate(1 / (faults.outage_every_s - faults.outage_s))
        end_s = start_s + faults.outage_s
        yield start_s, end_s


def plays(run: Run, deployment: Deployment) -> Iterator[Coroutine[Any, Any, None]]:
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

    if run.plan.faults.outage_s:
        yield from map(come_and_go, deployment.directory.having(Role.CLIENT))
