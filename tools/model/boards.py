"""What the simulator and keygen's warnings assume about each board, with app/'s default build."""

import math
import operator
from dataclasses import astuple, dataclass, replace
from typing import Any

from . import suites
from .directory import Params
from .tables import Tables

PACE_MS = 40
_DATA_MAX = 128
_CELL_EXTRA, _CELL_OF_TWO, _IDS_A_CLIENT = 24, 320, 8
_LARGE = Tables(
    pool=16, recent=32, tags=256, ids=256, answers=4, messages=8, reply_keys=12, clients=64
)
_SMALL = replace(_LARGE, pool=6, tags=128, ids=128, answers=2, messages=4, reply_keys=6, clients=16)


@dataclass(frozen=True)
class Currents:
    """In mA, from the data sheets of the chips; a development board's other parts come on top."""

    asleep: float
    processor: float
    receiving: float
    transmitting: float
    waiting: float
    """The processor's fast clocks, which run while the radio is on."""


@dataclass(frozen=True)
class Driver:
    """How the firmware drives a radio."""

    switch_us: int = 32
    """From a clear assessment until others can sense the frame. The standard permits 192."""
    ramp_us: int = 0
    """From the end of a back-off to the start of the assessment."""
    wake_us: int = 0
    """From sleep until it can send."""
    retries: int = 3
    """Repeats of a frame that has no ACK."""
    spins: bool = False
    """The processor runs until a datagram's last frame has gone."""


@dataclass(frozen=True)
class Usage:
    """A node's seconds in each state. Transmitting is a part of the radio's time."""

    radio_s: float = 0
    transmit_s: float = 0
    processor_s: float = 0
    frames: int = 0

    def __sub__(self, earlier: "Usage") -> "Usage":
        return Usage(*map(operator.sub, astuple(self), astuple(earlier)))


@dataclass(frozen=True)
class Board:
    agreement_ms: float
    """One X25519 through PSA; estimated with the flash's waits, see docs/specs/performance.md."""
    tabled_ms: float
    """The same with the point's table."""
    hop_ms: float
    """A hop's two, with the table that it builds for them."""
    symmetric_ms: float
    """The rest of a packet operation, for each of its HMAC and ChaCha20 calls; likewise."""
    currents: Currents | None
    driver: Driver = Driver()
    tables: Tables = _LARGE
    reassembly_slots: int = 8
    socket_queue: int = 8
    nodes_max: int = 64
    """In a directory that it loads."""
    has_p256: bool = True
    cramped: tuple[tuple[str, Any], ...] = ()
    key_tables: int = 16
    """Mixes and servers for whose keys a client has a table."""
    as_sensor: tuple[tuple[str, Any], ...] = (("key_tables", 6),)

    @property
    def forward_s(self) -> float:
        """From taking a packet in to the start of its delay."""
        return self.work_s(2, 11, hops=1)

    def for_cascade(self) -> "Board":
        """With what the stock image gives up to hold a packet for each client. The fields' own
        values are those of an image that leaves its room to free routes."""
        return replace(self, **dict(self.cramped))

    def for_sensor(self) -> "Board":
        """With an image that is only a sensor."""
        return replace(self, **dict(self.as_sensor))

    def runs(self, nodes: int, clients: int, params: Params) -> bool:
        """Whether it can be any node of such a cascade, as in continuous/cascade/tables.c."""
        room = self.tables.clients
        cells = (room + 1) * _CELL_OF_TWO // (8 * math.ceil((params.packet_size + _CELL_EXTRA) / 8))
        return (
            nodes <= self.nodes_max
            and clients < cells
            and clients * params.tries <= room * _IDS_A_CLIENT
            and params.data_size <= _DATA_MAX
            and (self.has_p256 or params.suite != suites.P256.id)
        )

    def work_s(self, agreements: int, symmetric: int, tabled: int = 0, hops: int = 0) -> float:
        """Of the agreements, `tabled` have a table, and two belong to each of `hops`."""
        ladders = agreements - tabled - 2 * hops
        multiplying = ladders * self.agreement_ms + tabled * self.tabled_ms + hops * self.hop_ms
        return (multiplying + symmetric * self.symmetric_ms) / 1000

    def current_ua(self, usage: Usage, seconds: float) -> float | None:
        """The estimated mean over that time."""
        if not (ma := self.currents):
            return None
        charge = (
            usage.radio_s * (ma.receiving + ma.waiting)
            + usage.transmit_s * (ma.transmitting - ma.receiving)
            + usage.processor_s * ma.processor
        )
        return 1000 * (ma.asleep + charge / seconds)


# The AT86RF231 starts to send after 16 us (its t_TR10) and the nRF52840 after about 50, and one
# more symbol is allowed for sensing. The nRF52840 senses only with the module riot_fixes.
_AT86RF2XX = Driver(switch_us=32, wake_us=416, spins=True)
_NRF52 = Driver(switch_us=66, ramp_us=40, wake_us=400, retries=4)

BOARDS = {
    "samr21-xpro": Board(
        *(73.8, 25.4, 117.9, 0.52),
        Currents(asleep=0.0058, processor=4.9, receiving=12.9, transmitting=13.9, waiting=2.4),
        _AT86RF2XX,
        _SMALL,
        reassembly_slots=5,
        socket_queue=4,
        nodes_max=16,
        has_p256=False,
        cramped=(("socket_queue", 2),),
        key_tables=1,
        # On a battery its flash is slower, so X25519's arithmetic runs from RAM.
        as_sensor=(
            *(("key_tables", 4), ("agreement_ms", 63.1)),
            *(("tabled_ms", 21.9), ("symmetric_ms", 0.68)),
        ),
    ),
    "iotlab-m3": Board(
        *(34.6, 12.3, 55.5, 0.21),
        Currents(asleep=0.025, processor=40, receiving=12.3, transmitting=14, waiting=15),
        _AT86RF2XX,
        key_tables=5,
        cramped=(("socket_queue", 4), ("key_tables", 1)),
    ),
    "nrf52840dk": Board(
        *(7.18, 3.72, 15.5, 0.2),
        Currents(asleep=0.00173, processor=3.3, receiving=6.3, transmitting=6.4, waiting=0.65),
        _NRF52,
    ),
    "native64": Board(0.2, 0.1, 0.4, 0.01, None),
}
