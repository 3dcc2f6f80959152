"""`sphinxnet keygen` and `sphinxnet key`, and the files that they write."""

import re

import pytest
from keys.tools import SUITES, listed, run

import reference
from sphinxnet.model.suites import BY_NAME

LOW_ORDER = "e0eb7a7c3b41b8ae1656e3faf19fc46ada098deb9c32b1fd866205165f49b800"
BAD_KEYS = [
    ("x25519", "00" * 32, "has a low order"),
    ("x25519", "01" + "00" * 31, "has a low order"),
    ("x25519", LOW_ORDER, "has a low order"),
    ("x25519", "02" + "00" * 31, "is not on the curve"),
    ("x25519", "09" + "00" * 30 + "80", "is out of range"),
    ("p256", "00" * 31 + "01", "is not on the curve"),
    ("p256", "00" * 32, "is out of range"),
    ("p256", "ff" * 32, "is not on the curve"),
    ("p256", "12" * 31, "64 hex digits"),
]


@pytest.mark.parametrize("suite", SUITES)
def test_show_has_the_reference_s_fingerprints(operator, suite):
    operator.keygen(suite=suite)
    folder, chosen = operator.folder, BY_NAME[suite]

    shown = operator("show")
    for node in folder.directory().nodes:
        assert reference.public_key(folder.private_key(node, chosen), chosen.id) == node.public_key
        fingerprint = reference.fingerprint(chosen.id, node.public_key)
        assert re.search(rf"^{node.id} +{node.name} .* {fingerprint} +yes$", shown, re.M)


def test_a_continuous_network_expires_only_if_its_plan_sets_refresh_s(operator):
    assert "Renew" not in operator.keygen(network='routing = "cascade"')
    assert "without an expiry" in operator("show")
    assert "Renew" in operator.keygen("--force", network='routing = "cascade"\nrefresh_s = 60')


def test_secrets_are_for_their_owner_alone(operator):
    operator.keygen()

    modes = {name: (operator.path / name).stat().st_mode & 0o777 for name in operator.files()}

    public = {name for name, mode in modes.items() if mode != 0o600}
    assert public == {"authority.pub", "directory.c", "directory.cbor", "issued.json"}
    assert (operator.path / "keys").stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("left", ["directory.cbor", "authority.key", "keys/mix-2.key"])
def test_keys_are_never_overwritten(operator, left):
    operator.keygen()
    for name in operator.files().keys() - {left}:
        (operator.path / name).unlink()
    before = operator.files()

    operator.keygen(fails="has keys already")

    assert operator.files() == before


def test_force_leaves_nothing_of_the_old_network(operator):
    operator.keygen()
    before = operator.files()

    operator.keygen("--force", nodes=listed())

    assert not set(before.values()) & set(operator.files().values())
    assert "verified" in operator("verify")


@pytest.mark.parametrize("suite", SUITES)
def test_a_key_from_elsewhere_is_enrolled(operator, tmp_path, suite):
    own = tmp_path / "own.key"
    made = run("key", "generate", own, "--suite", suite)
    public_key, fingerprint = re.findall(r": (\S+)", made)

    output = operator.keygen(
        nodes=listed(mix_1=f'public_key = "{public_key.upper()}"'), suite=suite
    )

    assert f"Enrolled mix-1: fingerprint {fingerprint}" in output
    assert not any("mix-1" in name for name in operator.files())
    run("key", "generate", own, fails="never overwritten")
    assert run("key", "show", own) == made
    own.rename(operator.path / "keys/mix-1.key")
    assert "verified" in operator("verify")


@pytest.mark.parametrize(("suite", "key", "cause"), BAD_KEYS)
def test_a_bad_public_key_is_refused(operator, suite, key, cause):
    operator.keygen(nodes=listed(mix_1=f'public_key = "{key}"'), suite=suite, fails=cause)
    assert not operator.path.exists()

    operator.keygen(suite=suite)
    operator("add", "new", "--roles", "mix", "--public-key", key, fails=cause)
    operator("rekey", "mix-1", "--public-key", key, fails=cause)


def test_two_nodes_cannot_share_a_key(operator):
    line = f'public_key = "09{"00" * 31}"'
    operator.keygen(nodes=listed(mix_1=line, mix_2=line), fails="mix-1 and mix-2 have the same key")


def test_a_folder_that_cannot_be_written_is_named(operator):
    operator.path.write_text("a file")
    operator.keygen(fails=f"cannot write {operator.path}")


def test_files_saved_on_windows_still_serve(operator):
    operator.keygen()
    for name, contents in operator.files().items():
        if name.endswith((".key", ".pub", ".json", ".c")):
            saved = b"\xef\xbb\xbf\r\n" + contents.replace(b"\n", b"\r\n") + b"\r\n"
            (operator.path / name).write_bytes(saved)

    assert "verified" in operator("verify")
    assert "serial 2" in operator("rekey", "mix-1")
