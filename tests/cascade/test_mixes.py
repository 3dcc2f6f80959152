"""A mix between dishonest neighbours: voids, replays, replies, and the shuffle."""

import collections
import random
from dataclasses import replace

import pytest

from reference.rounds import packet, wired
from reference.rounds.counting import Submission
from reference.rounds.wired import RESPONSE, Message
from support.batches import (
    counting_of,
    flipped,
    last,
    packet_key,
    request_of,
    rewrite,
    round_of,
    sent,
)

ROUND_S = 60


def offer(rig, message, to="mix-2", source="mix-1"):
    is_request = message.kind != RESPONSE
    return rig.hand(to, rig.directory.find(source).id, message.encode(), is_request=is_request)


def held_back(rig, source="mix-1", destination="mix-2"):
    """Runs into the next round, and returns the message that did not arrive."""
    rig.rounds(0, 500)
    rewrite(rig, source, destination, lambda _: None)
    rig.rounds(1)
    rig.tamper_wired = lambda transmission: transmission.data
    return last(rig, source, destination)


def outputs(rig, start):
    return [message for message in sent(rig, "mix-2", "mix-3") if message.round == start]


def changing_first(change):
    return lambda batch, _: batch.having([change(batch.entries[0]), *batch.entries[1:]])


VOIDS = {
    "a bit of alpha": (changing_first(lambda p: flipped(p, 0)), wired.WRONG_SUM),
    "alpha's top bit": (
        changing_first(lambda p: p[:31] + bytes([p[31] | 128]) + p[32:]),
        wired.WRONG_SUM,
    ),
    "a bit of gamma": (changing_first(lambda p: flipped(p, 32)), wired.WRONG_SUM),
    "the last bit": (changing_first(lambda p: flipped(p, -1)), wired.WRONG_SUM),
    "the round before": (lambda batch, old: replace(old, round=batch.round), wired.WRONG_SUM),
    "a copy more": (lambda b, _: b.having([*b.entries, b.entries[0]]), wired.WRONG_COUNT),
    "a packet less": (lambda b, _: b.having(b.entries[1:]), wired.WRONG_COUNT),
    "another serial": (lambda batch, _: replace(batch, serial=2), wired.OTHER_SERIAL),
    "a row less": (lambda batch, _: replace(batch, rows=batch.rows[1:]), wired.OTHER_SERIAL),
    "said to be void": (lambda batch, _: replace(batch, outcome=wired.NO_KEY), wired.NO_KEY),
}


@pytest.mark.parametrize("how", VOIDS)
def test_a_void_round_shows_its_cause_and_nothing_else(ready, how):
    """The server calls it taken."""
    rig, (change, outcome) = ready(), VOIDS[how]
    old, batch = last(rig, "mix-1", "mix-2"), held_back(rig)
    rewrite(rig, "server-1", "mix-3", lambda response: replace(response, outcome=wired.TAKEN))
    assert offer(rig, change(batch, old)) is None
    rig.run(1)
    request, response = last(rig, "mix-2", "mix-3"), last(rig, "mix-2", "mix-1")
    assert (request.round, request.sums, request.entries) == (batch.round, (0,), ())
    assert request.outcome == response.outcome == outcome
    assert not any(row[0] for row in request.rows)
    assert bool(response.rows) == (outcome != wired.OTHER_SERIAL)


def test_a_later_mix_keeps_to_min_batch(ready):
    """The first mix has a lower one, as the whole groups are its own to choose."""
    rig = ready(min_batch=2)
    batch = held_back(rig, "gateway-1", "mix-1")
    counting = replace(counting_of(rig.keyring, batch.round), min_batch=1)
    entry = 1, Submission.parse(batch.entries[0][3:], 3)
    alone = counting.first_mix(packet_key(rig.keyring, batch.round, 0), [entry])
    assert offer(rig, request_of(rig.directory, batch.round, alone)) is None
    rig.run(1)
    assert last(rig, "mix-2", "mix-3").outcome == wired.TOO_SMALL


def test_the_server_cannot_make_the_first_mix_suspect_a_group(ready):
    rig = ready()
    rewrite(rig, "server-1", "mix-3", lambda response: replace(response, outcome=wired.WRONG_SUM))
    rig.rounds(2, 200)
    assert last(rig, "mix-1", "gateway-1").outcome == wired.REFUSED
    assert len(last(rig, "mix-1", "mix-2").entries) == 4


@pytest.mark.parametrize("gap_s", [0, 1])
def test_a_second_batch_of_a_round_is_refused(ready, gap_s):
    rig = ready()
    batch = held_back(rig)
    assert offer(rig, batch) is None
    rig.run(gap_s)
    assert offer(rig, batch.having(batch.entries[:1])) == "it has closed that round"
    rig.run(1)
    assert len(outputs(rig, batch.round)) == 1


@pytest.mark.parametrize(
    ("clock_back", "keeps_history", "refusal"),
    [
        (False, True, "the batch was due before it started"),
        (False, False, "the batch was due before it started"),
        (True, True, "it has closed that round"),
        (True, False, None),  # the control: only both faults together let a replay through
    ],
)
def test_a_batch_replayed_after_a_crash_gives_no_second_output(
    ready, clock_back, keeps_history, refusal
):
    rig = ready()
    batch = last(rig, "mix-1", "mix-2")
    if not keeps_history:
        del rig.history["mix-2"]
    rig.boot("mix-2", offset_ms=-500 if clock_back else 0)
    assert offer(rig, batch) == refusal
    rig.run(1)
    assert len(outputs(rig, batch.round)) == (1 if refusal else 2)


@pytest.mark.parametrize("started", [900, 999])
def test_a_round_is_in_the_history_before_anything_of_it_leaves(ready, started):
    """Also in a mix that starts too late to note the round ahead of its end."""
    rig = ready()
    rig.rounds(0, 500)
    rig.power_off("mix-2")
    rig.rounds(0, started)
    rig.boot("mix-2")
    rig.history["mix-2"], known = b"", []

    def watch(transmission):
        if transmission.source == "mix-2":
            known.append(transmission.data[2:6] in rig.history["mix-2"])
        return transmission.data

    rig.tamper_wired = watch
    rig.rounds(1)
    assert known == [True, True]


def test_a_clock_that_was_ahead_locks_only_the_rounds_that_it_used(ready):
    """And the one after them, which it had noted ahead."""
    rig = ready()
    rig.rounds(0, 500)
    rig.set_clock("mix-2", 10 * ROUND_S * 1000)
    ahead = replace(last(rig, "mix-1", "mix-2"), round=rig.round + 10 * ROUND_S)
    rig.rounds(1)
    assert offer(rig, ahead) is None
    rig.rounds(4, 500)
    rig.boot("mix-2")
    first = rig.round
    rig.wire.clear()
    rig.rounds(12)
    mixed = {message.round for message in sent(rig, "mix-2", "mix-3")}
    assert set(range(first, rig.round, ROUND_S)) - mixed == {ahead.round, ahead.round + ROUND_S}


def test_the_set_of_rounds_forgets_none_when_it_is_full(ready):
    rig = ready(key_period_s=86400)
    for name in [*rig.nodes]:
        if name != "mix-2":
            rig.power_off(name)
    starts = random.Random(1).sample(range(rig.round + 600, rig.round + 60_000, 120), 150)

    def refusal(start):
        rig.set_clock("mix-2", 1000 * (start + ROUND_S) - rig.unix_ms)
        fault = offer(rig, Message(wired.REQUEST, start, 1, wired.TOO_SMALL, sums=(0, 0)))
        rig.run(12)
        return fault

    assert not any(map(refusal, sorted(starts)))
    rig.history["mix-2"] = rig["mix-2"].engine.export_history()
    rig.boot("mix-2")
    rig.run(1)
    assert set(map(refusal, starts)) == {"it has closed that round"}
    assert refusal(max(starts) - ROUND_S) is None


@pytest.mark.parametrize(
    ("offset", "refusal"),
    [(-21, "too early"), (-19, None), (19, None), (191, "too late"), (1000, "too late")],
)
def test_a_mix_takes_only_the_round_that_its_clock_names(ready, offset, refusal):
    rig = ready()
    results = rig.send()
    rig.rounds(1, 500)
    rig.set_clock("mix-2", offset * ROUND_S)
    rig.rounds(2, 5)
    assert [result.acknowledged for result in results] == [refusal is None]
    assert all(refusal in fault for _, fault in rig.refusals)
    assert bool(rig.refusals) == bool(refusal)


def test_an_early_batch_waits_for_the_end_of_the_round(ready):
    rig = ready()
    rig.set_clock("mix-2", -1000)
    rig.rounds(1, 100)
    (output,) = (t for t in rig.wire[-8:] if (t.source, t.destination) == ("mix-2", "mix-3"))
    assert output.time_ms % (1000 * ROUND_S) == 1000


@pytest.mark.parametrize("source", ["gateway-1", "mix-3", "server-1", "client-1"])
def test_only_the_predecessor_is_heard(ready, source):
    rig = ready()
    batch = held_back(rig)
    assert offer(rig, batch, source=source) == "its directory has another predecessor"
    assert offer(rig, batch) is None


def test_a_malformed_batch_does_not_cost_the_round(ready):
    rig = ready()
    good, source = held_back(rig).encode(), rig["mix-1"].entry.id
    cut = [good[:length] for length in (0, 19, 20, len(good) - 1)]
    for bad in [*cut, good + b"\0", *(flipped(good, at) for at in [*range(6), *range(12, 20)])]:
        assert rig.hand("mix-2", source, bad, is_request=True)
    assert rig.hand("mix-2", source, good, is_request=True) is None
    assert rig["mix-2"].wired.request_max(source) == 20 + 16 + 32_767 * (6 + 59 + 128)


def test_a_gateways_batch_past_the_limit_does_not_cost_the_round(ready):
    rig = ready()
    batch = held_back(rig, "gateway-1", "mix-1")
    too_many = batch.having([*batch.entries, batch.entries[0]])
    assert offer(rig, too_many, "mix-1", "gateway-1") == "the batch is too large"
    assert offer(rig, batch, "mix-1", "gateway-1") is None


def test_a_second_reply_batch_is_refused(ready):
    rig = ready()
    replies = held_back(rig, "mix-3", "mix-2")
    before = len(sent(rig, "mix-2", "mix-1"))
    assert offer(rig, replies, source="mix-1") == "no replies are awaited from that node"
    assert offer(rig, replies, source="mix-3") is None
    marked = replies.having([flipped(replies.entries[0], 0), *replies.entries[1:]])
    assert offer(rig, marked, source="mix-3") == "no replies are awaited from that node"
    rig.run(20)
    assert len(sent(rig, "mix-2", "mix-1")) == before + 1


WITHHOLDING = {
    "nothing": lambda replies: replies,
    "zeros for one": lambda r: r.having([bytes(len(r.entries[0])), *r.entries[1:]]),
    "zeros for all": lambda r: r.having(bytes(len(entry)) for entry in r.entries),
    "one too few": lambda r: r.having(r.entries[1:]),
    "one too many": lambda r: r.having([*r.entries, r.entries[0]]),
    "another round": lambda r: replace(r, round=r.round - ROUND_S),
    "silence": lambda _: None,
}


@pytest.mark.parametrize("way", WITHHOLDING)
def test_a_withheld_reply_changes_nothing_that_a_gateway_sees(ready, way):
    """It sees as many replies as ever, in time, and none stands out. Only sensors can tell."""
    rig = ready()
    rig.rounds(0, 500)
    rewrite(rig, "server-1", "mix-3", WITHHOLDING[way])
    rig.rounds(1, 199)
    replies = last(rig, "mix-1", "gateway-1")
    assert replies.round == rig.round - ROUND_S
    assert [len(reply) for reply in replies.entries] == [18 + rig.params.data_size] * 4
    seen = [reply for message in sent(rig, "mix-1", "gateway-1") for reply in message.entries]
    assert len({reply[:8] for reply in seen}) == len(seen)
    for reply in replies.entries:
        assert abs(int.from_bytes(reply).bit_count() - 4 * len(reply)) < 5 * (2 * len(reply)) ** 0.5

    rig.rounds(1)
    noise = sum(sensor.drops.get("bad_reply", 0) for sensor in rig.sensors)
    assert noise == {"zeros for one": 1, "zeros for all": 4}.get(way, 0)
    is_taken = way in ("nothing", "zeros for one", "zeros for all")
    assert replies.outcome == (wired.TAKEN if is_taken else wired.NO_RESPONSE)


def test_a_dead_mix_stops_the_network_and_the_rounds_are_counted(ready):
    rig = ready()
    rig.rounds(0, 600)
    missed = {name: rig[name].stats["rounds_missed"] for name in ("mix-1", "mix-3")}
    rig.power_off("mix-2")
    rig.rounds(3, 600)
    assert last(rig, "mix-3", "server-1").round == rig.round - 4 * ROUND_S
    assert {rig[name].stats["rounds_missed"] - missed[name] for name in missed} == {3}
    rig.boot("mix-2")
    rig.rounds(2)
    results = rig.send()
    rig.rounds(3)
    assert [result.acknowledged for result in results] == [True]


@pytest.mark.parametrize("until", ["the deadline", "a restart", "a stop"])
def test_a_batch_that_comes_back_from_the_threads_too_late_is_not_passed_on(ready, until):
    rig = ready()
    request, mix = held_back(rig), rig["mix-2"]
    assert mix.wired.request(rig["mix-1"].entry.id, request.encode()) is None
    mix.engine.step()
    (batch,) = mix.wired.outputs()
    batch.set_key(rig.keyring.seeds["mix-2"].private_key(batch.period))
    batch.open(0, 1)
    if until == "the deadline":
        rig.now = batch.deadline
    else:
        mix.ask("sphinx stop")
    if until == "a restart":
        mix.ask("sphinx start")
    batch.commit()
    rig.pump(mix)
    assert not outputs(rig, request.round)
    assert (last(rig, "mix-2", "mix-1").round == request.round) == (until == "the deadline")


def test_every_order_is_equally_likely_and_the_trace_tells_it(ready):
    rig = ready(clients=3, trace=True)
    orders, traced = collections.Counter(), []

    def watch(transmission):
        if transmission.destination in ("mix-3", "server-1") and transmission.data[1] == 1:
            traced.append(tuple(rig[transmission.source].wired.origins()))
        return transmission.data

    rig.tamper_wired = watch
    rig.rounds(90)
    orders.update(traced)
    assert len(orders) == 6
    assert sum((count - 30) ** 2 / 30 for count in orders.values()) < 20.5  # chi-squared, 99.9 %

    came, left = last(rig, "mix-2", "mix-3"), last(rig, "mix-3", "server-1")
    key = packet_key(rig.keyring, came.round, 2)
    peeled = [packet.peel(round_of(rig.directory, came.round), 2, key, p)[0] for p in came.entries]
    assert left.entries == tuple(peeled[origin] for origin in traced[-1])
