"""Each implementation of the module, behind one way to run a batch of operations."""

import enum
import functools
import subprocess
from dataclasses import dataclass
from pathlib import Path

from sphinxnet.bench import scalarmult, toolchain
from sphinxnet.bench.emulator import Emulator

HERE = Path(__file__).parent
SPHINX = HERE.parents[1] / "modules"
BLINDING = ["sphinx_scalar_blind", "sphinx_p256_blind", "sphinx_p256_reduce"]
P = 2**255 - 19
FLAGS = [
    *("-Wall", "-Wextra", "-Wpedantic", "-Werror"),
    *(f"-I{scalarmult.MODULE}", f"-I{scalarmult.MODULE / 'include'}"),
]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]

# The layout of request_t in field_ops.h
Op = enum.IntEnum(
    "Op",
    "SCALARMULT BUILD TABLED BASE DECODE RATIO REDUCE ADD SUB MUL SQR ADD_A24 INVERT NEGATE LOOKUP "
    "KEEP TAKE",
    start=0,
)
SLOTS = 4
HEADER_BYTES = 3
REQUEST_BYTES = HEADER_BYTES + 32 * SLOTS


class Backend:
    def run(self, op, operands, target=2, parameter=0):
        """Fill the first slots of a request from each tuple; return all slots of each answer."""
        return self.run_each([(op, target, parameter, numbers) for numbers in operands])

    def run_each(self, batch):
        requests = b"".join(
            bytes(header)
            + b"".join(n.to_bytes(32, "little") for n in numbers).ljust(32 * SLOTS, b"\0")
            for *header, numbers in batch
        )
        answers = self.exchange(requests)
        assert len(answers) == len(requests) > 0
        return [
            tuple(
                int.from_bytes(answers[at : at + 32], "little")
                for at in range(start + HEADER_BYTES, start + REQUEST_BYTES, 32)
            )
            for start in range(0, len(answers), REQUEST_BYTES)
        ]

    def results(self, op, operands, target=2, parameter=0):
        return [slots[target] for slots in self.run(op, operands, target, parameter)]

    def tabled(self, inputs, combs):
        """The product for each scalar and u, through a table; None where u gets no table."""
        batch, latest = [], None
        for scalar, u in inputs:
            batch += [(Op.BUILD, 2, combs, (u,))] * (u != latest)
            batch.append((Op.TABLED, 2, combs, (scalar,)))
            latest = u
        products = []
        for (op, *_), slots in zip(batch, self.run_each(batch), strict=True):
            if op == Op.BUILD:
                built = slots[2]
            else:
                products.append(slots[2] if built else None)
        return products

    def exchange(self, requests):
        raise NotImplementedError


@dataclass
class Host(Backend):
    program: Path

    @classmethod
    def build(cls, program):
        sources = [*scalarmult.sources(), HERE / "field_ops.c", HERE / "host_main.c"]
        command = ["cc", "-std=c11", "-O2", "-g", *FLAGS, *SANITIZERS, *sources]
        subprocess.run([*command, "-o", program], check=True)
        return cls(program)

    def exchange(self, requests):
        return subprocess.run(
            [self.program], input=requests, stdout=subprocess.PIPE, check=True
        ).stdout


class Emulated(Backend):
    BATCH_BYTES = 256 * REQUEST_BYTES

    def __init__(self, core, flags=()):
        sources = [*scalarmult.sources(), HERE / "field_ops.c"]
        image = toolchain.build(core, sources, ["run_requests"], [*FLAGS, *flags])
        self.emulator = Emulator(core, image)
        self.buffer = self.emulator.allocate(bytes(self.BATCH_BYTES))

    def exchange(self, requests):
        answers = []
        for start in range(0, len(requests), self.BATCH_BYTES):
            batch = requests[start : start + self.BATCH_BYTES]
            self.emulator.write(self.buffer, batch)
            self.emulator.call("run_requests", self.buffer, len(batch) // REQUEST_BYTES)
            answers.append(self.emulator.read(self.buffer, len(batch)))
        return b"".join(answers)


@functools.cache
def blinding_image(core, optimisation):
    """The packet's own arithmetic on scalars. It needs PSA's types, which Mbed TLS supplies."""
    names = ("bytes", "montgomery", "p256", "scalar")
    sources = [SPHINX / f"sphinx/packet/{name}.c" for name in names]
    flags = [f"-I{SPHINX}/{module}/include" for module in ("pki", "sphinx")] + [
        f"-I{SPHINX}/sphinx"
    ]
    flags += ["-idirafter", "/usr/include", optimisation, "-specs=nano.specs", "-lc_nano"]
    return toolchain.build(core, sources, BLINDING, flags)
