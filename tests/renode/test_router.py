"""The unchanged image of app/border_router, with ethos as its uplink."""

import itertools

from sphinxnet.iotlab import ethos
from sphinxnet.model import lowpan, mac
from sphinxnet.radio.ethernet import UplinkHost

SENSOR_EUI64 = b"\x02sensor!"
SENSOR = lowpan.link_local(SENSOR_EUI64, lowpan.ALL_ROUTERS.port)


class Ends:
    """A sensor on the router's radio, and the gateway on its uplink."""

    def __init__(self, board):
        self.board, board.on_step = board, self._follow
        self.host = UplinkHost(lambda frame: board.typed.extend(ethos.encode(frame)))
        self.host.uplink = lambda sensor, datagram: self.passed_up.append((sensor, datagram))
        self.passed_up, self.frames, self._heard = [], [], set()
        self._decoder, self._read, self._count = ethos.Decoder(), 0, itertools.count()

    def send(self, to, datagram):
        destination = None if to == lowpan.ALL_ROUTERS else lowpan.radio_address(to)
        for payload in lowpan.cut(SENSOR, to, datagram, next(self._count)):
            self.board.incoming.append(
                mac.build(SENSOR_EUI64, destination, next(self._count), payload)
            )

    @property
    def passed_down(self):
        """By the fragments' tags, as those of two datagrams may take turns."""
        in_order = sorted(self.frames, key=lambda frame: frame.payload[2:4])
        return b"".join(lowpan.parse(frame.payload).data for frame in in_order)

    def _follow(self, frames):
        for frame in map(mac.parse, frames):
            # A router that is busy with its uplink may miss an ACK, and send that frame again.
            if frame.destination == SENSOR_EUI64 and frame.payload not in self._heard:
                self._heard.add(frame.payload)
                self.frames.append(frame)
        printed, self._read = self.board.printed[self._read :], len(self.board.printed)
        for frame in self._decoder.feed(bytes(printed)):
            self.host.receive(frame)


async def test_it_relays_both_ways_and_leaves_no_frame_of_a_burst_behind(power_on):
    board = await power_on("router")
    board.longest_step_ms = 5
    ends = Ends(board)
    await board.ready()
    await board.during(ends.host.find_router(60), 600)

    ends.send(lowpan.ALL_ROUTERS, b"seek")
    await board.until(lambda: ends.passed_up == [(SENSOR, b"seek")], 0.1)
    ends.host.send(SENSOR, b"offer")
    await board.until(lambda: ends.passed_down == b"offer", 0.1)
    router = lowpan.link_local(ends.frames[0].source, SENSOR.port)

    for burst in (1, 3, 1, 2, 1):
        upload, responses = bytes([burst]) * 227, [bytes([n]) * 181 for n in range(burst)]
        ends.frames.clear()
        ends.passed_up.clear()
        started_us = board.state.us
        ends.send(router, upload)
        await board.until(lambda: ends.passed_up, 0.1)
        for response in responses:
            ends.host.send(SENSOR, response)
        await board.until(lambda burst=burst: len(ends.frames) == 2 * burst, 0.2)
        assert (ends.passed_up, ends.passed_down) == ([(SENSOR, upload)], b"".join(responses))
    print(f"an exchange takes {(board.state.us - started_us) / 1000} ms")
    await board.check_stacks()
