"""What the two platforms on the modelled channel share."""

import contextlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Self

from ...model import lowpan
from ...model.boards import Usage
from ...model.directory import Directory, Entry, Role
from ...model.plan import Member, Plan
from ...model.plan.member import default_endpoint
from ...radio import pcap
from ...radio.channel import Channel, Counters, Station
from .platform import Run

CAPTURE = "radio.pcap"


def radio_members(plan: Plan) -> list[Member]:
    """The plan's nodes on one channel, whatever addresses it gives them."""
    return [
        replace(member, endpoint=default_endpoint(member.id), host="") for member in plan.members
    ]


def radios(nodes: Iterable[Entry]) -> dict[str, bytes]:
    return {node.name: lowpan.radio_address(node.endpoint) for node in nodes}


def floors(plan: Plan, directory: Directory) -> Iterator[tuple[list[Entry], list[Entry]]]:
    """The gateways and the sensors of each channel, in even runs of consecutive ids."""
    gateways, sensors = list(directory.having(Role.GATEWAY)), list(directory.having(Role.CLIENT))
    for first in range(0, len(gateways), step := plan.radio.gateways_a_channel):
        start, end = (-(-n * len(sensors) // len(gateways)) for n in (first, first + step))
        yield gateways[first : first + step], sensors[start:end]


class Air(contextlib.ExitStack):
    """A run's channels, whose captures and counters go into its results."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self._run = run
        self._channels: list[Channel] = []
        self._radios: dict[str, tuple[Channel, bytes]] = {}
        self._switched_off: dict[str, Station] = {}
        self._before: Counter[str] = Counter()

    def __enter__(self) -> Self:
        self._run.gauges.append(self._gauge)
        self._run.at_start.append(lambda: self._before.update(self._total()))
        self.callback(self._summarise)
        return self

    def channel(self, radios: Mapping[str, bytes]) -> Channel:
        """One more, for the nodes with these names and EUI-64s."""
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
        self._radios |= {name: (channel, address) for name, address in radios.items()}
        return channel

    def reach(self, name: str, within: bool) -> None:
        channel, address = self._radios[name]
        (channel.away.discard if within else channel.away.add)(address)

    def switch_off(self, name: str) -> None:
        channel, address = self._radios[name]
        if station := channel.stations.pop(address, None):
            self._switched_off[name] = station

    def switch_on(self, name: str) -> None:
        channel, address = self._radios[name]
        channel.stations[address] = self._switched_off.pop(name)

    def usage(self, name: str, *, radio_s: float, processor_s: float = 0) -> Usage:
        """With what the channel knows of the node."""
        channel, address = self._radios[name]
        station = channel.stations.get(address) or self._switched_off.get(name)
        if not station:
            return Usage()
        return Usage(radio_s, station.transmit_us / 1e6, processor_s, station.frames)

    def _total(self) -> dict[str, int]:
        """Since the start of the traffic."""
        each = [vars(channel.counters) for channel in self._channels]
        return {key: sum(c[key] for c in each) - self._before[key] for key in vars(Counters())}

    def _gauge(self) -> dict[str, float]:
        return {"airtime_s": round(self._total()["airtime_us"] / 1e6 / len(self._channels), 6)}

    def _summarise(self) -> None:
        self._run.extras |= {"channel": self._total(), "channels": len(self._channels)}
