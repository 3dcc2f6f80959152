"""The server's batch: deliveries, answers and deadlines."""

import pytest

from reference.errors import Rejected
from reference.rounds import packet, wired
from reference.rounds.packet import Record
from sphinxnet.binding import AnswerStatus
from sphinxnet.binding.node import NodeError
from support.batches import build, entry_of, flipped, last, rewrite, submit

ID = b"\7" * 7


def exchange(rig, *contents):
    """The members' replies to packets with these records: a status and data, or None for noise."""
    rig.rounds(0, 500)
    names = [f"client-{n + 1}" for n in range(len(contents))]
    built = [build(rig.directory, rig.round, n, *c) for n, c in zip(names, contents, strict=True)]
    entries = [
        entry_of(rig.directory, name, submit(rig.keyring, rig.round, name, each))
        for name, each in zip(names, built, strict=True)
    ]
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
    assert exchange(rig, *([text] for text in texts), []) == [
        (packet.ANSWERED, b"A" * 128),
        (packet.NONE, b""),
        (packet.FAILED, b""),
        (packet.LATE, b""),
        (packet.NONE, b""),
    ]
    assert rig["server-1"].stats["answers_missed"] == 1


def test_a_copy_gets_the_first_answer_and_its_id_alone_does_not(ready):
    rig, once = shouting(ready()), [Record(ID, b"once")]
    assert exchange(rig, once) == [(packet.ANSWERED, b"ONCE")]
    assert exchange(rig, once, [Record(ID, b"other")]) == [
        (packet.ANSWERED, b"ONCE"),
        (packet.LOST, b""),
    ]
    rig.boot("server-1")
    assert exchange(rig, once) == [(packet.LOST, b"")]
    assert not rig["server-1"].received


def test_one_id_twice_in_a_batch_is_delivered_once(ready):
    rig = shouting(ready())
    assert exchange(rig, *[[Record(ID, b"twice")]] * 2) == [(packet.ANSWERED, b"TWICE")] * 2
    assert rig["server-1"].received == ["twice"]


def test_records_are_read_as_specified(ready):
    class Overlong(Record):
        def encode(self):
            return super().encode()[:10] + b"\xff"

    rig = shouting(ready())
    assert exchange(
        rig,
        [b"first", b"second"],
        [Record(ID, b"skipped", kind=9), b""],
        [b"void", Overlong(ID, b"")],
        [b"last", Record(ID, b"", kind=0), b"unread"],
    ) == [
        (packet.ANSWERED + packet.UNTOLD, b"FIRST"),
        (packet.NONE, b""),
        None,
        (packet.ANSWERED, b"LAST"),
    ]
    assert sorted(rig["server-1"].received) == ["", "first", "last", "second"]


@pytest.mark.parametrize(
    ("change", "outcome"),
    [
        (lambda packets: [flipped(packets[0], -1), *packets[1:]], wired.TAKEN),
        (lambda packets: [packets[1], *packets[1:]], wired.TAKEN),
        (lambda packets: [flipped(each, -1) for each in packets], wired.OTHER_SERIAL),
    ],
    ids=["one changed", "one copied", "all changed"],
)
def test_no_single_packet_makes_it_refuse_a_batch(ready, change, outcome):
    rig = ready()
    rig.rounds(0, 500)
    rewrite(rig, "mix-3", "server-1", lambda batch: batch.having(change(batch.entries)))
    rig.rounds(1, 200)
    response = last(rig, "server-1", "mix-3")
    assert response.outcome == outcome
    assert len(set(response.entries)) == 4
    assert sum(rig["server-1"].drops.values()) == (4 if outcome else 1)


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
    rig.set_clock("server-1", -1190)
    rig.power_off("gateway-2")
    delayed = []
    rewrite(rig, "mix-3", "server-1", delayed.append)
    rig.rounds(1, 120)
    rig.hand("server-1", rig["mix-3"].entry.id, delayed[0].encode(), is_request=True)
    rig.rounds(1, 2)
    assert [(r.acknowledged, r.answer_status) for r in results] == [(True, AnswerStatus.LATE)]
