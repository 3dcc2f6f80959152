"""The server's batch: deliveries, answers and deadlines."""

import pytest

from reference.errors import Rejected
from reference.rounds import packet
from sphinxnet.binding import AnswerStatus
from sphinxnet.binding.node import NodeError
from support.batches import build, last, rewrite, vouch


def exchange(rig, *contents):
    """The members' replies to these packets, each a status and data, or None for noise."""
    rig.rounds(0, 500)
    names = [f"client-{n + 1}" for n in range(len(contents))]
    built = [build(rig.directory, rig.round, n, *c) for n, c in zip(names, contents, strict=True)]
    entries = [vouch(rig.keyring, rig.round, n, p) for n, (p, _) in zip(names, built, strict=True)]
    rewrite(rig, "gateway-1", "mix-1", lambda batch: batch.having(entries))
    rig.rounds(1, 199)

    def read(keys, reply):
        try:
            return packet.open_reply(keys, reply)
        except Rejected:
            return None

    replies = last(rig, "mix-1", "gateway-1").entries
    return [read(keys, reply) for (_, keys), reply in zip(built, replies, strict=True)]


def shouting(rig):
    server = rig["server-1"].engine

    def receive(message_id, data):
        if data == b"fail":
            server.reply_failed(message_id)
        elif data != b"dawdle":
            server.reply(message_id, data.upper())
        return True

    server.receive(receive)
    return rig


@pytest.mark.parametrize("suite", ["x25519", "p256"])
def test_each_packet_gets_its_own_outcome(ready, suite):
    rig = shouting(ready(clients=5, suite=suite))
    texts = b"a" * 128, b"", b"fail", b"dawdle"
    contents = [(text, bytes([n + 1]) * 7) for n, text in enumerate(texts)]
    assert exchange(rig, *contents, (b"", bytes(7), 2)) == [
        (packet.ANSWERED, b"A" * 128),
        (packet.NONE, b""),
        (packet.FAILED, b""),
        (packet.LATE, b""),
        (packet.NONE, b""),
    ]
    assert rig["server-1"].stats["answers_missed"] == 1


def test_a_copy_gets_the_first_answer_and_an_id_alone_gets_noise(ready):
    rig = shouting(ready())
    message_id = b"\7" * 7
    assert exchange(rig, (b"once", message_id)) == [(packet.ANSWERED, b"ONCE")]
    assert exchange(rig, (b"once", message_id), (b"other", message_id)) == [
        (packet.ANSWERED, b"ONCE"),
        None,
    ]
    rig.boot("server-1")
    assert exchange(rig, (b"once", message_id)) == [(packet.LOST, b"")]
    assert not rig["server-1"].received


def test_one_id_twice_in_a_batch_is_delivered_once(ready):
    rig = shouting(ready())
    replies = exchange(rig, *[(b"twice", b"\7" * 7)] * 2)
    assert set(replies) == {(packet.ANSWERED, b"TWICE"), None}
    assert rig["server-1"].received == ["twice"]


@pytest.mark.parametrize(("delay_ms", "answer"), [(999, b"yes"), (1001, b"")])
def test_an_answer_counts_within_answer_ms(ready, delay_ms, answer):
    rig = ready()
    server, refused = rig["server-1"], []

    def reply(message_id):
        try:
            server.engine.reply(message_id, b"yes")
        except NodeError as error:
            refused.append(error)

    server.engine.receive(lambda m, _: rig.later(delay_ms, lambda: reply(m)) or True)
    results = rig.send()
    rig.rounds(3)
    assert [(result.acknowledged, result.answer) for result in results] == [(True, answer)]
    assert len(refused) == (not answer)


def test_a_slow_application_is_acknowledged_in_time_with_the_clocks_at_their_limit(ready):
    """The first mix waits for a gateway, and the server's clock is behind all others."""
    rig = ready(gateways=2, answer_ms=6000)
    rig["server-1"].engine.receive(lambda *_: True)
    results = rig.send()
    rig.rounds(1, 500)
    rig.set_clock("server-1", -1200)
    rig.power_off("gateway-2")
    delayed = []
    rewrite(rig, "mix-3", "server-1", delayed.append)
    rig.rounds(1, 120)
    rig.hand("server-1", rig["mix-3"].entry.id, delayed[0].encode(), is_request=True)
    rig.rounds(1)
    assert [(r.acknowledged, r.answer_status) for r in results] == [(True, AnswerStatus.LATE)]
