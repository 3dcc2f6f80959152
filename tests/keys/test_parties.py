"""Operators who trust each other no further than two signatures of three."""

import json
import re
import shutil
import time
from dataclasses import replace

import pytest
from keys.parties import NODES, PLAN, make, public
from keys.tools import run

from sphinxnet.keygen import proposal, revision
from sphinxnet.model.directory import Signatures

pytestmark = pytest.mark.usefixtures("around_noon")


def test_no_secret_leaves_its_machine(parties):
    for operator, own in zip(parties, NODES.values(), strict=True):
        assert "verified" in operator("verify")
        names = {name.split(".")[0][5:] for name in operator.files() if name.startswith("keys/")}
        assert names & {"mix-1", "mix-2", "mix-3", "server-1"} == set(own)
        (seed, *_) = operator.folder.seed_files("*")
        secret = json.loads(seed.read_text())["secret"]
        assert secret not in (operator.path / "public.json").read_text()
    assert len({one.files()["authority.pub"] for one in parties}) == 1


def test_one_alone_changes_nothing_and_the_second_sees_it_all(parties):
    alice, bob, _ = parties
    before, file = alice.files(), alice.folder.proposal_file

    alice("rekey", "client-1")
    alice("change", "mix-1", "--address", "localhost")
    alice("remove", "client-3")
    alice("set", "min_batch=1")

    assert {"directory.cbor", "keys/client-1.key", "keys/client-3.key"} <= {
        name for name, _ in before.items() & alice.files().items()
    }
    bob("accept", file, fails="needs the signatures")
    unsigned = file.read_bytes()
    told = bob("sign", file, input="n\n", fails="nothing was done")
    assert file.read_bytes() == unsigned
    for line in (
        "The parameter min_batch changes from 2 .follows the clients. to 1",
        r"client-3 \(client\) is removed",
        "The key of client-1 changes from",
        "The address of mix-1 changes from 127.0.0.1:7004 to localhost:7004",
        "The routes are new, and start at",
    ):
        assert re.search(line, told)

    bob("sign", file, "--yes")
    assert "Provision client-1" in alice("accept")
    assert alice.folder.directory().routes.start > time.time() + 86_000
    assert not {"keys/client-3.key", "proposal.cbor"} & alice.files().keys()
    alice("verify")


def test_copies_are_signed_side_by_side(parties, tmp_path):
    alice, bob, carol = parties
    (alice.path / "authority.key").unlink()
    assert "2 of alice, bob, carol" in alice("remove", "client-1")
    copies = [shutil.copy(alice.folder.proposal_file, tmp_path / name) for name in "bc"]
    bob("sign", copies[0], "--yes")
    carol("sign", copies[1], "--yes")

    alice("accept", copies[0], fails="1 of alice, carol")
    assert "serial 2" in alice("accept", *copies)


def test_swapped_keys_show(parties, tmp_path):
    alice, bob, carol = parties
    alice("rekey", "mix-3")
    file = alice.folder.proposal_file

    assert "The key of mix-3 changes" in bob("review", file)
    bob("sign", file, "--yes", *public(carol), fails="other keys for mix-3")
    assert "mix-3 has another key in this folder" in carol("review", file)

    alice("withdraw")
    assert not any(name.startswith("propos") for name in alice.files())
    current = alice.folder.directory()
    keys = {node.id: current.packet_keys(node) for node in current.cascade}
    swapped = revision.with_cascade(current, keys | {6: keys[4]}, time.time())
    file.write_bytes(revision.successor(current, swapped, 9, time.time()).signed)
    assert "mix-3 has new packet keys" in bob("review", file)
    bob("review", file, *public(carol), fails="other keys for mix-3")
    carol("sign", file, "--yes", fails="packet keys for mix-3 that were not made in")
    alice("remove", "client-1", fails="not the proposal that was last made or signed here")


def test_nobody_signs_two_directories_with_one_serial(parties):
    alice, bob, carol = parties
    alice("remove", "client-1")
    carol("remove", "client-2")
    bob("sign", alice.folder.proposal_file, "--yes")

    bob("sign", carol.folder.proposal_file, "--yes", fails="serial 2 has been signed")
    carol("withdraw")
    carol("remove", "client-2")
    bob("sign", carol.folder.proposal_file, "--yes")
    bob("accept", carol.folder.proposal_file)
    bob("accept", alice.folder.proposal_file, fails="serial is older")


def test_an_authority_is_replaced_and_an_old_folder_still_follows(parties, tmp_path):
    alice, bob, carol = parties
    dave, file = make(tmp_path, "dave", "mix-4"), alice.folder.proposal_file
    alice("replace", "mix-2", "mix-4", *public(dave))
    told = alice("authorities", "--remove", "Bob", "--add", dave.path / "public.json")
    assert "THE AUTHORITIES CHANGE" in told

    dave("sign", file, "--yes")
    alice("accept", fails="needs the signatures of 1 of bob, carol")
    carol("sign", file, "--yes")
    dave("accept", file)
    alice("accept")
    alice("notice", "hello")
    bob("sign", file, "--yes", fails="none of its authorities")
    dave("sign", file, "--yes")
    alice("accept")

    assert "Switch mix-2 off" in bob("accept", alice.folder.directory_file)
    assert bob.folder.directory() == alice.folder.directory()
    carol("accept", alice.folder.directory_file)
    carol("verify")

    latest = alice.folder.directory()
    cut = replace(revision.successor(latest, latest, 99, time.time()), chain=(), links=0)
    file.write_bytes(cut.signed)
    carol("sign", file, "--yes", fails="chain lacks a change")


def test_each_renews_with_one_command(parties, monkeypatch):
    alice, bob, carol = parties
    then = time.time() + 380 * 86_400
    monkeypatch.setattr(time, "time", lambda: then)
    assert "will run out" in bob("show")

    for operator in (bob, carol):
        run("key", "renew", operator.path)
    alice("renew", *public(bob, carol))
    told = bob("sign", alice.folder.proposal_file, "--yes", *public(carol))

    assert "Warning" not in told + alice("accept")
    assert alice.folder.directory().routes.expires > then + 399 * 86_400


def test_files_that_do_not_belong(parties, tmp_path, operator):
    alice, bob, _ = parties
    operator.keygen(nodes=PLAN.partition("[network]")[0], network="round_s = 60")
    current = alice.folder.directory()
    unsigned = revision.successor(current, current, 2, time.time())
    forged = Signatures(unsigned.signatures.routes, current.signatures.members)
    (file := tmp_path / "file").write_bytes(replace(unsigned, signatures=forged).signed)

    bob("accept", file, fails="2 of alice, bob, carol")
    assert not proposal.read(file).signatures.members
    bob("accept", operator.folder.directory_file, fails="another network")
    bob("review", alice.path / "public.json", fails="not a signed directory")
    alice("replace", "mix-2", "mix-9", *public(bob), fails="no keys for mix-9")
    alice("rekey", "mix-2", "--operator", file, fails="not UTF-8")
    alice("authorities", "--threshold", 4, fails="3 authorities cannot give 4")
    alice("authorities", "--remove", "eve", fails="eve is no authority")
    run("key", "make", bob.path, "--node", "MIX-2", fails="never overwritten")
    plan = tmp_path / "net.toml"
    run("keygen", plan, "--out", alice.path, *public(alice), fails="has keys already")
    plan.write_text(PLAN + "key_period_s = 600\n")
    run("keygen", plan, "--out", tmp_path / "x", *public(bob), fails="key_period_s = 600")
    plan.write_text(PLAN + "suite = 'p256'\n")
    run("keygen", plan, "--out", tmp_path / "x", *public(bob), fails="has x25519 keys")


def test_one_party_takes_in_others(operator, tmp_path):
    operator.keygen(network="message_size = 128")
    bob = make(tmp_path, "bob")

    assert "1 of bob" in operator("authorities", "--add", bob.path / "public.json")
    bob("sign", operator.folder.proposal_file, "--yes")
    operator("accept")

    assert "Authorities: 2 of authority" in operator("show")
    assert "needs the signatures" in operator("remove", "mix-3")


def test_more_authorities_than_a_sensor_has_room_for(tmp_path):
    (tmp_path / "net.toml").write_text(PLAN)
    many = [make(tmp_path, f"a{n}") for n in range(6)]
    words = ["keygen", tmp_path / "net.toml", "--out", tmp_path / "net"]

    run(*words, *public(*many), fails="a sensor has room for 1536")
    run(*words, *public(*many[:5]))


def test_keys_under_a_name_that_only_looks_like_the_operator_s_show(parties, tmp_path):
    alice, bob, _ = parties
    dave, twin = make(tmp_path, "dave", "mix-d"), make(tmp_path, "dave_", "mix_d")
    alice("replace", "mix-3", "mix_d", *public(twin))
    alice("authorities", "--add", twin.path / "public.json")
    file = alice.folder.proposal_file

    told = bob("review", file, *public(dave))
    assert "lacks the authority dave of" in told
    assert "lacks mix-d of" in told
    assert "lacks" not in bob("review", file, *public(twin))

    offered = proposal.read(file)
    for namesake in ("alice", "bob", "carol"):
        names = tuple("DAVE_" if name == namesake else name for name in offered.authority_names)
        file.write_bytes(replace(offered, authority_names=names).signed)
        bob("review", file, *public(twin), fails="other keys for the authority dave_")
