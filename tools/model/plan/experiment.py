"""The tables that only `sphinxnet run` acts on."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from .section import AnyCase, Section

_WEEK_S = 7 * 86_400
_DECADE_S = 3650 * 86_400


class Traffic(Section):
    interval_s: float = Field(60, ge=0.001, le=_WEEK_S)
    duration_s: float = Field(600, gt=0, le=_DECADE_S)
    periodic: bool = False
    one_server: bool = False
    size: int = Field(32, ge=16, le=8192)
    burst_s: float = Field(0, ge=0, le=_WEEK_S)
    burst_interval_s: float = Field(1, ge=0.001, le=_WEEK_S)
    protocol: Annotated[Literal["sphinx", "udp"], AnyCase] = "sphinx"


class Radio(Section):
    frame_loss: float = Field(0, ge=0, le=1)
    loss_burst_ms: float = Field(0, ge=0, le=3_600_000)
    hidden: float = Field(0, ge=0, le=1)
    foreign: float = Field(0, ge=0, le=0.99)
    foreign_burst_ms: float = Field(5, ge=0.1, le=60_000)
    drift_ppm: float = Field(20, ge=0, le=10_000)
    gateways_a_channel: int = Field(1, ge=1, le=64)
    uplink_ms: float = Field(2, ge=0, le=10_000)
    mac_retries: int | None = Field(None, ge=0, le=7)
    """None is the board's."""
    min_be: int = Field(4, ge=0, le=8)
    """A plan of rounds has another default."""
    max_be: int = Field(7, ge=3, le=8)
    csma_retries: int = Field(5, ge=0, le=5)
    board: Annotated[Literal["samr21-xpro", "iotlab-m3", "nrf52840dk", "native64"], AnyCase] = (
        "iotlab-m3"
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.min_be > self.max_be:
            raise ValueError(f"min_be = {self.min_be} is above max_be = {self.max_be}")
        return self


class Faults(Section):
    dead_mixes: int = Field(0, ge=0)
    dishonest_mixes: int = Field(0, ge=0)
    dishonest_servers: int = Field(0, ge=0)
    outage_s: float = Field(0, ge=0, le=_DECADE_S)
    outage_every_s: float = Field(0, ge=0, le=_DECADE_S)
    reboots: bool = False
    """In an outage, a client has no power, and not only no radio."""
    gateway_gone_s: float = Field(0, ge=0, le=_DECADE_S)
    router_restart_s: float = Field(0, ge=0, le=_DECADE_S)
    update_s: float = Field(0, ge=0, le=_DECADE_S)
    down: str = Field("", max_length=100)
    """A node's name, or a link's two ends with a slash between them."""
    down_from_s: float = Field(0, ge=0, le=_DECADE_S)
    down_s: float = Field(600, gt=0, le=_DECADE_S)
    spoiling_sensors: int = Field(0, ge=0)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if bool(self.outage_s) != bool(self.outage_every_s):
            raise ValueError("give both outage_s and outage_every_s, or neither")
        if self.reboots and not self.outage_s:
            raise ValueError("reboots needs outage_s")
        if self.outage_s and self.outage_s >= self.outage_every_s:
            raise ValueError("outage_s must be shorter than outage_every_s")
        return self
