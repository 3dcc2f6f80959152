"""What a packet costs each kind of Linux mix, against the two multiplications that it must make."""

import ctypes
import ctypes.util
import time
from collections.abc import Iterator
from dataclasses import dataclass

from . import cascade, mix

_CONTINUOUS_PACKETS_MAX = 5000
_BASELINE_PAIRS = 2000


@dataclass(frozen=True)
class Figures:
    """The times are for one packet."""

    mix: str
    cores: int
    packets: int
    processor_us: float
    baseline_us: float
    """Two X25519 in libsodium, just before and just after."""
    times_baseline: float
    packets_per_s: int
    peak_bytes: int | None


def measure(packets: int) -> Iterator[Figures]:
    count = min(packets, _CONTINUOUS_PACKETS_MAX)
    before = _baseline_s()
    processor_s, wall_s = mix.measure(count)
    between = _baseline_s()
    yield _figures("continuous", count, cascade.Cost(1, processor_s, wall_s, 0), before, between)

    costs = cascade.measure(packets)
    after = _baseline_s()
    for cost in costs:
        yield _figures("cascade", packets, cost, between, after)


def _figures(kind: str, packets: int, cost: cascade.Cost, *baselines_s: float) -> Figures:
    baseline_s = sum(baselines_s) / len(baselines_s)
    return Figures(
        *(kind, cost.threads, packets, 1e6 * cost.processor_s, 1e6 * baseline_s),
        *(cost.processor_s / baseline_s, round(1 / cost.wall_s), cost.peak_bytes or None),
    )


def _baseline_s() -> float:
    """Without what a call costs in Python, which is timed on a function that does nothing."""
    sodium = ctypes.CDLL(ctypes.util.find_library("sodium"))
    sodium.sodium_init()
    out, number = ctypes.create_string_buffer(32), bytes(range(32))
    seconds = []
    for function in (sodium.crypto_scalarmult, sodium.crypto_scalarmult_bytes):
        start = time.thread_time()
        for _ in range(2 * _BASELINE_PAIRS):
            function(out, number, number)
        seconds.append(time.thread_time() - start)
    return (seconds[0] - seconds[1]) / _BASELINE_PAIRS
