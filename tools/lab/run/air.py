"""What the two platforms on the modelled channel share."""

import contextlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from typing import Self

from ...model import lowpan
from ...model.boards import Usage
from ...model.directory import Entry
from ...model.plan import Member, Plan
from ...model.plan.nodes import default_endpoint
from ..radio import pcap
from ..radio.channel import Channel, Station
from .platform import Run

CAPTURE = "radio.pcap"


def radio_members(plan: Plan) -> list[Member]:
    """The plan's nodes on one channel, whatever addresses it gives them."""
    return [replace(member, endpoint=default_endpoint(member.id)) for member in plan.members]


class Air(contextlib.ExitStack):
    """A run's channels, whose captures and counters go into its results."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self._run = run
        self._channels: list[Channel] = []
        self._radios: dict[str, tuple[Channel, bytes]] = {}
        self._switched_off: dict[str, Station] = {}

    def __enter__(self) -> Self:
        self._run.gauges.append(self._gauge)
        self.callback(self._summarise)
        return self

    def channel(self, nodes: Iterable[Entry]) -> Channel:
        """One more, for these nodes."""
        run, number = self._run, len(self._channels) + 1
        name = CAPTURE if number == 1 else f"radio-{number}.pcap"
        writer = pcap.Writer(self.enter_context((run.out / name).open("wb")))
        origin_us = round(run.origin * 1e6)

        def capture(time_us: int, frame: bytes) -> None:
            try:
                writer.write(time_us - origin_us, frame)
            except OSError as error:
                run.watch.fail(error)

        seed = run.seed if number == 1 else f"{run.seed} {number}"
        channel = self.enter_context(contextlib.closing(Channel(run.plan.radio, seed, capture)))
        self._channels.append(channel)
        for node in nodes:
            address = lowpan.eui64(node.endpoint)
            assert address
            self._radios[node.name] = channel, address
        return channel

    def reach(self, name: str, within: bool) -> None:
        channel, address = self._radios[name]
        (channel.away.discard if within else channel.away.add)(address)

    def switch_off(self, name: str) -> None:
        channel, address = self._radios[name]
        if station := channel.stations.pop(address, None):
            self._switched_off[name] = station

    def usage(self, name: str, *, radio_s: float, processor_s: float = 0) -> Usage:
        """With what the channel knows of the node."""
        channel, address = self._radios[name]
        station = channel.stations.get(address) or self._switched_off.get(name)
        if not station:
            return Usage()
        return Usage(radio_s, station.transmit_us / 1e6, processor_s, station.frames)

    def _gauge(self) -> dict[str, float]:
        airtime_us = sum(channel.counters.airtime_us for channel in self._channels)
        return {"airtime_s": round(airtime_us / 1e6 / len(self._channels), 6)}

    def _summarise(self) -> None:
        total: Counter[str] = Counter()
        for channel in self._channels:
            total.update(asdict(channel.counters))
        self._run.extras |= {"channel": dict(total), "channels": len(self._channels)}


@contextlib.contextmanager
def on_air(run: Run) -> Iterator[Channel]:
    with Air(run) as air:
        yield air.channel([])
