"""Each field operation against Python's integers, with the bounds that fe.h promises."""

import itertools
import random

import pytest
from x25519.backends import Op, P

from sphinxnet.model import combs

LOOSE = 2**256
TIGHT = 2**255 + 2**232
A24 = 121665

# Words and digits at which a carry appears or vanishes, in a sum or in a multiple of 38
WORDS = [0, 1, 0xFFFF, 0x10000, 0x7FFFFFFF, 0x80000000, 0xFFFF0000, 0xFFFFFFFE, 0xFFFFFFFF]
WORDS += [2**32 // 38, 2**32 // 38 + 1, 2**32 // A24, 2**32 // A24 + 1]


def edges(bound):
    """Numbers near the multiples of p, the bounds and the joints between words."""
    centres = [0, P, 2 * P, 2**255, TIGHT, LOOSE]
    near = [centre + step for centre in centres for step in (-39, -38, -19, -1, 0, 1, 18, 19, 38)]
    joints = [n for k in range(32, 256, 32) for n in (2**k - 1, 2**k, bound - 2**k)]
    # Karatsuba's difference of the halves: zero, one and the largest, with either sign
    ends = [0, 1, 2**127 - 1, 2**128 - 2, 2**128 - 1]
    halves = [low + (high << 128) for low in ends for high in ends]
    return sorted({n for n in near + joints + halves if 0 <= n < bound})


def patterned(rng, bound):
    """A number made of a few kinds of word, so that carries run a long way."""
    palette = [*rng.sample(WORDS, 2), 0, 0xFFFFFFFF, rng.getrandbits(32)]
    palette = rng.sample(palette, rng.randint(1, len(palette)))
    number = sum(rng.choice(palette) << shift for shift in range(0, 256, 32))
    return number if number < bound else number - 2**255


def singles(bound):
    rng = random.Random(1)
    numbers = edges(bound) + [patterned(rng, bound) for _ in range(3000)]
    return [(n,) for n in numbers + [rng.randrange(bound) for _ in range(500)]]


def pairs(bound, second=None):
    second = second or bound
    rng = random.Random(2)
    return [
        *itertools.product(edges(bound), edges(second)),
        *((patterned(rng, bound), patterned(rng, second)) for _ in range(2000)),
        *((rng.randrange(bound), rng.randrange(second)) for _ in range(500)),
    ]


# operation: (operands, what it computes, the bound of its result)
ARITHMETIC = {
    Op.ADD: (pairs(LOOSE, TIGHT), lambda a, b: a + b, LOOSE),
    Op.SUB: (pairs(LOOSE, TIGHT), lambda a, b: a - b, LOOSE),
    Op.MUL: (pairs(LOOSE), lambda a, b: a * b, TIGHT),
    Op.SQR: (singles(LOOSE), lambda a: a * a, TIGHT),
    Op.ADD_A24: (pairs(LOOSE), lambda a, b: a + A24 * b, LOOSE),
}


def check(backend, op, operands, target=2):
    _, expected, bound = ARITHMETIC[op]
    for numbers, result in zip(operands, backend.results(op, operands, target), strict=True):
        assert (result - expected(*numbers)) % P == 0, [hex(n) for n in numbers]
        assert result < bound, [hex(n) for n in numbers]


@pytest.mark.parametrize("op", ARITHMETIC, ids=lambda op: op.name)
def test_arithmetic(backend, op):
    check(backend, op, ARITHMETIC[op][0])


@pytest.mark.parametrize("op", ARITHMETIC, ids=lambda op: op.name)
def test_result_may_replace_an_operand(backend, op):
    for target in (0, 1):
        check(backend, op, ARITHMETIC[op][0][-50:], target)


def test_products_whose_reduction_carries_far(backend):
    """Random factors whose product has a patterned residue: the carries of the last step."""
    rng = random.Random(3)
    factors = [rng.randrange(1, P) for _ in range(1000)]
    check(backend, Op.MUL, [(a, patterned(rng, P) * pow(a, -1, P) % P) for a in factors])

    roots = [pow(patterned(rng, P), (P + 3) // 8, P) for _ in range(1000)]
    check(backend, Op.SQR, [(root,) for root in roots])


def test_select(backend):
    rng = random.Random(4)
    slots = [tuple(rng.getrandbits(256) for _ in range(4)) for _ in range(20)]
    assert backend.run(Op.KEEP, slots) == slots
    assert backend.run(Op.TAKE, slots) == [(c, d, c, d) for _, _, c, d in slots]


def test_invert(backend):
    """Powers of two make runs of even steps, whose matrices are the largest.

    The steps work on the number times 2^600, so the edges come divided by that too.
    """
    rng = random.Random(5)
    numbers = [*edges(LOOSE), *(rng.getrandbits(256) for _ in range(100))]
    inner = [*edges(P), *(2**k for k in range(0, 255, 7)), *(patterned(rng, P) for _ in range(100))]
    numbers += [n * pow(2, -600, P) % P for n in inner]
    results = backend.results(Op.INVERT, [(n,) for n in numbers], target=0)
    assert [result % P for result in results] == [n % P and pow(n, -1, P) for n in numbers]


@pytest.mark.parametrize("bit", [0, 1])
def test_negate_if(backend, bit):
    numbers = edges(LOOSE)
    results = backend.results(Op.NEGATE, [(n,) for n in numbers], 0, bit)
    assert [result % P for result in results] == [(-n if bit else n) % P for n in numbers]


def test_lookup_gives_each_entry_of_the_base_point(backend):
    entries = [entry for comb in combs.table(b"\x09", 2) for entry in comb]
    answers = backend.run_each([(Op.LOOKUP, 0, n, [LOOSE - 1] * 4) for n in range(16)])
    assert answers == [(*entry, LOOSE - 1) for entry in entries]


def test_decode_drops_the_top_bit(backend):
    numbers = singles(LOOSE)
    assert backend.results(Op.DECODE, numbers) == [n % 2**255 for (n,) in numbers]


def test_reduce_gives_the_least_residue(backend):
    numbers = singles(TIGHT) + [(n,) for n in range(P - 2, P + 40)]
    assert backend.results(Op.REDUCE, numbers, target=0) == [n % P for (n,) in numbers]


def test_a_ratio_is_encoded_as_its_least_residue(backend):
    ratios = [(3 * n % P + P, 3) for n in (0, 1, 18, 19, P - 1)]
    assert backend.results(Op.RATIO, [*ratios, (5, P)]) == [0, 1, 18, 19, P - 1, 0]
