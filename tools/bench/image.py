"""What the emulator needs of a linked ELF file."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import ARMAttributesSection, SymbolTableSection
from elftools.elf.sections import Section as ELFSection

from ..model.errors import SphinxnetError


@dataclass(frozen=True)
class Section:
    """A section at its run-time address, as it is once the start-up code has run."""

    address: int
    data: bytes
    writable: bool
    executable: bool
    stored: bool
    """Whether its contents take flash."""


@dataclass(frozen=True)
class Symbol:
    name: str
    address: int
    """Without the Thumb bit."""
    size: int


@dataclass(frozen=True)
class Image:
    sections: tuple[Section, ...]
    symbols: Mapping[str, Symbol]
    by_address: tuple[Symbol, ...]
    architecture: int | None
    """Tag_CPU_arch of ARM's build attributes."""

    @classmethod
    def load(cls, path: Path) -> "Image":
        try:
            with path.open("rb") as file:
                elf = ELFFile(file)
                if elf["e_machine"] != "EM_ARM":
                    raise SphinxnetError(f"{path} is not built for a 32-bit ARM core")
                symbols = _symbols(elf)
                loaded = [s for s in elf.iter_sections() if s["sh_flags"] & SH_FLAGS.SHF_ALLOC]
                return cls(
                    tuple(_section(section) for section in loaded if section.data_size),
                    # global symbols come last, so they win over static ones of the same name
                    {symbol.name: symbol for symbol in symbols},
                    tuple(sorted(symbols, key=lambda symbol: symbol.address)),
                    _architecture(elf),
                )
        except OSError as error:
            raise SphinxnetError(f"cannot read {path}: {error.strerror}") from error
        except ELFError as error:
            raise SphinxnetError(f"{path} is not an ELF file: {error}") from error

    @property
    def code_bytes(self) -> int:
        """The size of the code and the constants."""
        return sum(len(section.data) for section in self.sections if not section.writable)

    @property
    def flash_bytes(self) -> int:
        return sum(len(section.data) for section in self.sections if section.stored)

    @property
    def ram_bytes(self) -> int:
        """Variables and stacks, without the heap."""
        return sum(len(section.data) for section in self.sections if section.writable)

    def section_at(self, address: int) -> Section | None:
        return next((s for s in self.sections if 0 <= address - s.address < len(s.data)), None)

    def symbol(self, name: str) -> Symbol:
        if name not in self.symbols:
            raise SphinxnetError(f"the image has no symbol {name}")
        return self.symbols[name]

    def function_at(self, address: int) -> str:
        place = bisect_right(self.by_address, address, key=lambda symbol: symbol.address)
        return self.by_address[place - 1].name if place else "?"


def _section(section: ELFSection) -> Section:
    flags, stored = section["sh_flags"], section["sh_type"] != "SHT_NOBITS"
    writable, executable = bool(flags & SH_FLAGS.SHF_WRITE), bool(flags & SH_FLAGS.SHF_EXECINSTR)
    return Section(section["sh_addr"], section.data(), writable, executable, stored)


def _architecture(elf: ELFFile) -> int | None:
    section = elf.get_section_by_name(".ARM.attributes")
    if not isinstance(section, ARMAttributesSection):
        return None
    values = (
        int(attribute.value)
        for vendor in section.iter_subsections("aeabi")
        for scope in vendor.iter_subsubsections()
        for attribute in scope.iter_attributes("TAG_CPU_ARCH")
    )
    return next(values, None)


def _symbols(elf: ELFFile) -> list[Symbol]:
    table = elf.get_section_by_name(".symtab")
    if not isinstance(table, SymbolTableSection):
        return []
    masks = {"STT_FUNC": ~1, "STT_OBJECT": ~0}
    return [
        Symbol(symbol.name, symbol["st_value"] & masks[kind], symbol["st_size"])
        for symbol in table.iter_symbols()
        if (kind := symbol["st_info"]["type"]) in masks
    ]
