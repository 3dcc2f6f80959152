"""`sphinxnet directory`."""

import subprocess
import sys
from dataclasses import replace

import pytest
from keys.tools import SUITES, Operator, listed, run

from sphinxnet.model import files
from sphinxnet.model.directory import NEVER, Role
from sphinxnet.model.errors import SphinxnetError

DIRECTORY = {"directory.c", "directory.cbor", "issued.json"}


def key_files(name):
    return {f"keys/{name}.key", f"state/{name}.state"}


@pytest.mark.parametrize("suite", SUITES)
@pytest.mark.parametrize(
    ("words", "name", "rekeyed"),
    [
        (["add", "extra", "--roles", "Mix, server"], "extra", True),
        (["remove", "MIX-2"], "mix-2", True),
        (["rekey", "mix-2"], "mix-2", True),
        (["change", "mix-2", "--port", "9"], "mix-2", False),
    ],
)
def test_a_change_touches_one_node(operator, suite, words, name, rekeyed):
    operator.keygen(suite=suite)
    old_files, old = operator.files(), operator.folder.directory()

    operator(*words)

    new = operator.folder.directory()
    changed = {path for path, _ in old_files.items() ^ operator.files().items()}
    assert changed == DIRECTORY | (key_files(name) if rekeyed else set())
    assert {node.name for node in set(old.nodes) ^ set(new.nodes)} == {name}
    assert (new.serial, new.params, new.routes.start, new.routes.expires) == (
        2,
        old.params,
        0,
        NEVER,
    )
    assert "verified" in operator("verify")


def test_a_change_keeps_what_it_does_not_name(operator):
    operator.keygen()
    old = operator.node("mix-1")

    operator("change", "mix-1", "--roles", "mix,clock")
    assert operator.node("mix-1") == replace(old, roles=Role.MIX | Role.CLOCK)
    operator("change", "mix-1", "--address", "fe80::99")
    assert str(operator.node("mix-1").endpoint) == "[fe80::99]:61621"


def test_ids_and_keys_are_never_used_again(operator):
    operator.keygen()
    operator("add", "extra", "--roles", "mix")
    gone, old = operator.node("extra"), operator.node("mix-1")
    operator("remove", "extra")
    operator("rekey", "mix-1")

    for key in (gone.public_key.hex(), old.public_key.hex()):
        operator("add", "extra", "--roles", "mix", "--public-key", key, fails="has been retired")
    operator("add", "extra", "--roles", "mix")
    assert (gone.id, operator.node("extra").id, operator.node("mix-1").id) == (6, 7, old.id)


def test_an_enrolled_key_replaces_the_key_file(operator):
    operator.keygen()
    operator("rekey", "mix-1", "--public-key", "09" + "00" * 31)

    assert not key_files("mix-1") & operator.files().keys()
    assert operator.node("mix-1").public_key[:2] == b"\x09\0"


@pytest.mark.parametrize("suite", SUITES)
@pytest.mark.parametrize("words", [["add", "extra", "--roles", "mix"], ["rekey", "mix-1"]])
def test_enrolling_a_key_keeps_its_own_file(operator, suite, words):
    operator.keygen(suite=suite)
    path = operator.path / f"keys/{words[1]}.key"
    path.unlink(missing_ok=True)
    public_key = run("key", "generate", path, "--suite", suite).split()[2]
    made = path.read_bytes()

    operator(*words, "--public-key", public_key)

    assert path.read_bytes() == made
    operator("verify")


@pytest.mark.parametrize(
    ("options", "endpoint"), [([], "[fe80::6]:61621"), (["--base-port", 7000], "127.0.0.1:7006")]
)
def test_a_new_address_follows_the_network_s_rule(operator, options, endpoint):
    operator.keygen(*options)
    operator("add", "extra", "--roles", "client")
    assert str(operator.node("extra").endpoint) == endpoint


def test_refusals(operator):
    names = ("mix_1", "mix_2", "client_1", "server_1")
    operator.keygen(nodes=listed(**{n: f'address = "192.0.2.{i}"' for i, n in enumerate(names, 1)}))
    key = operator.node("mix-2").public_key.hex()
    add = "add new --roles mix"
    causes = {
        add: "give --address",
        f"{add} --address 192.0.2.1": "mix-1 and new have the same address and port",
        f"{add} --address ::ffff:192.0.2.1": "mix-1 and new have the same address and port",
        f"{add} --address ::2 --public-key {key}": "mix-2 and new have the same key",
        f"{add} --address ff02::1": "not one node's address",
        f"{add} --address 192.0.2.300": "IPv4 or IPv6",
        "add MIX-1 --roles mix --address ::2": "mix-1 and MIX-1 have the same name",
        'add a"b --roles mix --address ::2': "a name is a letter",
        "add ../up --roles mix --address ::2": "a name is a letter",
        "add new --roles mixer --address ::2": "not a list of client, mix",
        "remove mix-1": "need 2 mixes",
        "remove server-1": "no server",
        "remove nobody": "no node 'nobody'",
        "change mix-1": "give --roles",
        "change mix-1 --roles client": "need 2 mixes",
        f"rekey mix-1 --public-key {key}": "mix-1 and mix-2 have the same key",
        f"rekey mix-2 --public-key {key}": "has this key already",
    }
    for command, cause in causes.items():
        operator(*command.split(), fails=cause)


def test_a_missing_folder_is_named(operator):
    operator("show", fails="No such file")
    operator("remove", "mix-1", fails=f"cannot open {operator.path}")


@pytest.mark.parametrize(
    ("name", "half", "foreign"),
    [
        ("directory.cbor", "cut off", "signature is wrong"),
        ("directory.c", "differs from the signed", "differs from the signed"),
        ("authority.pub", "damaged", "signature is wrong"),
        ("authority.key", "damaged", "wrong key"),
        ("issued.json", "damaged", "another network"),
        ("keys/mix-1.key", "damaged", "wrong key"),
    ],
)
def test_verify_names_a_bad_file(operator, tmp_path, name, half, foreign):
    other = Operator(tmp_path / "other")
    other.keygen()
    operator.keygen()
    good = operator.files()[name]

    for contents, cause in [
        (good[: len(good) // 2], half),
        (b"", half),
        (other.files()[name], foreign),
    ]:
        (operator.path / name).write_bytes(contents)
        operator("verify", fails=cause)
        if name not in ("directory.c", "keys/mix-1.key"):
            operator("remove", "mix-3", fails=cause)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"serial": 1', '"serial": "1"', "'serial': Input should be a valid integer"),
        ('"version": 1', '"version": 2', "'version': Input should be 1"),
        ("[]", "[],", "trailing comma at line 7"),
    ],
)
def test_a_fault_in_issued_json_is_located(operator, old, new, cause):
    operator.keygen()
    path = operator.folder.issued_file
    path.write_text(path.read_text().replace(old, new))

    operator("rekey", "mix-1", fails=cause)


def test_verify_finds_open_and_stray_keys_and_bad_parameters(operator):
    operator.keygen()
    (operator.path / "keys/mix-1.key").chmod(0o640)
    (operator.path / "keys/mix-2.key").rename(operator.path / "keys/old.key")
    directory = operator.folder.directory()
    bad = replace(directory, params=replace(directory.params, tries=0))
    operator.folder.publish(bad, operator.sign(bad))

    for cause in ("mix-1.key is open to other", "old.key belongs to no node", "parameter out of"):
        operator("verify", fails=cause)


def test_a_node_s_folder_verifies_but_cannot_sign(operator):
    operator.keygen()
    for name in operator.files().keys() - {"directory.cbor", "authority.pub", "keys/mix-1.key"}:
        (operator.path / name).unlink()

    assert "verified" in operator("verify")
    operator("remove", "mix-3", fails="authority.key: No such file")


def test_an_old_copy_of_the_directory_cannot_bring_a_node_back(operator):
    operator.keygen()
    old = operator.folder.directory_file.read_bytes()
    operator("remove", "mix-3")
    operator.folder.directory_file.write_bytes(old)

    operator("verify", fails="has serial 1, but 2 has been issued")
    operator("rekey", "mix-1", fails="the key of mix-3 has been retired")
    assert "serial 3" in operator("remove", "mix-3")


@pytest.mark.parametrize("writes", range(5))
@pytest.mark.parametrize("words", [["add", "extra", "--roles", "mix"], ["rekey", "mix-1"]])
def test_a_change_that_was_cut_off_can_be_made_again(operator, monkeypatch, words, writes):
    operator.keygen()
    old, real, allowed = operator.folder.directory(), files.write, iter(range(writes))

    def write(*arguments, **options):
        if next(allowed, None) is None:
            raise SphinxnetError("the disk is full")
        real(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(files, "write", write)
        run("directory", words[0], operator.path, *words[1:], fails="the disk is full")

    assert operator.folder.directory() == old
    operator(*words)
    assert "verified" in operator("verify")


def test_a_change_waits_for_another(operator):
    operator.keygen()
    command = [sys.executable, "-m", "sphinxnet", "directory", "add", operator.path]

    with operator.folder.locked():
        children = [subprocess.Popen([*command, name, "--roles", "mix"]) for name in "ab"]
        with pytest.raises(subprocess.TimeoutExpired):
            children[0].wait(1.5)

    assert [child.wait() for child in children] == [0, 0]
    assert {operator.node(name).id for name in "ab"} == {6, 7}
