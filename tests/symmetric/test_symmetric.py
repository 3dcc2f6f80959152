"""The built-in ChaCha20 and HMAC-SHA-256, on the host under sanitizers and on each core."""

import hmac
import random
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms

from sphinxnet.bench import toolchain
from sphinxnet.bench.cores import CORES
from sphinxnet.bench.emulator import Emulator
from support.tracer import trace

HERE = Path(__file__).parent
MODULE = HERE.parents[1] / "sys/psa_crypto/psa_symmetric"
SOURCES = [MODULE / "chacha20.c", MODULE / "hmac_sha256.c", MODULE / "sha256_arm.S"]
FLAGS = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{MODULE}"]
FUNCTIONS = {"chacha20": "symmetric_chacha20", "hmac": "symmetric_hmac_sha256"}

# Estimated cycles for 1,024 bytes, about 5 % above those of gcc 12
LIMITS = {
    "cortex-m0plus": {"chacha20": 60_000, "hmac": 109_000},
    "cortex-m3": {"chacha20": 31_000, "hmac": 52_000},
    "cortex-m4": {"chacha20": 31_000, "hmac": 52_000},
}


@dataclass(frozen=True)
class Case:
    name: str
    key: bytes
    """For ChaCha20, with the nonce after it."""
    data: bytes
    offset: int = 0
    """Of each buffer from a word boundary."""

    def expected(self):
        if self.name == "hmac":
            return hmac.digest(self.key, self.data, "sha256")
        cipher = Cipher(algorithms.ChaCha20(self.key[:32], bytes(4) + self.key[32:]), None)
        return cipher.encryptor().update(self.data)

    def request(self):
        strings = (struct.pack("H", len(text)) + text for text in (self.key, self.data))
        return struct.pack("2H", self.name == "hmac", self.offset) + b"".join(strings)


def cases():
    """Every length through three blocks, and every key length through two."""
    rng = random.Random(8439)
    sizes = [
        *(("chacha20", 44, length) for length in [*range(200), 1024, 4099]),
        *(("hmac", 32, length) for length in [*range(200), 1024, 4099]),
        *(("hmac", length, 20) for length in range(135)),
    ]
    return [
        Case(name, rng.randbytes(key), rng.randbytes(data), rng.randrange(4))
        for name, key, data in sizes
    ]


class Board:
    ROOM = 4200
    FILL = b"\xee"

    def __init__(self, core):
        image = toolchain.build(core, SOURCES, list(FUNCTIONS.values()), FLAGS)
        self.emulator = Emulator(core, image)
        self.buffers = [self.emulator.allocate(bytes(self.ROOM)) for _ in range(3)]

    def prepare(self, case, out_from_data=None):
        key, data, out = (buffer + 16 + case.offset for buffer in self.buffers)
        self.emulator.write(self.buffers[2], self.FILL * self.ROOM)
        self.emulator.write(key, case.key)
        self.emulator.write(data, case.data)
        self.out = out if out_from_data is None else data + out_from_data
        third = len(case.key) if case.name == "hmac" else key + 32
        return FUNCTIONS[case.name], self.out, key, third, data, len(case.data)


@pytest.fixture(scope="module", params=CORES, ids=lambda core: core.name)
def board(request):
    return Board(request.param)


def test_results_on_the_host(tmp_path):
    program = tmp_path / "symmetric"
    sanitizers = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    command = ["cc", "-std=c11", "-O1", *FLAGS, *sanitizers, *SOURCES, HERE / "host_main.c"]
    subprocess.run([*command, "-o", program], check=True)

    answers = subprocess.check_output([program], input=b"".join(c.request() for c in cases()))

    assert answers == b"".join(case.expected() for case in cases())


def test_results_on_each_core(board):
    for case in cases():
        board.emulator.call(*board.prepare(case))
        framed = board.FILL + case.expected() + board.FILL
        assert board.emulator.read(board.out - 1, len(framed)) == framed, case


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("distance", [0, -1, -12])
def test_the_output_may_overlap_the_data(board, name, distance):
    case = Case(name, bytes(range(44)), bytes(range(150)))
    board.emulator.call(*board.prepare(case, distance))
    assert board.emulator.read(board.out, len(case.expected())) == case.expected()


@pytest.mark.parametrize(("name", "key_length"), [("chacha20", 44), ("hmac", 32), ("hmac", 99)])
def test_only_lengths_steer_the_path_and_the_addresses(board, name, key_length):
    fills = [bytes, lambda length: b"\xff" * length, random.Random(1).randbytes]
    first, *others = [
        trace(board.emulator, *board.prepare(Case(name, fill(key_length), fill(123))))
        for fill in fills
    ]
    assert first.accesses
    assert others == [first, first]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_no_word_of_the_key_stays_on_the_stack(board, name):
    key = random.Random(2).randbytes(44)
    board.emulator.measure(*board.prepare(Case(name, key, bytes(100))))

    stack = board.emulator.stack()
    for pad in (0, 0x36, 0x5C):
        padded = bytes(byte ^ pad for byte in key[:32])
        words = [padded[at : at + 4] for at in range(0, 32, 4)]
        assert not [word for word in words if word in stack or word[::-1] in stack]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_cycles_do_not_regress(board, name):
    cost = board.emulator.measure(*board.prepare(Case(name, bytes(44), bytes(1024))))
    limit = LIMITS[board.emulator.core.name][name]
    assert 0.8 * limit < cost.cycles <= limit
