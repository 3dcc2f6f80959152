"""The table [network], and the directory's parameters that follow from it."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from .. import suites
from ..directory import Params
from .section import AnyCase, Section

PROFILES = {
    "standard": {"min_mixes": 2, "max_mixes": 4, "data_size": 128},
    "compact": {"min_mixes": 2, "max_mixes": 2, "data_size": 112},
}
PRESETS: dict[str, dict[str, Any]] = {
    "low-latency": {"profile": "compact", "delay_ms": 50},
    "private": {"min_mixes": 4, "delay_ms": 5000, "cover_s": 15, "link_tries": 6, "link_ms": 600},
}

_DAY_S = 86_400
_EPOCH_MIN_S = 60


class Network(Section):
    preset: Annotated[Literal["low-latency", "private"] | None, AnyCase] = None
    profile: Annotated[Literal["standard", "compact"], AnyCase] = "standard"
    suite: Annotated[Literal["x25519", "p256"], AnyCase] = "x25519"
    min_mixes: int | None = Field(None, ge=2, le=4)
    max_mixes: int | None = Field(None, ge=2, le=4)
    data_size: int | None = Field(None, ge=39, le=255)
    delay_ms: int = Field(500, ge=0, le=600_000)
    cover_s: float = Field(0, ge=0, le=_DAY_S)
    answer_ms: int = Field(1000, ge=0, le=600_000)
    timeout_ms: int | None = Field(None, ge=1, le=1000 * _DAY_S)
    tries: int = Field(8, ge=1, le=32)
    link_ms: int = Field(300, ge=1, le=60_000)
    link_tries: int = Field(4, ge=1, le=16)
    skew_s: int = Field(10, ge=1, le=3600)
    epoch_s: int | None = Field(None, ge=1, le=_DAY_S)

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        return PRESETS.get(str(table.get("preset")).lower(), {}) | table

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self.params()
        return self

    def params(self) -> Params:
        profile = PROFILES[self.profile]
        min_mixes = self.min_mixes or profile["min_mixes"]
        max_mixes = self.max_mixes or profile["max_mixes"]
        if min_mixes > max_mixes:
            raise ValueError(f"min_mixes is above max_mixes, which is {max_mixes}")

        # 99.9 % of the longest round trips, with the application's answer and each link's repair
        hops = 2 * max_mixes + 1
        mixing_ms = math.ceil(self.delay_ms * _erlang_quantile(hops, 0.999))
        round_trip_ms = mixing_ms + self.answer_ms + (hops + 1) * 2 * self.link_ms
        timeout_ms = self.timeout_ms or round_trip_ms
        shortest_epoch_s = 2 * self.skew_s + math.ceil(max(timeout_ms, round_trip_ms) / 1000)
        epoch_s = self.epoch_s or max(_EPOCH_MIN_S, shortest_epoch_s)
        if epoch_s < shortest_epoch_s:
            raise ValueError(
                f"epoch_s must be at least {shortest_epoch_s}: twice skew_s and a slow round trip"
            )
        if epoch_s > _DAY_S:
            raise ValueError("timeout_ms and skew_s need an epoch of more than a day")

        return Params(
            suite=suites.BY_NAME[self.suite].id,
            min_mixes=min_mixes,
            max_mixes=max_mixes,
            data_size=self.data_size or profile["data_size"],
            epoch_s=epoch_s,
            skew_s=self.skew_s,
            delay_ms=self.delay_ms,
            cover_ms=math.ceil(1000 * self.cover_s),
            answer_ms=self.answer_ms,
            timeout_ms=timeout_ms,
            tries=self.tries,
            link_ms=self.link_ms,
            link_tries=self.link_tries,
        )


def _erlang_quantile(count: int, probability: float) -> float:
    """The quantile of a sum of `count` exponential times with mean 1, rounded up to 0.01."""

    def exceeded(x: float) -> float:
        return math.exp(-x) * sum(x**k / math.factorial(k) for k in range(count))

    low, high = 0, 10_000
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if exceeded(middle / 100) > 1 - probability else (low, middle)
    return high / 100
