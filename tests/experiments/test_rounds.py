"""Networks of rounds in the simulator, and the model against it."""

import csv
import math

import pytest

from sphinxnet.lab.sim import long_run
from sphinxnet.model import mac
from sphinxnet.model.plan import Plan
from sphinxnet.radio import pcap

NODES = {"clients": 6, "mixes": 3, "servers": 1}


def tables(rounds=6, nodes=NODES, network=(), radio=(), **faults):
    return {
        "nodes": nodes,
        "network": {"round_s": 60, "group": 10, **dict(network)},
        "traffic": {"periodic": True, "size": 24, "duration_s": 60 * rounds},
        "radio": {"board": "nrf52840dk", **dict(radio)},
        "faults": faults,
    }


def rounds_of(run):
    return (run["end_s"] - run["traffic_start_s"]) / 60


def all_once(run):
    return run["delivered"] == run["offered"] > 0 and not run["duplicates"] + run["extra_results"]


def sensors(run):
    with (run.folder / "nodes.csv").open(newline="") as file:
        return [row for row in csv.DictReader(file) if row["roles"] == "client"]


@pytest.fixture
def model(tmp_path):
    return lambda **tables: long_run.run(Plan.parse(tables), 1, tmp_path / "model", None, {})


def test_a_round_costs_a_sensor_one_exchange_of_five_frames(simulate):
    run = simulate(**tables(dishonest_mixes=2))
    assert run["acknowledged"] == run["offered"] == 36 and not run["not_joined"]
    assert run["channel"]["frames"] == 5 * 6 * rounds_of(run) and not run["drops"]
    assert {int(row["frames"]) for row in sensors(run)} == {3 * rounds_of(run)}
    assert run["latency_s"]["max"] == pytest.approx(120, abs=0.1) and run["on_time"] == 1
    assert run["starting_rounds"] <= 6 and run["observer_alike_min"] == 6
    # the frames and their ACKs alone take 21 ms
    assert 0.021 / 60 < run["radio_on_share"] < 0.0012 and 3.16 < run["client_current_ua"] < 15

    assert run["observer_top1"] == run["observer_linked_top1"]["5"] == round(1 / 6, 4)
    assert run["observer_entropy_bits"] == round(math.log2(6), 4)
    assert run["observer_linked_top1"]["20"] is None and run["observer_order_top1"] < 0.5
    assert {row["observer_top1"] for row in run.messages} == {"0.1667"}


def test_with_all_mixes_the_observer_follows_every_message(simulate):
    run = simulate(**tables(dishonest_mixes=3))
    assert run["observer_top1"] == run["observer_linked_top1"]["5"] == 1
    assert run["observer_entropy_bits"] == 0


def test_each_gateway_has_a_channel_of_its_own(simulate):
    run = simulate(**tables(2, NODES | {"gateways": 2}))
    first, second = (
        {mac.parse(frame).source[-1] for _, frame in pcap.read(run.folder / name)}
        for name in ("radio.pcap", "radio-2.pcap")
    )
    assert (first, second) == ({1, 2, 3, 11}, {4, 5, 6, 12})
    assert run["acknowledged"] == 12 and run["observer_top1"] == round(1 / 6, 4)


def test_the_same_seed_gives_the_same_bytes(simulate):
    runs = [simulate(**tables(2, radio={"frame_loss": 0.2})) for _ in range(2)]
    for name in ("summary.json", "radio.pcap", "nodes.log"):
        assert (runs[0].folder / name).read_bytes() == (runs[1].folder / name).read_bytes()


def test_a_sensor_with_a_poor_clock_follows_the_gateways(simulate):
    def spread_s(drift_ppm):
        run = simulate(**tables(4, radio={"drift_ppm": drift_ppm}))
        assert run["acknowledged"] == run["offered"]
        results = [float(row["finished_s"]) % 60 for row in run.messages]
        return max(min(seconds, 60 - seconds) for seconds in results)

    assert spread_s(0) < 0.05 < spread_s(5000) < 0.3


def test_a_restart_of_the_router_costs_no_message(simulate):
    run = simulate(**tables(3, router_restart_s=66.5))  # as the first sensor has its turn
    assert run["counters"]["resent"] and run["acknowledged"] == run["offered"]


def test_without_a_gateway_a_sensor_rests_and_its_ring_keeps_the_newest(simulate, model):
    plan = tables(90, NODES | {"clients": 2}, gateway_gone_s=4200)
    run, modelled = simulate(**plan), model(**plan)
    assert run["client_current_ua"] < 40 and not run["without_result"]
    fates = [row["deliveries"] for row in run.messages if row["sender"] == "client-1"]
    assert fates == sorted(fates) and 70 - 2048 // 35 <= fates.count("0") <= 20
    assert modelled["delivered"] == pytest.approx(run["delivered"], abs=8)
    assert modelled["radio_on_share"] == pytest.approx(run["radio_on_share"], rel=0.25)


@pytest.mark.parametrize(
    "down", ["mix-1", "mix-3", "server-1", "gateway-1", "mix-2/mix-1", "client-2/radio"]
)
def test_an_outage_only_delays_messages(simulate, down):
    run = simulate(**tables(8, NODES | {"clients": 3}, down=down, down_from_s=90, down_s=240))
    assert all_once(run) and 0 < run["on_time"] < 0.6 and run["observer_alike_min"] == 3
    assert not run["without_result"] and not run["failed_nodes"]


def test_a_sensors_restart_costs_its_group_alike_and_no_other(simulate):
    plan = tables(8, network={"group": 3}, down="client-1", down_from_s=90, down_s=120)
    run = simulate(**plan)
    lost = {row["sender"] for row in run.messages if row["deliveries"] == "0"}
    assert lost == {"client-1", "client-2", "client-3"} and run["observer_alike_min"] == 3


def test_sensors_go_over_to_the_gateway_that_is_left(simulate):
    plan = tables(8, NODES | {"gateways": 2}, radio={"gateways_a_channel": 2})
    for gone in ("gateway-1", "gateway-2"):
        run = simulate(**plan | {"faults": {"down": f"{gone}/radio", "down_s": 86_400}})
        assert all_once(run) and run["channels"] == 1


def test_a_sensor_that_spoils_its_sum_costs_only_its_group(simulate):
    run = simulate(**tables(12, NODES | {"clients": 8}, {"group": 2}, spoiling_sensors=1))
    ((spoiler, group),) = run["spoilers"].items()
    assert list(run["shut_out"]) == [str(group)]
    lost = {row["sender"] for row in run.messages if row["deliveries"] == "0"}
    assert spoiler in lost and len(lost) == 2


def test_new_routes_cost_no_message(simulate):
    run = simulate(**tables(8, update_s=60))
    assert run["counters"]["directories_taken"] >= 6 and all_once(run) and run["on_time"] == 1


def test_events_between_ticks_share_packets(simulate):
    run = simulate(**tables() | {"traffic": {"size": 24, "interval_s": 30, "duration_s": 360}})
    assert all_once(run) and run["offered"] > run["counters"]["transmitted"] / 2 > 20
    assert run["observer_top1"] == run["observer_stream_top1_max"] == round(1 / 6, 4)


def test_a_dead_mix_stops_the_network(simulate):
    run = simulate(**tables(2, dead_mixes=1))
    assert run["without_result"] == run["offered"] == 12 and run["observer_top1"] is None


def test_a_radio_that_loses_everything(simulate):
    run = simulate(**tables(1, radio={"frame_loss": 1}))
    assert len(run["not_joined"]) == run["refused"] == 6 and run["complete"]


@pytest.mark.parametrize(("group", "best"), [(1, 1), (3, 0.3333)])
def test_outages_name_a_stream_unless_it_is_in_a_group(simulate, model, group, best):
    network = {"group": group, "min_batch": 3}
    plan = tables(25, network=network, dishonest_mixes=2, outage_s=240, outage_every_s=1500)
    full, modelled = simulate(**plan), model(**plan)
    assert full["observer_stream_top1_max"] == modelled["observer_stream_top1_max"] == best
    assert full["observer_alike_min"] == group and all_once(full) == (group > 1)
    for key in ("delivered", "on_time"):
        assert modelled[key] == pytest.approx(full[key], rel=0.15)


@pytest.mark.parametrize(
    ("radio", "within"),
    [({}, 0.03), ({"board": "iotlab-m3"}, 0.03), ({"frame_loss": 0.1, "mac_retries": 0}, 0.25)],
)
def test_the_model_agrees_with_the_simulator(simulate, model, radio, within):
    plan = tables(25 if "frame_loss" in radio else 6, radio=radio)
    full, modelled = simulate(**plan), model(**plan)
    assert modelled["acknowledged"] == full["acknowledged"] == full["offered"]
    for key in ("radio_on_share", "client_current_ua", "observer_top1"):
        assert modelled[key] == pytest.approx(full[key], rel=within)
    frames = full["channel"]["frames"] / rounds_of(full)
    assert modelled["channel"]["frames"] / rounds_of(modelled) == pytest.approx(frames, rel=within)


def test_the_model_from_the_command_line(user):
    user.succeeds(
        "run", user.plan(**tables(200), sweep={"seeds": 2}), "--on", "model", "--out", "out"
    )
    assert user.result()["acknowledged"] == 2 * 6 * 200
    assert user.result()["observer_linked_top1"]["100"] == round(1 / 6, 4)
    assert "model without cryptography" in (user.folder / "out/report.html").read_text()


@pytest.mark.parametrize(
    ("plan", "where", "cause"),
    [
        ({}, "model", "is for networks of rounds"),
        (tables(radio={"hidden": 0.1}), "model", "cannot have radio.hidden"),
        (tables(30_000_000 // 6, NODES | {"clients": 200}), "model", "1,000,000,000 uploads"),
        (tables(200_000), "sim", "or use --on model"),
        (tables(1000, network={"key_period_s": 60}), "sim", "a directory has 400"),
        ({"faults": {"gateway_gone_s": 1}}, "sim", "cannot have faults.gateway_gone_s"),
        (tables(down="mix-1/mix-3"), "sim", "is no node and no link"),
        (tables(down="mix-1"), "model", "cannot have faults.down"),
        (tables(spoiling_sensors=7), "sim", "but the network has 6"),
        (tables() | {"traffic": {"protocol": "udp"}}, "sim", "no plain UDP"),
    ],
)
def test_what_cannot_run_is_refused(user, plan, where, cause):
    assert cause in user.fails("run", user.plan(**plan), "--on", where, "--out", "out")
    assert not (user.folder / "out").exists()
