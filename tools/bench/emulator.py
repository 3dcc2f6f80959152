"""Call the functions of an ARM image on an emulated core, and count what they do.

No start-up code runs and there are no peripherals. The image's variables start with their initial
values and keep their contents from call to call.
"""

import functools
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

import capstone
import unicorn
from unicorn import arm_const

from ..model.errors import SphinxnetError
from .cores import Core
from .flash import Flash
from .image import Image

# The emulator's own memory lies near the end of the architecture's SRAM region, clear of any image.
_PAGE = 0x1000
_RETURN = 0x3F00_0000
_STACK = 0x3F01_0000
_STACK_BYTES = 0x4000
_BUFFERS = 0x3F02_0000
_BUFFER_BYTES = 0x1_0000

_PATIENCE_S = 600
_STACK_PAINT = b"\xa5"
_REGISTERS = [getattr(arm_const, f"UC_ARM_REG_R{number}") for number in range(13)]
_REGISTER_ARGUMENTS = 4
_IT_BITS = 0x0600_FC00


class EmulationError(SphinxnetError):
    """The emulated code faulted."""


@dataclass(frozen=True)
class Cost:
    instructions: int
    """Counted, with those that an IT block skips."""
    cycles: int
    """Estimated, for memory without wait states."""
    stack_bytes: int
    """The deepest write below the caller's stack pointer."""
    profile: Mapping[str, int] = field(default_factory=dict, compare=False)
    """Cycles in each function, without those that it calls; the dearest first."""
    waits: int = 0
    """Estimated cycles of waiting for the board's flash; 0 without a model of that."""

    @property
    def board_cycles(self) -> int:
        return self.cycles + self.waits


class Emulator:
    def __init__(self, core: Core, image: Image) -> None:
        self.core = core
        self.image = image
        self.flash: Callable[[], Flash] | None = None
        self._free = _BUFFERS
        self._decoder = capstone.Cs(
            capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS
        )
        self._decoder.detail = True
        self._decoded: dict[tuple[int, int], list[capstone.CsInsn]] = {}

        # Unicorn's UC_MODE_MCLASS would replace the chosen model by a Cortex-M33.
        self._cpu = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
        self._cpu.ctl_set_cpu_model(core.unicorn_model)
        self._map_image()
        data = unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE
        self._cpu.mem_map(_RETURN, _PAGE, unicorn.UC_PROT_EXEC)
        self._cpu.mem_map(_STACK, _STACK_BYTES, data)
        self._cpu.mem_map(_BUFFERS, _BUFFER_BYTES, data)

    def allocate(self, contents: bytes) -> int:
        """The address of a new buffer with these contents, aligned to 8 bytes."""
        address = self._free
        self.write(address, contents)
        self._free += -(-len(contents) // 8) * 8
        return address

    def write(self, address: int, contents: bytes) -> None:
        self._cpu.mem_write(address, contents)

    def read(self, address: int, size: int) -> bytes:
        try:
            return bytes(self._cpu.mem_read(address, size))
        except unicorn.UcError as error:
            raise EmulationError(f"the image has nothing at {address:#x}") from error

    def read_text(self, address: int) -> str:
        """A C string of printable ASCII."""
        text = ""
        while (byte := self.read(address + len(text), 1)) != b"\0":
            text += byte.decode() if b" " <= byte <= b"~" else "?"
        return text

    def call(self, function: str, *arguments: int) -> int:
        """Run a function at full speed. The arguments and the result are 32-bit words."""
        words = [argument & 0xFFFF_FFFF for argument in arguments]
        for register, word in zip(_REGISTERS, words[:_REGISTER_ARGUMENTS], strict=False):
            self._cpu.reg_write(register, word)
        stack_pointer = self._stack_pointer(len(words))
        stacked = words[_REGISTER_ARGUMENTS:]
        self.write(stack_pointer, b"".join(word.to_bytes(4, "little") for word in stacked))
        self._cpu.reg_write(arm_const.UC_ARM_REG_SP, stack_pointer)
        self._cpu.reg_write(arm_const.UC_ARM_REG_LR, _RETURN | 1)
        # Unicorn's own timeout polls every 2 microseconds, which costs more than the emulation.
        patience = threading.Timer(_PATIENCE_S, self._cpu.emu_stop)
        patience.start()
        try:
            self._cpu.emu_start(self.image.symbol(function).address | 1, _RETURN)
        except unicorn.UcError as error:
            raise self._fault(function, str(error)) from error
        finally:
            patience.cancel()
        if self._cpu.reg_read(arm_const.UC_ARM_REG_PC) != _RETURN:
            raise self._fault(function, f"it waits for an interrupt, or ran for {_PATIENCE_S} s")
        return self.registers()[0]

    def measure(self, function: str, *arguments: int) -> Cost:
        """Run a function and add up its cost. Its result is then registers()[0]."""
        self.write(_STACK, _STACK_PAINT * _STACK_BYTES)
        instructions = 0
        profile: Counter[str] = Counter()
        blocks, waits = self._count_blocks(function, arguments)
        sizes = {start: size for start, size, _ in blocks}
        for (start, size, successor), times in blocks.items():
            code = self.decode(start, size)
            instructions += times * len(code)
            if successor == start + size and successor in sizes:
                # Unicorn also cuts code at each page's end, where two transfers still overlap.
                following = self.decode(successor, sizes[successor])[:1]
                cycles = self.core.cycles(code + following, branches=False)
                cycles -= self.core.cycles(following, branches=False)
            else:
                cycles = self.core.cycles(code, branches=successor != start + size)
            profile[self.image.function_at(start)] += times * cycles

        untouched = _STACK_BYTES - len(self.stack().lstrip(_STACK_PAINT))
        stack_bytes = self._stack_pointer(len(arguments)) - _STACK - untouched
        return Cost(instructions, profile.total(), stack_bytes, dict(profile.most_common()), waits)

    def decode(self, address: int, size: int) -> list[capstone.CsInsn]:
        """The instructions in a stretch of memory that holds nothing else."""
        if (address, size) not in self._decoded:
            code = list(self._decoder.disasm(self.read(address, size), address))
            if sum(instruction.size for instruction in code) != size:
                raise EmulationError(f"cannot decode the {size} bytes of code at {address:#x}")
            self._decoded[address, size] = code
        return self._decoded[address, size]

    def registers(self) -> list[int]:
        """r0 to r12, as the last call left them."""
        return [self._cpu.reg_read(register) for register in _REGISTERS]

    def stack(self) -> bytes:
        """All of the stack, as the last call left it."""
        return self.read(_STACK, _STACK_BYTES)

    def _map_image(self) -> None:
        pages: dict[int, int] = {}
        for section in self.image.sections:
            access = unicorn.UC_PROT_WRITE if section.writable else unicorn.UC_PROT_EXEC
            access |= unicorn.UC_PROT_EXEC if section.executable else 0
            first = section.address - section.address % _PAGE
            for page in range(first, section.address + len(section.data), _PAGE):
                pages[page] = pages.get(page, unicorn.UC_PROT_READ) | access
        for page, access in pages.items():
            self._cpu.mem_map(page, _PAGE, access)
        for section in self.image.sections:
            self.write(section.address, section.data)

    @staticmethod
    def _stack_pointer(argument_count: int) -> int:
        stacked = max(0, argument_count - _REGISTER_ARGUMENTS)
        return (_STACK + _STACK_BYTES - 4 * stacked) & ~7

    def _fault(self, function: str, cause: str) -> EmulationError:
        address = self._cpu.reg_read(arm_const.UC_ARM_REG_PC)
        place = f"{address:#x} ({self.image.function_at(address)})"
        return EmulationError(f"{function} stopped near {place} on {self.core.name}: {cause}")

    def _count_blocks(
        self, function: str, arguments: tuple[int, ...]
    ) -> tuple[dict[tuple[int, int, int], int], int]:
        """How often each run of straight-line code ran, by its address, size and successor; and the
        cycles of waiting for the flash."""
        counts: dict[tuple[int, int, int], int] = defaultdict(int)
        start = size = waits = 0
        flash = self.flash and self.flash()
        stored = [section for section in self.image.sections if not section.writable]
        first, end = min(s.address for s in stored), max(s.address + len(s.data) for s in stored)

        @functools.cache
        def cycles(address: int, length: int) -> int:
            return self.core.cycles(self.decode(address, length), branches=False)

        def record(_cpu: object, address: int, length: int, _data: object) -> None:
            nonlocal start, size, waits
            counts[start, size, address] += 1
            if flash and first <= address < end:
                jumped = address != start + size
                waits += flash.fetch(address, length, cycles(address, length), jumped=jumped)
            start, size = address, length

        def read(_cpu: object, _kind: int, address: int, length: int, *_rest: object) -> None:
            nonlocal waits
            waits += flash.read(address, length) if flash else 0
            self._leave_it_state()

        with ExitStack() as hooks:
            hooks.enter_context(self._hook(unicorn.UC_HOOK_BLOCK, record))
            if flash:
                hooks.enter_context(self._hook(unicorn.UC_HOOK_MEM_READ, read, first, end - 1))
            self.call(function, *arguments)
        counts[start, size, _RETURN] += 1
        return {block: times for block, times in counts.items() if block[1]}, waits

    def _leave_it_state(self) -> None:
        """For a hook on a load in an IT block, Unicorn stores that block's state and never clears
        it. The next run of code would then begin with instructions skipped."""
        status = self._cpu.reg_read(arm_const.UC_ARM_REG_CPSR)
        if status & _IT_BITS:
            self._cpu.reg_write(arm_const.UC_ARM_REG_CPSR, status & ~_IT_BITS)

    @contextmanager
    def _hook(self, kind: int, callback: Callable[..., None], *span: int) -> Iterator[None]:
        # Unicorn compiles hooks into its translations, so the old ones must go at each change.
        handle = self._cpu.hook_add(kind, callback, None, *span)
        self._drop_translations()
        try:
            yield
        finally:
            self._cpu.hook_del(handle)
            self._drop_translations()

    def _drop_translations(self) -> None:
        for section in self.image.sections:
            if section.executable:
                self._cpu.ctl_remove_cache(section.address, section.address + len(section.data))
