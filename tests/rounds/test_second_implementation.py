"""The C engines and the Python reference of docs/rounds.md, each taking what the other makes."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from reference import DECOY, MESSAGE, Rejected
from reference.rounds import datagrams, keys, packet, vectors
from sphinxnet.binding.callbacks import AnswerStatus
from support.member import Member, round_of
from support.rig import flip
from support.rounds import NODES

NETWORKS = pytest.mark.parametrize(
    ("mixes", "suite", "data_size"), [(3, "x25519", 128), (5, "x25519", 255), (2, "p256", 39)]
)


@pytest.fixture
def rig(make, mixes, suite, data_size):
    return make(NODES | {"clients": 1, "mixes": mixes}, suite=suite, data_size=data_size)


def open_all(rig, upload):
    """The payload and the hop keys, by the reference with the cascade's private keys."""
    round_, data, hop_keys = round_of(rig.directory, upload.round), upload.packet, []
    for place, hop in enumerate(rig.directory.cascade):
        private_key = rig.keyring.seeds[hop.name].private_key(upload.round // 86400)
        data, key = packet.peel(round_, place, private_key, data, upload.id)
        hop_keys.append(key)
    return packet.read_payload(data), hop_keys


def last_upload(rig, member):
    return datagrams.read_request(member.key, rig.sent_by(member.name, datagrams.UPLOAD)[-1].data)


def sealed(rig, hop_keys, status, data=b""):
    reply = packet.seal(round_of(rig.directory, 0), hop_keys[-1], status, data)
    for key in hop_keys[:-1]:
        reply = packet.layer(key, reply)
    return reply


def test_the_vectors_are_what_the_reference_makes():
    stored = Path(__file__).parents[1] / "vectors/rounds.json"
    assert json.loads(stored.read_text()) == vectors.make_vectors()


@NETWORKS
def test_the_reference_opens_a_sensors_packet_and_answers_it(rig, data_size):
    rig.boot("gateway-1"), rig.boot("client-1")
    member, data, answer = Member(rig), bytes(range(data_size)), bytes(data_size)
    rig.rounds(0, 700)
    assert open_all(rig, last_upload(rig, member))[0].kind == DECOY

    results = rig.send(data)
    rig.rounds(1, 700)
    upload = last_upload(rig, member)
    payload, hop_keys = open_all(rig, upload)
    assert (payload.kind, payload.data) == (MESSAGE, data)
    assert upload == member.upload(upload.packet)

    reply = sealed(rig, hop_keys, packet.ANSWERED, answer)
    member.rewrite(lambda _, response: replace(response, reply=reply))
    rig.rounds(2)
    assert [(r.id, r.acknowledged, r.answer) for r in results] == [(payload.id, True, answer)]


@NETWORKS
def test_the_network_carries_the_references_packet(rig, data_size):
    for entry in rig.directory.nodes[1:]:
        rig.boot(entry.name)
    member, server = Member(rig), rig["server-1"].engine
    server.receive(lambda message_id, data: server.reply(message_id, data[::-1]) or True)
    rig.rounds(1, 300)
    assert member.ask(member.join()) == datagrams.Response(datagrams.TAKEN, rig.unix_ms, 0, 16, 1)

    sent, hop_keys = member.create(bytes(range(data_size)))
    assert member.ask(member.upload(sent)).verdict == datagrams.TAKEN
    rig.rounds(1, 300)
    response = member.ask(member.upload(member.create()[0]))
    answer = bytes(reversed(range(data_size)))
    assert packet.open_reply(hop_keys, response.reply) == (packet.ANSWERED, answer)


@NETWORKS
def test_keys_and_proofs_are_as_specified(rig):
    rig.boot("gateway-1")
    routes, member = rig.directory.routes, Member(rig)
    first, suite = routes.first_period, rig.params.suite
    seeds = [rig.keyring.seeds[hop.name].secret for hop in rig.directory.cascade]
    for period in range(first, first + 3):
        proof = member.download(datagrams.PROOF, routes.serial, period)
        assert keys.root_of(proof, period, first) == routes.root
        assert proof.startswith(
            b"".join(packet.public_key(keys.packet_key(suite, seed), suite) for seed in seeds)
        )
        seeds = [keys.next_seed(seed) for seed in seeds]


@pytest.mark.parametrize(
    ("status", "answer", "told"),
    [
        (packet.NONE, b"", AnswerStatus.COMPLETE),
        (packet.ANSWERED, b"yes", AnswerStatus.COMPLETE),
        (packet.FAILED, b"", AnswerStatus.FAILED),
        (packet.LATE, b"", AnswerStatus.LATE),
        (packet.LOST, b"", AnswerStatus.LOST),
        (200, b"", AnswerStatus.FAILED),
    ],
)
def test_every_status_acknowledges_and_one_has_data(make, status, answer, told):
    rig = make()
    rig.boot("gateway-1"), rig.boot("client-1")
    member = Member(rig)
    rig.rounds(0, 700)
    results = rig.send()
    rig.rounds(1, 700)
    reply = sealed(rig, open_all(rig, last_upload(rig, member))[1], status, b"yes")
    member.rewrite(lambda _, response: replace(response, reply=reply))
    rig.rounds(2)
    assert [(r.acknowledged, r.answer, r.answer_status) for r in results] == [(True, answer, told)]


@pytest.mark.parametrize("mixes", [2, 3, 4])
def test_128_bytes_take_three_frames_up_and_two_down(make, mixes):
    rig = make(NODES | {"clients": 1, "mixes": mixes}).ready()
    longest = {kind: max(len(d.data) for d in rig.air if d.data[0] == kind) for kind in b"\21\30"}
    assert longest == {datagrams.UPLOAD: 81 + 16 * mixes + 128, datagrams.RESPONSE: 41 + 128}
    assert longest[datagrams.UPLOAD] <= 280
    assert max(len(d.data) for d in rig.air if d.data[0] != datagrams.UPLOAD) <= 184


def test_a_packet_opens_only_for_its_round_routes_place_and_sender(make):
    rig = make()
    member, private_key = Member(rig), rig.keyring.seeds["mix-1"].private_key(rig.round // 86400)
    round_, (sent, _) = round_of(rig.directory, rig.round), member.create()
    assert packet.peel(round_, 0, private_key, sent, member.entry.id)
    for other, place, sender in (
        (replace(round_, start=rig.round + 60), 0, member.entry.id),
        (replace(round_, routes_hash=flip(round_.routes_hash, 0)), 0, member.entry.id),
        (replace(round_, mixes=4), 1, 0),
        (round_, 0, member.entry.id + 1),
    ):
        with pytest.raises(Rejected, match="gamma"):
            packet.peel(other, place, private_key, sent, sender)
