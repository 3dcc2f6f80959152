"""What is likely to go wrong with a network, from its directory and its plan's mean traffic."""

import math
from collections.abc import Iterator, Sequence

from .. import airtime
from ..boards import BOARDS
from ..capacity import CHANNEL_WARN, cascade_capacity
from ..directory import Params, Role
from . import faults, periods
from .member import Member, radios
from .model import Plan

_CHANNEL_SHARE_MAX = 0.3
"""Above it, contention makes the simulated channel lose more than it repairs."""
_RECEIPT_SIZE = 17
_RECEIPT_WAIT_S = 0.05


def about(members: Sequence[Member], params: Params) -> dict[str, str]:
    """The warnings that need no plan, by their kind of fault."""
    found = faults.find(members, params)
    if crowded := next(faults.full_channels(members, params, CHANNEL_WARN), None):
        found[faults.CHANNEL] = crowded
    sensors = sum(member.roles == Role.CLIENT for member in members)
    if params.rounds and sensors > (capacity := cascade_capacity(params)):
        found["capacity"] = (
            f"the cascade has time for about {capacity} of the {sensors} sensors in a round "
            "(estimated), so groups will wait in turn: use longer rounds"
        )
    return found


def warnings(plan: Plan, members: Sequence[Member]) -> Iterator[str]:
    yield from about(members, plan.params).values()
    if plan.rounds:
        yield from _rounds(plan)
    elif plan.params.cascade:
        yield from _cascade(plan, members)
    else:
        yield from _free_routes(plan, members)


def _rounds(plan: Plan) -> Iterator[str]:
    params, traffic = plan.params, plan.traffic
    if idle := plan.network.idle_keys:
        yield f"a network of rounds makes no use of {', '.join(idle)}"
    if "interval_s" in traffic.model_fields_set and traffic.interval_s < params.round_s:
        yield (
            f"a sensor has a message every {traffic.interval_s:g} s but a round every "
            f"{params.round_s} s, so messages will be refused: lower round_s"
        )


def cascade_facts(members: Sequence[Member], params: Params) -> Iterator[str]:
    """What the period of a continuous cascade means for its users, and which boards can run it."""
    mixes = [member.name for member in members if member.roles & Role.MIX]
    spares = len(mixes) - params.max_mixes
    yield (
        f"Every {params.epoch_s} s each client sends one packet of up to {params.data_size} bytes "
        f"through {', '.join(mixes[: params.max_mixes])}"
        + (f"; {spares} more {'is a spare' if spares == 1 else 'are spares'}." if spares else ".")
    )
    yield (
        f"A message arrives after about {periods.delivery_s(params):.0f} s, and is acknowledged "
        f"after {periods.acknowledgement_s(params):.0f} s (estimated)."
    )
    if radios(members):
        yield _boards(members, params)


def _boards(members: Sequence[Member], params: Params) -> str:
    clients = sum(bool(member.roles & Role.CLIENT) for member in members)
    fitting = [
        name
        for name, board in BOARDS.items()
        if name != "native64" and board.runs(len(members), clients, params)
    ]
    if fitting:
        return f"With app/ as it comes, any node can be one of: {', '.join(fitting)}."
    return (
        f"No board runs this with app/ as it comes. Build it with PKI_NODES_MAX={len(members)}, or "
        "compile the directory in, and see docs/guides/firmware.md for the memory."
    )


def _cascade(plan: Plan, members: Sequence[Member]) -> Iterator[str]:
    period_s, traffic = plan.params_at(members).epoch_s, plan.traffic
    if idle := plan.network.idle_keys:
        yield f'a cascade makes no use of {", ".join(idle)}: they belong to routing = "free"'
    if "interval_s" in traffic.model_fields_set and traffic.interval_s <= period_s * plan.parts:
        yield (
            f"a client has a message every {traffic.interval_s:g} s but one packet every "
            f"{period_s} s, so messages will be discarded: send less often"
        )


def _free_routes(plan: Plan, members: Sequence[Member]) -> Iterator[str]:
    """The channel and the boards' tables count only if some member has a radio."""
    params, interval_s = plan.params, plan.traffic.interval_s
    cover_s = params.cover_ms / 1000
    if cover_s >= interval_s:
        yield (
            f"a client has a slot every {cover_s:g} s but a message every {interval_s:g} s, "
            "so messages will be refused: lower cover_s"
        )

    trips = plan.count(Role.CLIENT) / (cover_s or interval_s)
    mixes_a_trip = params.min_mixes + params.max_mixes
    rates = {
        Role.MIX: trips * mixes_a_trip / plan.count(Role.MIX),
        Role.SERVER: trips / plan.count(Role.SERVER),
    }
    held = rates[Role.MIX] * params.delay_ms / 1000
    if held < 1:
        yield (
            f"a mix holds {held:.2g} packets on average, so an observer can follow most messages: "
            'use routing = "cascade", or fewer mixes and more delay and cover'
        )

    if on_air := radios(members):
        per_link = airtime.airtime_s(params.packet_size)
        if params.link_tries > 1:
            per_link += airtime.airtime_s(_RECEIPT_SIZE)
        # a link is on the air unless both of its ends are wired
        client, mix, server = (
            1 - sum(bool(m.roles & role) for m in on_air) / plan.count(role)
            for role in (Role.CLIENT, Role.MIX, Role.SERVER)
        )
        wired = 2 * mix * (client + server) + (mixes_a_trip - 2) * mix * mix
        share = trips * (mixes_a_trip + 2 - wired) * per_link
        if share > _CHANNEL_SHARE_MAX:
            yield (
                f"the traffic needs {share:.0%} of one channel, which carries about "
                f"{_CHANNEL_SHARE_MAX:.0%}: send less often, or use the compact profile"
            )
        busiest = max(sum(r for role, r in rates.items() if m.roles & role) for m in on_air)
        yield from _board_warnings(plan, busiest)


def _board_warnings(plan: Plan, packets_a_second: float) -> Iterator[str]:
    name, board = plan.radio.board, BOARDS[plan.radio.board]
    hold_s = plan.params.delay_ms / 1000 + board.forward_s + _RECEIPT_WAIT_S
    for what, mean, room in (
        ("packets in its pool", packets_a_second * hold_s, board.tables.pool),
        ("replay tags in an epoch", packets_a_second * plan.params.epoch_s, board.tables.tags),
    ):
        # a Poisson count stays below this about 99.9 % of the time
        peak = math.ceil(mean + 3 * math.sqrt(mean))
        if peak > room:
            yield (
                f"a node needs room for {peak} {what}, and {name} has {room} by default: "
                "use more nodes, or less delay or traffic"
            )
