"""Each rule of a cascade, with a control that shows the leak or the stall without it.

A leak is shown by two worlds that differ only in which member of a group has the stream. If a
watcher with the radio, the server and a mix sees the same in both, no method can tell them apart.
A control undoes one rule from outside, mostly by rewriting datagrams on their way.
"""

import contextlib
import random
from collections import Counter
from dataclasses import replace

import pytest

from sphinxnet.binding.node import NodeError
from support.periods import COUNT, MARK_SIZE, NODES, PAUSE, is_note

WITH_AND_WITHOUT = pytest.mark.parametrize("rule", [True, False], ids=["rule", "control"])


@pytest.fixture
def hides(cascade):
    """Whether `story(rig, send)` looks the same whichever of two clients sends in it."""

    def view(story, sender, options):
        rig = cascade(**options).up()
        numbers = iter(range(1000))
        story(rig, lambda: rig.send(b"%d" % next(numbers), sender))
        seen = rig.seen_by("server-1")
        assert seen, "a story in which nothing arrives shows nothing"
        at_clients = {
            (
                rig.period_of(d),
                d.source,
                d.destination,
                len(d.data),
                d.data[-MARK_SIZE:] * rig.is_upload(d),
            )
            for d in rig.wire
            if "client" in d.source + d.destination and (rig.is_packet(d) or rig.is_upload(d))
        }
        return seen, at_clients

    return lambda story, **options: (
        view(story, "client-1", options) == view(story, "client-2", options)
    )


def steadily(rig, send, periods):
    for _ in range(periods):
        send()
        rig.periods(1)


def without_marks(rig):
    """The first mix sees the same mark on every upload, whatever else is done to the wire."""
    arrive = rig.inject

    def inject(name, data, source):
        is_upload = len(data) == rig.params.packet_size + MARK_SIZE
        arrive(name, data[:-MARK_SIZE] + b"\xff" * MARK_SIZE if is_upload else data, source)

    rig.inject = inject


def test_a_client_sends_one_packet_a_period_whatever_it_has_to_say(hides, cascade):
    def story(rig, send):
        for count in (3, 0, 0, 0, 1, 0):
            for _ in range(count):
                send()
            rig.periods(1)
        uploads = Counter((rig.period_of(d), d.source) for d in rig.wire if rig.is_upload(d))
        assert len(uploads) == 6 * NODES["clients"]
        assert set(uploads.values()) == {1}

    assert hides(story)


def test_with_free_routes_the_first_link_names_the_sender(make):
    rig = make(NODES, routing="free").boot_all()
    rig.send(sender="client-2")
    rig.run(10)
    assert {d.source for d in rig.packets() if "client" in d.source} == {"client-2"}


@pytest.mark.parametrize(("mix", "to"), [("mix-1", "mix-2"), ("mix-2", "server-1")])
def test_the_order_in_which_packets_leave_says_nothing_of_their_arrival(cascade, mix, to):
    rig, places = cascade().up(), Counter()
    for _ in range(60):
        rig.wire.clear()
        rig.periods(1)
        first = next(d for d in rig.wire if d.destination == mix and len(d.data) > 200)
        packet = first.data[: rig.params.packet_size]
        leaving = [d.data for d in rig.packets(mix, to)]
        places[leaving.index(rig.outsider.unwrap(mix, packet).packet)] += 1
    assert set(places) == {0, 1, 2, 3}
    assert max(places.values()) < 28  # in the order of arrival, it would be 60


@WITH_AND_WITHOUT
def test_a_packet_is_sent_until_its_phase_ends(cascade, rule):
    rig = cascade(NODES | {"clients": 8}).up()
    source, tries = random.Random(1), Counter()

    def lossy(datagram):
        tries[datagram.data] += 1
        gives_up = not rule and tries[datagram.data] > 4
        return (
            None
            if gives_up or (len(datagram.data) > 200 and source.random() < 0.6)
            else datagram.data
        )

    rig.tamper = lossy
    results = rig.send()
    rig.periods(10)
    assert results[0].acknowledged == rule


@WITH_AND_WITHOUT
def test_a_stream_does_not_pause_with_its_sender_alone(hides, rule):
    def story(rig, send):
        steadily(rig, send, 2)
        rig.cut_off("client-1")
        steadily(rig, send, 2)
        rig.mend()
        rig.periods(4)

    assert hides(story, **{} if rule else {"group": 1}) == rule


@WITH_AND_WITHOUT
def test_a_few_clients_do_not_pass_alone(cascade, rule):
    rig = cascade(group=1, **{} if rule else {"min_batch": 1}).up()
    for name in ("client-2", "client-3", "client-4"):
        rig.power_off(name)
    rig.send()
    rig.periods(2)
    assert rig["server-1"].received == ([] if rule else ["hello"])


@WITH_AND_WITHOUT
def test_a_packet_that_is_lost_between_the_mixes_is_not_missed_at_the_server(hides, rule):
    def story(rig, send):
        def lose_that_of_client_1(d):
            upload = next(
                u for u in reversed(rig.wire) if rig.is_upload(u) and u.source == "client-1"
            )
            if is_note(d, COUNT) and not rule:
                return d.data[:12] + bytes([d.data[12] - 1]) + d.data[13:]
            if rig.is_packet(d) and (d.source, d.destination) == ("mix-1", "mix-2"):
                lost = rig.outsider.unwrap("mix-1", upload.data[:-MARK_SIZE]).packet
                return None if d.data == lost else d.data
            return d.data

        send()
        rig.run(0.5)
        rig.tamper = lose_that_of_client_1
        rig.periods(1)
        rig.mend()
        rig.periods(2)

    assert hides(story) == rule


@WITH_AND_WITHOUT
def test_a_reply_that_is_lost_is_not_missed_at_its_client(hides, rule):
    def story(rig, send):
        def lose_the_messages_reply(d):
            if not rig.is_packet(d) or d.source != "server-1":
                return d.data
            (asked,) = (p for p in rig.packets("mix-2", "server-1") if rig.opened(p).data)
            if rig.outsider.unwrap("server-1", asked.data).packet[:48] != d.data[:48]:
                return d.data
            return None if rule else filler

        send()
        rig.run(0.5)
        # It makes up the count at both mixes, and is for a client that is not admitted.
        path = ["mix-2", "mix-1"]
        filler, _ = rig.outsider.create(path, home="client-3", epoch=rig.period)
        rig.tamper = lose_the_messages_reply
        rig.periods(1)
        rig.mend()
        rig.periods(3)

    assert hides(story) == rule


@WITH_AND_WITHOUT
def test_a_member_that_has_missed_its_reply_does_not_repeat_alone(hides, rule):
    def story(rig, send):
        if not rule:
            without_marks(rig)
        rig.tamper = lambda d: None if d.destination == "client-1" and rig.is_packet(d) else d.data
        steadily(rig, send, 2)
        rig.mend()
        rig.periods(4)

    assert hides(story) == rule


@WITH_AND_WITHOUT
def test_what_a_client_drops_or_refuses_depends_on_no_reply(hides, rule):
    """The control is a queue that refuses while eight messages have no result."""

    def story(rig, send):
        results = []

        def offer(count):
            for _ in range(count):
                if rule or sum(not result for result in results) < 8:
                    results.append(send())

        offer(8)
        rig.tamper = lambda d: None if d.destination == "client-1" and rig.is_packet(d) else d.data
        rig.periods(1)
        rig.run(0.5)
        offer(1)
        rig.periods(1)
        rig.mend()
        rig.periods(12)

    assert hides(story, tries=8) == rule


@WITH_AND_WITHOUT
def test_a_reboot_does_not_erase_one_backlog_alone(hides, rule):
    def story(rig, send):
        if not rule:
            without_marks(rig)
        for _ in range(5):
            send()
        rig.periods(1)
        rig.run(0.1)
        rig.periods(1)
        rig.boot("client-1")
        rig.periods(6)

    assert hides(story) == rule


def test_nor_does_a_second_one_while_the_group_is_told_of_the_first(hides):
    def story(rig, send):
        steadily(rig, send, 1)
        rig.boot("client-1")
        rig.run(rig.params.phase_ms / 1000)
        send()
        rig.run(rig.params.phase_ms / 1000)
        rig.boot("client-1")
        rig.periods(5)

    assert hides(story)


def test_nor_does_a_reboot_of_the_first_mix_with_a_reply_that_it_keeps(hides):
    def story(rig, send):
        rig.tamper = lambda d: None if d.destination == "client-1" and rig.is_packet(d) else d.data
        steadily(rig, send, 1)
        rig.boot("mix-1", unused=False)
        rig.mend()
        steadily(rig, send, 5)

    assert hides(story)


def reroute_late(rig, source, name):
    """New routes, which one node gets only after their start."""
    start = rig.unix_ms // 1000 + source.randint(2, 20)
    start += source.choice([0, -start % rig.params.epoch_s])
    keyring = rig.keyring.revise(rig.unix_ms / 1000, start=start)
    for other in rig.nodes.keys() - {name}:
        rig[other].engine.load(keyring.signed)
    rig.run(start - rig.unix_ms / 1000 + source.choice([0.1, 1, 3, 40]))
    rig[name].engine.load(keyring.signed)
    rig.use(keyring)


@pytest.mark.parametrize("seed", range(4))
def test_nor_does_any_mixture_of_faults(hides, seed):
    def story(rig, send):
        source, names = random.Random(seed), list(rig.nodes)
        for _ in range(70):
            rig.run(source.uniform(0, rig.params.epoch_s))
            name, what = source.choice(names), source.random()
            if what < 0.05:
                rig.boot(name, unused=False, with_time=True)
            elif what < 0.15:
                rig.cut_off(name)
            elif what < 0.25:
                rig.tamper = lambda d, name=name: None if d.destination == name else d.data
            elif what < 0.3:
                reroute_late(rig, source, name)
            elif what < 0.7:
                rig.mend()
            for _ in range(source.choice([0, 0, 0, 0, 1, 1, 2, 5])):
                with contextlib.suppress(NodeError):
                    send()

    assert hides(story, nodes=NODES | {"clients": 3})


@WITH_AND_WITHOUT
def test_a_dead_server_costs_only_some_periods(cascade, rule):
    rig = cascade(NODES | {"servers": 2, "clients": 6}).up()
    rig.power_off("server-2")
    if not rule:
        rig.tamper = lambda d: None if is_note(d, PAUSE) else d.data
    before = rig["client-1"].stats["rounds"]
    rig.periods(20)
    passed = rig["client-1"].stats["rounds"] - before
    assert passed >= 15 if rule else passed <= 2


def test_a_burst_around_a_reboot_does_not_show_whose_it_was(hides):
    def story(rig, send):
        def burst():
            for _ in range(6):
                with contextlib.suppress(NodeError):
                    send()
            rig.run(1)

        rig.run(1)
        burst()
        rig.boot("client-1")
        burst()
        rig.periods(9)

    assert hides(story)


def test_what_a_thread_sends_between_single_steps_depends_on_no_reply(hides):
    """RIOT's thread does one step after each call."""

    def story(rig, send):
        send()
        rig.tamper = lambda d: None if d.destination == "client-1" and rig.is_packet(d) else d.data
        rig.periods(1)
        for _ in range(20):
            with contextlib.suppress(NodeError):
                send()
            for name in ("client-1", "client-2"):
                rig.step(rig[name])
        rig.mend()
        rig.periods(4)

    assert hides(story)


def reroute(rig, start, but=None):
    """All nodes but one get routes that start at this Unix second, and differ in nothing else."""
    signed = rig.keyring.revise(rig.unix_ms / 1000, start=start).signed
    for name in rig.nodes.keys() - {but}:
        rig[name].engine.load(signed)
    return signed


def test_a_pause_that_one_member_hears_after_a_change_of_routes_holds_for_all(hides):
    def story(rig, send):
        reroute(rig, (rig.period + 2) * rig.params.epoch_s + 1)
        send()
        rig.tamper = lambda d: (
            None
            if d.source == "server-1" or (d.destination == "client-1" and is_note(d, PAUSE))
            else d.data
        )
        rig.periods(1)
        assert any(is_note(d, PAUSE) for d in rig.wire)
        rig.mend()
        rig.periods(6)

    assert hides(story, nodes=NODES | {"servers": 2})


def test_a_member_that_changes_routes_a_moment_late_has_had_no_tick_alone(cascade):
    def seen(sender):
        rig = cascade().up()
        rig[sender].engine.on_round(lambda start: rig.send(b"%d" % start, sender))
        signed = reroute(rig, (rig.period + 2) * rig.params.epoch_s, but="client-1")
        rig.periods(1)
        rig.run(1)
        rig["client-1"].engine.load(signed)
        rig.periods(5)
        return rig.seen_by("server-1")

    assert seen("client-1") == seen("client-2") != {}


def test_a_member_whose_directory_has_expired_does_not_fall_silent_alone(cascade):
    def seen(sender):
        rig = cascade(refresh_s=0)
        end_s = (rig.period + 6) * rig.params.epoch_s
        lasting = rig.keyring
        directory = replace(rig.directory, routes=replace(rig.directory.routes, expires=end_s))
        rig.up()
        rig.use(replace(lasting, directory=directory.signed_by(lasting.authority)))
        rig.boot("client-1")
        rig.periods(2)
        for number in range(5):
            with contextlib.suppress(NodeError):
                rig.send(b"%d" % number, sender)
            rig.periods(1)
        assert "expired" in rig["client-1"].ask("sphinx status")
        rig.keyring = lasting
        reroute(rig, rig.unix_ms // 1000 + 3)
        rig.periods(6)
        return rig.seen_by("server-1")

    assert seen("client-1") == seen("client-2") != {}


@WITH_AND_WITHOUT
def test_a_member_that_lacks_new_routes_holds_its_group_back(cascade, rule):
    """Else it would have had a tick more than its peers, as they lose that of the change."""

    def seen(sender):
        rig = cascade(refresh_s=0).up()
        rig[sender].engine.on_round(lambda start: rig.send(b"%d" % start, sender))
        signed = reroute(rig, (rig.period + 2) * rig.params.epoch_s, but="client-1")
        rig.periods(1)
        if not rule:
            rig.tamper = lambda d: (
                d.data[:-5] + bytes([d.data[-5] ^ 1 ^ 2]) + d.data[-4:]  # from serial 1 to 2
                if d.source == "client-1" and rig.is_upload(d)
                else d.data
            )
        rig.periods(4)
        rig.mend()
        rig["client-1"].engine.load(signed)
        rig.periods(4)
        return rig.seen_by("server-1")

    assert (seen("client-1") == seen("client-2") != {}) == rule
