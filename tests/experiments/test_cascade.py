"""A continuous cascade on the simulated radio, and its observer."""

import pytest

CASCADE = {"routing": "cascade"}
NODES = {"clients": 4, "mixes": 2, "servers": 1}
PERIOD_S = 14


def run(simulate, periods, nodes=NODES, every=2, network=None, **tables):
    traffic = {"interval_s": every * PERIOD_S, "duration_s": periods * PERIOD_S}
    tables |= {"traffic": traffic | tables.get("traffic", {})}
    return simulate(nodes=nodes, network=CASCADE | (network or {}), **tables)


def test_on_a_bad_radio_all_arrives_once_and_the_observer_only_guesses(simulate):
    result = run(
        *(simulate, 16),
        radio={"frame_loss": 0.2, "mac_retries": 0},
        faults={"dishonest_mixes": 1, "dishonest_servers": 1},
    )
    assert result["parameters"]["epoch_s"] == PERIOD_S
    assert result["offered"] == result["acknowledged"] > 20
    assert (result["duplicates"], result["not_joined"]) == (0, [])
    assert result["delivery_s"]["median"] < result["latency_s"]["median"]
    assert result["observer_top1"] == result["observer_stream_top1_max"] == 1 / 4


def test_with_every_mix_the_observer_names_every_sender(simulate):
    assert run(simulate, 5, faults={"dishonest_mixes": 2})["observer_top1"] == 1


@pytest.mark.parametrize(
    ("group", "reboots", "best"), [(2, False, 1 / 2), (2, True, 1 / 2), (1, False, 1)]
)
def test_absences_name_a_stream_only_without_groups(simulate, group, reboots, best):
    faults = {"outage_s": 30, "outage_every_s": 200, "reboots": reboots}
    network = {"group": group}
    result = run(simulate, 16, network=network, faults=faults, traffic={"periodic": True})
    assert result["observer_stream_top1_max"] == best
    assert result["duplicates"] == 0


def test_a_server_that_reboots_before_it_has_replied_delivers_nothing_twice(simulate):
    faults = {"down": "server-1", "down_from_s": 36, "down_s": 1}
    result = run(simulate, 5, every=1, network={"answer_ms": 9000}, faults=faults)
    assert result["counters"]["copies"] > 0 == result["duplicates"]
    assert result["offered"] == result["acknowledged"]


def test_a_spare_replaces_a_dead_mix_over_the_air(simulate):
    nodes = NODES | {"clients": 2, "mixes": 3}
    faults = {"dead_mixes": 1, "update_s": 1}
    result = run(simulate, 14, nodes, network={"refresh_s": 10}, faults=faults)
    assert result["dead_nodes"] == ["mix-2"]
    assert result["offered"] == result["acknowledged"] > 0


@pytest.mark.slow
def test_crystals_that_drift_apart_by_many_phases_change_nothing(simulate):
    """In this run they would part by up to 3 s, as crystals of 20 ppm do in a day."""
    nodes, radio = NODES | {"clients": 2}, {"drift_ppm": 1000}
    result = run(simulate, 110, nodes, every=4, network={"skew_s": 1}, radio=radio)
    assert result["offered"] == result["acknowledged"] > 0


@pytest.mark.slow
@pytest.mark.parametrize("loss", [0, 0.1, 0.2])
@pytest.mark.parametrize(
    ("clients", "period_s", "latency_s"), [(2, 11, 12), (18, 35, 40), (60, 98, 110)]
)
def test_the_default_plan_meets_its_targets(simulate, clients, period_s, latency_s, loss):
    result = simulate(
        nodes=NODES | {"clients": clients},
        network=CASCADE,
        radio={"frame_loss": loss, "mac_retries": 0},
        traffic={"interval_s": 4 * period_s, "duration_s": 1600 // clients * period_s},
    )
    assert result["offered"] == result["acknowledged"]
    assert result["delivery_s"]["median"] <= latency_s
    assert result["observer_top1"] == pytest.approx(1 / clients, rel=0.2)
