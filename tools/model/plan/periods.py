"""How long the phases and the period of a continuous cascade are."""

import math
from collections.abc import Sequence
from dataclasses import replace

from .. import suites
from ..directory import Params, Role
from .member import Member, radios

CLIENTS_MAX = 1000
"""A Linux mix holds a packet for each."""

_DAY_S = 86_400
_SLACK = 1.25
_ON_A_RADIO_MS = 1150, 250
"""For any phase, and for each client: the transmissions of its packet at 20 % frame loss."""
_WIRED_MS = 300, 5
_P256_MS = 8000, 2500
"""The same for boards with P-256, which build a packet in phase 0 and open one for each client."""


def with_phase(params: Params, phase_ms: int) -> Params:
    """A period has whole seconds, and the phases grow to fill it."""
    period_s = math.ceil((params.phases * phase_ms + params.answer_ms) / 1000)
    if period_s > _DAY_S:
        raise ValueError(f"phases of {phase_ms} ms make a period longer than a day")
    phase_ms = (1000 * period_s - params.answer_ms) // params.phases
    return replace(params, phase_ms=phase_ms, epoch_s=period_s, timeout_ms=1000 * period_s)


def timed(params: Params, members: Sequence[Member]) -> Params:
    """With the phase that these nodes need."""
    least_ms, each_ms = _WIRED_MS
    if radios(members):
        least_ms, each_ms = _P256_MS if params.suite == suites.P256.id else _ON_A_RADIO_MS
    clients = min(CLIENTS_MAX, sum(bool(member.roles & Role.CLIENT) for member in members))
    return with_phase(params, least_ms + each_ms * clients)


def following(params: Params, before: Sequence[Member], after: Sequence[Member]) -> Params:
    """The phase follows a change of the nodes, unless it was set by hand.

    It stays while it is near enough. A new one needs new routes, and a client that is added could
    not join its group before those start.
    """
    if params.cascade and _suits(params, before) and not _suits(params, after):
        return timed(params, after)
    return params


def _suits(params: Params, members: Sequence[Member]) -> bool:
    return 1 / _SLACK <= timed(params, members).phase_ms / params.phase_ms <= _SLACK


def delivery_s(params: Params) -> float:
    """About the median time from `send` to the server, if a client has few messages."""
    return params.epoch_s / 2 + (params.max_mixes + 0.5) * params.phase_ms / 1000


def acknowledgement_s(params: Params) -> float:
    """And that to the acknowledgement."""
    return 1.5 * params.epoch_s - params.phase_ms / 2000
