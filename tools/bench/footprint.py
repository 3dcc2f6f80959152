"""Which part of an image takes how much memory, from the map that the linker leaves beside it."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from ..model import files
from ..model.errors import SphinxnetError
from .image import Image

# The first pattern that matches the end of an object file's path names its part.
PARTS = {
    "shell": r"(sphinx/(shell/\w+|riot/shell)|riot_fixes/gnrc_drops)",
    "benchmark": r"sphinx/bench/\w+",
    "packet format": r"sphinx/packet/\w+",
    "engine": r"sphinx/(continuous|rounds|parts)/[\w/]+",
    "node and port": r"sphinx/(board|core|node|riot)/\w+",
    "static directory": r"pki/static",
    "PKI code": r"pki/\w+",
    "X25519 tables": r"(psa_ecdh/x25519_backend_builtin|x25519/base_table)",
    "PSA additions": r"(psa_ecdh|psa_rng|psa_symmetric|x25519)/\w+",
    "fixes for RIOT": r"riot_fixes/\w+",
}
OTHERS = "RIOT and the rest"

_SECTION = re.compile(r"^ (?:\.\S+|COMMON)\s+0x([0-9a-f]+) +0x([0-9a-f]+) (.+)$", re.MULTILINE)
_SYMBOL = re.compile(r"^ +0x([0-9a-f]+) +(\w+)$", re.MULTILINE)


@dataclass(frozen=True)
class Size:
    flash_bytes: int
    ram_bytes: int


def measure(elf: Path) -> Mapping[str, Size]:
    """By part, for those that the image has. They add up to the whole image."""
    image = Image.load(elf)
    path = elf.with_suffix(".map")
    try:
        text = files.read(path).decode(errors="replace")
    except SphinxnetError as error:
        raise SphinxnetError(f"cannot read the linker's map: {error}") from error

    placed = text.partition("Linker script and memory map")[2].partition("\n.debug_")[0]
    if not _describes(placed, image):
        raise SphinxnetError(f"{path} is not the linker's map of {elf}, or that is stripped")

    flash: Counter[str] = Counter()
    ram: Counter[str] = Counter()
    for address, size, source in _sections(placed):
        part = next((p for p, end in PARTS.items() if re.search(rf"/{end}\.o$", source)), None)
        section = image.section_at(address)
        if part and section:
            flash[part] += size if section.stored else 0
            ram[part] += size if section.writable else 0
    sizes = {part: Size(flash[part], ram[part]) for part in PARTS if part in flash}
    return sizes | {OTHERS: Size(image.flash_bytes - flash.total(), image.ram_bytes - ram.total())}


def _describes(placed: str, image: Image) -> bool:
    """Whether the two have symbols in common, and each at the same address."""
    listed = {name: int(at, 16) & ~1 for at, name in _SYMBOL.findall(placed)}
    shared = listed.keys() & image.symbols.keys()
    return bool(shared) and all(listed[name] == image.symbols[name].address & ~1 for name in shared)


def _sections(placed: str) -> Iterator[tuple[int, int, str]]:
    found = [(int(at, 16), int(size, 16), name) for at, size, name in _SECTION.findall(placed)]
    for (address, size, source), (following, _, _) in pairwise([*found, (-1, 0, "")]):
        # Strings that were all merged into others are listed with a size that they do not take.
        if size and following != address:
            yield address, size, source
