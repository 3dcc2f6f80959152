"""A change takes one command to propose, one for each further signer, and one to put into force."""

import asyncio
import shutil
import time
from dataclasses import replace

import pytest
from keys.tools import Operator, run

from sphinxnet import Node
from sphinxnet.keygen import renewal
from sphinxnet.model.directory import Signatures

pytestmark = pytest.mark.usefixtures("around_noon")
DAY_S = 86_400


def reaches(operator, source):
    """As when the operator's mix gets the directory from a neighbour."""
    shutil.copy(source.folder.directory_file, operator.path / "state/mix.directory")


def change(proposer, signer, *words):
    proposer(*words)
    signer("sign", proposer.folder.proposal_file, "--yes")
    return proposer("accept")


def later(monkeypatch, days):
    then = time.time() + days * DAY_S
    monkeypatch.setattr(time, "time", lambda: then)
    return then


def test_a_folder_catches_up_and_a_review_shows_all_since_the_last_look(parties):
    alice, bob, carol = parties
    change(alice, bob, "replace", "client-1")
    reaches(carol, alice)
    assert "serial 2" in carol("show")
    change(alice, bob, "rekey", "client-2")
    reaches(carol, alice)
    reaches(bob, alice)
    alice("add", "--count", 1)
    file = alice.folder.proposal_file

    told = carol("review", file)

    earlier, proposed = told.split("Since serial 3")
    assert "Since you last looked, at serial 1" in earlier
    assert "key of client-1 changes" in earlier and "key of client-2 changes" in earlier
    assert "client-4 is added" in proposed and "client-1" not in proposed
    assert "key of client-1 changes" in carol("sign", file, "--yes")
    assert "last looked" not in carol("review", file) + bob("review", file)


def test_a_proposal_starts_from_what_the_nodes_have(parties):
    alice, bob, carol = parties
    carol("rekey", "client-3")
    carol("withdraw")
    change(alice, bob, "rekey", "client-1")
    carol("rekey", "client-3")
    reaches(carol, alice)

    told = carol("rekey", "client-2")

    assert "is withdrawn" in told and "key of client-1 changes" in told
    bob("sign", carol.folder.proposal_file, "--yes")
    carol("accept")
    assert carol.node("client-1") == alice.node("client-1")


def test_new_keys_come_into_use_when_another_operator_accepts(parties, tmp_path):
    alice, bob, _ = parties
    alice("replace", "client-1")
    provision = ["provision", alice.path, "client-1", "--c-file", tmp_path / "key.c"]
    run(*provision, fails="waits for")
    bob("sign", alice.folder.proposal_file, "--yes")
    bob("accept", alice.folder.proposal_file)
    reaches(alice, bob)

    assert "caught up" in run(*provision)

    assert "serial 2, 8 nodes: verified" in alice("verify")


def test_a_node_s_file_needs_the_quorum_too(parties, operator):
    alice, _, carol = parties
    operator.keygen()
    operator("rekey", "mix-1")
    alice("remove", "client-1")
    shutil.copy(alice.folder.proposal_file, carol.path / "state/a.directory")
    shutil.copy(operator.folder.directory_file, carol.path / "state/b.directory")
    (carol.path / "state/c.directory").write_bytes(b"\xd2")

    assert "serial 1," in carol("show")


async def test_a_change_reaches_the_nodes_that_run_from_the_folder(linux):
    linux.plan({"clients": 1, "mixes": 2, "servers": 1, "clocks": 1}, refresh_s=60)
    operator = Operator(linux.folder.path)

    async with Node(operator.path, "clock-1"):
        told = await asyncio.to_thread(operator, "add", "--count", 1)

    assert "clock-1 has it, and the other nodes get it from there" in told
    stored = operator.folder.accepted_file(operator.node("clock-1"))
    assert stored.read_bytes() == operator.folder.directory_file.read_bytes()


def test_a_folder_keeps_the_routes_in_force_while_others_wait(parties, monkeypatch):
    alice, bob, _ = parties
    first = alice.folder.directory_file.read_bytes()

    change(alice, bob, "notice", "soon")
    change(alice, bob, "rekey", "client-1")
    assert alice.folder.in_force_file.read_bytes() == first
    later(monkeypatch, 2)
    change(alice, bob, "rekey", "client-1")
    assert not alice.folder.in_force_file.exists()


@pytest.mark.parametrize(("days", "wait_s"), [(380, DAY_S), (410, 0)], ids=["in time", "expired"])
def test_a_renewal_moves_no_seed(parties, monkeypatch, days, wait_s):
    alice, bob, carol = parties
    then, file = later(monkeypatch, days), alice.folder.proposal_file

    assert "needs packet keys of mix-2, mix-3, server-1" in alice("renew")
    assert "needs packet keys of mix-3, server-1" in bob("sign", file, "--yes")
    alice("accept", fails="needs packet keys of mix-3")
    assert "server-1 has new packet keys" in carol("sign", file, "--yes")
    carol("accept", file, fails="needs the signatures of 1 of alice, bob")
    assert "Warning" not in alice("accept").replace("Warning: its start has passed", "")

    routes = alice.folder.directory().routes
    assert routes.start == pytest.approx(then + wait_s, abs=61)
    assert routes.expires > then + 399 * DAY_S
    for operator in (bob, carol):
        reaches(operator, alice)
        assert "serial 2, 8 nodes: verified" in operator("verify")


def test_a_renewal_takes_only_a_node_s_own_keys_and_its_quorum(parties):
    alice, bob, carol = parties
    alice("renew")
    file, current = alice.folder.proposal_file, alice.folder.directory()
    alice("remove", "client-1", fails="a renewal that is under way")
    bob("sign", file, input="n\n", fails="nothing was done")
    good = renewal.read([file], current)
    (own,) = good.offers.values()

    for forged, cause in (
        (replace(good, offers={current.find("mix-3").id: own}), "mix-3 has not made its"),
        (replace(good, start=good.start + 60), "mix-1 has not made its"),
        (replace(good, base=bytes(32)), "renews another directory"),
        (replace(good, offers={1: own}), "malformed"),
    ):
        file.write_bytes(forged.encode())
        bob("sign", file, "--yes", fails=cause)
    file.write_bytes(good.encode()[:-9])
    bob("review", file, fails="malformed")

    file.write_bytes(good.encode())
    bob("sign", file, "--yes")
    bob("sign", file, "--yes", fails="has nothing to add")
    carol("sign", file, "--yes")
    signed = renewal.read([file], current)
    file.write_bytes(replace(signed, signatures=Signatures()).encode())
    alice("accept", fails="needs the signatures")
    file.write_bytes(signed.encode())
    bob("accept", file, "--yes", fails="needs the signatures")
    assert "has its signatures" in bob("sign", file, "--yes")
    assert "serial 2" in bob("accept", file)


def test_one_authority_renews_the_nodes_that_it_has_exported(operator, tmp_path):
    operator.keygen(nodes="[nodes]\nclients = 2\nmixes = 2\nservers = 1\n", network="round_s = 60")
    away = [Operator(tmp_path / name) for name in ("mix-1", "mix-2")]
    for one in away:
        run("export", operator.path, one.path.name, one.path)

    operator("renew")
    copies = [shutil.copy(operator.folder.proposal_file, one.path) for one in away]
    for one in away:
        one("sign", "--yes")
    operator("accept", *copies)

    assert not operator.folder.seed_files("mix-?")
    for one in away:
        one("accept", operator.folder.directory_file)
        assert "serial 2, 6 nodes: verified" in one("verify")


def test_an_expired_network_gets_over_a_mix_that_is_gone(parties, monkeypatch):
    alice, _, carol = parties
    then = later(monkeypatch, 410)
    run("key", "renew", carol.path)
    run("key", "make", carol.path, "--node", "mix-4")

    change(alice, carol, "replace", "mix-2", "mix-4", "--operator", carol.folder.public_file)

    assert alice.folder.directory().routes.expires > then + 399 * DAY_S
    assert "verified" in alice("verify")
