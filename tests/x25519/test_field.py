"""Each field operation against Python's integers, with the bounds that fe.h promises."""

import itertools
import random

import pytest
from x25519.backends import Op, P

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


def pairs(bound):
    rng = random.Random(2)
    return [
        *itertools.product(edges(bound), repeat=2),
        *((patterned(rng, bound), patterned(rng, bound)) for _ in range(2000)),
        *((rng.randrange(bound), rng.randrange(bound)) for _ in range(500)),
    ]


# operation: (operands, what it computes, the bound of its result)
ARITHMETIC = {
    Op.ADD: (pairs(TIGHT), lambda a, b: a + b, LOOSE),
    Op.SUB: (pairs(TIGHT), lambda a, b: a - b, LOOSE),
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
    numbers = [0, 1, 2, P - 1, P, P + 1, 2 * P, LOOSE - 1, random.Random(5).getrandbits(256)]
    results = backend.results(Op.INVERT, [(n,) for n in numbers], target=0)
    assert [result % P for result in results] == [pow(n, P - 2, P) for n in numbers]
    assert max(results) < TIGHT


def test_decode_drops_the_top_bit(backend):
    numbers = singles(LOOSE)
    assert backend.results(Op.DECODE, numbers) == [n % 2**255 for (n,) in numbers]


def test_encode_gives_the_least_residue(backend):
    numbers = singles(TIGHT) + [(n,) for n in range(P - 2, P + 40)]
    assert backend.results(Op.ENCODE, numbers) == [n % P for (n,) in numbers]
