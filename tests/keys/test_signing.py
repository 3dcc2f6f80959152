"""An operator signs only what its review shows, and can repeat a command that was cut off."""

import time
from dataclasses import replace

import pytest
from keys.tools import run

from sphinxnet.keygen import changes, renewal, revision
from sphinxnet.model import files
from sphinxnet.model.directory import PacketKeys
from sphinxnet.model.errors import SphinxnetError

pytestmark = pytest.mark.usefixtures("around_noon")


def craft(proposer, draft, serial=2):
    current, file = proposer.folder.directory(), proposer.folder.proposal_file
    file.write_bytes(revision.successor(current, draft, serial, time.time()).signed)
    return file


def packet_keys(directory):
    return {node.id: directory.packet_keys(node) for node in directory.cascade}


@pytest.mark.parametrize("mask", [{"name": "MIX-3"}, {"name": "mix_3"}, {"link_key": bytes(32)}])
def test_another_name_or_link_key_does_not_hide_swapped_packet_keys(parties, mask):
    alice, _, carol = parties
    current, mix = alice.folder.directory(), alice.node("mix-3")
    keys = packet_keys(current) | {mix.id: current.packet_keys(alice.node("mix-1"))}
    nodes = tuple(replace(node, **mask) if node == mix else node for node in current.nodes)
    file = craft(alice, revision.with_cascade(replace(current, nodes=nodes), keys, time.time()))

    carol("sign", file, "--yes", fails="that were not made in")


def test_packet_keys_have_to_begin_with_their_routes(parties):
    alice, bob, _ = parties
    current = alice.folder.directory()
    file = craft(alice, revision.with_cascade(current, packet_keys(current), time.time() + 10**7))

    bob("sign", file, "--yes", fails="its packet keys begin only at")


def test_nobody_uses_up_the_serials(parties):
    alice, bob, _ = parties
    file = craft(alice, alice.folder.directory(), serial=2**32 - 1)

    bob("sign", file, "--yes", fails="skips")


def test_a_review_shows_what_is_turned_off(operator):
    operator.keygen(network='routing = "cascade"')
    old = operator.folder.directory()

    told = list(
        changes.describe(old, replace(old, params=replace(old.params, phase_ms=0, group=0)))
    )

    assert "The parameter routing changes from cascade to free" in told
    assert f"The parameter group changes from {old.params.group} to 0" in told


def test_its_proposer_signs_no_shortened_renewal_unseen(parties):
    alice, bob, carol = parties
    alice("renew")
    file, current, mix = alice.folder.proposal_file, alice.folder.directory(), bob.node("mix-2")
    own = current.packet_keys(mix)
    key, few = (
        bob.folder.private_key(mix, current.suite),
        PacketKeys(own.first_period, own.keys[:3]),
    )
    file.write_bytes(renewal.read([file], current).with_keys(mix, key, few).encode())
    carol("sign", file, "--yes")

    alice("accept", fails="sooner than was proposed")
    assert "for 3 periods" in alice("sign", "--yes")
    alice("accept")


def test_a_renewal_goes_on_after_a_write_that_failed(parties, monkeypatch):
    alice, bob, carol = parties
    file = alice.folder.proposal_file

    def twice(unwritable, *words):
        def write(path, *rest, real=files.write, **options):
            if path == unwritable:
                raise SphinxnetError("the disk is full")
            real(path, *rest, **options)

        with monkeypatch.context() as patch:
            patch.setattr(files, "write", write)
            run("directory", *words, fails="the disk is full")
        run("directory", *words)

    twice(file, "renew", alice.path)
    twice(file, "sign", bob.path, file, "--yes")
    twice(file, "sign", carol.path, file, "--yes")
    twice(alice.folder.directory_file, "accept", alice.path)

    carol("accept", alice.folder.directory_file)
    assert "verified" in carol("verify")
