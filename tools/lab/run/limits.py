"""Refusing a run that could not finish, before it starts."""

import math
import shutil
from pathlib import Path

from ...model import airtime
from ...model.directory import PERIODS_MAX, Role
from ...model.errors import SphinxnetError
from ...model.plan import Plan, Study
from .conduct import longest_life_s
from .rounds import settling_s
from .traffic import expected_messages

MESSAGES_MAX = 1_000_000
PACKETS_MAX = 2_000_000
"""A run keeps a record of each message in memory, and the observer one of each packet on a link."""

_SET_UP_S = 300
_BYTES_A_MESSAGE = 600
_BYTES_A_FRAME = 16
"""In the capture, besides the frame itself."""


def check_amount(plan: Plan) -> None:
    advice = ", or use --on model" if plan.params.rounds else ", or send less often"
    refuse_above(MESSAGES_MAX, _messages(plan), "messages", advice)
    refuse_above(PACKETS_MAX, _packets(plan), "packets on the radio, decoys included", advice)
    if plan.params.rounds and key_periods(plan) > PERIODS_MAX:
        raise SphinxnetError(
            f"the run needs {key_periods(plan):,} key periods, and a directory has {PERIODS_MAX}: "
            "shorten traffic.duration_s, or raise network.key_period_s"
        )


def refuse_above(limit: int, count: float, what: str, advice: str = "") -> None:
    if count > limit:
        raise SphinxnetError(
            f"the traffic has about {count:,.0f} {what}, and a run takes {limit:,}: "
            f"shorten traffic.duration_s{advice}"
        )


def key_periods(plan: Plan) -> int:
    """Enough for a run of rounds, with its start and its last results."""
    params = plan.params
    seconds = plan.traffic.duration_s + settling_s(params, simulated=True) + _SET_UP_S
    seconds += longest_life_s(params) * plan.parts
    return math.ceil(seconds / params.key_period_s) + 2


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
    params, trips = plan.params, _messages(plan) * plan.parts
    if plan.traffic.protocol == "udp":
        return 2 * trips
    if params.rounds:
        return 2 * plan.count(Role.CLIENT) * plan.traffic.duration_s / params.round_s
    if params.cascade:
        trips = plan.count(Role.CLIENT) * plan.traffic.duration_s / params.epoch_s
    if params.cover_ms:
        trips = plan.count(Role.CLIENT) * plan.traffic.duration_s * 1000 / params.cover_ms
    return trips * params.mean_links


def _bytes(plan: Plan) -> float:
    params = plan.params
    frames = airtime.frame_sizes(params.upload_size if params.rounds else params.packet_size)
    a_packet = sum(frames) + _BYTES_A_FRAME * len(frames)
    return _packets(plan) * a_packet + _messages(plan) * _BYTES_A_MESSAGE * plan.parts
