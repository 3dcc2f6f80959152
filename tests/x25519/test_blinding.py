"""Both suites' products of scalars on each core, where the smaller two multiply in halves."""

import itertools
import random

from x25519.backends import blinding_image

from reference.primitives import P256_ORDER
from sphinxnet.bench.emulator import Emulator

ORDER = 2**252 + 27742317777372353535851937790883648493
_rng = random.Random(256)
EDGES = [0, 1, 2**256 - 1, 2**128 - 1, 4 * ORDER, P256_ORDER - 1, P256_ORDER, 2**256 // 0x10001]
PAIRS = [
    *itertools.product(EDGES, repeat=2),
    *((_rng.getrandbits(256), _rng.getrandbits(256)) for _ in range(100)),
]


def products(core, function, order):
    """Each pair, its product, and what the function returned."""
    emulator = Emulator(core, blinding_image(core, "-Os"))
    for pair in PAIRS:
        scalar, factor = (emulator.allocate(n.to_bytes(32, order)) for n in pair)
        returned = emulator.call(function, scalar, factor)
        yield *pair, int.from_bytes(emulator.read(scalar, 32), order), returned


def clamped(number):
    return number & (2**254 - 8) | 2**254


def test_x25519(core):
    for scalar, factor, product, found in products(core, "sphinx_scalar_blind", "little"):
        expected = clamped(scalar) * clamped(factor) % ORDER
        eighth = expected * pow(8, -1, ORDER) % ORDER
        fitting = [8 * k for k in (eighth, ORDER - eighth) if clamped(8 * k) == 8 * k]
        assert (product in fitting) if found else not fitting


def test_p256(core):
    for scalar, factor, product, _ in products(core, "sphinx_p256_blind", "big"):
        assert product == (scalar % P256_ORDER or 1) * (factor % P256_ORDER or 1) % P256_ORDER
