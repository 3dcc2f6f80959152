"""The channel model against figures that follow from IEEE 802.15.4, and the stack above it."""

import asyncio
import itertools
import math
import statistics

import pytest

from sphinxnet.lab.sim.loop import VirtualLoop
from sphinxnet.model import airtime, lowpan, mac
from sphinxnet.model.plan.experiment import Radio
from sphinxnet.model.plan.member import PORT, default_endpoint
from sphinxnet.radio.channel import Channel, Station
from sphinxnet.radio.stack import Stack

FRAME_US, ACK_US = 32 * (6 + 127), 32 * (6 + 5)


def address(node):
    return lowpan.eui64(default_endpoint(node))


def frame(source, destination, payload=bytes(mac.PAYLOAD_MAX)):
    return mac.build(address(source), address(destination), 0, payload)


def in_virtual_time(coroutine):
    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        return runner.run(coroutine)


def play(sends, stations=3, **radio):
    """`sends` has the seconds, the sender and the frame. The channel notes what happened."""

    async def main():
        ends = []
        channel = Channel(Radio(**radio), 1, lambda time_us, _: ends.append(time_us))
        channel.ends_us, channel.heard = ends, {node: [] for node in range(1, stations + 1)}
        for node, heard in channel.heard.items():
            channel.stations[address(node)] = Station(heard.append)
        for time_s, node, data in sends:
            await asyncio.sleep(time_s - asyncio.get_running_loop().time())
            channel.send(channel.stations[address(node)], data)
        await asyncio.sleep(60)
        return channel

    return in_virtual_time(main())


def one_a_second(count):
    return [(second, 1, frame(1, 2)) for second in range(count)]


def test_a_frame_reaches_its_destination_alone():
    channel = play(one_a_second(1))
    assert channel.heard == {1: [], 2: [frame(1, 2)], 3: []}
    assert (channel.counters.frames, channel.counters.airtime_us) == (1, FRAME_US + ACK_US)


def test_a_broadcast_reaches_all_others_and_has_no_ack():
    data = b"\x41\xd8\x00\x23\x00\xff\xff" + address(1)[::-1] + bytes(10)
    channel = play([(0, 1, data)])
    assert channel.heard == {1: [], 2: [data], 3: [data]}
    assert channel.counters.airtime_us == 32 * (6 + len(data))


def test_the_back_off_is_a_uniform_number_of_periods():
    ends_us = play(one_a_second(800), min_be=3).ends_us
    periods = [(end % 1_000_000 - FRAME_US - 128 - 32) / 320 for end in ends_us]
    assert set(periods) == set(range(8))
    assert statistics.fmean(periods) == pytest.approx(3.5, abs=0.25)


@pytest.mark.parametrize("retries", [0, 1, 3])
def test_loss_hits_frames_and_acks_and_retries_repair_it(retries):
    count, loss = 2000, 0.3
    sends = [(n, 1, frame(1, 2, n.to_bytes(2))) for n in range(count)]
    channel = play(sends, frame_loss=loss, mac_retries=retries)
    unconfirmed = 1 - (1 - loss) ** 2
    arrived, given_up = len(set(channel.heard[2])), channel.stations[address(1)].failures
    assert arrived / count == pytest.approx(1 - loss ** (retries + 1), abs=0.03)
    assert given_up / count == pytest.approx(unconfirmed ** (retries + 1), abs=0.03)
    tries = sum(unconfirmed**n for n in range(retries + 1))
    assert channel.counters.frames / count == pytest.approx(tries, rel=0.04)
    assert channel.counters.lost == channel.counters.frames - len(channel.heard[2])


def test_a_frame_for_nobody_is_repeated_and_given_up():
    channel = play([(0, 1, frame(1, 9))], mac_retries=5)
    assert (channel.counters.frames, channel.counters.lost) == (6, 0)
    assert channel.stations[address(1)].failures == 1


@pytest.mark.parametrize(
    ("board", "frames", "first_us"), [("iotlab-m3", 4, 160), ("nrf52840dk", 5, 234)]
)
def test_each_board_has_its_drivers_repeats_and_times(board, frames, first_us):
    channel = play([(0, 1, frame(1, 9))], board=board, min_be=0)
    assert (channel.counters.frames, channel.ends_us[0]) == (frames, first_us + FRAME_US)


def test_frames_that_start_together_destroy_each_other():
    channel = play([(0, 1, frame(1, 3)), (0, 2, frame(2, 3))], min_be=0, mac_retries=0)
    assert channel.counters.collided == 2 and not channel.heard[3]


def test_a_station_defers_to_a_frame_on_the_air():
    sends = [(0, 1, frame(1, 3)), (0.001, 2, frame(2, 3))]
    assert play(sends, min_be=0).heard[3] == [frame(1, 3), frame(2, 3)]

    impatient = play(sends, min_be=0, csma_retries=0)
    assert impatient.heard[3] == [frame(1, 3)] and impatient.counters.access_failures == 1


def test_a_hidden_station_does_not_defer():
    sends = [(0, 1, frame(1, 3)), (0.001, 2, frame(2, 3))]
    channel = play(sends, min_be=0, mac_retries=0, hidden=1)
    assert channel.counters.collided == 2 and not channel.heard[3]


def test_fades_have_the_plans_share_and_length():
    count, gap_s = 6000, 0.01
    sends = [(n * gap_s, 1, frame(1, 2, n.to_bytes(2))) for n in range(count)]
    heard = set(play(sends, frame_loss=0.2, loss_burst_ms=200, mac_retries=0).heard[2])
    lost = [data not in heard for _, _, data in sends]
    fades = [len(list(run)) * gap_s for is_lost, run in itertools.groupby(lost) if is_lost]
    assert statistics.fmean(lost) == pytest.approx(0.2, abs=0.06)
    assert statistics.fmean(fades) == pytest.approx(0.2, rel=0.3)


def test_foreign_bursts_hold_back_and_destroy_frames_by_their_share():
    count, sends = 2000, one_a_second(2000)
    channel = play(sends, foreign=0.2, foreign_burst_ms=4, csma_retries=0, mac_retries=0)
    pause_us = 16_000

    clear = 0.8 * math.exp(-128 / pause_us)
    assert 1 - channel.counters.access_failures / count == pytest.approx(clear, abs=0.03)
    whole = math.exp(-(32 + FRAME_US) / pause_us)
    assert len(channel.heard[2]) / count == pytest.approx(clear * whole, abs=0.03)


def test_the_estimate_of_a_datagrams_time_is_the_channels():
    payloads = lowpan.cut(default_endpoint(1), default_endpoint(2), bytes(250), 0)
    channel = play([(n, 1, frame(1, 2, payload)) for n in range(300) for payload in payloads])
    assert channel.counters.airtime_us == pytest.approx(300e6 * airtime.airtime_s(250))
    last_us = statistics.fmean(end % 1_000_000 for end in channel.ends_us[2::3])
    assert (last_us + 192 + ACK_US + 640) / 1e6 == pytest.approx(airtime.sending_s(250), rel=0.02)


def test_a_station_that_waits_to_transmit_hears_nothing():
    sends = [(0, 1, frame(1, 2)), (0.004, 2, frame(2, 3))]
    channel = play(sends, min_be=0, mac_retries=0)
    assert channel.counters.unheard == 1 and not channel.heard[2]


def test_a_full_queue_drops_what_comes_later():
    sent = [frame(1, 2, bytes([n])) for n in range(20)]
    channel = play([(0, 1, data) for data in sent])
    assert channel.heard[2] == sent[:16] and channel.counters.queue_full == 4


def test_a_crowd_gets_no_more_through_than_the_channel_carries():
    sends = [(step / 100, node, frame(node, 1)) for step in range(100) for node in range(2, 12)]
    channel = play(sends, stations=11)
    capacity = channel.ends_us[-1] / (FRAME_US + 192 + ACK_US)
    assert 0.5 * capacity < len(channel.heard[1]) < capacity


def exchange(datagrams, slots=8):
    """Node 2, 3.. each send a datagram to node 1 at once. Returns what came, and its counters."""

    async def main():
        channel, received = Channel(Radio(), 1, lambda *_: None), {}
        first, *others = (Stack(channel, address(n + 1), slots) for n in range(len(datagrams) + 1))
        first.sockets[PORT] = received.__setitem__
        to = default_endpoint(1)
        await asyncio.gather(*(s.send(PORT, to, d) for s, d in zip(others, datagrams, strict=True)))
        await asyncio.sleep(2)
        return received, first.counters()

    return in_virtual_time(main())


@pytest.mark.parametrize("size", [3, 17, 98, 99, 184, 185, 275, 363, 490])
def test_a_datagram_of_any_size_arrives_whole(size):
    datagram = bytes(n % 251 for n in range(size))
    assert exchange([datagram])[0] == {default_endpoint(2): datagram}
    payloads = lowpan.cut(default_endpoint(2), default_endpoint(1), datagram, 0)
    assert max(map(len, payloads)) <= mac.PAYLOAD_MAX


def test_each_sender_of_the_moment_needs_a_reassembly_slot():
    datagrams = [bytes([n]) * 363 for n in range(3)]
    received, counters = exchange(datagrams, slots=3)
    assert sorted(received.values()) == datagrams and not any(counters.values())

    received, counters = exchange(datagrams, slots=1)
    assert len(received) < 3
    assert counters["drop_gnrc_reassembly_full"] and counters["drop_gnrc_lone_fragments"]
