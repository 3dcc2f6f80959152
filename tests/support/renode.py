"""An nrf52840dk in Renode, which moves through time only when it is told to."""

import asyncio
import contextlib
import shutil
import signal
import struct
from collections import deque
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from sphinxnet.console import Console, ProcessConsole

APPS = Path(__file__).parents[1] / "apps"
PARTS = ("radio", "crystal", "timer", "uart")
ROOM_FOR_INTERRUPTS = 192
"""Bytes. One takes up to 72 of a thread's stack, and with DEVELHELP the MPU guards up to 64."""
_UNTOUCHED = (0, 0xE7FEE7FE)  # besides a word's own address, with which RIOT fills a stack


class Board(Console):
    """`on_step(ms, frames)` hears of each step, and may add to `incoming`."""

    def __init__(self, name, image, renode):
        super().__init__(name)
        self.image, self._renode = image, renode
        self.on_step = lambda _ms, _frames: None
        self.incoming = deque()
        self.lines = []
        self.listeners.append(self.lines.append)
        self.on = set()
        """Those of PARTS that draw current."""
        self.instructions = 0
        self._keys = self._text = b""

    async def write(self, line):
        self._keys += f"{line}\n".encode()

    async def step(self):
        keys, self._keys = self._keys, b""
        ms = 15 if keys else 3 if "radio" in self.on else 50
        frame = self.incoming.popleft() if self.incoming else b""
        call = f"python \"advance({ms}, '{keys.hex()}', '{frame.hex()}')\""
        state = await self._renode.command(call, r".*state (\d.*)", 120)
        words = state[1].split()
        self.on = {part for part, word in zip(PARTS, words, strict=False) if word == "1"}
        instructions, text, *frames = words[len(PARTS) :]
        self.instructions = int(instructions)
        *lines, self._text = (self._text + bytes.fromhex(text[1:])).split(b"\n")
        for line in lines:
            self.feed(line.decode())
        self.on_step(ms, [bytes.fromhex(frame) for frame in frames])

    async def during(self, work):
        """Run until the awaitable is done, and give its result."""
        task = asyncio.ensure_future(work)
        while not task.done():
            await self.step()
        return task.result()

    async def reset(self):
        await self._renode.write("machine Reset")

    async def memory(self, address, size):
        data = b""
        while len(data) < size:
            call = f'python "dump({address + len(data)}, {min(size - len(data), 8192)})"'
            data += bytes.fromhex((await self._renode.command(call, r".*memory (\w+)"))[1])
        return data

    async def stacks(self):
        return await stack_use(self.image, self.memory)


async def stack_use(image, memory):
    """The peak and the size of each stack, by the source file that has it."""
    found, source = {}, ""
    with image.open("rb") as file:
        for symbol in ELFFile(file).get_section_by_name(".symtab").iter_symbols():
            kind, address, size = symbol["st_info"]["type"], symbol["st_value"], symbol["st_size"]
            source = symbol.name if kind == "STT_FILE" else source
            if kind == "STT_OBJECT" and "stack" in symbol.name and size >= 256:
                start = address + -address % 4
                words = struct.unpack(f"<{size // 4}I", await memory(start, size // 4 * 4))
                used = [i for i, w in enumerate(words) if w not in (start + 4 * i, *_UNTOUCHED)]
                name = source if symbol.name == "_stack" else symbol.name
                found[name] = size - 4 * used[0] if used else 0, size
    return found


@contextlib.asynccontextmanager
async def emulated(name, image, folder):
    if not shutil.which("renode"):
        pytest.skip("needs Renode: see docs/firmware.md")
    script = f"$image=@{image}\n$platform=@{APPS}/nrf52840.repl\ninclude @{APPS}/board.resc\n"
    (folder / "start.resc").write_text(script)
    renode = ProcessConsole("renode")
    renode.listeners.append(lambda line: "rror" in line and print(line))
    # its other modes listen on every interface
    await renode.start(["renode", "--console", "--disable-gui", "-p", "start.resc"], folder)
    try:
        yield Board(name, image, renode)
    finally:
        await renode.stop(signal.SIGKILL)
