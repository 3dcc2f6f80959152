"""One 2.4 GHz channel on which all stations are in range: unslotted CSMA-CA, ACKs and loss.

Frames that overlap destroy each other, and a station that sleeps or waits to transmit does not
receive. links.py decides about any other frame or ACK, and who senses whom.
"""

import asyncio
import heapq
import itertools
import random
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from ..model import mac
from ..model.airtime import ACK_US, ACK_WAIT_US, BACKOFF_US, CCA_US, SPACING_US, TURNAROUND_US
from ..model.boards import BOARDS
from ..model.plan.experiment import Radio
from .foreign import Foreign
from .links import Links

_QUEUE_MAX = 16


@dataclass
class Counters:
    frames: int = 0
    """Data frames on the air, with the link layer's repeats."""
    airtime_us: int = 0
    """Of data frames and ACKs."""
    collided: int = 0
    lost: int = 0
    unheard: int = 0
    """Frames for a station that slept, or was itself waiting to transmit."""
    access_failures: int = 0
    """Frames given up as the channel stayed busy."""
    queue_full: int = 0


@dataclass(eq=False)
class Station:
    receive: Callable[[bytes], None]
    """Gets each frame for the station, and does not call the channel."""
    on_idle: Callable[[], None] = lambda: None
    """Is told that the last queued frame has gone; likewise."""
    failures: int = 0
    """Frames that were given up."""
    frames: int = 0
    transmit_us: int = 0
    """Of its frames and its ACKs."""
    asleep: bool = False
    queue: deque[bytes] = field(default_factory=deque)
    backoffs: int = 0
    retries: int = 0
    acknowledging_until: int = 0


@dataclass(slots=True)
class _Signal:
    sender: Station
    start: int
    end: int
    collided: bool = False


class Channel:
    """Keeps its own order of events, as an event loop's timers are coarser than a back-off."""

    def __init__(
        self, radio: Radio, seed: int | str, capture: Callable[[int, bytes], None]
    ) -> None:
        """`capture` gets each data frame at its end, with the event loop's time in microseconds."""
        self.counters = Counters()
        self.stations: dict[bytes, Station] = {}
        """By EUI-64. One that is taken out no longer receives or acknowledges."""
        self.away: set[bytes] = set()
        """The addresses that are out of everyone's range."""
        self._radio = radio
        self._driver = BOARDS[radio.board].driver
        self._retries = self._driver.retries if radio.mac_retries is None else radio.mac_retries
        self._random = random.Random(f"channel {seed}")
        self._links = Links(radio, self._random)
        self._foreign = Foreign(
            radio.foreign, radio.foreign_burst_ms, random.Random(f"foreign {seed}")
        )
        self._capture = capture
        self._loop = asyncio.get_running_loop()
        self._now = 0
        self._events: list[tuple[int, int, Callable[..., None], tuple[object, ...]]] = []
        self._order = itertools.count()
        self._timer: asyncio.TimerHandle | None = None
        self._signals: list[_Signal] = []

    def send(self, station: Station, *frames: bytes) -> None:
        self._catch_up()
        for frame in frames:
            if len(station.queue) == _QUEUE_MAX:
                self.counters.queue_full += 1
                continue
            station.queue.append(frame)
            if len(station.queue) == 1:
                self._contend(station, 0)
        self._arm()

    def close(self) -> None:
        self._events.clear()
        self._arm()

    def _at(self, time: int, action: Callable[..., None], *arguments: object) -> None:
        heapq.heappush(self._events, (time, next(self._order), action, arguments))

    def _catch_up(self) -> None:
        now = round(self._loop.time() * 1e6)
        while self._events and self._events[0][0] <= now:
            self._now, _, action, arguments = heapq.heappop(self._events)
            action(*arguments)
        self._now = now

    def _arm(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None
        if self._events:
            self._timer = self._loop.call_at(self._events[0][0] / 1e6, self._on_timer)

    def _on_timer(self) -> None:
        self._timer = None
        self._catch_up()
        self._arm()

    def _contend(self, station: Station, after_us: int, backoffs: int = 0) -> None:
        station.backoffs = backoffs
        periods = self._random.getrandbits(min(self._radio.min_be + backoffs, self._radio.max_be))
        after_us += periods * BACKOFF_US + self._driver.ramp_us + CCA_US
        self._at(self._now + after_us, self._assess, station)

    def _assess(self, station: Station) -> None:
        if station.acknowledging_until > self._now - CCA_US:
            self._contend(
                station, max(0, station.acknowledging_until - self._now), station.backoffs
            )
            return
        self._signals = [s for s in self._signals if s.end > self._now - CCA_US]
        if not self._foreign.overlaps(self._now - CCA_US, self._now) and not any(
            signal.start < self._now and self._links.senses(station, signal.sender)
            for signal in self._signals
        ):
            signal = self._emit(
                station, self._driver.switch_us, mac.airtime_us(len(station.queue[0]))
            )
            self._at(signal.end, self._end_frame, station, signal)
        elif station.backoffs < self._radio.csma_retries:
            self._contend(station, 0, station.backoffs + 1)
        else:
            self.counters.access_failures += 1
            station.failures += 1
            self._next_frame(station)

    def _emit(self, sender: Station, after_us: int, duration_us: int) -> _Signal:
        signal = _Signal(sender, self._now + after_us, self._now + after_us + duration_us)
        signal.collided = self._foreign.overlaps(signal.start, signal.end)
        for other in self._signals:
            if other.end > signal.start:
                other.collided = signal.collided = True
        self._signals.append(signal)
        self.counters.airtime_us += duration_us
        sender.transmit_us += duration_us
        return signal

    def _reaches(self, signal: _Signal, receiver: Station) -> bool:
        return not signal.collided and self._links.carries(signal.sender, receiver, self._now)

    def _end_frame(self, station: Station, signal: _Signal) -> None:
        frame = station.queue[0]
        station.frames += 1
        self.counters.frames += 1
        self.counters.collided += signal.collided
        self._capture(self._now, frame)

        parsed = mac.parse(frame)
        if not parsed or not parsed.destination:
            for address, listener in self.stations.items():
                if (
                    not (listener.asleep or listener.queue)
                    and self.away.isdisjoint((address, parsed and parsed.source))
                    and self._reaches(signal, listener)
                ):
                    listener.receive(frame)
            self._next_frame(station)
            return

        in_range = self.away.isdisjoint((parsed.source, parsed.destination))
        receiver = self.stations.get(parsed.destination) if in_range else None
        if receiver and (receiver.queue or receiver.asleep):
            self.counters.unheard += 1
            self._at(self._now + ACK_WAIT_US, self._retry, station)
        elif receiver and self._reaches(signal, receiver):
            receiver.receive(frame)
            ack = self._emit(receiver, TURNAROUND_US, ACK_US)
            receiver.acknowledging_until = ack.end
            self._at(ack.end, self._end_ack, station, ack)
        else:
            self.counters.lost += bool(receiver) and not signal.collided
            self._at(self._now + ACK_WAIT_US, self._retry, station)

    def _end_ack(self, station: Station, ack: _Signal) -> None:
        if self._reaches(ack, station):
            self._next_frame(station)
        else:
            self._at(ack.start - TURNAROUND_US + ACK_WAIT_US, self._retry, station)

    def _retry(self, station: Station) -> None:
        if station.retries < self._retries:
            station.retries += 1
            self._contend(station, 0)
        else:
            station.failures += 1
            self._next_frame(station)

    def _next_frame(self, station: Station) -> None:
        station.queue.popleft()
        station.retries = 0
        if station.queue:
            self._contend(station, SPACING_US)
        else:
            station.on_idle()
