"""The cost of one X25519 scalar multiplication."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from ..model.errors import SphinxnetError
from . import toolchain
from .cores import Core
from .emulator import Emulator
from .image import Image

MODULE = Path(__file__).parent / "x25519"
FUNCTION = "x25519_scalarmult"


@dataclass(frozen=True)
class Figures:
    instructions: int
    cycles: int
    code_bytes: int
    stack_bytes: int


def sources() -> list[Path]:
    return sorted(MODULE.glob("*.[cS]"))


def build(core: Core, flags: Iterable[str] = ()) -> Image:
    return toolchain.build(core, sources(), [FUNCTION], [f"-I{MODULE / 'include'}", *flags])


def measure(core: Core) -> Figures:
    """Build the module for the core, run it once and check its result.

    Any input will do, as the code takes one path for all of them.
    """
    scalar, u = bytes(range(32)), bytes(range(32, 64))
    emulator = Emulator(core, build(core))
    out = emulator.allocate(bytes(32))
    cost = emulator.measure(FUNCTION, out, emulator.allocate(scalar), emulator.allocate(u))

    key = X25519PrivateKey.from_private_bytes(scalar)
    if emulator.read(out, 32) != key.exchange(X25519PublicKey.from_public_bytes(u)):
        raise SphinxnetError(f"X25519 gives a wrong result on {core.name}")
    return Figures(cost.instructions, cost.cycles, emulator.image.code_bytes, cost.stack_bytes)
