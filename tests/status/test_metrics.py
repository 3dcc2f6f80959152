import json
import re
from pathlib import Path

import aiohttp
from prometheus_client.parser import text_string_to_metric_families

from sphinxnet import Node
from sphinxnet.node.address import Address
from sphinxnet.node.status import metrics, web
from support.reports import TROUBLES, report, rounds
from support.services import free_port, run

ALERTS = Path(__file__).parents[2] / "examples/alerts.yml"


async def scrape(port, path="metrics"):
    async with aiohttp.ClientSession() as http, http.get(f"http://127.0.0.1:{port}/{path}") as got:
        return got.status, await got.text()


def samples(text):
    return [sample for family in text_string_to_metric_families(text) for sample in family.samples]


def values(text):
    return {sample.name: sample.value for sample in samples(text)}


async def test_every_role_s_metrics_pass_promtool(rounds_folder):
    for name in ("client-1", "gateway-1", "mix-1", "server-1"):
        async with Node(rounds_folder.path, name) as node:
            text = metrics.render(node._linux.monitor.report(), node.stats())
        assert await run("promtool", "check", "metrics", stdin=text) == (0, b"", "")
        assert all(name.startswith("sphinxnet_") for name in values(text.decode()))


async def test_no_scrape_tells_of_one_packet(monkeypatch):
    stats, port = {"pool": 1, "rtt_max_ms": 7, "sent": 15, "taken": 1}, free_port()
    clock = [0]
    monkeypatch.setattr(web, "time", type("Clock", (), {"monotonic": lambda: clock[0]}))
    async with web.serving(Address.of("127.0.0.1", port), lambda: (report(waiting=1), dict(stats))):
        _, first = await scrape(port)
        stats |= {"sent": 17, "taken": 2}
        clock[0] = web.REFRESH_S - 0.1
        assert await scrape(port) == (200, first)
        clock[0] = web.REFRESH_S
        _, later = await scrape(port)
        assert (await scrape(port, "other"))[0] == 404
    assert [values(text)["sphinxnet_sent_total"] for text in (first, later)] == [0, 16]
    assert values(later)["sphinxnet_taken_total"] == 2
    assert not re.search("pool|rtt|waiting", later)


async def test_each_trouble_fires_its_own_alert_and_no_other(tmp_path):
    """Prometheus evaluates the rules on the text that a node in that trouble serves."""
    quiet = {
        "healthy": {},
        "starting": {"rounds": []},
        "a restart": {"rounds": rounds(("no_batch", ""))},
    }
    cases = {name: facts for name, (_, facts, _) in TROUBLES.items()} | quiet
    series = []
    for name, facts in cases.items():
        for sample in samples(metrics.render(report(**facts), {}).decode()):
            labels = ",".join(f'{k}="{v}"' for k, v in (sample.labels | {"instance": name}).items())
            series.append({"series": f"{sample.name}{{{labels}}}", "values": f"{sample.value}x2"})
    expected = [
        {"labels": f'{{alertname="{alert}",instance="{name}"}}', "value": 1}
        for name, (alert, _, _) in TROUBLES.items()
    ]
    query = 'count by (alertname, instance) (ALERTS{alertstate="firing"})'
    firing = {"expr": query, "eval_time": "1m", "exp_samples": expected}
    case = {"interval": "1m", "input_series": series, "promql_expr_test": [firing]}
    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": [str(ALERTS)], "tests": [case]}))
    status, output, errors = await run("promtool", "test", "rules", tmp_path / "test.yml")
    assert status == 0, output.decode() + errors
    tested = {alert for alert, _, _ in TROUBLES.values()}
    assert tested == set(re.findall(r"alert: (\w+)", ALERTS.read_text()))
