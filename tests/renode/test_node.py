"""The unchanged image of app/, in both kinds of network."""

import pytest
from keys.tools import SUITES
from renode.emulator import FLASH
from renode.network import Continuous, Rounds

from sphinxnet.console import Refused
from sphinxnet.provision import give_entropy

NODES = {"clients": 1, "mixes": 2, "servers": 1, "clocks": 1}

SHORT = {
    "routing": "free",
    "delay_ms": 50,
    "timeout_ms": 5000,
    "tries": 8,
    "epoch_s": 15,
    "skew_s": 2,
}


async def test_a_server_starts_by_itself_after_a_reset_and_knows_what_it_has_delivered(
    power_on, binding, tmp_path
):
    board = await power_on("node")
    board.longest_step_ms = 25
    await board.ready()
    rig = Continuous(binding, NODES, **SHORT).attach(board, "server-1", tmp_path)
    await rig.provision()
    results = rig.send(b"one")
    await board.until(lambda: results, 60)
    assert results[0].acknowledged and board.said("message received: one") == 1
    await board.check_stacks()

    # The reply is lost with the reset, so the client sends its message again.
    rig.tamper = lambda datagram: None if datagram.destination == "client-1" else datagram.data
    results = rig.send(b"two")
    await board.until(lambda: board.said("message received: two"), 60)
    await board.monitor("machine Reset")
    await board.ready()
    await board.run(5)
    rig.tamper = lambda datagram: datagram.data
    await board.until(lambda: results, 120)
    assert results[0].acknowledged and board.said("message received: two") == 1


async def test_the_first_mix_of_a_cascade_has_its_time_again_after_a_reset(
    power_on, binding, tmp_path
):
    board = await power_on("node")
    board.longest_step_ms = 50
    await board.ready()
    rig = Continuous(binding, {"clients": 2, "mixes": 2, "servers": 1}, routing="cascade")
    await rig.attach(board, "mix-1", tmp_path).provision()

    for text in ("before", "after"):
        await board.until(lambda: not rig["client-1"].engine.status().obstacle, 120)
        results = rig.send(text.encode())
        await board.until(lambda results=results: results, 180)
        assert results[0].acknowledged and rig["server-1"].received.count(text) == 1
        await board.check_stacks()
        await board.monitor("machine Reset")
        await board.ready()
        await board.run(60)


@pytest.mark.parametrize(
    ("kind", "image_name"), [*((kind, "node") for kind in FLASH), ("nrf52840dk", "node-storage")]
)
async def test_each_stack_leaves_room_for_an_interrupt(
    power_on, binding, tmp_path, kind, image_name
):
    board = await power_on(image_name)
    board.longest_step_ms = 25
    await board.ready(300)
    if kind != "nrf52840dk":  # these have only their radio's noise
        with pytest.raises(Refused, match="not enough entropy"):
            await board.ask("key generate", "sphinx: fingerprint")
    await board.during(give_entropy(board))

    for suite in ["x25519"] if kind == "samr21-xpro" else SUITES:
        await board.ask(f"key generate {suite}", "sphinx: fingerprint")
        await board.ask("key reset", "sphinx: key destroyed")
        rig = Continuous(binding, NODES, suite=suite, **SHORT)
        await rig.attach(board, "client-1", tmp_path / suite).provision()
        count = board.said("message acknowledged")
        await board.ask("send server-1 hello", r"sphinx: \w+: message queued")
        await board.until(lambda count=count: board.said("message acknowledged") > count, 60)
        await board.ask("stats", "{")
        await board.ask("key reset", "sphinx: key destroyed")

    board.longest_step_ms = 1000
    rig = Rounds(binding, {"clients": 2, "mixes": 3, "servers": 1}, round_s=5)
    await rig.attach(board, "client-1", tmp_path / "rounds").provision()
    await board.run(30)
    await board.ask("send server-1 hello", r"sphinx: \w+: message queued")
    rig.publish(notice=b"over the air")
    await board.until(lambda: board.said("sphinx: notice: over the air"), 120)
    assert rig["server-1"].received == ["hello"]
    await board.ask("key reset", "sphinx: key destroyed")

    await board.ask("bench", "sphinx: bench: done", 300)
    assert board.said("sphinx: ready") == 1
    await board.check_stacks()
