"""Who sends what and when. A seed gives the same traffic on every testbed."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..directory import Entry
from ..plan.experiment import Traffic


class Offer(NamedTuple):
    time_s: float
    recipient: str
    payload: str


def offers(traffic: Traffic, sender: Entry, servers: Sequence[Entry], seed: int) -> Iterator[Offer]:
    """Poisson arrivals, each for a random server other than the sender."""
    source = random.Random(f"traffic {seed} {sender.id}")
    if all(server == sender for server in servers):
        return
    burst_end = min(traffic.burst_s, traffic.duration_s)
    phases = (
        (0.0, burst_end, traffic.burst_interval_s),
        (burst_end, traffic.duration_s, traffic.interval_s),
    )
    count = 0
    for time, end, interval in phases:
        while (time := time + source.expovariate(1 / interval)) < end:
            while (server := source.choice(servers)) == sender:
                pass
            count += 1
            label = f"{sender.id:x}-{count:x}-"
            yield Offer(time, server.name, (label + source.randbytes(128).hex())[: traffic.size])
