"""The boards that IoT-LAB has and that app/ is built for."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Hardware:
    archi: str
    """What the API calls it."""
    riot_board: str
    profile_kind: str
    """The `nodearch` of its monitoring profiles."""
    sites: Mapping[str, int]
    """How many there are by the documentation, most first. A real run asks the API."""
    needs_power_cycle: bool = False
    """Its serial line works only after one, which the testbed omits if no image was booked."""
    burst: int | None = None
    """The most bytes that its debugger passes on at once, if there is a limit."""


HARDWARE = {
    "m3": Hardware(
        "m3:at86rf231",
        "iotlab-m3",
        "m3",
        {"grenoble": 380, "lille": 264, "paris": 69, "strasbourg": 64},
    ),
    "samr21": Hardware(
        "samr21:at86rf233", "samr21-xpro", "custom", {"saclay": 15, "lille": 5}, burst=64
    ),
    "nrf52840dk": Hardware("nrf52840dk:multi", "nrf52840dk", "custom", {"saclay": 10}, True),
}
