"""What a RIOT sensor has spent, from its own counters."""

import contextlib
from collections.abc import Iterable

from ...console import Console, Refused, Unresponsive
from ...model.boards import Usage
from ...tasks import all_of
from ..run.platform import Run
from ..run.rounds import packet_s


async def usages(run: Run, sensors: Iterable[Console]) -> dict[str, Usage]:
    """Of those that answer. The firmware counts the radio's time; the processor's is estimated."""
    found: dict[str, Usage] = {}

    async def ask(sensor: Console) -> None:
        with contextlib.suppress(Refused, Unresponsive):
            stats = await sensor.stats()
            found[sensor.name] = Usage(
                radio_s=stats["radio_on_ms"] / 1000,
                processor_s=stats["transmitted"] * packet_s(run.board, run.plan.params),
            )

    await all_of(map(ask, sensors))
    return found
