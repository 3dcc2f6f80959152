"""The observer, on traffic whose answer is known and on traffic that it has to judge."""

import math
import statistics
from types import SimpleNamespace

import numpy as np
import pytest

from sphinxnet.keygen import generate
from sphinxnet.lab.observer import inference
from sphinxnet.lab.observer.continuous import observe
from sphinxnet.lab.observer.model import Model
from sphinxnet.lab.observer.score import score, score_singly
from sphinxnet.lab.observer.sniffer import Transfer
from sphinxnet.model.plan import Plan

CLIENTS = 8
MIXES, SERVERS = range(9, 41), range(41, 49)


def judge(trips, senders=None, **network):
    """A trip is its nodes from the client and back, and the time at which each link is crossed."""
    nodes = {"clients": CLIENTS, "mixes": len(MIXES), "servers": len(SERVERS)}
    plan = Plan.parse(
        {"nodes": nodes, "network": {"routing": "free", "profile": "compact", **network}}
    )
    transfers = [
        Transfer(source, destination, time, time, receipted=True)
        for path, times in trips
        for source, destination, time in zip(path, path[1:], times, strict=False)
    ]
    brought = transfers[2::6]
    transfers.sort(key=lambda transfer: transfer.sent_s)
    deliveries = [transfers.index(transfer) for transfer in brought]
    verdict = observe(transfers, deliveries, generate(plan.members, plan.params).directory, 0, {})
    columns = [sender - 1 for sender in senders or [path[0] for path, _ in trips]]
    guesses = (
        [SimpleNamespace(**row) for row in score_singly(beliefs, columns, "").rows]
        for beliefs in (verdict.forward, verdict.both)
    )
    return list(zip(*guesses, strict=True))


def trip(client, start_s=0.0, gap_s=0.5, shared=()):
    """Through mixes of its own, but for the places in `shared`."""
    mixes = [MIXES[place if place in shared else 4 * (client - 1) + place] for place in range(4)]
    path = [client, *mixes[:2], SERVERS[client - 1], *mixes[2:], client]
    return path, [start_s + link * gap_s for link in range(6)]


def assert_all(guesses, top1, bits):
    """Where packets meet, it leaves about 2 % to a way that broke off, and so to any client."""
    assert guesses
    for guess in guesses:
        assert guess.top1 == pytest.approx(top1)
        assert guess.confidence == pytest.approx(top1, abs=0.01)
        assert guess.entropy_bits == pytest.approx(bits, abs=0.15 if bits else 0.05)


@pytest.mark.parametrize(
    "trips",
    [
        [trip(3)],
        [trip(client) for client in range(1, 9)],
        [trip(client, start_s=60 * client, shared=range(4)) for client in range(1, 9)],
    ],
    ids=["alone", "together on separate paths", "on one path at separate times"],
)
def test_a_packet_that_meets_no_other_is_followed(trips):
    assert_all([guess for pair in judge(trips) for guess in pair], top1=1, bits=0)


@pytest.mark.parametrize("count", [2, 4, 8])
def test_packets_that_meet_on_both_legs_are_equally_likely(count):
    guesses = judge([trip(client + 1, shared=(0, 3)) for client in range(count)])
    assert_all([guess for pair in guesses for guess in pair], 1 / count, math.log2(count))


def test_a_reply_that_meets_no_other_gives_the_sender_away():
    forward, both = zip(*judge([trip(client, shared=(0,)) for client in (1, 2, 3, 4)]), strict=True)
    assert_all(forward, top1=1 / 4, bits=2)
    assert_all(both, top1=1, bits=0)


def test_the_order_of_arrival_tells_nothing_at_a_mix_with_exponential_delays():
    (first, times), second = trip(1, gap_s=4, shared=(0, 3)), trip(2, gap_s=4, shared=(0, 3))
    times[0] -= 3
    for forward, _ in judge([(first, times), second], delay_ms=5000):
        assert forward.confidence == pytest.approx(1 / 2, abs=0.01)


def test_a_packet_that_has_left_hides_no_later_one():
    trips = [trip(1, shared=(0, 3)), trip(2, shared=(0, 3)), trip(3, start_s=30, shared=(0, 3))]
    first, second, late = judge(trips)
    assert_all([*first, *second], top1=1 / 2, bits=1)
    assert_all(late, top1=1, bits=0)


def test_a_wrong_guess_counts_as_wrong():
    ((_, guess),) = judge([trip(1)], senders=[2])
    assert guess.top1 == 0 and guess.confidence > 0.99


def test_the_model_draws_each_length_of_a_leg_equally_often():
    model = Model(Plan.parse({"nodes": {"mesh": 9}, "network": {"routing": "free"}}).params, 0)
    assert model.transitions.sum(axis=1) == pytest.approx([1] * model.home + [0])
    reached = [np.linalg.matrix_power(model.transitions, n)[0, model.delivery] for n in range(1, 6)]
    assert reached == pytest.approx([0, 1 / 3, 1 / 3, 1 / 3, 0])


def test_another_senders_reply_gives_a_sender_away():
    """1 meets 2 on the way out and 3 on the way back. The reply to 2 meets nobody, and 3's message
    neither, which leaves no doubt about any."""
    trips = [trip(1, shared=(0, 3)), trip(2), trip(3, shared=(3,))]
    trips[1][0][1] = trips[0][0][1]
    forward, both = zip(*judge(trips), strict=True)
    assert_all(forward[:2], top1=1 / 2, bits=1)
    assert_all(both, top1=1, bits=0)


def test_slices_of_a_capture_give_what_the_whole_gives(monkeypatch):
    trips = [trip(1 + n % 8, start_s=7 * (n // 2), shared=(0, 3)) for n in range(60)]
    whole = judge(trips)
    monkeypatch.setattr(inference, "_SLICE_STATES", 1)
    for (_, sliced), (_, expected) in zip(judge(trips), whole, strict=True):
        assert sliced.confidence == pytest.approx(expected.confidence, abs=0.01)
        assert sliced.confidence == pytest.approx(1 / 2, abs=0.02)


def test_linked_messages_multiply_their_beliefs():
    """Each of client 0's messages points to someone else first, and no one else twice in a row."""
    beliefs = np.array([np.insert(np.roll([0.4, 0.1, 0.1, 0.1], n), 0, 0.3) for n in range(20)])
    summary = score(beliefs, [0] * 20).summary
    assert summary["observer_top1"] == 0 and summary["observer_linked_curve"]["2"] == 1
    assert summary["observer_linked_top1"] == {"5": 1, "20": 1, "100": None}
    assert summary["observer_log_loss_bits"] == pytest.approx(-math.log2(0.3), abs=1e-4)
    blind = score(np.full((10, 4), 1 / 4), [0, 3] * 5).summary
    assert blind["observer_top1"] == blind["observer_linked_top1"]["5"] == 1 / 4


MIXED = {
    "nodes": {"clients": 8, "mixes": 3, "servers": 2},
    "traffic": {"interval_s": 12, "duration_s": 150},
}


@pytest.mark.parametrize("suite", ["x25519", pytest.param("p256", marks=pytest.mark.slow)])
def test_dishonest_nodes_help_and_all_of_them_leave_no_doubt(simulate, suite):
    network = {"delay_ms": 3000, "suite": suite}
    none, some, every = (
        simulate(**MIXED, network=network, faults={"dishonest_mixes": m, "dishonest_servers": s})
        for m, s in ((0, 0), (2, 0), (3, 2))
    )
    assert none["observer_log_loss_bits"] > some["observer_log_loss_bits"] + 0.5
    assert none["observer_top1"] < 0.5 and every["observer_top1"] == 1
    assert every["observer_forward_entropy_bits"] < 0.01


def test_its_confidence_is_close_to_its_success(simulate):
    run = simulate(
        nodes={"clients": 18, "mixes": 9, "servers": 9},
        network={"delay_ms": 3000},
        traffic={"interval_s": 50, "duration_s": 1000},
    )
    guesses = sorted(
        (float(row[f"observer_{legs}confidence"]), float(row[f"observer_{legs}top1"]))
        for row in run.messages
        for legs in ("forward_", "")
    )
    thirds = [np.mean(part, axis=0) for part in np.array_split(guesses, 3)]
    assert thirds[0][0] < 0.5 and thirds[-1][0] > 0.9, "the run must have easy and hard messages"
    for confidence, right in thirds:
        assert confidence == pytest.approx(right, abs=0.1)
    assert run["observer_log_loss_bits"] == pytest.approx(run["observer_entropy_bits"], abs=0.3)
    assert run["observer_top1"] > run["observer_forward_top1"] + 0.2
    assert run["observer_top1"] == pytest.approx(
        statistics.fmean(float(row["observer_top1"]) for row in run.messages), abs=1e-4
    )
