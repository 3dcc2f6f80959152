"""`sphinx bench` on the boards, beside the emulator's estimates for the same image."""

import re
import statistics
from collections.abc import Mapping, Sequence
from typing import Any

from ..bench import firmware
from ..console import Console, Refused, Unresponsive
from ..model.errors import SphinxnetError
from ..tasks import all_of
from .image import Image
from .notes import Notes
from .waiting import in_thread

_RESULT = re.compile(r"sphinx: bench: (\w+(?: \w+=\d+)?) runs=\d+ us=(\d+\.\d)")


async def measure(consoles: Sequence[Console], notes: Notes, timeout_s: float) -> dict[str, Any]:
    """By each case's label: the milliseconds of the median, fastest and slowest board."""
    times: dict[str, list[float]] = {}
    failures: list[str] = []

    async def on(console: Console) -> None:
        def listen(line: str) -> None:
            if found := _RESULT.fullmatch(line):
                times.setdefault(found[1], []).append(float(found[2]) / 1000)

        console.listeners.append(listen)
        try:
            await console.command("sphinx bench", "sphinx: bench: done", timeout_s)
        except (Refused, Unresponsive) as error:
            failures.append(str(error))
        finally:
            console.listeners.remove(listen)

    await all_of(map(on, consoles))
    if failures:
        notes.warn(f"`sphinx bench` failed on {len(failures)} nodes, such as {min(failures)}")
    return {
        label: {
            "boards": len(values),
            "measured_ms": round(statistics.median(values), 4),
            "min_ms": round(min(values), 4),
            "max_ms": round(max(values), 4),
            "estimated_ms": None,
        }
        for label, values in times.items()
    }


async def add_estimates(cases: Mapping[str, dict[str, Any]], image: Image, notes: Notes) -> None:
    notes.say("Estimating the same times in the emulator")
    with image.copy() as path:
        try:
            report = await in_thread(lambda: firmware.measure(path))
        except SphinxnetError as error:
            notes.warn(f"there are no estimates: {error}".replace(str(path), str(image.path)))
            return
    for label in cases.keys() & report.costs.keys():
        if milliseconds := report.milliseconds(label):
            cases[label]["estimated_ms"] = round(milliseconds, 4)
