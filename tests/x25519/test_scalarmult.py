"""The ladder and the tables against RFC 7748 and against Python cryptography.

X25519_TEST_INPUTS sets the number of random inputs for each implementation.
"""

import os
import random

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from x25519.backends import Emulated, Op, P

INPUTS = int(os.environ.get("X25519_TEST_INPUTS", "100"))
ORDER = 2**252 + 27742317777372353535851937790883648493


def number(text):
    return int.from_bytes(bytes.fromhex(text), "little")


ALICE = number("77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a")
ALICE_PUBLIC = number("8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a")
BOB = number("5dab087e624a8a4b79e17f8b83800ee66f3bb1292618b6fd1c2f8b27ff88e0eb")
BOB_PUBLIC = number("de9edb7d7b7dc1b4d35b61c2ece435373f8343c85b78674dadfc7e146f882b4f")
SHARED = number("4a5d9d5ba4ce2de1728e3bf480350f25e07e21c947d19e3376f09b3c1e161742")

# Sections 5.2 and 6.1 of RFC 7748
VECTORS = {
    (
        number("a546e36bf0527c9d3b16154b82465edd62144c0ac1fc5a18506a2244ba449ac4"),
        number("e6db6867583030db3594c1a424b15f7c726624ec26b3353b10a903a6d0ab1c4c"),
    ): number("c3da55379de9c6908e94ea4df28d084f32eccf03491c71f754b4075577a28552"),
    (
        number("4b66e9d4d1b4673c5ad22691957d6af5c11b6421e0ea01d42ca4169e7918ba0d"),
        number("e5210f12786811d3f4b7959d0538ae2c31dbe7106fc03c3efc4cd549c715a493"),
    ): number("95cbde9476e8907d7aade45cb4b873f88b595a68799fa152e6f8f7647aac7957"),
    (9, 9): number("422c8e7a6227d7bca1350b3e2bb7279f7897b87bb6854b783c60e80311ae3079"),
    (ALICE, 9): ALICE_PUBLIC,
    (BOB, 9): BOB_PUBLIC,
    (ALICE, BOB_PUBLIC): SHARED,
    (BOB, ALICE_PUBLIC): SHARED,
}
AFTER_1000_ITERATIONS = number("684cf59ba83309552800ef566f2f4d3c1c3887c49360e3875f2eb94d99532c51")


def square_roots(n):
    root = pow(n, (P + 3) // 8, P)
    candidates = [root * pow(2, k * (P - 1) // 4, P) % P for k in range(4)]
    return [r for r in candidates if (r * r - n) % P == 0]


def small_order_points():
    """The u of order 2 and 4, and those of order 8, whose doubles have u = 1.

    With w = u + 1/u, the doubling formula makes that w^2 - 4w - 4(A + 1) = 0.
    """
    sums = [2 + 2 * root for root in square_roots(486662 + 2)]
    halves = [(w + root) * pow(2, -1, P) % P for w in sums for root in square_roots(w * w - 4)]
    assert len(halves) == 2
    return [0, 1, P - 1, *halves]


def reference(scalar, u):
    key = X25519PrivateKey.from_private_bytes(scalar.to_bytes(32, "little"))
    shared = key.exchange(X25519PublicKey.from_public_bytes(u.to_bytes(32, "little")))
    return int.from_bytes(shared, "little")


def check(backend, inputs):
    assert backend.results(Op.SCALARMULT, inputs) == [reference(*pair) for pair in inputs]


def test_rfc_7748_vectors(backend):
    assert backend.results(Op.SCALARMULT, list(VECTORS)) == list(VECTORS.values())


def test_rfc_7748_iterations(host):
    """The reference supplies the chain, so that one batch can check every link of it."""
    chain = [9, 9]
    for _ in range(1000):
        chain.append(reference(chain[-1], chain[-2]))
    results = host.results(Op.SCALARMULT, list(zip(chain[1:-1], chain[:-2], strict=True)))
    assert results == chain[2:]
    assert results[-1] == AFTER_1000_ITERATIONS


def test_random_inputs(backend):
    rng = random.Random(7748)
    check(backend, [(rng.getrandbits(256), rng.getrandbits(256)) for _ in range(INPUTS)])


def test_edge_scalars(backend):
    """The ladder treats the first step and the last three apart from the others."""
    scalars = [0, 7, 8, 16, 2**253, 2**254, 2**255, 2**256 - 1, 2**256 // 3, 2**257 // 3]
    check(backend, [(scalar, BOB_PUBLIC) for scalar in scalars])


def test_edge_points(backend):
    points = [2, P - 2, P + 2, P + 9, 2**255 - 1, 2**255 + 9, 2**256 - 1, 2**128 - 1, 2**128]
    check(backend, [(ALICE, u) for u in points])


def test_small_order_points_give_zero(backend):
    points = [*small_order_points(), P, P + 1]
    inputs = [(scalar, u + top) for u in points for scalar, top in ((ALICE, 0), (BOB, 2**255))]
    assert backend.results(Op.SCALARMULT, inputs) == [0] * len(inputs)


@pytest.mark.parametrize("target", [0, 1], ids=["scalar", "u"])
def test_result_may_replace_an_input(backend, target):
    assert backend.results(Op.SCALARMULT, [(ALICE, BOB_PUBLIC)], target) == [SHARED]


def test_inputs_are_left_alone(backend):
    inputs = (2**256 - 1, 2**255 + 9)
    assert backend.run(Op.SCALARMULT, [inputs]) == [(*inputs, reference(*inputs), 0)]


@pytest.mark.parametrize("flags", ["-O0", "-O2 -flto -fno-omit-frame-pointer"])
def test_other_compiler_settings(core, flags):
    """The assembly has its own calling convention, which has to suit each of them."""
    backend = Emulated(core, flags.split())
    check(backend, [(ALICE, BOB_PUBLIC)])
    assert backend.tabled([(ALICE, BOB_PUBLIC)], 2) == [SHARED]


def has_table(u):
    """Whether u is on the curve, not on its twist, and is not zero."""
    u %= 2**255
    return pow(u**3 + 486662 * u * u + u, P // 2, P) == 1


def check_tabled(backend, inputs, combs):
    expected = [reference(scalar, u) if has_table(u) else None for scalar, u in inputs]
    assert backend.tabled(inputs, combs) == expected


@pytest.mark.parametrize("combs", [1, 2, 3, 4])
def test_tables_of_random_points(backend, combs):
    """Half of all u are on the twist, and most others have a part of small order."""
    rng = random.Random(combs)
    points = [rng.getrandbits(256) for _ in range(INPUTS // 10)]
    assert len(set(map(has_table, points))) == 2
    inputs = [(rng.getrandbits(256), u) for u in points for _ in range(4 if has_table(u) else 1)]
    check_tabled(backend, inputs, combs)


def test_edge_scalars_with_a_table(backend):
    """An even eighth of the scalar becomes l minus that; the digits are then all alike, or not."""
    eighths = [0, 1, 2, 2**251 - 2, 2**251 - 1, ORDER - 2**252 - 1, ORDER - 2**252 + 1]
    eighths += [2**k + odd for k in (63, 64, 126, 127, 189, 190) for odd in (0, 1)]
    scalars = [*(8 * eighth for eighth in eighths), 2**256 - 1, 2**256 // 3, 2**257 // 3]
    assert backend.results(Op.BASE, [(s,) for s in scalars]) == [reference(s, 9) for s in scalars]


def test_edge_points_with_a_table(backend):
    points = [2, 4, P - 2, P + 4, P + 9, 2**255 - 1, 2**255 + 9, 2**256 - 1, 2**128 - 1, 2**128]
    check_tabled(backend, [(ALICE, u) for u in points], 1)


def test_small_order_points_give_zero_or_get_no_table(backend):
    points = [*small_order_points(), P, P + 1]
    assert backend.tabled([(ALICE, u) for u in points], 1) == [None, 0, None, 0, 0, None, 0]


def test_a_table_has_one_to_four_combs(host):
    assert host.run_each([(Op.BUILD, 2, combs, (9,)) for combs in (0, 5)]) == [(9, 0, 0, 0)] * 2


def test_the_result_may_replace_the_scalar_of_a_table(backend):
    assert backend.results(Op.BASE, [(ALICE,)], target=0) == [ALICE_PUBLIC]
