"""The table [network], and the directory's parameters that follow from it."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from .. import suites
from ..directory import ID_MAX, Params, Role
from . import periods
from .member import Member
from .section import AnyCase, Section

PROFILES = {
    "standard": {"min_mixes": 2, "max_mixes": 4, "data_size": 128},
    "compact": {"min_mixes": 2, "max_mixes": 2, "data_size": 112},
}
PRESETS: dict[str, dict[str, Any]] = {
    "low-latency": {"profile": "compact", "delay_ms": 50},
    "private": {"min_mixes": 4, "delay_ms": 5000, "cover_s": 15, "link_tries": 6, "link_ms": 600},
}
"""With free routes. Without them, "private" is the cascade as it comes."""

GROUP = 10

GROUP = 10

_DAY_S = 86_400
_EPOCH_MIN_S = 60
_FRAMES = 4
"""In a packet of the standard profile."""
_LINK_TRIES_MAX = 16
_TRIPS_LOST = 0.02
_ANSWER_MS = 1000
_FREE_LINK_MS, _FREE_SKEW_S = 300, 10
_CASCADE_LINK_MS, _CASCADE_SKEW_S, _CASCADE_REFRESH_S = 70, 2, 600
_FREE_ONLY = {"delay_ms", "cover_s", "timeout_ms", "link_tries", "epoch_s"}
_ROUNDS_ONLY = {"key_period_s"}
_CONTINUOUS_ONLY = {"preset", "profile", "min_mixes", "max_mixes", "delay_ms", "cover_s", "tries"}
_CONTINUOUS_ONLY |= {"timeout_ms", "link_ms", "link_tries", "skew_s", "epoch_s", "refresh_s"}
_CONTINUOUS_ONLY |= {"routing", "phase_ms"}


class Network(Section):
    routing: Annotated[Literal["cascade", "free"] | None, AnyCase] = None
    preset: Annotated[Literal["low-latency", "private"] | None, AnyCase] = None
    profile: Annotated[Literal["standard", "compact"], AnyCase] = "standard"
    suite: Annotated[Literal["x25519", "p256"], AnyCase] = "x25519"
    min_mixes: int | None = Field(None, ge=2, le=4)
    max_mixes: int | None = Field(None, ge=2, le=4)
    data_size: int | None = Field(None, ge=39, le=255)
    delay_ms: int = Field(500, ge=0, le=600_000)
    cover_s: float = Field(0, ge=0, le=_DAY_S)
    answer_ms: int | None = Field(None, ge=0, le=600_000)
    timeout_ms: int | None = Field(None, ge=1, le=1000 * _DAY_S)
    tries: int | None = Field(None, ge=1, le=32)
    link_ms: int | None = Field(None, ge=1, le=60_000)
    link_tries: int = Field(4, ge=1, le=16)
    skew_s: int | None = Field(None, ge=1, le=3600)
    epoch_s: int | None = Field(None, ge=1, le=_DAY_S)
    phase_ms: int | None = Field(None, ge=50, le=1000 * _DAY_S)
    round_s: int | None = Field(None, ge=2, le=_DAY_S)
    min_batch: int | None = Field(None, ge=0, le=ID_MAX)
    group: int | None = Field(None, ge=1, le=ID_MAX)
    key_period_s: int | None = Field(None, ge=2, le=366 * _DAY_S)
    refresh_s: int | None = Field(None, ge=0, le=7 * _DAY_S)
    message_size: int | None = Field(None, ge=39, le=8192)
    allow_server_clock: bool = False

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, table: Any) -> Any:
        if not isinstance(table, dict) or _is_cascade(table):
            return table
        return PRESETS.get(str(table.get("preset")).lower(), {}) | table

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self.params()
        return self

    @property
    def idle_keys(self) -> list[str]:
        """Those that are given, but have no effect in this kind of network."""
        idle = _CONTINUOUS_ONLY if self.round_s else _FREE_ONLY if self.cascade else set()
        return sorted(self.model_fields_set & idle)

    @property
    def cascade(self) -> bool:
        """Whether it is a continuous network with a cascade."""
        return _is_cascade(self.model_dump(exclude_unset=True))

    def params_at(self, members: Sequence[Member], frame_loss: float = 0) -> Params:
        """For these nodes, on whose number and addresses the phase of a cascade depends."""
        mixes, clients = (sum(role in m.roles for m in members) for role in (Role.MIX, Role.CLIENT))
        params = self.params(mixes, clients, frame_loss)
        return periods.timed(params, members) if params.cascade and not self.phase_ms else params

    def params(self, mixes: int = 2, clients: int = 1, frame_loss: float = 0) -> Params:
        """Only rounds depend on the counts, and only continuous networks on the share of frames
        that the link layer gives up on."""
        if self.round_s:
            params = self._rounds(self.round_s, mixes, clients)
        elif stray := sorted(self.model_fields_set & _ROUNDS_ONLY):
            raise ValueError(f"{stray[0]} needs round_s")
        else:
            params = self._cascade() if self.cascade else self._free_routes(frame_loss)
        if self.message_size and self.message_size < params.data_size:
            raise ValueError(f"message_size is below data_size, which is {params.data_size}")
        return params

    def _rounds(self, round_s: int, mixes: int, clients: int) -> Params:
        if self.key_period_s and self.key_period_s % round_s:
            raise ValueError(f"key_period_s must be a multiple of round_s, which is {round_s}")
        deadline_ms = 100 * round_s
        answer_ms = min(_ANSWER_MS, deadline_ms) if self.answer_ms is None else self.answer_ms
        if answer_ms > deadline_ms:
            raise ValueError(
                f"answer_ms is above {deadline_ms}, a tenth of a round, so answers would miss the "
                "server's deadline"
            )
        data_size = self.data_size or PROFILES["standard"]["data_size"]
        return Params(
            suite=suites.BY_NAME[self.suite].id,
            min_mixes=mixes,
            max_mixes=mixes,
            data_size=data_size,
            epoch_s=0,
            skew_s=0,
            delay_ms=0,
            cover_ms=0,
            answer_ms=answer_ms,
            timeout_ms=3000 * round_s,
            tries=1,
            link_ms=0,
            link_tries=0,
            round_s=round_s,
            min_batch=self.min_batch or 0,
            group=self.group or GROUP,
            key_period_s=self.key_period_s or _DAY_S // round_s * round_s,
            message_size=self.message_size or data_size,
        )

    def _cascade(self) -> Params:
        """Unless `phase_ms` is given, the phase is yet to follow the nodes: see periods.timed."""
        mixes = self.max_mixes or self.min_mixes or 2
        if self.min_mixes and self.min_mixes > mixes:
            raise ValueError(f"min_mixes is above max_mixes, which is {mixes}")
        data_size = self.data_size or PROFILES[self.profile]["data_size"]
        params = Params(
            suite=suites.BY_NAME[self.suite].id,
            min_mixes=mixes,
            max_mixes=mixes,
            data_size=data_size,
            epoch_s=0,
            skew_s=self.skew_s or _CASCADE_SKEW_S,
            delay_ms=0,
            cover_ms=0,
            answer_ms=_ANSWER_MS if self.answer_ms is None else self.answer_ms,
            timeout_ms=0,
            tries=self.tries or 8,
            link_ms=self.link_ms or _CASCADE_LINK_MS,
            link_tries=0,
            min_batch=self.min_batch or 0,
            group=self.group or GROUP,
            refresh_s=_CASCADE_REFRESH_S if self.refresh_s is None else self.refresh_s,
            message_size=self.message_size or data_size,
        )
        return periods.with_phase(params, self.phase_ms or 1000)

    def _free_routes(self, frame_loss: float) -> Params:
        if self.phase_ms:
            raise ValueError('phase_ms needs routing = "cascade"')
        skew_s = self.skew_s or _FREE_SKEW_S
        answer_ms = _ANSWER_MS if self.answer_ms is None else self.answer_ms
        profile = PROFILES[self.profile]
        min_mixes = self.min_mixes or profile["min_mixes"]
        max_mixes = self.max_mixes or profile["max_mixes"]
        if min_mixes > max_mixes:
            raise ValueError(f"min_mixes is above max_mixes, which is {max_mixes}")

        # 99.9 % of the longest round trips, with the application's answer and each link's repair
        hops = 2 * max_mixes + 1
        mixing_ms = math.ceil(self.delay_ms * _erlang_quantile(hops, 0.999))
        link_tries, repair_ms = self._repair(hops + 1, 1 - (1 - frame_loss) ** _FRAMES)
        round_trip_ms = mixing_ms + answer_ms + repair_ms
        timeout_ms = self.timeout_ms or round_trip_ms
        shortest_epoch_s = 2 * skew_s + math.ceil(max(timeout_ms, round_trip_ms) / 1000)
        epoch_s = self.epoch_s or max(_EPOCH_MIN_S, shortest_epoch_s)
        if epoch_s < shortest_epoch_s:
            raise ValueError(
                f"epoch_s must be at least {shortest_epoch_s}: twice skew_s and a slow round trip"
            )
        if epoch_s > _DAY_S:
            raise ValueError("timeout_ms and skew_s need an epoch of more than a day")

        data_size = self.data_size or profile["data_size"]
        return Params(
            suite=suites.BY_NAME[self.suite].id,
            min_mixes=min_mixes,
            max_mixes=max_mixes,
            data_size=data_size,
            epoch_s=epoch_s,
            skew_s=skew_s,
            delay_ms=self.delay_ms,
            cover_ms=math.ceil(1000 * self.cover_s),
            answer_ms=answer_ms,
            timeout_ms=timeout_ms,
            tries=self.tries or 8,
            link_ms=self.link_ms or _FREE_LINK_MS,
            link_tries=link_tries,
            min_batch=self.min_batch or 0,
            group=self.group or 0,
            refresh_s=self.refresh_s or 0,
            message_size=self.message_size or data_size,
        )

    def _repair(self, links: int, loss: float) -> tuple[int, int]:
        """link_tries, and the time that a round trip may spend on them, where each transmission
        of a packet is lost with this probability."""
        tries, link_ms = self.link_tries, self.link_ms or _FREE_LINK_MS
        if "link_tries" in self.model_fields_set:
            return tries, links * 2 * link_ms
        while tries < _LINK_TRIES_MAX and links * loss**tries > _TRIPS_LOST:
            tries += 1
        waits = sum(loss**n * 1.5 * 2 ** min(n - 1, 2) for n in range(1, tries))
        return tries, math.ceil(links * 2 * link_ms * max(1, waits))


def _is_cascade(table: dict[str, Any]) -> bool:
    if table.get("round_s"):
        return False
    if table.get("routing"):
        return str(table["routing"]).lower() == "cascade"
    is_quick = str(table.get("preset")).lower() == "low-latency"
    return not (is_quick or "delay_ms" in table or "cover_s" in table)


def _erlang_quantile(count: int, probability: float) -> float:
    """The quantile of a sum of `count` exponential times with mean 1, rounded up to 0.01."""

    def exceeded(x: float) -> float:
        return math.exp(-x) * sum(x**k / math.factorial(k) for k in range(count))

    low, high = 0, 10_000
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if exceeded(middle / 100) > 1 - probability else (low, middle)
    return high / 100
