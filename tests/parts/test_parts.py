"""Long messages in both kinds of network, on a manual clock."""

import errno

import pytest

from sphinxnet.binding import AnswerStatus
from sphinxnet.binding.node import NodeError

STEP = 112


def outcome(result):
    return result.acknowledged, result.answer_status, result.answer


def test_messages_and_answers_of_any_size_arrive_whole_in_the_fewest_packets(make, kind):
    net = make(kind)
    for size, packets in (
        (0, 1),
        (128, 1),
        (129, 3),
        (2 * STEP, 3),
        (2 * STEP + 1, 5),
        (8192, 147),
    ):
        before = net.rig["server-1"].stats["delivered"]
        assert outcome(net.ask(net.body(size))) == (True, 0, net.body(size)[::-1])
        assert net.received.pop() == net.body(size)
        assert net.rig["server-1"].stats["delivered"] - before == packets
    stats = net.rig["client-1"].stats
    assert (net.received, stats["accepted"]) == ([], stats["acknowledged"])
    with pytest.raises(NodeError, match="too long"):
        net.rig.send(bytes(8193))


def test_a_short_message_gets_a_long_answer_and_a_long_one_a_failure(make, kind):
    net = make(kind)
    net.answer = lambda data: net.body(600) if data == b"get" else None
    assert net.ask(b"get").answer == net.body(600)
    assert outcome(net.ask(bytes(600))) == (True, AnswerStatus.FAILED, b"")


@pytest.mark.parametrize("message_size", [128, 8192])
def test_data_that_looks_like_a_part_stays_data(make, kind, message_size):
    net = make(kind, message_size=message_size)
    net.answer = lambda data: data
    for data in (net.MARK, net.part(1, b"a", 1, 0, b"x"), net.part(5, b"a", 999, 0, bytes(96))):
        assert outcome(net.ask(data)) == (True, 0, data)
        assert net.received.pop() == data


def test_the_shell_shows_one_message_under_one_id(make, kind):
    net, words = make(kind), " ".join(["word"] * 100)
    client = net.rig["client-1"]
    message_id = client.ask(f"sphinx send server-1 {words}").split(": ")[1]
    net.rig.run(900)
    assert net.rig["server-1"].received == [words]
    assert [line for line in client.lines if "message" in line or "answer" in line] == [
        f"sphinx: {message_id}: {what}"
        for what in ("message sent", f"answer: {words[::-1]}", "message acknowledged")
    ]


@pytest.mark.parametrize(("share", "all_arrive"), [(0.1, True), (0.55, False)])
def test_under_loss_a_message_arrives_whole_and_once_or_not_at_all(make, kind, share, all_arrive):
    net = make(kind, **({} if kind == "rounds" else {"tries": 3, "link_tries": 3}))
    net.lose(share)
    messages = [net.body(150 + 40 * n, n) for n in range(16)]
    sent = [net.rig.send(data, f"client-{1 + n % 2}") for n, data in enumerate(messages)]
    results = net.results(*sent)

    assert len(set(net.received)) == len(net.received)
    assert set(net.received) <= set(messages)
    for data, result in zip(messages, results, strict=True):
        assert data in net.received or not result.acknowledged
        complete = result.acknowledged and result.answer_status == AnswerStatus.COMPLETE
        assert result.answer == (data[::-1] if complete else b"")
    assert all(result.answer for result in results) == all_arrive


def test_a_server_that_restarts_in_mid_message_delivers_none_of_it(make, kind):
    net = make(kind)
    sent, server = net.rig.send(bytes(3000)), net.rig["server-1"]
    while server.stats["delivered"] < 3:
        net.rig.run(0.05 if kind == "continuous" else 60)
    server.ask("sphinx stop")
    server.ask("sphinx start")
    assert (net.results(sent)[0].acknowledged, net.received) == (False, [])


def test_a_stop_gives_each_message_its_result(make, kind):
    net = make(kind)
    sent = [net.rig.send(bytes(size)) for size in (3000, 5, 3000)]
    net.rig["client-1"].ask("sphinx stop")
    assert [[result.acknowledged for result in results] for results in sent] == [[False]] * 3
    stats = net.rig["client-1"].stats
    assert stats["accepted"] == stats["discarded"]


def test_the_next_long_message_can_be_sent_from_a_result(make, kind):
    net = make(kind, {"client-1": {"transfers": 2}})
    answers, server = [], net.rig.keyring.directory.find("server-1").id

    def send(result=None):
        answers.append(result and result.answer)
        if len(answers) < 4:
            net.rig["client-1"].engine.send(server, net.body(200, len(answers)), send)

    send()
    net.rig.run(1500)
    assert answers[1:] == [net.body(200, n)[::-1] for n in (1, 2, 3)]


def test_a_board_without_room_says_so_and_still_has_short_messages(make, kind):
    nothing = {"transfers": 0, "assemblies": 0, "message_max": 0}
    net = make(kind, {"client-1": nothing, "server-1": {"message_max": 1000}})
    net.answer = lambda data: data * 2
    assert net.ask(bytes(64)).answer == bytes(128)
    assert outcome(net.ask(bytes(65))) == (True, AnswerStatus.TOO_LONG, b"")
    for data in (bytes(129), net.MARK):
        with pytest.raises(NodeError) as error:
            net.rig.send(data)
        assert error.value.errno == errno.EMSGSIZE
    assert not net.ask(bytes(1001), "client-2").acknowledged
    assert len(net.received) == 2


def test_unfinished_messages_fill_only_their_table_and_run_out(make):
    net = make("continuous", {"server-1": {"assemblies": 2}})
    net.answer, server = lambda _: b"ok", net.rig["server-1"]
    under_way = net.rig.send(bytes(8192))
    abandoned = net.rig.send(bytes(8192), "client-2")
    while server.stats["delivered"] < 20:
        net.rig.run(0.05)
    net.rig["client-2"].ask("sphinx stop")
    net.rig["client-2"].ask("sphinx start")

    refused, short = net.rig.send(bytes(129), "client-2"), net.rig.send(b"a", "client-2")
    results = net.results(under_way, abandoned, refused, short)
    assert [result.acknowledged for result in results] == [True, False, False, True]
    assert server.stats["parts_refused"] > 0

    params = net.rig.params
    net.rig.run(4 * params.tries * params.timeout_ms / 1000)
    assert server.stats["parts_expired"] > 0
    assert net.ask(bytes(129), "client-2").acknowledged


def test_in_rounds_abandoned_messages_give_way_to_new_ones(make):
    net = make("rounds", {"server-1": {"assemblies": 2}}, min_batch=1, group=1)
    net.answer = lambda _: b"ok"
    for _ in range(3):
        net.rig.send(bytes(8192), "client-2")
        net.rig.rounds(3)
        net.boot("client-2")
        net.rig.rounds(3)
    assert net.ask(bytes(1000)).answer == b"ok"
    assert net.rig["server-1"].stats["parts_expired"] == 2


@pytest.mark.parametrize("victim", ["gateway-1", "mix-2"])
def test_in_rounds_a_long_message_outlasts_an_outage(make, victim):
    net = make("rounds", group=2)
    net.answer, sent = lambda _: b"ok", net.rig.send(net.body(2000))
    net.rig.rounds(5, 500)
    net.rig.power_off(victim)
    net.rig.rounds(30, 500)
    net.rig.boot(victim)
    assert net.results(sent)[0].answer == b"ok"
    assert net.received == [net.body(2000)]


def test_in_rounds_as_many_long_messages_are_accepted_as_the_ring_holds(make):
    net = make("rounds", {"client-1": {"transfers": 0}}, message_size=200)
    net.answer, messages = lambda _: b"", [net.body(200, n) for n in range(9)]
    assert all(result.acknowledged for result in net.results(*map(net.rig.send, messages)))
    assert net.received == messages


def test_in_rounds_a_server_cannot_make_a_sensor_fetch_without_long_messages(make):
    net = make("rounds", message_size=128)
    net.answer = lambda _: net.MARK + bytes(124)
    assert outcome(net.ask(b"get")) == (True, AnswerStatus.TOO_LONG, b"")
    assert net.rig["client-1"].stats["sent"] == 1


@pytest.mark.parametrize(
    ("size", "answer", "rounds"), [(128, 128, 3), (600, 128, 8), (20, 600, 10)]
)
def test_in_rounds_the_result_comes_when_the_manual_says(make, size, answer, rounds):
    net = make("rounds")
    net.answer, sent = lambda _: bytes(answer), net.rig.send(bytes(size))
    net.rig.rounds(rounds - 1, 900)
    assert not sent
    net.rig.rounds(1)
    assert sent[0].answer == bytes(answer)


def test_long_answers_do_not_expire_behind_their_own_sender_s_queue(make):
    client = {"messages": 16, "reply_keys": 32, "transfers": 8}
    sizes = {"client-1": client, "server-1": {"assemblies": 8}}
    net = make("continuous", sizes, message_size=1024)
    net.answer = lambda data: net.body(1024, data[0])
    asked = [bytes([n]) * size for n, size in enumerate([1, 1, 1, 1, 1024, 1024, 1024])]
    results = net.results(*map(net.rig.send, asked))
    assert [result.answer_status for result in results] == [0] * len(asked)
    assert [result.answer for result in results] == list(map(net.answer, asked))


def test_an_overdue_answer_gives_way_to_a_newcomer(make):
    net = make("continuous", {"server-1": {"assemblies": 1}}, message_size=1024)
    net.answer, server, params = lambda _: bytes(1024), net.rig["server-1"], net.rig.params
    net.rig.send(b"get", "client-2")
    while not net.received:
        net.rig.run(0.05)
    net.rig["client-2"].ask("sphinx stop")
    net.rig["client-2"].ask("sphinx start")
    assert net.ask(b"too soon").answer_status == AnswerStatus.LOST

    net.rig.run(4 * params.tries * params.timeout_ms / 1000)
    assert server.stats["parts_expired"] == 0
    assert net.ask(b"get").answer == bytes(1024)
    assert server.stats["parts_expired"] == 1
