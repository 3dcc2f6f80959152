"""A board in Renode, on the chips of models/. It moves through time only when it is told to."""

import asyncio
import contextlib
import json
import signal
import struct
import subprocess
from pathlib import Path
from types import SimpleNamespace

from elftools.elf.elffile import ELFFile

from sphinxnet.console import Console, ProcessConsole

MODELS = Path(__file__).with_name("models")
FLASH = {
    "nrf52840dk": range(0x100000),
    "iotlab-m3": range(0x8000000, 0x8080000),
    "samr21-xpro": range(0x40000),
}
_ROOM_FOR_INTERRUPTS = 192
"""Bytes. One takes up to 72 of a thread's stack, and with DEVELHELP the MPU guards up to 64."""
_ROOM_FOR_A_FAULT = 128
"""On the interrupts' own stack. They all have one priority, and so do not nest."""
_UNTOUCHED = (0, 0xE7FEE7FE)  # besides a word's own address, with which RIOT fills a stack
_NEVER_S = 3600  # emulated time has its own limits

_SCRIPT = """
logLevel 3
include @models.cs
mach create
machine LoadPlatformDescription @{models}/{kind}.repl
emulation SetGlobalAdvanceImmediately true
emulation SetGlobalQuantum "0.05"
chip Erase {start} {size}
sysbus LoadSymbolsFrom @{image}
macro reset
\"\"\"
sysbus LoadBinary @image.bin {start}
cpu VectorTableOffset {start}
\"\"\"
runMacro $reset
"""
# RIOT looks for errata in the nRF52's ROM table, which Renode's MPU does not let it read.
_NO_ERRATA = """
cpu AddHook `sysbus GetSymbolAddress "ftpan_32"` "self.SetRegisterUlong(0, 0); self.PC = self.LR"
"""


class Board(Console):
    """A test fails at once if the model finds a fault in what the image does to its chip."""

    def __init__(self, kind, image, renode):
        super().__init__(kind)
        self.kind, self.image, self._renode = kind, image, renode
        self.state = SimpleNamespace(us=0, on=[])
        """What Chip.Report gives."""
        self.on_step = lambda _frames: None
        """Hears of each step, with the frames that the board has sent."""
        self.longest_step_ms = 1000
        self.incoming = []
        """Frames for the board."""
        self.typed, self.printed = bytearray(), bytearray()
        self.lines = []
        self.listeners.append(self.lines.append)
        self.listeners.append(lambda line: print(f"{self.state.us / 1e6:9.3f} {line[:100]}"))
        self._fed = 0

    async def write(self, line):
        self.typed += f"{line}\n".encode()

    async def command(self, line, answer, timeout_s=0):
        return await super().command(line, answer, _NEVER_S)

    async def step(self, ms):
        frames = " ".join(frame.hex() for frame in self.incoming)
        call = f'chip Advance {max(1, round(1000 * ms))} "{self.typed.hex()}" "{frames}"'
        self.typed.clear()
        self.incoming.clear()
        report = await self._renode.command(call, r".*state (\{.*\})", 300)
        self.state = SimpleNamespace(**json.loads(report[1]))
        assert not self.state.faults, (self.state.faults, self.lines[-5:])
        self.printed += bytes.fromhex(self.state.printed)
        *lines, rest = self.printed[self._fed :].split(b"\n")
        self._fed = len(self.printed) - len(rest)
        for line in lines:
            self.feed(line.decode(errors="replace"))
        self.on_step([bytes.fromhex(frame) for frame in self.state.frames])

    async def run(self, seconds, until=lambda: False):
        """For that long, or until the condition holds. Returns whether it does."""
        end_us = self.state.us + seconds * 1e6
        while True:
            for _ in range(20):  # lets other tasks answer what has been printed
                await asyncio.sleep(0)
            if until() or self.state.us >= end_us:
                return bool(until())
            await self.step(min(self.longest_step_ms, (end_us - self.state.us) / 1000))

    async def until(self, condition, seconds):
        assert await self.run(seconds, condition), (hex(self.state.pc), self.lines[-8:])

    async def during(self, work, seconds=60):
        """Runs until the awaitable is done, and gives its result."""
        task = asyncio.ensure_future(work)
        try:
            await self.until(task.done, seconds)
            return task.result()
        finally:
            task.cancel()

    async def ask(self, command, answer, seconds=60):
        return await self.during(self.command(f"sphinx {command}", answer), seconds)

    async def ready(self, seconds=30):
        count = self.said(": ready")
        await self.until(lambda: self.said(": ready") > count, seconds)

    def said(self, text):
        return sum(text in line for line in self.lines)

    async def monitor(self, command):
        """One of Renode's own, such as `machine Reset` or `chip SupplyMv 2400`."""
        await self._renode.write(command)

    async def memory(self, address, size):
        data = b""
        while len(data) < size:
            call = f"chip Dump {address + len(data)} {min(size - len(data), 16384)}"
            data += bytes.fromhex((await self._renode.command(call, r".*memory (\w+)"))[1])
        return data

    def symbols(self):
        with self.image.open("rb") as file:
            return list(ELFFile(file).get_section_by_name(".symtab").iter_symbols())

    async def patch(self, function, *instructions):
        """Replaces the start of a function, until the next reset."""
        (address,) = (s["st_value"] & ~1 for s in self.symbols() if s.name == function)
        for n, instruction in enumerate(instructions):
            await self.monitor(f"sysbus WriteWord {address + 2 * n} {instruction}")
        await self.monitor("cpu ClearTranslationCache")

    async def check_stacks(self):
        """Prints the peak and the size of each stack since the last reset."""
        found, source = {}, ""
        for symbol in self.symbols():
            kind, address, size = symbol["st_info"]["type"], symbol["st_value"], symbol["st_size"]
            source = symbol.name if kind == "STT_FILE" else source
            if kind == "STT_OBJECT" and "stack" in symbol.name and size >= 256:
                start = address + -address % 4
                words = struct.unpack(f"<{size // 4}I", await self.memory(start, size // 4 * 4))
                used = [i for i, w in enumerate(words) if w not in (start + 4 * i, *_UNTOUCHED)]
                name = source if symbol.name == "_stack" else symbol.name
                found[name] = size - 4 * used[0] if used else 0, size
        print(f"stacks of {self.image.name} on {self.kind}: {found}")
        assert len(found) >= 5
        for name, (peak, size) in found.items():
            room = _ROOM_FOR_A_FAULT if name == "isr_stack" else _ROOM_FOR_INTERRUPTS
            assert peak + room <= size, found


@contextlib.asynccontextmanager
async def emulated(kind, image, folder):
    sources = sorted(MODELS.glob("*.cs"), key=lambda path: path.name != "Chip.cs")
    (folder / "models.cs").write_text("".join(path.read_text() for path in sources))
    # Renode's LoadELF would also write the zeros of .bss into the flash, and so into the journal.
    subprocess.run(["arm-none-eabi-objcopy", "-Obinary", image, folder / "image.bin"], check=True)
    flash = FLASH[kind]
    script = _SCRIPT.format(
        models=MODELS, kind=kind, image=image, start=flash.start, size=len(flash)
    )
    (folder / "start.resc").write_text(script + _NO_ERRATA * (kind == "nrf52840dk"))
    (folder / "config").write_text("[general]\ncompiler-cache-enabled = True\n")
    renode = ProcessConsole("renode")
    renode.listeners.append(lambda line: ("rror" in line or "xception" in line) and print(line))
    # its other modes listen on every interface
    options = ["--console", "--disable-gui", "--plain", "--config", "config"]
    await renode.start(["renode", *options, "start.resc"], folder)
    try:
        yield Board(kind, image, renode)
    finally:
        await renode.stop(signal.SIGKILL)
