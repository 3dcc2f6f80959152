"""Short simulated runs of what docs/reference/experiments.md measures at length."""

import pytest

from sphinxnet.lab.observer.inference import Inference
from sphinxnet.lab.sim.loop import VirtualLoop

STUDY = {"clients": 18, "mixes": 36, "servers": 9}
FEW_MIXES = {"clients": 18, "mixes": 9, "servers": 9}


def traffic(duration_s):
    return {"interval_s": 60, "duration_s": duration_s}


def assert_sound(run):
    """Whatever is lost, each accepted message has one result, and that is true."""
    assert run["complete"] and not run["failed_nodes"]
    assert run["offered"] == run["refused"] + run["acknowledged"] + run["discarded"]
    for count in ("duplicates", "wrong_payloads", "acknowledged_undelivered", "extra_results"):
        assert run[count] == 0, count


@pytest.mark.parametrize(
    ("nodes", "duration_s"), [(STUDY, 400), ({"mesh": 60}, 120)], ids=["18/36/9", "mesh"]
)
def test_nothing_is_lost_on_a_bad_radio(simulate, nodes, duration_s):
    radio = {"frame_loss": 0.1, "mac_retries": 0}
    run = simulate(nodes=nodes, radio=radio, traffic=traffic(duration_s))
    assert_sound(run)
    assert run["acknowledged"] == run["offered"] > 100
    assert run["channel"]["lost"] > 0.08 * run["channel"]["frames"]


def test_without_receipts_and_retries_that_radio_loses_most(simulate):
    run = simulate(
        nodes=STUDY,
        network={"link_tries": 1, "tries": 1},
        radio={"frame_loss": 0.1, "mac_retries": 0},
        traffic=traffic(200),
    )
    assert_sound(run)
    assert run["acknowledged"] < 0.2 * run["offered"]


def test_messages_get_round_dead_mixes(simulate):
    run = simulate(nodes=STUDY, faults={"dead_mixes": 4}, traffic=traffic(400))
    assert_sound(run)
    assert len(run["dead_nodes"]) == 4 and run["drops"]["no_receipt"] > 0
    assert run["acknowledged"] >= 0.97 * run["offered"] > 100


def test_overload_is_refused_and_passes(simulate):
    run = simulate(nodes=STUDY, traffic=traffic(300) | {"burst_s": 8, "burst_interval_s": 0.6})
    assert_sound(run)
    assert list(run["refusals"]) == [
        "too many messages in flight: wait for the next round, or a result"
    ]
    late = [row for row in run.messages if float(row["offered_s"]) > 200]
    assert {(row["outcome"], row["transmissions"]) for row in late} == {("acknowledged", "1")}


def test_with_no_delay_and_no_cover_the_observer_names_the_senders(simulate):
    run = simulate(nodes=STUDY, network={"delay_ms": 0}, traffic=traffic(400))
    assert run["observer_top1"] >= 0.95 and run["delivered"] > 100


def test_delay_and_cover_hide_the_senders(simulate):
    run = simulate(nodes=FEW_MIXES, network={"preset": "private"}, traffic=traffic(300))
    assert_sound(run)
    assert run["acknowledged"] == run["offered"] > 80
    assert run["settings"]["radio"]["board"] == "iotlab-m3"
    assert run["observer_entropy_bits"] >= 3.4
    # the 12 % of a long run, and two standard errors of so few messages
    assert run["observer_top1"] <= 0.12 + 2 * (0.12 * 0.88 / run["delivered"]) ** 0.5


def test_work_grows_with_the_traffic_and_not_with_the_nodes(simulate, monkeypatch):
    """Counted: the event loop's timers, and the pairs of packets that the observer weighs."""
    work = {}
    call_at, propagate = VirtualLoop.call_at, Inference.beliefs

    def counting_call_at(*arguments, **options):
        work["timers"] += 1
        return call_at(*arguments, **options)

    def counting_propagate(inference):
        work["pairs"] += sum((block.density > 0).sum() for block in inference._blocks)
        return propagate(inference)

    def work_a_message(scale):
        work.update(timers=0, pairs=0)
        nodes = {role: scale * count for role, count in STUDY.items()}
        run = simulate(nodes=nodes, traffic={"interval_s": 60 * scale, "duration_s": 200})
        assert run["acknowledged"] == run["offered"]
        return {name: count / run["offered"] for name, count in work.items()}

    monkeypatch.setattr(VirtualLoop, "call_at", counting_call_at)
    monkeypatch.setattr(Inference, "beliefs", counting_propagate)
    small, large = work_a_message(1), work_a_message(10)
    assert 0 < large["timers"] < 1.5 * small["timers"]
    assert 0 < large["pairs"] < 1.5 * small["pairs"]


@pytest.mark.parametrize(
    ("interval_s", "duration_s"),
    [(1, 120), *(pytest.param(gap, 600, marks=pytest.mark.slow) for gap in (3.5, 1))],
)
def test_a_crowded_channel_keeps_its_throughput(simulate, interval_s, duration_s):
    """It carries about 1.9 messages a second, and is offered 5 or 18."""
    run = simulate(nodes=STUDY, traffic={"interval_s": interval_s, "duration_s": duration_s})
    assert_sound(run)
    assert run["refused"] > run["acknowledged"] and run["discarded"] == 0
    finished = [float(row["finished_s"]) for row in run.messages if row["finished_s"]]
    steady = sum(duration_s / 2 < time <= duration_s for time in finished) / (duration_s / 2)
    assert steady > (0.85 if duration_s > 120 else 0.6) * 1.9


def test_a_fifth_of_all_frames_may_be_lost(simulate):
    run = simulate(nodes=STUDY, radio={"frame_loss": 0.2, "mac_retries": 0}, traffic=traffic(150))
    assert run["parameters"]["link_tries"] == 12
    assert run["acknowledged"] == run["offered"] > 30


def test_a_new_directory_takes_the_dead_mixes_out(simulate):
    run = simulate(
        nodes={"clients": 4, "mixes": 9, "servers": 1, "clocks": 1},
        network={"refresh_s": 20},
        traffic={"interval_s": 20, "duration_s": 300},
        faults={"dead_mixes": 2, "update_s": 60},
    )
    before, after = (
        {int(row["transmissions"]) for row in run.messages if start < float(row["offered_s"]) < end}
        for start, end in ((0, 100), (130, 300))
    )
    assert max(before) > 1 and after == {1}
