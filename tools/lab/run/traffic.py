"""Who sends what and when. A seed gives the same traffic on every platform."""

import math
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...model.directory import Entry
from ...model.plan.experiment import Traffic


class Offer(NamedTuple):
    time_s: float
    recipient: str
    payload: str


def offers(traffic: Traffic, sender: Entry, servers: Sequence[Entry], seed: int) -> Iterator[Offer]:
    """Each is for a server other than the sender."""
    source = random.Random(f"traffic {seed} {sender.id}")
    if all(server == sender for server in servers):
        return
    if traffic.one_server:
        others = [server for server in servers if server != sender]
        servers = [others[(sender.id - 1) % len(others)]]
    for count, time in enumerate(_times(traffic, source), 1):
        while (server := source.choice(servers)) == sender:
            pass
        label = f"{sender.id:x}-{count:x}-"
        filler = source.randbytes(max(128, traffic.size // 2)).hex()
        yield Offer(time, server.name, (label + filler)[: traffic.size])


def _times(traffic: Traffic, source: random.Random) -> Iterator[float]:
    for time, end, interval in _phases(traffic):
        if traffic.periodic:
            first = time + interval * source.random()
            yield from (first + n * interval for n in range(math.ceil((end - first) / interval)))
        else:
            while (time := time + source.expovariate(1 / interval)) < end:
                yield time


def expected_messages(traffic: Traffic) -> float:
    """From one client."""
    return sum((end - start) / interval for start, end, interval in _phases(traffic))


def _phases(traffic: Traffic) -> list[tuple[float, float, float]]:
    """The start, the end and the mean gap of each."""
    burst_end = min(traffic.burst_s, traffic.duration_s)
    return [
        (0.0, burst_end, traffic.burst_interval_s),
        (burst_end, traffic.duration_s, traffic.interval_s),
    ]
