"""The cost of one X25519 scalar multiplication, by the ladder and with a table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from ..model.combs import COMB_BYTES
from ..model.errors import SphinxnetError
from . import flash, toolchain
from .cores import Core
from .emulator import Cost, Emulator
from .image import Image

MODULE = Path(__file__).parent / "x25519"
FUNCTION = "x25519_scalarmult"
TABLED = "x25519_scalarmult_table"
BUILD = "x25519_table_build"

_SCALAR = bytes(range(32))
POINT = bytes([9]).ljust(32, b"\0")


@dataclass(frozen=True)
class Figures:
    instructions: int
    cycles: int
    board_cycles: int
    """With the wait states of the board that has this core."""
    code_bytes: int
    stack_bytes: int


@dataclass(frozen=True)
class FixedFigures:
    instructions: int
    cycles: int
    board_cycles: int
    table_bytes: int
    build_cycles: int


def sources() -> list[Path]:
    return sorted(MODULE.glob("*.[cS]"))


def build(core: Core, flags: Iterable[str] = (), functions: Sequence[str] = (FUNCTION,)) -> Image:
    return toolchain.build(core, sources(), functions, [f"-I{MODULE / 'include'}", *flags])


def measure(core: Core) -> Figures:
    """Build the ladder for the core, run it once and check its result.

    Any input will do, as the code takes one path for all of them.
    """
    emulator = _on_its_board(core, build(core))
    cost = checked(emulator, FUNCTION, emulator.allocate(POINT))
    counts = cost.instructions, cost.cycles, cost.board_cycles
    return Figures(*counts, emulator.image.code_bytes, cost.stack_bytes)


def measure_fixed(core: Core, combs: int) -> FixedFigures:
    emulator = _on_its_board(core, build(core, functions=[TABLED, BUILD]))
    table = emulator.allocate(bytes(combs * COMB_BYTES))
    making = emulator.measure(BUILD, table, combs, emulator.allocate(POINT))
    cost = checked(emulator, TABLED, table, combs)
    counts = cost.instructions, cost.cycles, cost.board_cycles
    return FixedFigures(*counts, combs * COMB_BYTES, making.cycles)


def _on_its_board(core: Core, image: Image) -> Emulator:
    emulator = Emulator(core, image)
    emulator.flash = flash.of_board(flash.BOARD_OF_CORE[core.name])
    return emulator


def checked(emulator: Emulator, function: str, *point: int) -> Cost:
    """Measure a multiplication of POINT, or of its table, and check the result."""
    out = emulator.allocate(bytes(32))
    cost = emulator.measure(function, out, emulator.allocate(_SCALAR), *point)
    key = X25519PrivateKey.from_private_bytes(_SCALAR)
    if emulator.read(out, 32) != key.exchange(X25519PublicKey.from_public_bytes(POINT)):
        raise SphinxnetError(f"X25519 gives a wrong result on {emulator.core.name}")
    return cost
