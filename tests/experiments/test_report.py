"""`sphinxnet report`."""

import base64
import html
import json
import re
import shutil
from pathlib import Path

import pytest

from sphinxnet.lab.report import cases, compared, curves, single, verdict
from support.pages import figures, table_after

BAD_RADIO = {"network": {"link_tries": 1, "tries": 2}, "radio": {"frame_loss": 0.35}}


def rewrite(run, **changes):
    (run.folder / "summary.json").write_text(json.dumps(run | changes))


def test_a_comparison_has_each_runs_figures_and_plots(user, plots, simulate):
    runs = [simulate(), simulate(**BAD_RADIO)]
    user.succeeds("report", "run-0", "run-1", "--out", "both")
    page = (user.folder / "both/report.html").read_text()
    for row, run in zip(table_after("run-0, run-1", page), runs, strict=True):
        assert row[""] == run.folder.name and "on" not in row
        for key in ("offered", "acknowledged", "discarded", "retransmitted"):
            assert int(row[key]) == run[key]
        assert float(row["median s to the result"]) == pytest.approx(
            run["latency_s"]["median"], abs=0.01
        )
        assert row["observer is right"] == f"{run['observer_top1']:.1%}"

    drawn = {path.stem: path.read_bytes() for path in (user.folder / "both/plots").iterdir()}
    assert drawn.keys() >= {"outcomes", "timeline", "latency", "losses", "channel", "anonymity"}
    images = set(drawn.values())
    sources = re.findall(r'(?:src|href)="(.*?)"', page)
    assert {base64.b64decode(s.removeprefix("data:image/png;base64,")) for s in sources} == images
    assert all(image.startswith(b"\x89PNG") for image in images) and "simulated" in page


def test_the_bars_have_the_runs_shares(simulate):
    run = simulate(**BAD_RADIO)
    (axes,) = compared.outcomes(cases.load([run.folder])).axes
    counts = [bar.get_width() * run["offered"] / 100 for bar in axes.patches]
    again = run["acknowledged"] - run["acknowledged_at_first_try"]
    assert again > 0 and run["discarded"] > 0
    assert counts == pytest.approx([run["acknowledged"] - again, again, run["discarded"], 0, 0])


def test_the_plots_of_one_run_add_up_to_its_summary(simulate):
    run = simulate(**BAD_RADIO)
    case = cases.load([run.folder])
    traffic, channel, *_ = curves.over_time(case).axes

    def area(steps):
        values, edges, _ = steps.get_data()
        return (values * (edges[1:] - edges[:-1])).sum()

    unit_s = 60 if "minutes" in curves.over_time(case).axes[-1].get_xlabel() else 1
    for steps in traffic.patches:
        assert area(steps) * unit_s / 60 == pytest.approx(run[steps.get_label()])
    airtime_us = area(channel.patches[0]) * unit_s * 1e4
    assert airtime_us == pytest.approx(run["channel"]["airtime_us"], rel=0.01)
    (histogram,) = single.latency(case).axes
    assert sum(bar.get_height() for bar in histogram.patches) == run["acknowledged"]


def test_results_of_the_first_release_open(user, plots):
    shutil.copytree(Path(__file__).parents[1] / "fixtures/results-0.1", "old")
    user.succeeds("report", "old")
    rows = table_after("old", Path("old/report.html").read_text())
    assert [row[""] for row in rows] == ["frame_loss = 0.0", "frame_loss = 0.3"]
    assert sum(int(row["acknowledged"]) for row in rows) == user.result("old")["acknowledged"] > 0
    user.succeeds("report", "old/01_frame_loss-0.0_seed-1")


def test_a_run_with_no_message_keeps_no_plot_of_an_earlier_one(user, plots, simulate):
    folder = simulate(traffic={"duration_s": 0.001}).folder
    (folder / "plots").mkdir()
    (folder / "plots/latency.png").write_bytes(b"old")
    user.succeeds("report", folder)
    assert {path.stem for path in (folder / "plots").iterdir()} <= {"timeline", "nodes"}
    assert figures((folder / "report.html").read_text())["offered"] == "0"


def test_users_text_stays_text(user, plots, simulate):
    text = "<img src=x> & {{ 7 * 7 }} $\\nosuch{$ \"é'"
    run = simulate()
    rewrite(
        run,
        basis=text,
        failed_nodes={"a": text},
        refusals={text: 1},
        drops={text: 1},
        swept={f"a.{text}": text},
        settings={text: "</pre>" + text},
        iotlab={"warnings": [text]},
    )
    user.succeeds("report", run.folder.rename(user.folder / text))
    page = (user.folder / text / "report.html").read_text()
    assert "<img src=x" not in page and page.count("<pre>") == page.count("</pre>")
    assert html.unescape(page).count(f"seed 1: {text}</p>") == 2
    assert f"The figures are {text}." in html.unescape(page)


def test_results_that_a_spreadsheet_has_saved(user, simulate):
    folder = simulate().folder
    user.succeeds("report", folder)
    before = (folder / "report.html").read_text()
    for name in ("summary.json", "messages.csv"):
        text = (folder / name).read_text().replace(",acknowledged", ",Acknowledged") + "\n\n"
        (folder / name).write_text(text, encoding="utf-8-sig", newline="\r\n")
    user.succeeds("report", folder)
    assert (folder / "report.html").read_text() == before


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("summary.json", lambda text: text[:100], "not a run's summary of version 1: Invalid JSON"),
        ("summary.json", lambda text: text.replace('"version": 1', '"version": 2'), "1: version"),
        ("summary.json", lambda text: text.replace('"offered"', '"x"'), "offered: Field required"),
        ("messages.csv", lambda text: text.replace(",", ";"), "has no column 'outcome'"),
        ("messages.csv", lambda text: text.replace(".", "x"), "has a damaged row"),
        ("messages.csv", lambda text: text.replace("acknowledged", "ok", 1), "2: outcome = 'ok'"),
        ("messages.csv", lambda text: text[:-30], "its cells do not match the header"),
        ("messages.csv", lambda text: text[: text.rindex("client-")], "but summary.json has"),
    ],
)
def test_a_damaged_file_is_named(user, simulate, name, damage, cause):
    path = simulate().folder / name
    path.write_text(damage(path.read_text()))
    message = user.fails("report", path.parent)
    assert name in message and cause in message
    assert not (path.parent / "report.html").exists()


def test_wrong_folders(user):
    assert "cannot read nowhere/summary.json" in user.fails("report", "nowhere")
    assert "give --out" in user.fails("report", "a", "b")


@pytest.mark.parametrize(
    ("top1", "stream", "group", "finding"),
    [
        (0.005, 0.005, 10, "no better than chance"),
        (0.006, 0.1, 10, "hidden in its group of at least 10"),
        (0.006, 0.2, 10, "does better than chance"),
        (0.005, 1, 1, "can name senders"),
    ],
)
def test_the_verdict_follows_the_observers_best_score(simulate, top1, stream, group, finding):
    run = simulate(traffic={"interval_s": 5, "duration_s": 5})
    scores = {"observer_top1": top1, "observer_stream_top1_max": stream}
    rewrite(run, clients=200, parameters={"group": group}, observer_linked_curve={}, **scores)
    found = verdict.of(*cases.load([run.folder]))
    assert finding in found.finding and found.scores.endswith("Chance is 0.5%.")
    assert found.hides == (stream <= 0.1)


def test_harmless_counters_are_not_drawn_as_losses(simulate):
    run = simulate(traffic={"interval_s": 5, "duration_s": 5})
    rewrite(run, drops={"gnrc_lone_fragments": 9, "withheld": 3})
    assert single.losses(cases.load([run.folder])) is None
    rewrite(run, drops={"gnrc_lone_fragments": 9, "pool_full": 2})
    (axes,) = single.losses(cases.load([run.folder])).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["pool_full"]
