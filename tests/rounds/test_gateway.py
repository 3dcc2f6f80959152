"""A gateway, as its members, strangers and the first mix see it."""

import random
from dataclasses import replace

import pytest

from reference import Rejected, public_key
from reference.rounds import datagrams, keys, packet
from reference.rounds.datagrams import (
    ASKS_FRESH,
    BATTERY_LOW,
    CLOSED,
    PROOF,
    REFUSED,
    ROUTES,
    STRANGER,
    TAKEN,
)
from reference.rounds.tickets import Mark
from support.batches import last, rewrite, sent
from support.member import Member
from support.rig import distance, flip
from support.rounds import NODES


@pytest.fixture
def rig(make):
    """All but the sensors, in a round's time for uploads."""
    rig = make(min_batch=1, group=1)
    for entry in rig.directory.nodes[3:]:
        rig.boot(entry.name)
    rig.rounds(1, 300)
    return rig


def batches(rig):
    return sent(rig, "gateway-1", "mix-1")


def test_those_that_it_has_heard_lately_share_the_turns(make):
    rig = make(NODES | {"clients": 4})
    rig.boot("gateway-1")
    members = [Member(rig, f"client-{n}") for n in range(1, 5)]

    def turns():
        return [member.ask(member.join(start=0)).turn for member in members]

    newcomers = [40_503 * n % 65_536 for n in range(1, 5)]
    assert turns() == newcomers
    for member in members[2:]:
        member.ask(member.join())
    rig.rounds(32)
    assert turns() == [*newcomers[:2], 0, 32_768]
    rig.rounds(1)
    assert turns() == newcomers


def test_it_answers_a_seek_for_its_network_alone(rig):
    seek = datagrams.seek(rig.directory.network_id, bytes(8))
    assert len(rig.exchange("gateway-1", seek)) == len(seek)
    for other in (flip(seek, 8), seek[:-1], seek + b"\0"):
        assert rig.exchange("gateway-1", other) is None


def test_it_takes_one_packet_a_round_from_a_member(rig):
    member = Member(rig)
    first, second = member.create(b"first"), member.create(b"second")
    answers = [member.ask(member.upload(p, flags=n)) for n, p in enumerate([first, second, first])]
    assert [answer.verdict for answer in answers] == [TAKEN, REFUSED, TAKEN]
    assert len({answer.reply for answer in answers}) == 1
    rig.rounds(1, 100)
    assert rig["server-1"].received == ["first"]


def test_an_upload_for_another_round_gets_only_the_time(rig):
    member = Member(rig)
    rig.rounds(2, 300)
    for start in (rig.round - 60, rig.round + 60):
        answer = member.ask(member.upload(member.create(), start))
        assert (answer.verdict, answer.time) == (CLOSED, rig.unix_ms)
        assert (answer.mark, answer.ticket, answer.reply) == (Mark(), bytes(8), b"")
    rig.rounds(1, 100)
    assert batches(rig)[-1].entries == batches(rig)[-1].rows == ()


def test_uploads_wait_while_replies_are_awaited(rig):
    member = Member(rig)
    rig.power_off("mix-1")
    rig.rounds(1, 199)
    assert member.ask(member.upload(member.create())).verdict == CLOSED
    rig.rounds(0, 200)
    assert member.ask(member.upload(member.create())).verdict == TAKEN


def test_a_replayed_join_asks_for_no_fresh_mark(rig):
    member = Member(rig)
    join = member.join(ASKS_FRESH | BATTERY_LOW)
    for _ in range(2):
        assert member.ask(join).verdict == TAKEN
        rig.rounds(1, 300)
    assert [batch.rows for batch in batches(rig)[-2:]] == [(b"\0\1\xc0",), ()]


@pytest.mark.parametrize(
    ("step_ms", "keeps"), [(-19_000, True), (-19_400, False), (120_000, False)]
)
def test_a_step_of_its_clock_drops_the_tickets(rig, step_ms, keeps):
    member = Member(rig)
    rig.rounds(2, 300)
    rig.set_clock("gateway-1", step_ms)
    assert (member.ask(member.join()).mark != Mark()) == keeps


def test_no_changed_bit_of_a_request_gets_a_members_answer(rig):
    member = Member(rig)
    for request in (member.join(), member.upload(member.create()), member.fetch(ROUTES, 0)):
        signed = datagrams.sign_request(member.key, request)
        for bit in range(0, 8 * len(signed), 3):
            assert rig.exchange("gateway-1", flip(signed, bit)) is None
        for length in range(len(signed)):
            assert rig.exchange("gateway-1", signed[:length]) is None
        assert rig.exchange("gateway-1", signed)


def test_a_stranger_is_told_so_under_its_own_key_at_a_limited_rate(rig):
    private_key, gateway = random.Random("stranger").randbytes(32), rig.directory.find("gateway-1")
    key = keys.member_key(1, rig.directory.network_id, 1, private_key, gateway.public_key)
    join = datagrams.sign_request(key, datagrams.Join(1, 0, 0, public_key(private_key), bytes(16)))
    before = rig.binding.lib.sim_work.agreements
    answers = [rig.exchange("gateway-1", join) for _ in range(5)]
    assert datagrams.read_answer(key, join, answers[0]) == datagrams.Response(STRANGER)
    assert answers[1:] == [None] * 4
    assert rig.binding.lib.sim_work.agreements == before + 1
    rig.run(0.1)
    assert rig.exchange("gateway-1", join) == answers[0]


def test_no_answer_is_longer_than_its_request(rig):
    member, period = Member(rig), rig.directory.routes.first_period
    member.ask(member.join())
    member.ask(member.upload(member.create()))
    assert len(member.download(ROUTES, 0)) > 2 * datagrams.BLOCK_MAX
    assert len(member.download(PROOF, 1, period)) == 416
    longest = {kind: max(len(d.data) for d in rig.air if d.data[0] == kind) for kind in b"\51\52"}
    assert len(rig.air[0].data) <= 64
    assert longest == {datagrams.RESPONSE: 181, datagrams.BLOCK: 183}

    short = member.ask(replace(member.upload(member.create()), submission=bytes(48)))
    assert short.verdict == REFUSED
    assert len(rig.air[-1].data) <= 64

    unpadded = member.fetch(ROUTES, 0).encode()[:100]
    assert rig.exchange("gateway-1", unpadded + datagrams.hmac(member.key, unpadded)[:8]) is None


def test_what_it_does_not_have_is_an_empty_block(rig):
    member, period = Member(rig), rig.directory.routes.first_period
    for request in ((PROOF, 2, period), (PROOF, 1, period - 1), (PROOF, 1, period + 8), (9, 1)):
        assert member.ask(member.fetch(*request)).size == 0
    assert member.ask(member.fetch(PROOF, 1, period, 65_535)).data == b""


SPOILED = {
    "missing": lambda _: None,
    "cut": lambda response: response.having([response.entries[0][:-1]]),
    "for another round": lambda response: replace(response, round=response.round - 60),
    "one reply too many": lambda response: response.having(response.entries * 2),
}


@pytest.mark.parametrize("how", [*SPOILED, "intact"])
def test_replies_that_do_not_match_the_batch_become_noise(rig, how):
    member, spoil = Member(rig), SPOILED.get(how, replace)
    rewrite(rig, "mix-1", "gateway-1", spoil)
    built = member.create()
    member.ask(member.upload(built))
    rig.rounds(1, 300)
    reply = member.ask(member.upload(member.create())).reply
    if how == "intact":
        assert packet.open_reply(built[1], reply) == (packet.NONE, b"")
        return
    assert distance(reply, last(rig, "mix-1", "gateway-1").entries[0]) == pytest.approx(
        0.5, abs=0.07
    )
    assert distance(reply, bytes(146)) == pytest.approx(0.5, abs=0.07)
    with pytest.raises(Rejected):
        packet.open_reply(built[1], reply)


def test_it_takes_one_response_and_only_from_the_first_mix(rig):
    member, (first, second, *_) = Member(rig), rig.directory.cascade
    rig.tamper_wired = lambda m: None if m.destination == "gateway-1" else m.data
    built = member.create()
    member.ask(member.upload(built))
    rig.rounds(1, 100)
    replies = rig.wire[-1].data
    assert rig.hand("gateway-1", second.id, replies, is_request=False)
    assert rig.hand("gateway-1", first.id, replies, is_request=True)
    assert rig.hand("gateway-1", first.id, replies, is_request=False) is None
    assert rig.hand("gateway-1", first.id, flip(replies, 8 * len(replies) - 1), is_request=False)
    assert packet.open_reply(built[1], member.ask(member.upload(built)).reply)


def test_a_small_step_back_of_its_clock_sends_no_second_batch(rig):
    rig.rounds(1, 1)
    rig.set_clock("gateway-1", -1000)
    rig.pump(rig["gateway-1"])
    rig.rounds(0, 500)
    assert [batch.round for batch in batches(rig)] == [rig.round - 120, rig.round - 60]


def test_members_keep_their_packets_when_another_is_removed(rig):
    member = Member(rig, "client-3")
    built = member.create()
    member.ask(member.upload(built))
    rig.publish(nodes=[n for n in rig.directory.nodes if n.name != "client-1"])
    rig.rounds(1, 300)
    response = member.ask(member.upload(member.create()))
    assert packet.open_reply(built[1], response.reply)


def test_it_grows_with_its_members(make):
    rig = make(NODES | {"clients": 12}, min_batch=1, group=1)
    everyone = rig.directory.nodes
    rig.keyring = rig.keyring.revise(rig.unix_ms / 1000, nodes=everyone[11:])
    rig.ready()
    results = [rig.send(sender="client-12")]
    rig.rounds(1, 700)
    rig.publish(nodes=[replace(entry) for entry in everyone])
    rig.boot("client-1")
    rig.rounds(3)
    results.append(rig.send())
    rig.rounds(3)
    assert [result.acknowledged for (result,) in results] == [True, True]
