"""A network's parameters after some of the plan's [network] keys have changed."""

import contextlib
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from ..model.directory import Directory, Params
from ..model.errors import SphinxnetError
from ..model.plan.member import Member
from ..model.plan.model import describe
from ..model.plan.network import Network

Settings = Mapping[str, float | str]

_BOTH = ("data_size", "message_size", "answer_ms", "min_batch", "group")
_ROUNDS = (*_BOTH, "round_s", "key_period_s")
_KEPT_BY_ROUTING = (*_BOTH, "tries", "refresh_s")
_CONTINUOUS = (*_KEPT_BY_ROUTING, "routing", "max_mixes", "link_ms", "skew_s")
_CASCADE = (*_CONTINUOUS, "phase_ms")
_FREE = (*_CONTINUOUS, "min_mixes", "delay_ms", "cover_s", "timeout_ms", "link_tries", "epoch_s")
_ZERO_IS_UNSET = ("min_batch", "group")
_DERIVED = ("timeout_ms", "message_size", "phase_ms")


def changed(directory: Directory, settings: Settings) -> Params:
    """What keygen derived is derived again, but an epoch stays while it is long enough."""
    params = directory.params
    routing = "cascade" if params.cascade else "free"
    wanted = settings.get("routing", routing)
    keys = _ROUNDS if params.rounds else _CASCADE if wanted == "cascade" else _FREE
    if stray := [key for key in settings if key not in keys]:
        raise SphinxnetError(f"{stray[0]} cannot be set in this network, but {', '.join(keys)} can")
    values: dict[str, Any] = {**params.named(), "cover_s": params.cover_ms / 1000}
    values["routing"] = routing
    if wanted != routing:
        table = {key: values[key] for key in _KEPT_BY_ROUTING if values[key]}
        return _params(directory, table | dict(settings))
    table = {key: values[key] for key in keys if values[key] or key not in _ZERO_IS_UNSET}

    for key in _DERIVED + (("answer_ms",) if params.rounds else ()):
        with contextlib.suppress(SphinxnetError):
            if _params(directory, _without(table, key)) == _params(directory, table):
                table = _without(table, key)
    try:
        return _params(directory, table | dict(settings))
    except SphinxnetError:
        return _params(directory, _without(table, "epoch_s") | dict(settings))


def _without(table: dict[str, Any], key: str) -> dict[str, Any]:
    return {name: value for name, value in table.items() if name != key}


def _params(directory: Directory, table: dict[str, Any]) -> Params:
    try:
        network = Network.model_validate(table | {"suite": directory.suite.name})
    except ValidationError as error:
        raise SphinxnetError(describe(error)) from None
    return network.params_at(list(map(Member.of, directory.nodes)))
