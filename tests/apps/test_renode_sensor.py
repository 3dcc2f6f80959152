"""The unchanged image of examples/sensor on an emulated nrf52840dk. The rest of its network runs in
this process, on the emulator's time."""

import itertools

import pytest

from sphinxnet.keygen import AuthorityFolder
from sphinxnet.model import lowpan, mac
from sphinxnet.provision import bring_up_to_date
from support.renode import ROOM_FOR_INTERRUPTS, emulated
from support.rounds import Rig

READING = '[{"n":"temperature","u":"Cel","v":23.25}]'
STORAGE = 0x100000 - 48 * 1024, 48 * 1024


class Air(Rig):
    """client-1 is the board."""

    def attach(self, board):
        self.board, self._pieces, self._count = board, b"", itertools.count()
        self.sensor, self.gateway = (
            self.directory.find(n).endpoint for n in ("client-1", "gateway-1")
        )
        self.awake_ms = self.frames = 0
        board.on_step = self._follow
        for entry in self.directory.nodes[1:]:
            self.boot(entry.name)

    def carry(self, source, to, data):
        if to != self.sensor:
            return super().carry(source, to, data)
        ends = lowpan.eui64(self.gateway), lowpan.eui64(to)
        for payload in lowpan.cut(self.gateway, to, data, next(self._count)):
            self.board.incoming.append(mac.build(*ends, next(self._count), payload))
        return None

    def _follow(self, ms, frames):
        self.awake_ms += ms if self.board.on else 0
        for frame in filter(None, map(mac.parse, frames)):
            piece = lowpan.parse(frame.payload)
            assert piece, "the sensor has sent something unasked"
            self.frames += 1
            self._pieces = self._pieces[: piece.offset] + piece.data
            if len(self._pieces) == piece.size:
                self.inject("gateway-1", self._pieces)
        self.run(ms / 1000)

    async def until_readings(self, count):
        deadline = self.now + 60_000
        while len(self["server-1"].received) < count:
            assert self.now < deadline, self.board.lines
            await self.board.step()


@pytest.mark.timeout(900)
async def test_an_emulated_sensor_sleeps_and_does_rounds_with_its_key_in_flash(
    tmp_path, image, binding
):
    air = Air(binding, {"clients": 2, "mixes": 3, "servers": 1}, round_s=5, min_batch=1)
    folder = AuthorityFolder(tmp_path / "net")
    folder.create(air.keyring)
    key = air.keyring.keys["client-1"][1:-1]  # the rest is clamped

    async with emulated("client-1", image("sensor", "nrf52840dk"), tmp_path) as board:
        air.attach(board)
        await board.during(board.expect("sphinx: ready", 120))
        await board.during(bring_up_to_date(folder, board))
        await board.during(board.command("sphinx sleep", "sphinx: asleep"))
        assert "uart" not in board.on
        await air.until_readings(1)
        stacks = await board.stacks()
        assert (await board.memory(*STORAGE)).count(key) == 1

        await board.reset()
        await air.until_readings(len(air["server-1"].received) + 5)
        start, frames, awake, instructions = air.now, air.frames, air.awake_ms, board.instructions
        await air.until_readings(len(air["server-1"].received) + 4)
        rounds = round((air.now - start) / 5000)
        print(f"a round: {(board.instructions - instructions) // rounds} instructions")
        assert rounds == 4
        assert air.frames - frames == 3 * rounds
        assert air.awake_ms - awake < 100 * rounds
        assert set(air["server-1"].received) == {READING}
        assert any("message acknowledged" in line for line in board.lines)

        stacks = {name: max(use, stacks[name]) for name, use in (await board.stacks()).items()}
        print(stacks)
        assert all(peak + ROOM_FOR_INTERRUPTS <= size for peak, size in stacks.values())

        await board.reset()
        await board.during(board.expect("sphinx: ready"))
        await board.during(board.command("sphinx key reset", "sphinx: key destroyed"))
        assert set(await board.memory(*STORAGE)) == {0xFF}
