"""The table [iotlab], which `sphinxnet run --on iotlab` acts on. See docs/guides/iotlab.md."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from .section import AnyCase, Section

_RIOT_NAMES = {"iotlab-m3": "m3", "samr21-xpro": "samr21"}
_ByRiotName = BeforeValidator(lambda value: _RIOT_NAMES.get(str(value).lower(), value))


class IotLab(Section):
    board: Annotated[Literal["m3", "samr21", "nrf52840dk"], AnyCase, _ByRiotName] = "m3"
    site: Annotated[Annotated[str, Field(pattern=r"^[a-z0-9]{1,32}$")] | None, AnyCase] = None
    """None is the site that has most of these boards."""
    channel: int | None = Field(None, ge=11, le=26)
    """None is the one that the image was built for."""
    spares: int = Field(2, ge=0, le=400)
    wait_s: float = Field(600, gt=0, le=86_400)
    booking_min: int | None = Field(None, ge=1, le=14 * 1440)
    energy: bool = False
    idle_s: float = Field(30, ge=1, le=3600)
    bench: bool = True
