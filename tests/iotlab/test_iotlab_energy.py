"""Consumption files, the energy figures, and `sphinx bench`."""

import asyncio
import time
from types import SimpleNamespace

import numpy as np
import pytest

from sphinxnet.iotlab import energy, oml
from sphinxnet.iotlab.energy import Window
from sphinxnet.iotlab.meter import sampling
from sphinxnet.lab.run.traffic import Offer
from sphinxnet.model.errors import SphinxnetError
from support.iotlab.board import IDLE_W, OML_HEADER, TRANSMISSION_J
from support.iotlab.plans import assert_nothing_lost
from support.pages import table_after

ENERGY = {"energy": True, "idle_s": 1}
NO_TRAFFIC = {"duration_s": 0.01, "interval_s": 1000}
ROWS = "0.1\t1\t1\t1000\t250000\t0.05\t3.3\t0.015\n0.2\t1\t2\t1001\t7\t0.06\t3.3\t0.018\n"
FILE = OML_HEADER.format(name="m3-1") + ROWS


@pytest.mark.parametrize(
    "text",
    [
        FILE,
        FILE.replace("\n", "\r\n"),
        FILE + "0.3\t1\t3\t1002\t0\t0.0",
        FILE + "0.3\t0\t1\t.\tkey\tvalue\n\n",
        FILE + "0.3\t1\t3\t1002\t0\tnan\t3.3\t0.018\n",
    ],
    ids=["plain", "crlf", "still growing", "metadata", "not measured"],
)
def test_reads_oml(text):
    samples = oml.parse(text.encode())
    assert samples.unix_s.tolist() == [1000.25, 1001.000007]
    assert samples.watts.tolist() == [0.05, 0.06]


def test_columns_come_from_the_schema():
    swapped = FILE.replace("power:double voltage:double", "voltage:double power:double")
    assert oml.parse(swapped.encode()).watts.tolist() == [3.3, 3.3]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        (ROWS, "has no consumption schema"),
        (FILE.replace("power:", "other:"), "has no column power"),
        (FILE.replace("0.06", "0.0x"), "is damaged in line 11"),
        (FILE + "0.3\t1\t3\n", "is damaged in line 12"),
    ],
)
def test_refuses_bad_oml(text, cause):
    with pytest.raises(SphinxnetError, match=cause):
        oml.parse(text.encode())


def steps(idle_w, traffic_w, noise=0):
    """Ten samples a second: idle until 10 s, then a set-up that must not count, then traffic."""
    seconds = np.arange(1200) / 10
    watts = np.select([seconds < 10, seconds < 20], [idle_w, 9], traffic_w)
    return oml.Samples(seconds, watts + noise)


IDLE, TRAFFIC = Window(0, 10), Window(20, 120)


def test_energy_above_idle():
    roles = {"c": "client", "m1": "mix", "m2": "mix", "m3": "mix"}
    samples = {"c": steps(0.05, 0.051), "m1": steps(0.04, 0.042), "m2": steps(0.06, 0.064)}
    figures = energy.account(roles, samples, IDLE, TRAFFIC, messages=20)

    # 1 mW for 100 s, and a mean of 3 mW on each of three mixes, over 20 messages
    assert figures["roles"]["client"]["mj_per_message"] == 5
    mix = figures["roles"]["mix"]
    assert (mix["nodes"], mix["measured_nodes"], mix["idle_mw"]) == (3, 2, 50)
    assert (mix["above_idle_mj"], mix["mj_per_message"]) == (900, 45)
    assert figures["mj_per_message"] == 50
    assert figures["power_mw"]["mix"][::119] == [50, 53]


def test_no_total_without_every_role_or_any_message():
    samples = {"c": steps(0.05, 0.051)}
    for roles, messages in (({"c": "client", "m": "mix"}, 1), ({"c": "client"}, 0)):
        assert energy.account(roles, samples, IDLE, TRAFFIC, messages)["mj_per_message"] is None


def test_the_stated_error_is_the_scatter_of_repeated_runs():
    source, roles = np.random.default_rng(1), {"a": "mix", "b": "mix"}
    runs = [
        energy._role(
            [steps(0.05, 0.05, source.normal(0, 0.001, 1200)) for _ in roles], 2, IDLE, TRAFFIC, 10
        )
        for _ in range(400)
    ]
    scatter = np.std([run["mj_per_message"] for run in runs])
    assert np.mean([run["error_mj"] for run in runs]) == pytest.approx(scatter, rel=0.1)


def test_a_file_must_cover_the_window():
    samples = steps(0.05, 0.05)
    assert energy.covers(samples, TRAFFIC, 0.1)
    assert not energy.covers(samples, Window(40, 140), 0.1)


def test_long_runs_average_more():
    assert sampling(600) == (4, 0.065952)
    assert sampling(86_400)[0] == 512


@pytest.mark.parametrize("via", ["ssh", "direct"])
def test_a_run_measures_what_the_stand_in_spends(lab, user, plots, monkeypatch, via):
    offers = [Offer(0.2, "server-1", f"message-{n}") for n in range(3)]
    monkeypatch.setattr("sphinxnet.lab.run.conduct.offers", lambda *_: offers)

    def hears(line):  # so that the last transmission's sample is complete before the end
        time.sleep(0.04 * (line == "sphinx stats"))
        return line

    for board in lab.boards:
        board.hears = hears
    summary = user.succeeds("--via", via, iotlab=ENERGY, traffic={"duration_s": 1})

    assert_nothing_lost(summary)
    figures, nodes = summary["energy"], summary["iotlab"]["nodes"]
    client = next(board for board in lab.boards if board.address == nodes["client-1"])
    assert figures["roles"]["client"]["idle_mw"] == pytest.approx(1000 * IDLE_W + client.number)
    spent_mj = 1000 * TRANSMISSION_J * sum(len(board.transmissions) for board in lab.boards)
    assert figures["mj_per_message"] == pytest.approx(spent_mj / 3, rel=0.15)
    assert sorted(path.stem for path in (user.out / "consumption").iterdir()) == sorted(nodes)
    assert not lab.rest.profiles and not summary["iotlab"]["warnings"]

    rows = {row["role"]: row for row in table_after("Power and energy by role", user.report())}
    assert list(rows) == ["client", "mix", "server", "all"]
    assert rows["mix"]["nodes measured"] == "2 of 2"
    assert float(rows["all"]["mJ a message"]) == pytest.approx(figures["mj_per_message"], abs=0.01)
    assert {"energy", "power"} <= {path.stem for path in (user.out / "plots").iterdir()}


def test_a_node_with_no_meter_is_named(lab, user):
    user.patience["flush_s"] = 0.1
    lab.boards[0].fails.add("monitoring")
    summary = user.succeeds(iotlab=ENERGY, nodes={"mesh": 4})
    first, second = summary["iotlab"]["warnings"]
    assert first == "no consumption profile on m3-1"
    assert "1 of 4 nodes" in second and "(m3-1) in ~/.iot-lab/4711/consumption is missing" in second
    assert summary["energy"]["roles"]["client+mix+server"]["measured_nodes"] == 3
    assert first in user.report()


def test_energy_is_kept_when_the_experiment_is_stopped(lab, user):
    async def stop(_):
        await asyncio.sleep(1)
        await lab.rest.stop(lab.rest.experiments[4711])

    lab.once("message acknowledged", stop)
    assert "stopped from outside" in user.fails(iotlab=ENERGY, traffic={"duration_s": 600})
    assert user.summary()["energy"]["mj_per_message"] > 0


def test_bench_beside_its_estimates(lab, user, monkeypatch):
    """One node runs the real command, which takes seconds. Two answer by rote, and one refuses."""

    def by_rote(board, *lines):
        def hears(line):
            if line != "sphinx bench":
                return line
            for answer in lines:
                board.print(f"sphinx: {answer}")
            return None

        board.hears = hears

    by_rote(lab.boards[1], "bench: forward runs=3 us=60000.5", "bench: done")
    by_rote(lab.boards[2], "bench: forward runs=3 us=70000.0", "bench: done")
    by_rote(lab.boards[3], "error: no room")
    report = SimpleNamespace(costs={"forward": None}, milliseconds={"forward": 55.5}.get)
    monkeypatch.setattr("sphinxnet.bench.firmware.measure", lambda _: report)
    summary = user.succeeds(iotlab={"bench": True}, traffic=NO_TRAFFIC)

    forward, create = summary["bench"]["forward"], summary["bench"]["create mixes=2"]
    assert (forward["boards"], forward["max_ms"], forward["estimated_ms"]) == (3, 70, 55.5)
    assert forward["min_ms"] < forward["measured_ms"] == 60.0005
    assert create["measured_ms"] > 0 and create["estimated_ms"] is None
    (warning,) = summary["iotlab"]["warnings"]
    assert "failed on 1 nodes" in warning and "no room" in warning

    rows = {row["operation"]: row for row in table_after("Time for each operation", user.report())}
    assert list(rows["forward"].values())[-3:] == ["60.001", "55.500", "1.08"]
    assert rows["create mixes=2"]["estimated (ms)"] == ""
