"""Compile freestanding code for a Cortex-M core."""

import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..model.errors import SphinxnetError
from .cores import Core
from .image import Image

COMPILER = "arm-none-eabi-gcc"
OPTIMISATION = "-Os"


def compiler_version() -> str:
    return _run(["-dumpversion"]).strip()


def link(
    core: Core, sources: Iterable[Path], functions: Sequence[str], flags: Iterable[str], elf: Path
) -> None:
    """Link the functions and what they need, with libgcc but no C library that the flags omit."""
    _run(
        [
            f"-mcpu={core.name}",
            "-mthumb",
            "-std=c11",
            OPTIMISATION,
            "-ffreestanding",
            "-ffunction-sections",
            "-nostdlib",
            "-Wl,--gc-sections",
            f"-Wl,--entry={functions[0]}",
            *(f"-Wl,--require-defined={function}" for function in functions),
            *map(str, sources),
            *flags,
            "-lgcc",
            "-o",
            str(elf),
        ]
    )


def build(
    core: Core, sources: Iterable[Path], functions: Sequence[str], flags: Iterable[str] = ()
) -> Image:
    with tempfile.TemporaryDirectory() as folder:
        elf = Path(folder, "image.elf")
        link(core, sources, functions, flags, elf)
        return Image.load(elf)


def _run(arguments: list[str]) -> str:
    try:
        result = subprocess.run([COMPILER, *arguments], capture_output=True, text=True, check=False)
    except FileNotFoundError as error:
        raise SphinxnetError(
            f"{COMPILER} is not on the PATH; on Debian and Ubuntu, install gcc-arm-none-eabi"
        ) from error
    if result.returncode:
        raise SphinxnetError(f"{COMPILER} failed:\n{result.stderr.strip()}")
    return result.stdout
