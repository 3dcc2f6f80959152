"""What the two testbeds on the modelled channel share."""

import contextlib
from collections.abc import Iterator
from dataclasses import asdict, replace

from ...model.plan import Member, Plan
from ...model.plan.nodes import default_endpoint
from ..radio import pcap
from ..radio.channel import Channel
from .platform import Run

CAPTURE = "radio.pcap"


def radio_members(plan: Plan) -> list[Member]:
    """The plan's nodes in one radio cell, whatever addresses it gives them."""
    return [replace(member, endpoint=default_endpoint(member.id)) for member in plan.members]


@contextlib.contextmanager
def on_air(run: Run) -> Iterator[Channel]:
    """A channel whose capture and counters go into the run's results."""
    origin_us = round(run.origin * 1e6)
    with (run.out / CAPTURE).open("wb") as file:
        writer = pcap.Writer(file)
        channel = Channel(
            run.plan.radio, run.seed, lambda time, frame: writer.write(time - origin_us, frame)
        )
        try:
            yield channel
        finally:
            channel.close()
            run.extras["channel"] = asdict(channel.counters)
