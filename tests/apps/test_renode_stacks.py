"""Every stack of every nrf52840dk image of app/ under --images, through its deepest commands."""

from pathlib import Path

import pytest
from keys.tools import SUITES

from sphinxnet.keygen import AuthorityFolder, generate
from sphinxnet.model.plan import Plan
from sphinxnet.provision import bring_up_to_date
from support.renode import ROOM_FOR_INTERRUPTS, emulated


def pytest_generate_tests(metafunc):
    folder = metafunc.config.getoption("--images") or Path("nowhere")
    names = sorted(path.parts[-3] for path in folder.glob("*/nrf52840dk/sphinx.elf"))
    metafunc.parametrize("name", names or ["node"])


@pytest.mark.timeout(900)
async def test_each_stack_leaves_room_for_an_interrupt(tmp_path, image, name):
    elf = image(name, "nrf52840dk")
    stores = any(mark in elf.read_bytes() for mark in (b"/sphinx.dir", b"sphinx_area_save"))

    async with emulated("node-1", elf, tmp_path) as board:

        async def ask(command, answer):
            await board.during(board.command(f"sphinx {command}", answer, 300))

        await board.during(board.expect("sphinx: ready", 300))
        for suite in SUITES:
            plan = Plan.parse({"nodes": {"mesh": 4}, "network": {"suite": suite}})
            folder = AuthorityFolder(tmp_path / suite)
            folder.create(generate(plan.members, plan.params))
            await ask(f"key generate {suite}", "sphinx: fingerprint")
            await ask("key reset", "sphinx: key destroyed")
            await board.during(bring_up_to_date(folder, board, keep=stores))
            await ask("send node-2 hello", r"sphinx: \w+: message sent")
            await ask("stats", "{")
            await ask("key reset", "sphinx: key destroyed")
        await ask("bench", "sphinx: bench: done")

        stacks = await board.stacks()
        print(name, stacks)
        assert all(peak + ROOM_FOR_INTERRUPTS <= size for peak, size in stacks.values())
