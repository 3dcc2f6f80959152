"""How many sensors a cascade of rounds, and a channel, have time for. rounds/limits.h agrees."""

import math

from .directory import Params

_HOP_US = 40
"""What a packet costs a mix or the server. That is twice what a current x86-64 core needs."""
_LOAD_AIM = 0.8

CHANNEL_WARN = 0.75
"""Of a channel's turns. Above it, a start of all takes some 20 rounds, and new routes 100."""
_TURNS_SPAN, _EARLY_SPAN = 570, 95
"""Thousandths of a round."""
_PACE_MS, _PACE_MAX, _FETCH_SIZE = 8, 63, 183
_FETCHES = 16
"""Usual routes and a proof take ten blocks, and some of those exchanges fail."""


def cascade_capacity(params: Params) -> int:
    """The first mix makes whole groups wait in turn if a round has more packets than this."""
    server_deadline_us = 1000 * params.round_s * (170 - 5 * params.max_mixes)
    return int(_LOAD_AIM * server_deadline_us / ((params.max_mixes + 1) * _HOP_US))


def channel_capacity(params: Params) -> int:
    """A gateway lets whole groups rest in turn if one channel has more sensors than this."""
    return _TURNS_SPAN * params.round_s // _upload_ms(params)


def fetching_rounds(params: Params, sensors: int) -> int:
    """How long that many on one channel need for new routes, beside their uploads."""
    pace = min(_TURNS_SPAN * params.round_s // sensors // _PACE_MS, _PACE_MAX)
    turn_ms, fetch_ms = max(_PACE_MS * pace, _upload_ms(params)), _exchange_ms(2 * _FETCH_SIZE)
    in_turn = (turn_ms - _upload_ms(params)) // fetch_ms
    early = 1 / math.ceil(fetch_ms * _TURNS_SPAN / (turn_ms * _EARLY_SPAN))
    return math.ceil(_FETCHES / (in_turn + early) * max(1, sensors / channel_capacity(params)))


def _upload_ms(params: Params) -> int:
    return _exchange_ms(params.upload_size + params.response_size)


def _exchange_ms(size: int) -> int:
    return 8 + size // 9
