"""The ladders that run many X25519 side by side: results, constant time, and wiping."""

import os
import platform
import random
import subprocess
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from support.objects import ROOT, SANITIZE, objects

BACKEND = ROOT / "sys/psa_crypto/psa_sodium"
NAMES = ("many", "slots", "ladder_avx2", "ladder_ifma")
SOURCES = [Path(__file__).with_name("many.c"), *(BACKEND / f"{name}.c" for name in NAMES)]
INPUTS = int(os.environ.get("X25519_TEST_INPUTS", "100"))
UNFIT = 77
P = 2**255 - 19
ORDER_8 = (
    325606250916557431795983626356110631294008115727848805560023387167927233504,
    39382357235489614581723060781553021112529911719440698176882885853963445705823,
)

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the ladders are for x86-64")


def optimised(tmp_path_factory, compiler, *flags):
    made = objects([compiler, "-O2", f"-I{BACKEND}", *flags], SOURCES)
    path = tmp_path_factory.mktemp("many") / "many"
    subprocess.run([compiler, *flags, *made, "-lsodium", "-o", path], check=True)
    return runner(path)


def runner(path):
    def run(check, way, stdin=b""):
        done = subprocess.run([path, check, way], input=stdin, capture_output=True, check=False)
        if done.returncode == UNFIT:
            pytest.skip(f"this processor cannot run {way}")
        return done

    return run


@pytest.fixture(scope="module")
def as_shipped(tmp_path_factory):
    return optimised(tmp_path_factory, "gcc")


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    return optimised(tmp_path_factory, "gcc", *SANITIZE)


@pytest.fixture(scope="module")
def tainted(tmp_path_factory):
    return optimised(tmp_path_factory, "clang", "-fsanitize=memory")


def expected(scalar, point):
    try:
        key = X25519PrivateKey.from_private_bytes(scalar)
        return key.exchange(X25519PublicKey.from_public_bytes(point))
    except ValueError:  # a small order
        return bytes(32)


def edges():
    """Small orders, values from p on, the top bit, and limbs that are all ones or all zeros."""
    small = [0, 1, 2, 9, P - 1, P, P + 1, P + 18, *ORDER_8]
    limbs = [2**bits - less for bits in (25, 26, 51, 52, 102, 153, 204, 254) for less in (0, 1)]
    values = small + limbs + [2**255 - 1 - value for value in limbs]
    return [(value + top).to_bytes(32, "little") for value in values for top in (0, 2**255)]


def check_results(run, way, pairs, counts):
    stdin, wanted = b"", b""
    while pairs:
        count = next(counts)
        some, pairs = pairs[:count], pairs[count:]
        scalars, points = zip(*some, strict=True)
        stdin += bytes([len(some)]) + b"".join(scalars + points)
        wanted += b"".join(map(expected, scalars, points))
    done = run("multiply", way, stdin)
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout == wanted


@pytest.mark.parametrize("way", ["avx2", "ifma", "chosen"])
def test_results_equal_a_librarys_on_random_and_edge_inputs(as_shipped, way):
    draw = random.Random(way)
    scalars = [bytes(32), b"\xff" * 32, b"\x55" * 32, draw.randbytes(32)]
    pairs = [(scalar, point) for scalar in scalars for point in edges()]
    pairs += [(draw.randbytes(32), draw.randbytes(32)) for _ in range(2 * INPUTS)]
    draw.shuffle(pairs)
    check_results(as_shipped, way, pairs, iter(lambda: draw.randint(1, 64), None))


@pytest.mark.parametrize("way", ["avx2", "ifma"])
def test_no_count_reads_or_writes_out_of_bounds(checked, way):
    draw, counts = random.Random(way), [1, 3, 4, 5, 7, 8, 9, 63, 64]
    pairs = [(draw.randbytes(32), draw.randbytes(32)) for _ in range(sum(counts))]
    check_results(checked, way, pairs, iter(counts))


@pytest.mark.parametrize(
    ("way", "is_flawed"),
    [("avx2", False), ("ifma", False), ("branching", True), ("indexing", True)],
)
def test_no_branch_or_address_depends_on_a_scalar_or_a_point(tainted, way, is_flawed):
    done = tainted("poisoned", way)
    assert (b"use-of-uninitialized-value" in done.stderr) == is_flawed
    assert (done.returncode != 0) == is_flawed


@pytest.mark.parametrize(("way", "is_wiped"), [("chosen", True), ("avx2", False)])
def test_nothing_secret_stays_on_the_stack(as_shipped, way, is_wiped):
    assert as_shipped("leftovers", way).returncode == (0 if is_wiped else 1)
