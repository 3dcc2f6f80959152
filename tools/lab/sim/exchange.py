"""What one request and its answer cost a sensor, sampled on the channel with nobody else on it."""

import asyncio
import contextlib
from dataclasses import dataclass

from ...model import lowpan
from ...model.airtime import ACK_US, TURNAROUND_US
from ...model.boards import BOARDS
from ...model.endpoint import Endpoint
from ...model.plan.experiment import Radio
from ...model.plan.member import PORT, default_endpoint
from ...radio.channel import Channel
from ...radio.stack import Stack
from .loop import VirtualLoop

LISTEN_S = 0.2
"""How long a sensor waits for an answer, as in docs/specs/rounds.md."""
LINGER_S = (TURNAROUND_US + ACK_US) / 1e6
"""The radio stays on to acknowledge the answer's last frame."""

_SENSOR, _GATEWAY = default_endpoint(1), default_endpoint(2)


@dataclass(frozen=True)
class Exchange:
    """The means of many."""

    arrived: float
    answered: float
    radio_s: float
    processor_s: float
    transmit_s: float
    sensor_frames: float
    frames: float
    airtime_s: float


def sample(radio: Radio, seed: int, request_size: int, answer_size: int | None) -> Exchange:
    """With no `answer_size`, the gateway is out of reach."""
    count = 2000 if radio.frame_loss and answer_size else 200
    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        return runner.run(_sample(radio, seed, request_size, answer_size, count))


async def _sample(
    radio: Radio, seed: int, request_size: int, answer_size: int | None, count: int
) -> Exchange:
    loop, driver = asyncio.get_running_loop(), BOARDS[radio.board].driver
    channel = Channel(radio, seed, lambda *_: None)
    sensor, gateway = (Stack(channel, lowpan.radio_address(e), 8) for e in (_SENSOR, _GATEWAY))
    requested, responded = asyncio.Event(), asyncio.Event()
    sensor.sockets[PORT] = lambda *_: responded.set()
    answer = bytes(answer_size or 0)
    if not answer_size:
        channel.away.add(lowpan.radio_address(_GATEWAY))

    def on_request(source: Endpoint, _: bytes) -> None:
        requested.set()
        loop.call_later(radio.uplink_ms / 1000, gateway.queue, PORT, source, answer)

    gateway.sockets[PORT] = on_request
    arrived = answered = 0
    radio_s = sending_s = 0.0
    for _ in range(count):
        requested.clear()
        responded.clear()
        start, sensor.station.asleep = loop.time(), False
        await asyncio.sleep(driver.wake_us / 1e6)
        await sensor.send(PORT, _GATEWAY, bytes(request_size))
        sending_s += loop.time() - start
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout_at(start + LISTEN_S):
                await responded.wait()
        sensor.station.asleep = True
        radio_s += loop.time() - start + LINGER_S * responded.is_set()
        answered += responded.is_set()
        arrived += requested.is_set()
        await asyncio.sleep(2)
    totals = (
        *(arrived, answered, radio_s, sending_s * driver.spins),
        *(sensor.station.transmit_us / 1e6, sensor.station.frames),
        *(channel.counters.frames, channel.counters.airtime_us / 1e6),
    )
    return Exchange(*(total / count for total in totals))
