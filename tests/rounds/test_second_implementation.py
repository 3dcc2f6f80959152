"""The C engines and the Python reference of rounds, each taking what the other makes."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from reference import Rejected, public_key
from reference.rounds import datagrams, keys, packet, tickets, vectors, wired
from reference.rounds.counting import Submission
from reference.rounds.packet import Record
from sphinxnet.binding.callbacks import AnswerStatus
from support.batches import (
    counting_of,
    last,
    mix_keys,
    open_all,
    packet_key,
    round_of,
    ticket_of,
)
from support.member import Member
from support.rig import flip
from support.rounds import NODES

NETWORKS = pytest.mark.parametrize(
    ("mixes", "suite", "data_size"), [(3, "x25519", 128), (5, "x25519", 255), (2, "p256", 39)]
)


@pytest.fixture
def rig(make, mixes, suite, data_size):
    return make(NODES | {"clients": 1, "mixes": mixes}, suite=suite, data_size=data_size)


def last_packet(rig):
    """The records and layers of client-1's, whose submission must be the reference's."""
    member = Member(rig)
    upload = datagrams.read_request(member.key, rig.sent_by(member.name, datagrams.UPLOAD)[-1].data)
    sent = Submission.parse(upload.submission, rig.params.max_mixes).packet
    records, layers = open_all(rig.keyring, upload.round, sent, upload.id)
    assert upload == member.upload((sent, layers))
    return records, layers


def answer_with(rig, layers, status, data):
    reply = packet.seal(round_of(rig.directory, 0), layers, status, data)
    Member(rig).rewrite(lambda _, response: replace(response, reply=reply))
    rig.rounds(2)


def test_the_vectors_are_what_the_reference_makes():
    stored = Path(__file__).parents[1] / "vectors/rounds.json"
    assert json.loads(stored.read_text()) == vectors.make_vectors()


@NETWORKS
def test_the_reference_opens_a_sensors_packet_and_answers_it(rig, data_size):
    data, answer = bytes(range(data_size)), bytes(data_size)
    rig.ready().rounds(0, 700)
    assert last_packet(rig)[0] == []

    results = rig.send(data)
    rig.rounds(1, 700)
    (record,), layers = last_packet(rig)
    answer_with(rig, layers, packet.ANSWERED, answer)
    assert record == Record(results[0].id, data)
    assert [(result.acknowledged, result.answer) for result in results] == [(True, answer)]


@NETWORKS
def test_the_network_carries_the_references_packet_and_signs_its_tickets(rig, data_size):
    for entry in rig.directory.nodes[1:]:
        rig.boot(entry.name)
    member, server = Member(rig), rig["server-1"].engine
    server.receive(lambda message_id, data: server.reply(message_id, data[::-1]) or True)
    rig.rounds(3, 300)
    start, mark = rig.round, tickets.fresh(rig.round)
    ticket = ticket_of(rig.keyring, start, member.name, mark)
    joined = datagrams.Response(datagrams.TAKEN, rig.unix_ms, 40_503, 63, 1, mark, ticket)
    assert member.ask(member.join()) == joined

    built = member.create(bytes(range(data_size)))
    assert member.ask(member.upload(built)).verdict == datagrams.TAKEN
    rig.rounds(1, 300)
    response = member.ask(member.upload(member.create()))
    answer = bytes(reversed(range(data_size)))
    assert packet.open_reply(built[1], response.reply) == (packet.ANSWERED, answer)
    assert response.mark == tickets.done(start)
    assert response.ticket == ticket_of(rig.keyring, start + 120, member.name, response.mark)


@pytest.mark.parametrize("mixes", [2, 3, 5])
def test_each_mix_passes_on_what_the_reference_would(make, mixes):
    """Of two groups, one lacks a member."""
    rig = make(NODES | {"clients": 4, "mixes": mixes}, group=2, min_batch=2).ready()
    rig.power_off("client-4")
    rig.rounds(1, 200)
    start, names = rig.round - 60, [hop.name for hop in rig.directory.cascade]
    counting = counting_of(rig.keyring, start)
    entries = last(rig, "gateway-1", "mix-1").entries
    submissions = [(int.from_bytes(e[:2]), Submission.parse(e[3:], mixes)) for e in entries]
    batch = counting.first_mix(packet_key(rig.keyring, start, 0), submissions)
    assert len(batch.members) == 2
    admitted = [group <= batch.members for group in counting.groups]
    rows = tuple(bytes([each]) + tickets.done(start - 120).encode() for each in admitted)
    marks = {
        member: tickets.done(start if each else start - 120)
        for group, each in zip(counting.groups, admitted, strict=True)
        for member in group
    }

    for place in range(1, mixes + 1):
        request = last(rig, names[place - 1], names[place])
        assert request.having(sorted(request.entries)) == wired.Message(
            *(wired.REQUEST, start, 1, wired.TAKEN, 0),
            *(rows * (place < mixes), batch.sums, tuple(sorted(batch.packets))),
        )
        if place == mixes:
            break
        batch = counting.later_mix(place, packet_key(rig.keyring, start, place), batch)
        later = round_of(rig.directory, start + 120)
        assert last(rig, names[place], names[place - 1]).rows == tuple(
            tickets.ticket(later, mix_keys(rig.keyring, f"client-{n}")[place:], marks[n])
            for n in sorted(marks)
        )
    assert last(rig, "mix-1", "gateway-1").rows == tuple(
        n.to_bytes(2) + marks[n].encode() + ticket_of(rig.keyring, start + 120, f"client-{n}", mark)
        for n, mark in sorted(marks.items())
    )


def test_a_gateway_offers_its_key_to_a_sensors_seek(make):
    rig = make().boot_all()
    rig.run(2)
    seek = rig.sent_by("client-1")[0].data
    assert seek == datagrams.seek(rig.directory.network_id, seek[9:17])
    assert rig.exchange("gateway-1", seek) == datagrams.offer(
        seek, rig["gateway-1"].entry.public_key
    )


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
            b"".join(public_key(keys.packet_key(suite, seed), suite) for seed in seeds)
        )
        seeds = [keys.next_seed(seed) for seed in seeds]


@pytest.mark.parametrize(
    ("status", "answer", "first", "further"),
    [
        (packet.NONE, b"", AnswerStatus.COMPLETE, AnswerStatus.COMPLETE),
        (packet.ANSWERED, b"yes", AnswerStatus.COMPLETE, AnswerStatus.COMPLETE),
        (packet.ANSWERED + packet.UNTOLD, b"yes", AnswerStatus.COMPLETE, AnswerStatus.LOST),
        (packet.FAILED, b"", AnswerStatus.FAILED, AnswerStatus.COMPLETE),
        (packet.LATE, b"", AnswerStatus.LATE, AnswerStatus.COMPLETE),
        (packet.LOST, b"", AnswerStatus.LOST, AnswerStatus.COMPLETE),
        (100, b"", AnswerStatus.FAILED, AnswerStatus.COMPLETE),
    ],
)
def test_every_status_acknowledges_and_one_has_data(make, status, answer, first, further):
    rig = make(NODES | {"clients": 1}).ready()
    results = rig.send(), rig.send()
    rig.rounds(1, 700)
    answer_with(rig, last_packet(rig)[1], status, b"yes")
    told = [(r.acknowledged, r.answer, r.answer_status) for (r,) in results]
    assert told == [(True, answer, first), (True, b"", further)]


@pytest.mark.parametrize("mixes", [2, 3, 5])
def test_128_bytes_take_three_frames_up_and_two_down(make, mixes):
    rig = make(NODES | {"clients": 1, "mixes": mixes}).ready()
    longest = {d.data[0]: len(d.data) for d in sorted(rig.air, key=lambda d: len(d.data))}
    assert longest.pop(datagrams.UPLOAD) == 75 + 8 * mixes + 128 <= 280
    assert longest[datagrams.RESPONSE] == 53 + 128
    assert max(longest.values()) <= 184


def test_a_packet_opens_only_for_its_round_routes_and_sender(make):
    rig = make()
    round_, (sent, _) = round_of(rig.directory, rig.round), Member(rig).create()

    def peel_all(round_, sender):
        data = sent
        for place in range(4):
            key = packet_key(rig.keyring, rig.round, place)
            data, _ = packet.peel(round_, place, key, data, sender)
        return packet.read_records(data)[0].data

    assert peel_all(round_, 1) == b"hello"
    for other, sender in (
        (replace(round_, start=rig.round + 60), 1),
        (replace(round_, routes_hash=flip(round_.routes_hash, 0)), 1),
        (round_, 2),
    ):
        with pytest.raises(Rejected, match="gamma"):
            peel_all(other, sender)
