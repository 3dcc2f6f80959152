"""`sphinxnet run`: what it writes, sweeps, seeds, and what it refuses."""

import asyncio
import contextlib
import errno
import itertools
import os
import shutil
import statistics
from pathlib import Path

import pytest

from sphinxnet.lab.run import results
from sphinxnet.lab.run.ledger import Ledger
from sphinxnet.lab.sim.platform import Simulator
from support.pages import table_after

SIM = ("--on", "sim", "--out", "out")
FILES = ("summary.json", "messages.csv", "nodes.log", "radio.pcap", "timeline.csv", "nodes.csv")


def contents(run):
    return [(run.folder / name).read_bytes() for name in FILES]


def test_a_run_writes_its_results(user):
    output = user.succeeds("run", user.plan(), "--on", "SIM")
    run = user.result("results/plan-sim")
    assert {path.name for path in run.folder.iterdir()} == {*FILES, "report.html"}
    assert "0 of 40 s" in output.stderr and f"{run['offered']} acknowledged" in output.stderr
    assert "results/plan-sim/report.html" in output.stdout
    assert (run["version"], run["basis"], run["seed"], run["complete"]) == (1, "simulated", 1, True)
    assert run["settings"]["nodes"]["mixes"] == 4 and run["versions"]["sphinxnet"]

    log = (run.folder / "nodes.log").read_text()
    assert len(run.messages) == run["offered"] == log.count("message acknowledged") > 5
    latencies = []
    for row in run.messages:
        times = [float(row[f"{step}_s"]) for step in ("offered", "sent", "delivered", "finished")]
        assert times == sorted(times) and len(row["payload"]) == 32
        assert f"{row['recipient']} sphinx: message received: {row['payload']}\n" in log
        latencies.append(times[-1] - times[0])
    assert run["latency_s"]["median"] == pytest.approx(statistics.median(latencies), abs=0.001)


def test_the_same_seed_gives_the_same_bytes(simulate):
    tables = {"network": {"cover_s": 4}, "radio": {"frame_loss": 0.1}, "faults": {"dead_mixes": 1}}
    tables["nodes"] = {"clients": 2, "mixes": 12, "servers": 2}
    first, other, again = (contents(simulate(seed, **tables)) for seed in (1, 2, 1))
    assert first == again
    assert all(a != b for a, b in zip(first, other, strict=True))


def test_plain_udp_carries_the_same_traffic_in_frames_of_the_same_size(simulate):
    def offers(run):
        return [(row["sender"], row["recipient"], row["payload"]) for row in run.messages]

    sphinx = simulate()
    udp = simulate(traffic={"interval_s": 10, "duration_s": 40, "protocol": "udp"})
    assert offers(udp) == offers(sphinx)
    assert udp["acknowledged"] == udp["offered"] and udp["observer_top1"] is None
    assert udp["channel"]["frames"] == 2 * 4 * udp["offered"]


@pytest.mark.parametrize("protocol", ["sphinx", "udp"])
def test_a_radio_that_loses_everything(simulate, protocol):
    run = simulate(
        network={"tries": 3},
        radio={"frame_loss": 1},
        traffic={"interval_s": 10, "duration_s": 10, "protocol": protocol},
    )
    assert run["discarded"] == run["offered"] == run["retransmitted"] / 2 > 0
    assert run["latency_s"] == {} and run["observer_top1"] is None


def test_the_ledger_counts_what_must_never_happen():
    ledger = Ledger(lambda: 0)
    twice, undelivered = ledger.offer("a", "b", "one"), ledger.offer("a", "b", "two")
    for recipient, payload in (("b", "one"), ("b", "one"), ("c", "two"), ("b", "three")):
        ledger.delivered(recipient, payload)
    for message in (twice, twice, undelivered):
        ledger.finished(message, acknowledged=True)
    counts = results.counts([twice, undelivered], ledger.wrong_payloads)
    assert (counts["duplicates"], counts["wrong_payloads"]) == (1, 2)
    assert (counts["acknowledged_undelivered"], counts["extra_results"]) == (1, 1)


def test_a_sweep_runs_each_value_with_each_seed(user, simulate):
    plan = user.plan(sweep={"seeds": 2, "network.delay_ms": [0, 900]})
    user.succeeds("run", plan, *SIM, "--seed", 5)
    total = user.result()
    assert total["runs"] == [
        f"{point}_seed-{seed}" for point in ("01_delay_ms-0", "02_delay_ms-900") for seed in (5, 6)
    ]
    runs = [user.result(f"out/{name}") for name in total["runs"]]
    assert total["complete"] and total["acknowledged"] == sum(run["offered"] for run in runs)
    assert runs[3]["swept"] == {"network.delay_ms": 900}
    assert contents(runs[3])[1:] == contents(simulate(6, network={"delay_ms": 900}))[1:]

    rows = table_after("out", (total.folder / "report.html").read_text())
    assert [(row[""], row["runs"]) for row in rows] == [
        ("delay_ms = 0", "2"),
        ("delay_ms = 900", "2"),
    ]


def test_results_are_overwritten_only_with_force(user):
    user.succeeds("run", user.plan(), *SIM)
    before = contents(user.result())
    assert "has results already" in user.fails("run", "plan.toml", *SIM, "--seed", 2)
    assert contents(user.result()) == before
    user.succeeds("run", "plan.toml", *SIM, "--seed", 2, "--force")
    assert user.result()["seed"] == 2


def test_a_forced_sweep_that_ends_early_has_none_of_the_old_runs(user):
    sweep = {"seeds": 3}
    user.succeeds("run", user.plan(sweep=sweep), *SIM)
    blocked = user.folder / "out/01_seed-2/nodes.log"
    blocked.unlink()
    blocked.mkdir()
    plan = user.plan(sweep=sweep, network={"delay_ms": 0})
    assert "cannot run into out" in user.fails("run", plan, *SIM, "--force")
    assert user.result()["runs"] == ["01_seed-1"] and not user.result()["complete"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("missing.toml", *SIM), "cannot read missing.toml"),
        (("plan.toml", "--on", "sim", "--out", "plan.toml"), "cannot run into plan.toml"),
        (("plan.toml", *SIM, "--keep"), "--keep is only for --on iotlab"),
        (("plan.toml", "--on", "native"), "needs --firmware"),
        (("plan.toml", "--on", "native", "--firmware", "plan.toml"), "not a RIOT native image"),
    ],
)
def test_a_wrong_command_writes_nothing(user, arguments, cause):
    user.plan()
    assert cause in user.fails("run", *arguments)
    assert [path.name for path in user.folder.iterdir()] == ["plan.toml"]


def test_too_much_traffic_is_refused_before_the_first_run(user):
    plan = user.plan(traffic={"duration_s": 600}, sweep={"traffic.interval_s": [60, 0.001]})
    assert "about 1,800,000 messages" in user.fails("run", plan, *SIM)
    assert not (user.folder / "out").exists()


def test_decoys_count_towards_the_limit(user):
    nodes = {"clients": 18, "mixes": 9, "servers": 9}
    plan = user.plan(nodes=nodes, network={"preset": "private"}, traffic={"duration_s": 604_800})
    assert "about 7,257,600 packets" in user.fails("run", plan, *SIM)


def test_results_that_would_not_fit_the_disk_are_refused(user, monkeypatch):
    usage = shutil.disk_usage(user.folder)._replace(free=2_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    plan = user.plan(traffic={"duration_s": 3600}, sweep={"seeds": 10})
    assert "has 2 MB free" in user.fails("run", plan, *SIM)


@pytest.mark.parametrize("name", ["nodes.log", "radio.pcap", "timeline.csv"])
@pytest.mark.parametrize("protocol", ["sphinx", "udp"])
def test_a_disk_that_is_full_for_a_moment_fails_the_run(user, monkeypatch, name, protocol):
    real_open, writes = Path.open, itertools.count()

    def open_with_one_failure(path, mode="r", *arguments, **options):
        file = real_open(path, mode, *arguments, **options)
        if path.name != name or "w" not in mode:
            return file

        def write(data):
            if next(writes) == 25:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return type(file).write(file, data)

        file.write = write
        return file

    monkeypatch.setattr(Path, "open", open_with_one_failure)
    plan = user.plan(traffic={"interval_s": 10, "duration_s": 60, "protocol": protocol})
    assert "No space left on device" in user.fails("run", plan, *SIM)
    run = user.result()
    assert not run["complete"] and "No space left" in run["runner_fault"]
    assert not run["discarded"] and not run["failed_nodes"]
    assert "the runner failed" in (run.folder / "report.html").read_text()


def test_an_error_in_a_callback_of_the_channel_fails_the_run(simulate, monkeypatch, tmp_path):
    monkeypatch.setattr("sphinxnet.radio.links.Links.carries", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        simulate()
    assert '"complete": false' in (tmp_path / "run-0/summary.json").read_text()


def test_more_dishonest_nodes_than_there_are(user):
    plan = user.plan(faults={"dishonest_mixes": 5})
    assert "dishonest_mixes = 5, but the network has 4" in user.fails("run", plan, *SIM)


class Mortal(Simulator):
    """A node dies in the middle of the traffic."""

    def __init__(self, victim):
        self._victim = victim

    @contextlib.asynccontextmanager
    async def deploy(self, run):
        async def strike():
            await asyncio.sleep(20)
            await deployment.kill(self._victim)

        async with super().deploy(run) as deployment, asyncio.TaskGroup() as group:
            group.create_task(strike())
            yield deployment


@pytest.mark.parametrize("protocol", ["sphinx", "udp"])
@pytest.mark.parametrize(
    ("victim", "outcome"), [("client-1", "refused"), ("server-1", "discarded")]
)
def test_a_run_survives_a_node_that_dies(simulate, victim, outcome, protocol):
    traffic = {"interval_s": 10, "duration_s": 60, "protocol": protocol}
    run = simulate(testbed=Mortal(victim), network={"tries": 2}, traffic=traffic)
    assert run["complete"] and run["failed_nodes"] == {victim: f"{victim} has been switched off"}
    outcomes = {
        (victim in (row["sender"], row["recipient"]), row["outcome"])
        for row in run.messages
        if float(row["offered_s"]) > 20
    }
    assert outcomes == {(True, outcome), (False, "acknowledged")}


def test_periodic_traffic_has_even_gaps_and_a_client_can_keep_to_one_server(simulate):
    run = simulate(
        traffic={"interval_s": 5, "duration_s": 30, "periodic": True, "one_server": True}
    )
    rows = [row for row in run.messages if row["sender"] == "client-2"]
    times = [float(row["offered_s"]) for row in rows]
    assert [time - times[0] for time in times] == pytest.approx(range(0, 30, 5), abs=0.01)
    assert {row["recipient"] for row in rows} == {"server-2"}
