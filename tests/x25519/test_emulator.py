"""The emulator's counts and the cycle model, on routines that are counted by hand."""

import functools
import sys
from pathlib import Path

import pytest
from x25519.backends import HERE

from sphinxnet.bench import toolchain
from sphinxnet.bench.cores import CORES, CORTEX_M0PLUS, CORTEX_M3, CORTEX_M4
from sphinxnet.bench.emulator import Cost, EmulationError, Emulator
from sphinxnet.bench.image import Image
from sphinxnet.model.errors import SphinxnetError
from support.tracer import trace


@functools.cache
def image():
    return toolchain.build(CORTEX_M0PLUS, [HERE / "timing.S"], ["loop"])


@pytest.mark.parametrize(
    ("function", "instructions", "cycles", "stack_bytes"),
    [
        ("loop", 22, (32, 42, 42), 0),
        ("calls", 4, (15, 16, 16), 12),
        ("transfers", 6, (14, 13, 13), 0),
    ],
)
def test_costs(core, function, instructions, cycles, stack_bytes):
    emulator = Emulator(core, image())
    buffer = emulator.allocate(bytes(16))
    expected = Cost(instructions, cycles[CORES.index(core)], stack_bytes)

    # Whatever ran before, with or without hooks, must not change a measurement.
    emulator.call(function, buffer)
    assert emulator.measure(function, buffer) == expected
    assert emulator.measure(function, buffer) == expected


def test_a_trace_has_each_address():
    emulator = Emulator(CORTEX_M3, image())
    buffer = emulator.allocate(bytes(16))
    accesses = trace(emulator, "transfers", buffer).accesses
    assert [address - buffer for address in accesses] == [0, 4, 0, 0, 0, 4, 8]


def test_arguments_past_the_fourth_go_on_the_stack(core):
    assert Emulator(core, image()).call("sixth_argument", 1, 2, 3, 4, 5, -6, 7) == 2**32 - 6


@pytest.mark.parametrize(("core", "cycles"), [(CORTEX_M3, 5), (CORTEX_M4, 4)])
def test_multiply_add(core, cycles):
    emulator = Emulator(core, image())
    assert emulator.measure("multiply_add", 6, 7, 8).cycles == cycles
    assert emulator.registers()[0] == 50


@pytest.mark.parametrize(
    ("core", "function"), [(CORTEX_M0PLUS, "multiply_add"), (CORTEX_M3, "long_multiply_add")]
)
def test_a_core_refuses_the_instructions_of_a_larger_one(core, function):
    with pytest.raises(EmulationError, match=function):
        Emulator(core, image()).call(function)


def test_an_unmapped_address_is_a_fault(core):
    with pytest.raises(EmulationError, match="UNMAPPED"):
        Emulator(core, image()).call("transfers", 0x2000_0000)


def test_a_missing_function_is_named(core):
    with pytest.raises(SphinxnetError, match="no symbol absent"):
        Emulator(core, image()).call("absent")


@pytest.mark.parametrize(
    ("path", "message"),
    [
        (HERE / "absent.elf", "cannot read"),
        (HERE / "timing.S", "not an ELF file"),
        (Path(sys.executable), "not built for a 32-bit ARM core"),
    ],
)
def test_other_files_are_refused(path, message):
    with pytest.raises(SphinxnetError, match=message):
        Image.load(path)
