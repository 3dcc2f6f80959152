"""A figure is what one round's readings of one zone and name come to."""

import statistics
from typing import Any, NamedTuple

from ....senml import Reading


class Subject(NamedTuple):
    """What the readings of one figure have in common."""

    time: int
    zone: str
    name: str
    kind: str
    unit: str


def subject(reading: Reading, sent: int, round_s: int) -> Subject:
    """`sent` is the round of the reading's message, which has what was measured since the one
    before. A time in the future counts as that round, or it would outrank all that follows."""
    rounds_before = int((sent - min(max(reading.time, 0), sent)) // round_s)
    time = sent - rounds_before * round_s
    return Subject(time, reading.zone, reading.name, reading.kind, reading.unit)


def figure(about: Subject, values: list[Any]) -> dict[str, Any]:
    """Its values are sorted, so their order tells nothing."""
    values = sorted(values)
    made = {"time": about.time, "count": len(values), "values": values}
    if about.kind == "number":
        made |= {"mean": statistics.mean(values), "min": values[0], "max": values[-1]}
        made["unit"] = about.unit or None
    return made
