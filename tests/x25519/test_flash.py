"""The models of the boards' flash, and what the code does to wait less for it."""

from dataclasses import replace

import pytest
from x25519.backends import HERE

from sphinxnet.bench import flash, scalarmult, toolchain
from sphinxnet.bench.cores import CORTEX_M0PLUS, CORTEX_M4
from sphinxnet.bench.emulator import Emulator


def test_a_cache_waits_for_each_line_that_it_lacks():
    cache = flash.Cached(wait_states=3, line_bytes=8, lines=2)
    fetches = [(4, 8), (0, 16), (16, 2), (8, 2), (0, 2)]
    assert [cache.fetch(*each, 1, jumped=True) for each in fetches] == [6, 0, 3, 0, 3]
    assert [cache.read(0, 4), cache.read(32, 4), cache.read(36, 4)] == [0, 3, 0]
    assert flash.Cached(3, 8, 2, bypass_wait_states=2).read(0, 4) == 2


def test_prefetching_hides_the_wait_behind_slow_code_but_not_behind_a_branch():
    prefetching = flash.Prefetching(wait_states=2, line_bytes=8)
    assert prefetching.fetch(0, 32, cycles=8, jumped=False) == 4
    assert prefetching.fetch(0, 32, cycles=16, jumped=False) == 0
    assert prefetching.fetch(0, 32, cycles=16, jumped=True) == 2


@pytest.mark.parametrize(("supply_mv", "waits"), [(0, 1), (3300, 1), (1800, 3)])
def test_a_loop_within_one_line_waits_once(supply_mv, waits):
    image = toolchain.build(CORTEX_M0PLUS, [HERE / "timing.S"], ["loop"], ["-Wl,-Ttext=0x8000"])
    emulator = Emulator(CORTEX_M0PLUS, image)
    emulator.flash = flash.of_board("samr21-xpro", supply_mv)
    assert [emulator.measure("loop").waits for _ in range(2)] == [waits] * 2


def test_counting_the_waits_changes_no_result():
    emulator = Emulator(CORTEX_M4, toolchain.build(CORTEX_M0PLUS, [HERE / "timing.S"], ["loop"]))
    emulator.flash = flash.of_board("nrf52840dk", 0)
    assert emulator.measure("conditional_load").instructions == 7
    assert emulator.registers()[0] == 7


def test_the_m4s_ladder_stays_in_the_cache():
    figures = scalarmult.measure(CORTEX_M4)
    assert figures.cycles <= 450_203
    assert figures.board_cycles < 1.01 * figures.cycles


def test_from_ram_the_m0s_ladder_is_right_and_hardly_waits():
    in_ram = ["-DMODULE_X25519_RAM", "-Wl,--section-start=.ramfunc.x25519=0x20000000"]
    image = scalarmult.build(CORTEX_M0PLUS, in_ram)
    *in_flash, routines = sorted(image.sections, key=lambda section: section.address)
    image = replace(image, sections=(*in_flash, replace(routines, writable=True)))
    emulator = Emulator(CORTEX_M0PLUS, image)
    emulator.flash = flash.of_board("samr21-xpro", 1800)
    cost = scalarmult.checked(emulator, scalarmult.FUNCTION, emulator.allocate(scalarmult.POINT))
    assert len(routines.data) < 1900
    assert cost.waits < 0.03 * cost.cycles
