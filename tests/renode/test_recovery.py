"""A board comes back by itself. Each fault is patched into the image, until the next reset."""

import pytest

HANG, MASK_INTERRUPTS, UNDEFINED = 0xE7FE, 0xB672, 0xDE00
FAULTS = [([UNDEFINED], 2), ([MASK_INTERRUPTS, HANG], 130), ([HANG], 360)]
"""Instructions, and the seconds within which the board must restart."""


@pytest.mark.parametrize(
    ("name", "function", "due_s"),
    [
        ("sensor", "sphinx_node_step", 120),
        ("node", "sphinx_node_step", 120),
        ("router", "gnrc_netif_iter", 60),
    ],
)
async def test_it_restarts_after_a_panic_or_a_hang_and_never_while_it_is_idle(
    power_on, name, function, due_s
):
    board = await power_on(name)
    board.longest_step_ms = 10_000
    await board.ready()
    if name == "sensor":
        await board.ask("sleep", "sphinx: asleep")
    await board.run(400)
    assert board.said(": ready") == 1

    for instructions, within_s in FAULTS:
        await board.monitor("cpu PerformanceInMips 1")  # a hang is dear to emulate
        await board.patch(function, *instructions)
        await board.ready(due_s + within_s)
        await board.run(2)
    assert board.said(": ready") == 1 + len(FAULTS)
