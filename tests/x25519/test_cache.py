"""Which points the backend `builtin` multiplies with a table, seen from the functions that run."""

import random

import pytest
from click.testing import CliRunner
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from x25519.backends import FLAGS, HERE

from sphinxnet.bench import scalarmult, toolchain
from sphinxnet.bench.cores import CORTEX_M4
from sphinxnet.bench.emulator import Emulator
from sphinxnet.cli import main
from sphinxnet.keygen import AuthorityFolder, generate
from sphinxnet.model.plan import Plan

ECDH = HERE.parents[1] / "sys/psa_crypto/psa_ecdh"
FUNCTIONS = ["psa_ecdh_x25519", "psa_ecdh_x25519_prepare", "psa_ecdh_x25519_prepare_spare"]
SCALAR = bytes(range(32))
BASE, TWIST = (bytes([u]).ljust(32, b"\0") for u in (9, 2))
KEYS = [
    X25519PrivateKey.from_private_bytes(bytes([n]) * 32).public_key().public_bytes_raw()
    for n in (1, 2, 3)
]


class Backend:
    def __init__(self, **macros):
        flags = [*FLAGS, f"-I{ECDH}/include", "-idirafter", "/usr/include", "-lc_nano"]
        flags += [f"-D{name}={value}" for name, value in macros.items()]
        sources = [ECDH / "x25519_backend_builtin.c", *scalarmult.sources()]
        self.image = toolchain.build(CORTEX_M4, sources, FUNCTIONS, flags)
        self.emulator = Emulator(CORTEX_M4, self.image)

    def builds(self, point, place=None):
        call = [FUNCTIONS[2]] if place is None else [FUNCTIONS[1], place]
        return "_normalise" in self.emulator.measure(*call, self.emulator.allocate(point)).profile

    def uses_table(self, point):
        out, *inputs = map(self.emulator.allocate, (bytes(32), SCALAR, point))
        profile = self.emulator.measure(FUNCTIONS[0], out, *inputs).profile
        key = X25519PrivateKey.from_private_bytes(SCALAR)
        assert self.emulator.read(out, 32) == key.exchange(X25519PublicKey.from_public_bytes(point))
        return scalarmult.TABLED in profile


def test_a_place_holds_the_table_of_its_latest_point():
    backend = Backend(CONFIG_PSA_ECDH_TABLES=2, CONFIG_PSA_ECDH_SPARE_TABLES=1)
    first, second, third = KEYS

    assert [backend.builds(key, place) for place, key in enumerate(KEYS)] == [True, True, False]
    assert [backend.uses_table(key) for key in (BASE, *KEYS)] == [True, True, True, False]
    assert not backend.builds(second, 0)

    assert backend.builds(third, 0)
    assert [backend.uses_table(key) for key in KEYS] == [False, True, True]

    assert backend.builds(first[:31] + bytes([first[31] | 0x80]))
    assert all(backend.uses_table(key) for key in KEYS)
    assert not backend.uses_table(first[:31] + bytes([first[31] ^ 0x40]))

    assert not backend.builds(TWIST)
    assert [backend.uses_table(key) for key in (TWIST, first)] == [False, False]


def test_a_build_without_tables_has_none_of_their_code_or_memory():
    backend = Backend(
        CONFIG_PSA_ECDH_TABLE_COMBS=0, CONFIG_PSA_ECDH_TABLES=2, CONFIG_PSA_ECDH_SPARE_TABLES=1
    )
    assert not backend.builds(KEYS[0], 0)
    assert not backend.uses_table(BASE)
    assert not {scalarmult.TABLED, scalarmult.BUILD, "x25519_base_table"} & {*backend.image.symbols}
    assert backend.image.ram_bytes < 4


def write_tables(path, **network):
    plan = Plan.parse({"nodes": {"clients": 1, "mixes": 2, "servers": 1}, "network": network})
    keyring = generate(plan.members, plan.params, random.Random(1).randbytes)
    AuthorityFolder(path).create(keyring)
    arguments = ["tables", str(path), "--out", str(path / "tables.inc"), "--combs", "3"]
    return keyring.directory, CliRunner().invoke(main, arguments)


def test_tables_in_flash_serve_the_mixes_and_servers(tmp_path):
    directory, result = write_tables(tmp_path)
    assert "3 tables, 6,912 bytes" in result.stdout

    backend = Backend(PSA_ECDH_TABLES_FILE=f'"{tmp_path}/tables.inc"')

    assert [backend.uses_table(node.public_key) for node in directory.nodes] == [False] + [True] * 3
    assert backend.image.ram_bytes < 4


@pytest.mark.parametrize(
    ("network", "cause"), [({"suite": "p256"}, "uses p256"), ({"round_s": 60}, "build their own")]
)
def test_other_networks_get_no_tables_in_flash(tmp_path, network, cause):
    _, result = write_tables(tmp_path, **network)
    assert result.exit_code == 1
    assert cause in result.stderr
