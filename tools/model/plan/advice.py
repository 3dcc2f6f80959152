"""What is likely to go wrong with a network, from its addresses and its plan's mean traffic."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence

from .. import airtime
from ..boards import BOARDS
from ..directory import Params, Role
from ..errors import SphinxnetError
from . import periods
from .member import Member, radios
from .model import Plan

_CHANNEL_SHARE_MAX = 0.3
"""Above it, contention makes the simulated channel lose more than it repairs."""
_RECEIPT_SIZE = 17
_RECEIPT_WAIT_S = 0.05
_ANY = Role.CLIENT | Role.MIX | Role.SERVER | Role.CLOCK
_CONTINUOUS_LINKS = ((Role.MIX, Role.CLIENT | Role.MIX | Role.SERVER), (Role.CLOCK, _ANY))


def check(members: Sequence[Member], params: Params) -> None:
    """Refuse what cannot work."""
    for gateway, sensors, share in _channels(members, params):
        if share > airtime.SHARE_MAX:
            raise SphinxnetError(_too_full(gateway, sensors, share))


def about(members: Sequence[Member], params: Params) -> Iterator[str]:
    """The warnings that need no plan."""
    yield from _unreachable(members, params)
    for member in members:
        if Role.SERVER | Role.CLOCK in member.roles and not params.cascade:
            yield (
                f"{member.name} is a server and a clock, so a sensor that boots shows itself to it "
                "just before its first message: make a mix or a node of its own the clock"
            )
            break
    for gateway, sensors, share in _channels(members, params):
        if share > airtime.SHARE_WARN:
            yield _too_full(gateway, sensors, share)
            break


def warnings(plan: Plan, members: Sequence[Member]) -> Iterator[str]:
    yield from about(members, plan.params)
    if plan.rounds:
        yield from _rounds(plan)
    elif plan.params.cascade:
        yield from _cascade(plan, members)
    else:
        yield from _free_routes(plan, members)


def _unreachable(members: Sequence[Member], params: Params) -> Iterator[str]:
    """One example for each two kinds of address."""
    if params.rounds:
        by_id = {member.id: member for member in members}
        pairs = [(member, by_id[member.gateway]) for member in members if member.gateway]
        yield from _unreachable_cascade(members)
    else:
        samples = {(member.kind, member.roles): member for member in reversed(members)}.values()
        pairs = [
            (a, b)
            for a, b in itertools.permutations(sorted(samples, key=lambda member: member.id), 2)
            if any(a.roles & others and b.roles & role for role, others in _CONTINUOUS_LINKS)
        ]
    examples = {frozenset(member.kind for member in pair): pair for pair in reversed(pairs)}
    for kinds, (a, b) in examples.items():
        if len(kinds) == 2:
            yield (
                f"{a.name} ({a.kind}) and {b.name} ({b.kind}) cannot reach each other: give "
                "them addresses of one kind"
            )


def _unreachable_cascade(members: Sequence[Member]) -> Iterator[str]:
    """Its links are TCP, from any address. It may share one machine with its gateways."""
    wired = [member for member in members if member.roles != Role.CLIENT]
    scopes = {member: "" if member.host else member.kind.partition("IPv")[0] for member in wired}
    cascade = [member for member in wired if member.roles != Role.GATEWAY]
    if "" in scopes.values() and any(scopes[member] != "loopback " for member in cascade):
        for member in filter(scopes.get, cascade):
            yield (
                f"{member.name} has a {scopes[member]}address, which the other machines cannot "
                "reach: give it an address or a host name"
            )


def _channels(members: Sequence[Member], params: Params) -> Iterator[tuple[str, int, float]]:
    """In rounds, each gateway's sensors with a radio and their share of it; the fullest first."""
    counts = Counter(member.gateway for member in radios(members) if member.gateway)
    names = {member.id: member.name for member in members}
    sizes = params.upload_size, params.response_size
    for gateway, sensors in counts.most_common():
        yield names[gateway], sensors, airtime.channel_share(*sizes, sensors, params.round_s)


def _too_full(gateway: str, sensors: int, share: float) -> str:
    return (
        f"the {sensors} sensors of {gateway} need {share:.0%} of their time on the channel, and "
        f"above {airtime.SHARE_WARN:.0%} it is too full: use more gateways or longer rounds"
    )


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
        "compile the directory in, and see docs/firmware.md for the memory."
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
