"""What is likely to go wrong with a plan, estimated from its mean traffic."""

import math
from collections.abc import Iterator, Sequence

from .. import lowpan, mac
from ..boards import BOARDS
from ..directory import Role
from ..endpoint import Endpoint
from .model import Plan
from .nodes import Member

_CHANNEL_SHARE_MAX = 0.3
"""Above it, contention makes the simulated channel lose more than it repairs."""
_ACK_SIZE, _RECEIPT_SIZE = 5, 17
_RECEIPT_WAIT_S = 0.05


def warnings(plan: Plan, members: Sequence[Member]) -> Iterator[str]:
    """The channel and the boards' tables count only if some member has a radio's address."""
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
            'use fewer mixes, or more delay and cover, as with preset = "private"'
        )

    radios = [member for member in members if lowpan.eui64(member.endpoint)]
    if radios:
        per_link = _airtime_s(radios[0].endpoint, params.packet_size)
        if params.link_tries > 1:
            per_link += _airtime_s(radios[0].endpoint, _RECEIPT_SIZE)
        share = trips * (mixes_a_trip + 2) * per_link
        if share > _CHANNEL_SHARE_MAX:
            yield (
                f"the traffic needs {share:.0%} of one channel, which carries about "
                f"{_CHANNEL_SHARE_MAX:.0%}: send less often, or use the compact profile"
            )
        busiest = max(sum(r for role, r in rates.items() if m.roles & role) for m in radios)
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


def _airtime_s(endpoint: Endpoint, size: int) -> float:
    overhead = mac.FRAME_MAX - mac.PAYLOAD_MAX
    payloads = lowpan.cut(endpoint, endpoint, bytes(size), 0)
    return (
        sum(mac.airtime_us(overhead + len(p)) + mac.airtime_us(_ACK_SIZE) for p in payloads) / 1e6
    )
