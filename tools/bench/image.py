"""What the emulator needs of a linked ELF file."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from ..errors import SphinxnetError


@dataclass(frozen=True)
class Section:
    """A section at its run-time address, as it is once the start-up code has run."""

    address: int
    data: bytes
    writable: bool


@dataclass(frozen=True)
class Symbol:
    address: int
    """Without the Thumb bit."""
    size: int


@dataclass(frozen=True)
class Image:
    sections: tuple[Section, ...]
    symbols: Mapping[str, Symbol]

    @classmethod
    def load(cls, path: Path) -> "Image":
        try:
            with path.open("rb") as file:
                elf = ELFFile(file)
                if elf["e_machine"] != "EM_ARM":
                    raise SphinxnetError(f"{path} is not built for a 32-bit ARM core")
                return cls(_sections(elf), _symbols(elf))
        except OSError as error:
            raise SphinxnetError(f"cannot read {path}: {error.strerror}") from error
        except ELFError as error:
            raise SphinxnetError(f"{path} is not an ELF file: {error}") from error

    @property
    def code_bytes(self) -> int:
        """The size of the code and the constants."""
        return sum(len(section.data) for section in self.sections if not section.writable)

    def symbol(self, name: str) -> Symbol:
        if name not in self.symbols:
            raise SphinxnetError(f"the image has no symbol {name}")
        return self.symbols[name]


def _sections(elf: ELFFile) -> tuple[Section, ...]:
    return tuple(
        Section(section["sh_addr"], section.data(), bool(section["sh_flags"] & SH_FLAGS.SHF_WRITE))
        for section in elf.iter_sections()
        if section["sh_flags"] & SH_FLAGS.SHF_ALLOC and section["sh_size"]
    )


def _symbols(elf: ELFFile) -> dict[str, Symbol]:
    table = elf.get_section_by_name(".symtab")
    if not isinstance(table, SymbolTableSection):
        return {}
    # An ELF file lists its global symbols last, so they win over static ones of the same name.
    symbols = {}
    for symbol in table.iter_symbols():
        kind = symbol["st_info"]["type"]
        if kind in ("STT_FUNC", "STT_OBJECT"):
            address = symbol["st_value"] & ~1 if kind == "STT_FUNC" else symbol["st_value"]
            symbols[symbol.name] = Symbol(address, symbol["st_size"])
    return symbols
