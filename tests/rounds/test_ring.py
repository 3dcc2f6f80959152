"""Which messages go into which packet, and what a sensor keeps."""

import errno

import pytest

from sphinxnet.binding import AnswerStatus
from sphinxnet.binding.node import NodeError
from support.rounds import NODES

from .applications import Readings, number, outcomes

PAIR = NODES | {"clients": 2}


def arrivals(rig, rounds):
    """What the server gets of each of the next rounds' packets."""
    server, found = rig["server-1"], []
    rig.rounds(1, 200)
    for _ in range(rounds):
        before = len(server.received)
        rig.rounds(1, 200)
        found.append([text.strip() for text in server.received[before:]])
    return found


def test_a_burst_is_cut_in_order_into_packets_of_consecutive_rounds(make):
    rig = make().ready()
    results = [rig.send((b"%d" % n).ljust(30)) for n in range(8)]
    assert arrivals(rig, 4) == [["0", "1", "2"], ["3", "4", "5"], ["6", "7"], []]
    assert outcomes(*results) == [[True]] * 8


def test_send_refuses_only_what_would_overfill_the_ring_within_one_tick(make):
    rig = make().ready()
    rig.power_off("server-1")
    for _ in range(3):
        for _ in range(2048 // 11):
            rig.send(b"")
        with pytest.raises(NodeError) as refusal:
            rig.send(b"")
        assert refusal.value.errno == errno.ENOBUFS
        rig.rounds(1)
    assert rig["client-1"].stats["overwritten"] == 2 * (2048 // 11)


def test_the_ring_keeps_exactly_the_newest_and_tells_each_loss(make):
    rig = make(PAIR, group=2).ready()
    rig.refuses, readings, first = (lambda: True), Readings(rig), number(rig) + 1
    rig.rounds(70)
    rig.each_tick(lambda *_: None)
    rig.refuses = lambda: False
    readings.end(rounds=25)
    assert readings.missing() == list(range(first, first + 70 - 2048 // 35))
    assert rig["client-1"].stats["discarded"] == rig["client-1"].stats["overwritten"] == 12


def test_a_result_that_sends_again_when_the_ring_drops_it_cannot_recurse(make):
    rig = make().ready()
    rig.power_off("server-1")
    engine, server, refusals = rig["client-1"].engine, rig.directory.cascade[-1].id, []

    def again(_result):
        try:
            engine.send(server, bytes(117), again)
        except NodeError as error:
            refusals.append(error.errno)

    for _ in range(16):
        engine.send(server, bytes(117), again)
    rig.rounds(1)
    rig.send(bytes(117))
    assert refusals == [errno.ENOBUFS]
    assert engine.status().backlog.waiting == 16


def test_this_tick_goes_before_a_backlog(make):
    rig = make(PAIR, group=2).ready()
    rig.refuses = lambda: True
    for n in range(6):
        rig.send((b"%d" % n).ljust(100))
        rig.rounds(1)
    rig.rounds(10, 500)
    rig.refuses = lambda: False
    rig.rounds(1, 500)
    rig.send(b"alarm".ljust(50))
    assert ["alarm"] in arrivals(rig, 1)
    rig.rounds(8)
    assert len(rig["server-1"].received) == 7


def test_a_long_record_is_not_starved_by_a_steady_stream(make):
    rig = make(PAIR, group=2).ready()
    readings = Readings(rig)
    big = [rig.send(b"first".ljust(128)), rig.send(b"second".ljust(128))]
    rig.rounds(20)
    assert outcomes(*big) == [[True], [True]]
    readings.end(rounds=5)
    assert readings.missing() == []


def test_a_stream_that_fills_its_packets_is_never_put_back(make):
    rig = make(PAIR, group=2).ready()
    Readings(rig, size=128)
    rig.rounds(2, 500)
    rig.refuses = lambda: True
    rig.rounds(2, 500)
    rig.refuses = lambda: False
    rig.rounds(1, 500)
    first = number(rig) + 1
    for n, packets in enumerate(arrivals(rig, 20), first):
        assert sorted(packets) == [f"client-1 {n}", f"client-2 {n}"]


def test_a_late_message_has_the_round_that_stamped_it(make):
    rig = make(PAIR, group=2).ready()
    server, stamps = rig["server-1"].engine, []
    server.receive(lambda *_: stamps.append(server.message_round))
    rig.refuses = lambda: True
    rig.send()
    stamped = rig.round + 60
    rig.rounds(7)
    rig.refuses = lambda: False
    rig.rounds(3)
    assert stamps == [stamped]


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ([b"a", b"", b""], [(0, b"a"), (0, b""), (0, b"")]),
        ([b"a", b"b", b""], [(0, b"a"), (AnswerStatus.LOST, b""), (AnswerStatus.LOST, b"")]),
    ],
)
def test_only_a_first_record_gets_an_answer_and_the_others_know(make, answers, expected):
    rig = make().ready()
    server = rig["server-1"].engine
    server.receive(lambda message_id, data: server.reply(message_id, answers[data[0]]) or True)
    results = [rig.send(bytes([n])) for n in range(3)]
    rig.rounds(3)
    assert [(result.answer_status, result.answer) for (result,) in results] == expected


def test_a_message_has_its_result_after_a_day_and_is_still_sent(make):
    rig = make(PAIR, group=2, round_s=3600).ready()
    rig.refuses = lambda: True
    results = rig.send()
    rig.rounds(26)
    assert results == []
    rig.rounds(1)
    assert outcomes(results) == [[False]]
    rig.refuses = lambda: False
    rig.rounds(4)
    assert (outcomes(results), rig["server-1"].received) == ([[False]], ["hello"])


def test_without_groups_nothing_is_repeated_and_a_result_takes_three_rounds(make):
    rig = make(group=1, min_batch=1).ready()
    readings, first = Readings(rig), number(rig) + 1
    rig.in_range = lambda sensor, _: sensor != "client-1"
    rig.rounds(3)
    rig.in_range = lambda *_: True
    rig.rounds(4)
    readings.end(rounds=2)
    assert readings.missing() == [first, first + 1]
    assert len(rig["server-1"].received) == len(readings.results) - 2
    assert rig["client-1"].stats["retransmitted"] == 0
