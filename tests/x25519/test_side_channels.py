"""Secrets steer no branch and no address, meet no variable-time instruction, and do not linger.

Each check also runs on a routine of flawed.c, which it has to catch.
"""

import functools
import random

import pytest
from x25519.backends import BLINDING, FLAGS, HERE, blinding_image

from sphinxnet.bench import scalarmult, toolchain
from sphinxnet.bench.cores import CORTEX_M0PLUS, CORTEX_M3, CORTEX_M4
from sphinxnet.bench.emulator import Emulator
from sphinxnet.bench.scalarmult import BUILD, FUNCTION, TABLED
from support.tracer import trace

OPTIMISATIONS = ["-Os", "-O2", "-O0"]

_rng = random.Random(25519)
# The first point makes nearly every word zero, and so the carries as unlike the others' as can be.
INPUTS = [
    (bytes(32), bytes(32)),
    (b"\xff" * 32, b"\xff" * 32),
    (_rng.randbytes(32), _rng.randbytes(32)),
    # These two recode differently, which means nothing to the ladder.
    (b"\x08" + _rng.randbytes(31), _rng.randbytes(32)),
    (b"\x10" + _rng.randbytes(31), _rng.randbytes(32)),
]
VARIABLE_TIME_ON_THE_M3 = {"umull", "smull", "umlal", "smlal", "udiv", "sdiv"}


@functools.cache
def module_image(core, *flags):
    return scalarmult.build(core, [*FLAGS, *flags], [FUNCTION, TABLED, BUILD])


@functools.cache
def flawed_image(core):
    flaws = ["branches_on_secret", "indexes_by_secret", "multiplies_long", "leaves_secret_on_stack"]
    return toolchain.build(core, [HERE / "flawed.c"], flaws)


def prepared(core, image, function):
    """For each input, a new emulator and the arguments, which are at the same addresses in all."""
    for scalar, u in INPUTS[: 3 if function == FUNCTION else None]:
        emulator = Emulator(core, image)
        arguments = [emulator.allocate(data) for data in (bytes(32), scalar, u)]
        if function == TABLED:
            # A table is public. That of u = 1 has nothing but the neutral point.
            table = emulator.allocate(bytes(2 * 768))
            emulator.write(arguments[2], bytes([9 if any(u) else 1]).ljust(32, b"\0"))
            assert emulator.call(BUILD, table, 2, arguments[2])
            arguments[2:] = table, 2
        yield emulator, arguments[1:] if function in BLINDING[:2] else arguments


def trace_differences(core, image, function):
    first, *others = [
        trace(emulator, function, *args) for emulator, args in prepared(core, image, function)
    ]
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
    for emulator, arguments in prepared(core, image, function):
        emulator.call(function, *arguments)
        stacks.add(emulator.stack())
        registers.add(tuple(emulator.registers()))
    return {name for name, seen in (("stack", stacks), ("registers", registers)) if len(seen) > 1}


def instructions_run(core, image, function):
    emulator, arguments = next(prepared(core, image, function))
    blocks = trace(emulator, function, *arguments).blocks
    distinct = set(zip(blocks[::2], blocks[1::2], strict=True))
    return {
        instruction.insn_name() for block in distinct for instruction in emulator.decode(*block)
    }


def libgcc_routines(image):
    return {name for name in image.symbols if name.startswith("__")}


@pytest.mark.parametrize(
    ("optimisation", "function"), [("-Os", FUNCTION), ("-Os", TABLED), ("-O2", TABLED)]
)
def test_path_and_addresses_are_the_same_for_all_inputs(core, optimisation, function):
    assert trace_differences(core, module_image(core, optimisation), function) == set()


@pytest.mark.parametrize("function", BLINDING)
@pytest.mark.parametrize("optimisation", ["-Os", "-O2"])
def test_so_are_those_of_the_blinding(core, optimisation, function):
    assert trace_differences(core, blinding_image(core, optimisation), function) == set()


def test_a_table_that_is_read_by_a_secret_index_is_caught():
    """The module itself, with nothing changed but its lookup."""
    flags = ["-U__ARM_ARCH_PROFILE", HERE / "flawed.c", "-Wl,--wrap=x25519_fe_lookup"]
    assert trace_differences(CORTEX_M4, module_image(CORTEX_M4, *flags), TABLED) == {"accesses"}


def test_a_secret_branch_is_caught(core):
    assert trace_differences(core, flawed_image(core), "branches_on_secret") >= {"blocks"}


def test_a_secret_address_is_caught(core):
    assert trace_differences(core, flawed_image(core), "indexes_by_secret") == {"accesses"}


@pytest.mark.parametrize("function", [FUNCTION, TABLED, *BLINDING[:2]])
@pytest.mark.parametrize("optimisation", ["-Os", "-O2"])
def test_the_m3_runs_no_variable_time_instruction(optimisation, function):
    """With one path for all inputs, one run meets every instruction that can be reached."""
    image = (blinding_image if function in BLINDING else module_image)(CORTEX_M3, optimisation)
    names = instructions_run(CORTEX_M3, image, function)
    assert names & {"mul", "mla"}
    assert not names & VARIABLE_TIME_ON_THE_M3


def test_a_long_multiply_is_caught():
    names = instructions_run(CORTEX_M3, flawed_image(CORTEX_M3), "multiplies_long")
    assert names & VARIABLE_TIME_ON_THE_M3


@pytest.mark.parametrize("optimisation", OPTIMISATIONS)
def test_nothing_comes_from_libgcc(core, optimisation):
    assert libgcc_routines(module_image(core, optimisation)) == set()


def test_the_multiply_of_libgcc_is_caught():
    assert "__aeabi_lmul" in libgcc_routines(flawed_image(CORTEX_M0PLUS))
    assert "blocks" in trace_differences(
        CORTEX_M0PLUS, flawed_image(CORTEX_M0PLUS), "multiplies_long"
    )


@pytest.mark.parametrize("optimisation", OPTIMISATIONS)
@pytest.mark.parametrize("function", [FUNCTION, TABLED])
def test_nothing_of_the_inputs_stays_on_the_stack_or_in_registers(core, optimisation, function):
    assert leftover_differences(core, module_image(core, optimisation), function) == set()


@pytest.mark.parametrize("function", [FUNCTION, TABLED])
def test_the_portable_c_on_the_m4(function):
    image = module_image(CORTEX_M4, "-U__ARM_ARCH_PROFILE", "-O2")
    assert "x25519_fe_mul" in image.symbols
    assert trace_differences(CORTEX_M4, image, function) == set()
    assert "stack" not in leftover_differences(CORTEX_M4, image, function)


def test_the_wiping_reaches_what_an_interrupt_saves_at_the_deepest_point(core):
    """With a wipe of next to nothing, the depth is that of the work, deepest with a table."""

    def depth(*flags):
        emulator, arguments = next(prepared(core, module_image(core, "-Os", *flags), TABLED))
        return emulator.measure(TABLED, *arguments).stack_bytes

    assert depth() >= depth("-DWIPED_BYTES=16") + 68


def test_a_secret_left_on_the_stack_is_caught(core):
    assert "stack" in leftover_differences(core, flawed_image(core), "leaves_secret_on_stack")
