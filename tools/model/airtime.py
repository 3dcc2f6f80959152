"""How long datagrams occupy a 2.4 GHz 802.15.4 channel, estimated without loss or contention."""

from . import lowpan, mac

# IEEE 802.15.4's times for O-QPSK
BACKOFF_US = 320
CCA_US = 128
TURNAROUND_US = 192
ACK_US = mac.airtime_us(5)
ACK_WAIT_US = 864
SPACING_US = 640

MIN_BE = 4
"""The firmware's first back-off is up to 2^MIN_BE - 1 periods."""
ROUNDS_MIN_BE = 1
"""The same for sensors and their router, which have the channel to themselves in a turn."""

_ANYONE = lowpan.link_local(bytes(8), 0xF0B5)


def frame_sizes(size: int) -> list[int]:
    """Of the frames that carry a UDP payload of `size` bytes."""
    payloads = lowpan.cut(_ANYONE, _ANYONE, bytes(size), 0)
    return [mac.FRAME_MAX - mac.PAYLOAD_MAX + len(payload) for payload in payloads]


def airtime_s(size: int) -> float:
    """Of a datagram's frames and their ACKs."""
    return sum(mac.airtime_us(frame) + ACK_US for frame in frame_sizes(size)) / 1e6


def sending_s(size: int) -> float:
    """The same with the mean back-offs and the gaps."""
    waits_us = ((1 << MIN_BE) - 1) / 2 * BACKOFF_US + CCA_US + TURNAROUND_US + SPACING_US
    return airtime_s(size) + len(frame_sizes(size)) * waits_us / 1e6
