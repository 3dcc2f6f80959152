"""What a call on an emulated core did, without the data. Secrets must make no difference to it."""

import ctypes
import functools
import subprocess
import tempfile
from array import array
from dataclasses import dataclass
from pathlib import Path

import unicorn
from unicorn.unicorn_py3.unicorn import uclib

TAPE_WORDS = 1 << 21


@dataclass(frozen=True)
class Trace:
    blocks: array
    """Address and size of each run of straight-line code, in order."""
    accesses: array
    """Address of each load and store, in order."""


@functools.cache
def _hooks():
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(__file__).with_suffix(".c"), Path(folder, "tracer.so")
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", library], check=True)
        return ctypes.CDLL(library)


class _Tape:
    def __init__(self, cpu, kinds, hook):
        self.words = array("I", [0]) * TAPE_WORDS
        self.start = self.words.buffer_info()[0]
        self.ends = (ctypes.c_void_p * 2)(self.start, self.start + 4 * TAPE_WORDS)
        self.cpu, self.handle = cpu, ctypes.c_size_t()
        everywhere = ctypes.c_uint64(1), ctypes.c_uint64(0)
        assert not uclib.uc_hook_add(
            cpu, ctypes.byref(self.handle), kinds, hook, self.ends, *everywhere
        )

    def stop(self):
        uclib.uc_hook_del(self.cpu, self.handle)
        assert self.ends[0] != self.ends[1], "the tape is full"
        return self.words[: (self.ends[0] - self.start) // 4]


def trace(emulator, function, *arguments):
    cpu = emulator._cpu._uch
    blocks = _Tape(cpu, unicorn.UC_HOOK_BLOCK, _hooks().on_block)
    accesses = _Tape(cpu, unicorn.UC_HOOK_MEM_READ | unicorn.UC_HOOK_MEM_WRITE, _hooks().on_access)
    emulator._drop_translations()
    try:
        emulator.call(function, *arguments)
    finally:
        result = Trace(blocks.stop(), accesses.stop())
        emulator._drop_translations()
    return result
