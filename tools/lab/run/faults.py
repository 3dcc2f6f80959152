"""The faults of a plan that come and go during the traffic."""

import asyncio
import itertools
import random
from collections.abc import Collection, Coroutine, Iterator
from operator import attrgetter
from typing import Any

from ...model.directory import Entry, Role
from ...model.errors import SphinxnetError, brief
from ...model.plan import Plan
from ...model.plan.experiment import Faults
from .platform import Deployment, Run

_ROUTER_BOOT_S = 1
_RADIO = "radio"
"""As one end of a link: all that the other end has on the air."""
_ROUNDS_ONLY = ("gateway_gone_s", "router_restart_s", "spoiling_sensors")
SIMULATED_ONLY = ("faults.update_s", "faults.down", "faults.reboots", "faults.spoiling_sensors")


def check(plan: Plan) -> None:
    """Refuse faults that the plan's network cannot have."""
    for key, role in (
        ("dishonest_mixes", Role.MIX),
        ("dishonest_servers", Role.SERVER),
        ("spoiling_sensors", Role.CLIENT),
    ):
        if (count := getattr(plan.faults, key)) > plan.count(role):
            raise SphinxnetError(f"faults.{key} = {count}, but the network has {plan.count(role)}")
    if not plan.params.rounds:
        refuse(plan, "a continuous network", *(f"faults.{key}" for key in _ROUNDS_ONLY))
        if not plan.params.cascade:
            refuse(plan, "free routes", "faults.down", "faults.reboots")
        elif plan.traffic.protocol != "sphinx":
            raise SphinxnetError('a cascade has no plain UDP to compare: set routing = "free"')
        if plan.faults.update_s and not plan.params.refresh_s:
            raise SphinxnetError("faults.update_s needs network.refresh_s")
    elif plan.traffic.protocol != "sphinx":
        raise SphinxnetError("a network of rounds has no plain UDP to compare: remove round_s")
    elif plan.faults.update_s:
        refuse(plan, "an update in rounds", "faults.dead_mixes")
    if plan.params.rounds:
        refuse(plan, "a network of rounds", "faults.reboots")
    if plan.faults.down:
        refuse(plan, "a plan with faults.down", "faults.reboots")
        refuse(plan, "a plan with faults.down", "faults.dead_mixes")
        _check_down(plan)


def _check_down(plan: Plan) -> None:
    def named(role: Role) -> list[str]:
        return [member.name for member in plan.members if member.roles == role]

    if plan.params.cascade:
        if plan.faults.down not in (member.name for member in plan.members):
            raise SphinxnetError(f"faults.down = {brief(plan.faults.down)} is no node")
        return
    gateways, cascade = named(Role.GATEWAY), named(Role.MIX) + named(Role.SERVER)
    places = {frozenset([member.name]) for member in plan.members}
    places |= {frozenset((name, _RADIO)) for name in named(Role.CLIENT) + gateways}
    places |= {frozenset((name, cascade[0])) for name in gateways}
    places |= set(map(frozenset, itertools.pairwise(cascade)))
    if frozenset(plan.faults.down.split("/")) not in places:
        raise SphinxnetError(
            f"faults.down = {brief(plan.faults.down)} is no node and no link: name one as in "
            f'"{cascade[0]}", "{cascade[0]}/{cascade[1]}" or "{gateways[0]}/{_RADIO}"'
        )


def spoilers(plan: Plan, seed: int) -> list[str]:
    """The sensors that spoil their sums."""
    sensors = [member.name for member in plan.members if member.roles == Role.CLIENT]
    return sorted(random.Random(f"spoilers {seed}").sample(sensors, plan.faults.spoiling_sensors))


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
        ends = {client.name} if run.plan.faults.reboots else {client.name, _RADIO}
        for start_s, end_s in outages(run.plan.faults, client.id, run.seed):
            await go_down(ends, start_s, end_s)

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

    async def go_down(ends: set[str], start_s: float, end_s: float) -> None:
        name, *others = sorted(ends - {_RADIO})
        for time_s, is_up in ((start_s, False), (end_s, True)):
            await until(time_s)
            if _RADIO in ends:
                assert deployment.reach
                deployment.reach(name, is_up)
            elif others:
                assert deployment.wire
                deployment.wire(name, others[0], is_up)
            elif is_up:
                assert deployment.revive
                await deployment.revive(name)
            else:
                await deployment.kill(name)
                run.ledger.abandon(name)

    faults = run.plan.faults
    if faults.down:
        end_s = faults.down_from_s + faults.down_s
        yield go_down(set(faults.down.split("/")), faults.down_from_s, end_s)
    if faults.outage_s:
        yield from map(come_and_go, deployment.directory.having(Role.CLIENT))
    if faults.gateway_gone_s:
        yield lose_gateways(0, faults.gateway_gone_s)
    if faults.router_restart_s:
        yield restart_routers(faults.router_restart_s)
    if faults.update_s:
        yield update(faults.update_s)
