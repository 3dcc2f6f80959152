"""Secrets steer no branch and no address, meet no variable-time instruction, and do not linger.

Each check also runs on a routine of flawed.c, which it has to catch.
"""

import functools
import random

import pytest
from x25519.backends import HERE, module_image

from sphinxnet.bench import toolchain
from sphinxnet.bench.cores import CORTEX_M0PLUS, CORTEX_M3, CORTEX_M4
from sphinxnet.bench.emulator import Emulator
from sphinxnet.bench.scalarmult import FUNCTION

_rng = random.Random(25519)
# The first point makes nearly every word zero, and so the carries as unlike the others' as can be.
INPUTS = [
    (bytes(32), bytes(32)),
    (b"\xff" * 32, b"\xff" * 32),
    (_rng.randbytes(32), _rng.randbytes(32)),
]
VARIABLE_TIME_ON_THE_M3 = {"umull", "smull", "umlal", "smlal", "udiv", "sdiv"}


@functools.cache
def flawed_image(core):
    flaws = ["branches_on_secret", "indexes_by_secret", "multiplies_long", "leaves_secret_on_stack"]
    return toolchain.build(core, [HERE / "flawed.c"], flaws)


def prepared(core, image):
    """For each input, a new emulator and the arguments, which are at the same addresses in all."""
    for scalar, u in INPUTS:
        emulator = Emulator(core, image)
        yield emulator, [emulator.allocate(data) for data in (bytes(32), scalar, u)]


def trace_differences(core, image, function):
    first, *others = [emulator.trace(function, *args) for emulator, args in prepared(core, image)]
    assert first.blocks
    assert first.accesses
    return {
        part
        for other in others
        for part in ("blocks", "accesses")
        if getattr(first, part) != getattr(other, part)
    }


def leftover_differences(core, image, function):
    stacks, registers = set(), set()
    for emulator, arguments in prepared(core, image):
        emulator.call(function, *arguments)
        stacks.add(emulator.stack())
        registers.add(tuple(emulator.registers()))
    return {name for name, seen in (("stack", stacks), ("registers", registers)) if len(seen) > 1}


def instructions_run(core, image, function):
    emulator, arguments = next(prepared(core, image))
    blocks = emulator.trace(function, *arguments).blocks
    distinct = set(zip(blocks[::2], blocks[1::2], strict=True))
    return {
        instruction.insn_name() for block in distinct for instruction in emulator.decode(*block)
    }


def libgcc_routines(image):
    return {name for name in image.symbols if name.startswith("__")}


def test_path_and_addresses_are_the_same_for_all_inputs(core):
    assert trace_differences(core, module_image(core), FUNCTION) == set()


def test_a_secret_branch_is_caught(core):
    assert trace_differences(core, flawed_image(core), "branches_on_secret") >= {"blocks"}


def test_a_secret_address_is_caught(core):
    assert trace_differences(core, flawed_image(core), "indexes_by_secret") == {"accesses"}


def test_the_m3_runs_no_variable_time_instruction():
    """With one path for all inputs, one run meets every instruction that can be reached."""
    names = instructions_run(CORTEX_M3, module_image(CORTEX_M3), FUNCTION)
    assert "mul" in names
    assert not names & VARIABLE_TIME_ON_THE_M3


def test_a_long_multiply_is_caught():
    names = instructions_run(CORTEX_M3, flawed_image(CORTEX_M3), "multiplies_long")
    assert names & VARIABLE_TIME_ON_THE_M3


@pytest.mark.parametrize("optimisation", ["-Os", "-O2", "-O0"])
def test_nothing_comes_from_libgcc(core, optimisation):
    assert libgcc_routines(module_image(core, optimisation)) == set()


def test_the_multiply_of_libgcc_is_caught():
    assert "__aeabi_lmul" in libgcc_routines(flawed_image(CORTEX_M0PLUS))
    assert "blocks" in trace_differences(
        CORTEX_M0PLUS, flawed_image(CORTEX_M0PLUS), "multiplies_long"
    )


@pytest.mark.parametrize("optimisation", ["-Os", "-O2", "-O0"])
def test_nothing_of_the_inputs_stays_on_the_stack_or_in_registers(core, optimisation):
    assert leftover_differences(core, module_image(core, optimisation), FUNCTION) == set()


def test_the_portable_c_on_the_m4():
    image = module_image(CORTEX_M4, "-U__ARM_ARCH_PROFILE", "-O2")
    assert "x25519_fe_mul" in image.symbols
    assert trace_differences(CORTEX_M4, image, FUNCTION) == set()
    assert "stack" not in leftover_differences(CORTEX_M4, image, FUNCTION)


def test_a_secret_left_on_the_stack_is_caught(core):
    assert "stack" in leftover_differences(core, flawed_image(core), "leaves_secret_on_stack")
