"""The pace at which a Linux client hands messages to its engine, on a manual clock."""

import pytest

from sphinxnet import Discarded
from sphinxnet.node.outbox import FEW, Message, Outbox
from support import continuous, rounds


class Sender:
    """client-1, of a network whose server answers in capitals."""

    def __init__(self, rig, tick_s):
        self.rig, self._tick_s, self.engine = rig, tick_s, rig["client-1"].engine
        self.outbox, self.results, self.received = Outbox(self.engine), [], []
        self.handed_over = []
        """When, in ticks."""
        self.ticks = 0
        self.engine.on_round(self._tick)
        rig["server-1"].engine.receive(self._receive)

    def _tick(self, start):
        self.outbox.open_tick()
        self.outbox.close_tick(start)
        self.ticks += 1

    def _receive(self, message_id, data):
        self.received.append(data)
        self.rig["server-1"].engine.reply(message_id, data.upper()[:20])
        return True

    def send(self, *texts, **options):
        server = self.rig.directory.find("server-1").id
        for text in texts:
            ends = self.results.append, self.results.append
            accepted = lambda _: self.handed_over.append(self.ticks)  # noqa: E731
            self.outbox.add(Message(server, text, *ends, accepted, **options))

    def run(self, ticks):
        self.rig.run(ticks * self._tick_s)

    def cut_off(self, ticks):
        self.rig.tamper = lambda _: None
        self.run(ticks)
        self.rig.tamper = lambda datagram: datagram.data

    def assert_all_arrived(self, texts, lost_replies=0):
        assert sorted(self.received) == sorted(texts)
        assert len(self.results) == len(texts)
        assert sum(not result.acknowledged for result in self.results) <= lost_replies


@pytest.fixture
def make(binding):
    rigs = []

    def make(kind, **network):
        nodes = {"clients": 2, "mixes": 2, "servers": 1}
        if kind == "rounds":
            rig = rounds.Rig(binding, nodes | {"gateways": 1}, group=2, **network)
        else:
            rig = continuous.Rig(binding, nodes, routing="cascade", **network)
        rigs.append(rig.boot_all())
        return Sender(rig, rig.params.round_s or rig.params.epoch_s)

    yield make
    for rig in rigs:
        for name in list(rig.nodes):
            rig.power_off(name)


def numbered(count, size):
    return [f"m{number}".encode().ljust(size, b".") for number in range(count)]


KINDS = pytest.mark.parametrize("kind", ["rounds", "cascade"])


@KINDS
def test_first_messages_wait_for_the_group_and_each_gets_its_answer(make, kind):
    sender, texts = make(kind), numbered(FEW, 5)
    sender.send(*texts)
    assert sender.outbox.is_held and not sender.handed_over
    sender.run(FEW + 12)
    assert sender.received == texts
    assert [result.answer for result in sender.results] == [text.upper() for text in texts]


@pytest.mark.parametrize(("kind", "outage"), [("rounds", 40), ("cascade", 3)])
def test_bulk_loses_nothing_in_an_outage(make, kind, outage):
    sender, texts = make(kind), numbered(50, 128)
    sender.send(*texts)
    sender.run(20)
    sender.cut_off(outage)
    sender.run(110)
    sender.assert_all_arrived(texts, lost_replies=1)


@KINDS
def test_the_pace_shows_no_short_outage(make, kind):
    paces = []
    for is_cut in False, True:
        sender = make(kind)
        sender.send(*numbered(14, 128))
        sender.run(10)
        (sender.cut_off if is_cut else sender.run)(6)
        sender.run(60)
        paces.append(sender.handed_over)
    assert paces[0] == paces[1] and len(paces[0]) == 14


def test_short_messages_share_packets_and_requests_never_do(make):
    sender, texts = make("rounds"), numbered(120, 10)
    sender.send(*texts[:60])
    sender.send(b"ask", needs_answer=True)
    sender.send(*texts[60:])
    sender.run(50)
    sender.assert_all_arrived([*texts, b"ask"])
    assert b"ASK" in [result.answer for result in sender.results]


@KINDS
def test_long_messages_follow_each_other(make, kind):
    sender, texts = make(kind, message_size=1024), numbered(5, 1000)
    sender.send(*texts)
    sender.run(200)
    sender.assert_all_arrived(texts)


def test_a_steady_sender_that_was_held_falls_no_further_behind(make):
    sender, texts = make("rounds"), numbered(60, 128)
    sender.send(*texts[:10])
    for number, text in enumerate(texts[10:]):
        sender.send(text)
        sender.run(1)
        if number == 10:
            behind = len(sender.outbox)
    assert len(sender.outbox) == behind


def test_a_cascade_that_never_works_gives_a_result(make):
    sender = make("cascade")
    sender.rig.power_off("mix-2")
    sender.send(b"hello")
    sender.run(3 * sender.rig.params.tries + 5)
    assert [result.acknowledged for result in sender.results] == [False]


@KINDS
def test_a_stop_ends_each_wait(make, kind):
    sender = make(kind)
    sender.send(b"one", b"two")
    sender.engine.command("sphinx stop")
    sender.outbox.review()
    assert [type(result) for result in sender.results] == [Discarded] * 2
