"""What a packet costs each kind of Linux node, against two multiplications in libsodium."""

import ctypes
import ctypes.util
import time
from dataclasses import dataclass

from ..binding import _linux  # type: ignore[attr-defined]
from . import cascade, mix

_CONTINUOUS_PACKETS_MAX = 5000
_BASELINE_PAIRS = 2000


@dataclass(frozen=True)
class Row:
    """The times are for one packet."""

    node: str
    packets: int
    processor_us: float
    baseline_us: float
    """Two X25519 in libsodium, just before and just after."""
    times_baseline: float
    peak_bytes: int | None


@dataclass(frozen=True)
class Figures:
    instructions: str
    """With which the nodes of rounds multiply."""
    rows: list[Row]
    rounds: list[cascade.Round]


def measure(packets: int, round_s: int = cascade.ROUND_S) -> Figures:
    count = min(packets, _CONTINUOUS_PACKETS_MAX)
    baselines_s = [_baseline_s()]
    continuous = cascade.Cost(count * mix.measure(count), 0)
    baselines_s.append(_baseline_s())
    rows = [_row("continuous mix", count, continuous, baselines_s)]

    rounds = cascade.measure(packets, round_s)
    baselines_s = [baselines_s[-1], _baseline_s()]
    *mixes, server = rounds[0].costs
    costs = {name: rounds[0].costs[name] for name in mixes} | {"server": rounds[0].costs[server]}
    if len(rounds) > 1:
        costs["server, spool and MQTT"] = rounds[1].costs[server]
    rows += [_row(name, packets, cost, baselines_s) for name, cost in costs.items()]
    return Figures(_linux.ffi.string(_linux.lib.psa_sodium_many_name()).decode(), rows, rounds)


def _row(node: str, packets: int, cost: cascade.Cost, baselines_s: list[float]) -> Row:
    each_s, baseline_s = cost.processor_s / packets, sum(baselines_s) / len(baselines_s)
    ratio = each_s / baseline_s
    return Row(node, packets, 1e6 * each_s, 1e6 * baseline_s, ratio, cost.peak_bytes or None)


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
