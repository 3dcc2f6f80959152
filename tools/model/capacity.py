"""How many sensors a cascade of rounds has time for. rounds/limits.h begins with this estimate."""

from .directory import Params

_HOP_US = 40
"""What a packet costs a mix or the server. That is twice what a current x86-64 core needs."""
_LOAD_AIM = 0.8


def cascade_capacity(params: Params) -> int:
    """The first mix makes whole groups wait in turn if a round has more packets than this."""
    server_deadline_us = 1000 * params.round_s * (170 - 5 * params.max_mixes)
    return int(_LOAD_AIM * server_deadline_us / ((params.max_mixes + 1) * _HOP_US))
