"""keygen's warnings, and whether the simulator bears them out."""

import re

import pytest

NODES = {"clients": 18, "mixes": 9, "servers": 9}


@pytest.fixture
def advice(user):
    def advice(*options, interval_s=60, **tables):
        plan = user.plan(**{"nodes": NODES, "traffic": {"interval_s": interval_s}} | tables)
        return user.succeeds("keygen", plan, "--out", "keys", *options).stderr.splitlines()

    return advice


def test_a_sound_plan_gets_none(advice):
    assert advice(network={"delay_ms": 5000, "cover_s": 15}) == []


def test_empty_mixes(advice):
    (warning,) = advice()
    assert warning.startswith("Warning: a mix holds 0.1 packets")  # 18 / 60 s * 6 / 9 * 0.5 s


def test_fewer_slots_than_messages(advice):
    (warning,) = advice(network={"delay_ms": 5000, "cover_s": 15}, interval_s=10)
    assert "a slot every 15 s but a message every 10 s" in warning


def test_tables_that_are_too_small_for_the_board(advice):
    pool, tags = advice(network={"delay_ms": 5000, "cover_s": 15}, radio={"board": "samr21-xpro"})
    assert "packets in its pool, and samr21-xpro has 6" in pool
    assert "replay tags in an epoch, and samr21-xpro has 128" in tags


def test_nodes_on_loopback_have_no_channel_or_board(advice):
    tables = {"network": {"delay_ms": 5000}, "interval_s": 1}
    assert len(advice(**tables)) == 3
    assert advice("--base-port", 40000, "--force", **tables) == []


def test_the_estimated_airtime_is_what_the_simulator_needs(advice, simulate):
    (warning,) = [line for line in advice(interval_s=6) if "of one channel" in line]
    share_a_message = int(re.search(r"needs (\d+)%", warning)[1]) / 100 / (18 / 6)
    run = simulate(nodes=NODES, traffic={"interval_s": 60, "duration_s": 300})
    airtime_s = run["channel"]["airtime_us"] / 1e6
    assert airtime_s / run["offered"] == pytest.approx(share_a_message, rel=0.1)
