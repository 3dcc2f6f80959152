"""The unchanged image of examples/sensor."""

import struct
from decimal import Decimal

import cbor2
import pytest
from renode.emulator import FLASH
from renode.network import ROUTER, Rounds

from sphinxnet.model import lowpan, mac

ROUND_S = 10
STORAGE_BYTES = 48 * 1024
SETTLING_S = 8 * ROUND_S
SPENT = ("running_us", "radio_us", "deep_us", "erasures")


@pytest.fixture
async def air(power_on, binding, tmp_path):
    """A sensor that has been provisioned, and whose readings arrive."""
    board = await power_on("sensor")
    await board.ready()
    air = Rounds(binding, {"clients": 2, "mixes": 3, "servers": 1}, round_s=ROUND_S)
    air.attach(board, "client-1", tmp_path)
    air.packs = []
    air["server-1"].engine.receive(lambda _, data: bool(air.packs.extend(cbor2.loads(data))))
    await air.provision()
    await board.ask("sleep", "sphinx: asleep")
    await more_readings(air)
    return air


async def more_readings(air, count=1):
    goal = len(air.packs) + count
    await air.board.until(lambda: len(air.packs) >= goal, SETTLING_S + count * ROUND_S)


def says_battery_low(air):
    sensor = air.directory.find("client-1")
    return next(m.battery_low for m in air["gateway-1"].wired.members() if m.id == sensor.id)


async def test_it_sleeps_between_rounds_and_keeps_its_key_in_flash(air, kind):
    board, storage = air.board, FLASH[kind].stop - STORAGE_BYTES
    degrees = Decimal("21.5" if kind == "samr21-xpro" else "23.25")  # that board has no thermometer
    assert air.packs[0] == {0: "temperature", 1: "Cel", 2: degrees}
    key = air.keyring.keys["client-1"][1:-1]  # the rest is clamped
    assert (await board.memory(storage, STORAGE_BYTES)).count(key) == 1
    await board.check_stacks()

    await board.monitor("machine Reset")
    await board.run(SETTLING_S + 2 * ROUND_S)
    await more_readings(air)
    before, frames, readings = board.state, (air.frames_up, air.frames_down), len(air.packs)
    await board.run(10 * ROUND_S)
    spent = {name: (getattr(board.state, name) - getattr(before, name)) / 10 for name in SPENT}
    print(f"a round on {kind}: {spent}, with {board.state.ram_kb} kB of RAM powered")
    assert len(air.packs) - readings == 10
    assert (air.frames_up - frames[0], air.frames_down - frames[1]) == (30, 20)
    assert spent["radio_us"] < 36_000 and not spent["erasures"] and not board.state.on
    assert kind == "nrf52840dk" or spent["deep_us"] > 0.97e6 * ROUND_S
    air.publish(notice=b"over the air")  # its signature's check goes deepest
    await board.until(lambda: board.said("sphinx: notice: over the air"), 20 * ROUND_S)
    await board.run(SETTLING_S)
    await board.check_stacks()

    if kind == "nrf52840dk":
        assert board.state.ram_kb <= 36
        off = 1024 * board.state.ram_kb
        assert set(await board.memory(0x20000000 + off, 0x40000 - off)) == {0xA5}
    if kind != "iotlab-m3":
        await board.monitor("chip PressButton")
        await more_readings(air, 5)
        assert [pack[4] for pack in air.packs if pack[0] == "button"] == [True, False]

    await board.monitor("machine Reset")
    await board.ready()
    await board.ask("key reset", "sphinx: key destroyed")
    assert set(await board.memory(storage, STORAGE_BYTES)) == {0xFF}


async def test_it_goes_on_through_noise_stray_fragments_and_a_failing_battery(air, kind):
    board = air.board

    # Two parts of long datagrams, which together fill the packet buffer, in each exchange
    def add_fragments(source, to, data, send=air.to_board):
        send(source, to, data)
        ends = lowpan.radio_address(ROUTER), lowpan.radio_address(to)
        for tag in (1, 2):
            payload = struct.pack(">HHB", 0xE000 | 1100, tag, 20) + bytes(8)
            board.incoming.insert(0, mac.build(*ends, tag, payload))

    air.to_board = add_fragments
    await board.run(2 * ROUND_S)
    del air.to_board
    await board.run(3 * ROUND_S)
    await more_readings(air, 4)

    if kind == "nrf52840dk":  # the other radio assesses the channel by itself
        for dbm, sends in ((-68, False), (-72, True)):
            await board.monitor(f"chip NoiseDbm {dbm}")
            frames = air.frames_up
            await board.run(2 * ROUND_S)
            assert (air.frames_up > frames) == sends

    for mv, low in ((2600, False), (2400, True), (2600, True), (2900, False)):
        await board.monitor(f"chip SupplyMv {mv}")
        await board.run(3 * ROUND_S)
        assert says_battery_low(air) == low

    # It cannot count this boot, and goes on all the same.
    await board.monitor("chip SupplyMv 1900")
    flash = FLASH[kind].stop - 64 * 1024, 64 * 1024
    before = await board.memory(*flash)
    await board.monitor("machine Reset")
    await board.run(SETTLING_S)
    await more_readings(air, 3)
    assert board.said("the supply is too low to write the flash") == 1
    assert await board.memory(*flash) == before
