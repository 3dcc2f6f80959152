"""Refusing a run that could not finish, before it starts."""

import shutil
from pathlib import Path

from ...model import airtime
from ...model.directory import Role
from ...model.errors import SphinxnetError
from ...model.plan import Plan, Study
from .traffic import expected_messages

MESSAGES_MAX = 1_000_000
PACKETS_MAX = 2_000_000
"""A run keeps a record of each message in memory, and the observer one of each packet on a link."""

_BYTES_A_MESSAGE = 600
_BYTES_A_FRAME = 16
"""In the capture, besides the frame itself."""


def check_amount(plan: Plan) -> None:
    for count, limit, what in (
        (_messages(plan), MESSAGES_MAX, "messages"),
        (_packets(plan), PACKETS_MAX, "packets on the radio's links, decoys included"),
    ):
        if count > limit:
            raise SphinxnetError(
                f"the traffic has about {count:,.0f} {what}, and a run takes {limit:,}: "
                "shorten traffic.duration_s, or send less often"
            )


def check_disk(study: Study, out: Path) -> None:
    needed = study.seeds * sum(_bytes(point.plan) for point in study.points)
    folder = next(path for path in (out.absolute(), *out.absolute().parents) if path.exists())
    if needed > (free := shutil.disk_usage(folder).free):
        raise SphinxnetError(
            f"the results need about {needed / 1e6:,.0f} MB, and {folder} has {free / 1e6:,.0f} MB "
            "free: choose another --out"
        )


def _messages(plan: Plan) -> float:
    return plan.count(Role.CLIENT) * expected_messages(plan.traffic)


def _packets(plan: Plan) -> float:
    """With no loss. A client with cover sends one in each slot, and never more."""
    params, trips = plan.params, _messages(plan)
    if plan.traffic.protocol == "udp":
        return 2 * trips
    if params.cover_ms:
        trips = plan.count(Role.CLIENT) * plan.traffic.duration_s * 1000 / params.cover_ms
    return trips * (params.min_mixes + params.max_mixes + 2)


def _bytes(plan: Plan) -> float:
    frames = airtime.frame_sizes(plan.params.packet_size)
    a_packet = sum(frames) + _BYTES_A_FRAME * len(frames)
    return _packets(plan) * a_packet + _messages(plan) * _BYTES_A_MESSAGE
