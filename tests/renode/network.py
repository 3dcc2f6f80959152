"""The rest of a board's network: the engines of a rig, in this process and on the board's time."""

import itertools
from unittest import mock

from sphinxnet.keygen import AuthorityFolder
from sphinxnet.model import lowpan, mac
from sphinxnet.provision import bring_up_to_date
from support import continuous, rounds

ROUTER = lowpan.link_local(b"\x02router!", lowpan.ALL_ROUTERS.port)


class _Around:
    """A subclass has `_send_on(frame, datagram)`."""

    def attach(self, board, name, path):
        """The board plays that node."""
        self.board, board.name, board.on_step = board, name, self._follow
        self.folder = AuthorityFolder(path / "net")
        self.folder.create(self.keyring)
        self.frames_up = self.frames_down = 0
        self._pieces, self._count, self._board_ms = b"", itertools.count(), board.state.us // 1000
        for entry in self.directory.nodes:
            if entry.name != name:
                self.boot(entry.name)
        return self

    async def provision(self):
        with mock.patch("sphinxnet.provision.time", time=lambda: self.unix_ms / 1000):
            await self.board.during(bring_up_to_date(self.folder, self.board, keep=True))

    def to_board(self, source, to, data):
        ends = lowpan.radio_address(source), lowpan.radio_address(to)
        for payload in lowpan.cut(source, to, data, next(self._count)):
            self.board.incoming.append(mac.build(*ends, next(self._count), payload))
            self.frames_down += 1

    def _follow(self, frames):
        passed_ms = self.board.state.us // 1000 - self._board_ms
        self._board_ms += passed_ms
        self.run(passed_ms / 1000)
        for frame in map(mac.parse, frames):
            self.frames_up += 1
            self._hear(frame)
        self.run(0)

    def _reassemble(self, frame, piece):
        self._pieces = self._pieces[: piece.offset] + piece.data
        if len(self._pieces) == piece.size:
            self._send_on(frame, self._pieces)


class Rounds(_Around, rounds.Rig):
    """The board is a sensor, and this plays its border router too."""

    _sensor = None

    def carry(self, source, to, data):
        if to == self._sensor:
            self.to_board(ROUTER, to, data)
        else:
            super().carry(source, to, data)

    def _hear(self, frame):
        piece = lowpan.parse(frame.payload)
        if not piece and not self._sensor:
            return  # app/ looks for a router until it is a sensor
        assert piece and frame.destination in (None, lowpan.radio_address(ROUTER)), frame
        self._reassemble(frame, piece)

    def _send_on(self, frame, datagram):
        self._sensor = lowpan.link_local(frame.source, ROUTER.port)
        self["gateway-1"].engine.input(self._sensor, datagram)
        self.pump(self["gateway-1"])


class Continuous(_Around, continuous.Rig):
    def carry(self, source, to, data):
        if self._names[to] == self.board.name:
            self.to_board(self.directory.find(source).endpoint, to, data)
        else:
            super().carry(source, to, data)

    def _hear(self, frame):
        if piece := lowpan.parse(frame.payload):  # else it looks for a router
            self._reassemble(frame, piece)

    def _send_on(self, frame, datagram):
        (to,) = (n for n in self.directory.nodes if lowpan.eui64(n.endpoint) == frame.destination)
        self.inject(to.name, datagram, self.board.name)
