"""psa_rng's generator on Mbed TLS, under ASan and UBSan, against its description."""

import hashlib
import random
import subprocess
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms

HERE = Path(__file__).parent
MODULE = HERE.parents[1] / "sys/psa_crypto/psa_rng"
SEED = bytes(range(32))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    program = tmp_path_factory.mktemp("rng") / "main"
    command = ["gcc", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", f"-I{MODULE}"]
    command += [HERE / "main.c", MODULE / "generator.c", MODULE.parent / "psa_symmetric/chacha20.c"]
    command += ["-lmbedcrypto", "-o", program]
    subprocess.run(command, check=True)

    def run(*words):
        arguments = [word.hex() if isinstance(word, bytes) else str(word) for word in words]
        return subprocess.check_output([program, *arguments], text=True).split()

    return run


def stream(key, nonce, length):
    cipher = Cipher(algorithms.ChaCha20(key, bytes(4) + nonce.to_bytes(12, "little")), None)
    return cipher.encryptor().update(bytes(length))


def test_output_follows_the_description_and_the_key_moves_on(run):
    key = hashlib.sha256(bytes(32) + SEED).digest()
    expected = []
    for length in (1, 32, 33, 100):
        expected.append(stream(key, 0, length).hex())
        key = stream(key, 1, 32)

    assert run("add", SEED, 256, "read", 1, "read", 32, "read", 33, "read", 100) == expected


def test_nothing_comes_out_before_256_bits_have_gone_in(run):
    outputs = run("read", 4, "add", SEED, 255, "read", 4, "add", b"x", 1, "read", 4)
    assert [output == "unseeded" for output in outputs] == [True, True, False]


def test_short_data_is_not_credited_with_more_bits_than_it_has(run):
    assert run("add", SEED[:31], 256, "read", 4) == ["unseeded"]


def test_data_without_credit_still_changes_the_output(run):
    assert run("add", SEED, 256, "read", 16) != run("add", SEED, 256, "add", b"x", 0, "read", 16)


def test_broken_noise_is_told_from_good(run):
    source = random.Random(1)
    good = [source.randbytes(64) for _ in range(200)]
    stuck, cycle = bytes(64), source.randbytes(32) * 2
    biased = bytes(byte & 0x1F for byte in good[0])
    words = [word for sample in (*good, stuck, cycle, biased) for word in ("check", sample)]

    assert run(*words) == ["healthy"] * 200 + ["broken"] * 3
