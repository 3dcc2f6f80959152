import json
import re
from pathlib import Path

import aiohttp
import pytest
from prometheus_client.parser import text_string_to_metric_families

from sphinxnet import Node
from sphinxnet.node.address import Address
from sphinxnet.node.bridge import metrics
from support.services import free_port, run

ALERTS = Path(__file__).parents[2] / "examples/alerts.yml"
ROUNDS = {"clients": 1, "mixes": 2, "servers": 1, "gateways": 1}


async def scrape(port, path="metrics"):
    async with aiohttp.ClientSession() as http, http.get(f"http://127.0.0.1:{port}/{path}") as got:
        return got.status, await got.text()


def values(text):
    families = text_string_to_metric_families(text)
    return {sample.name: sample.value for family in families for sample in family.samples}


async def test_every_role_s_metrics_pass_promtool_and_have_what_the_alerts_use(rounds_folder):
    folder, directory = rounds_folder(ROUNDS, round_s=60)
    names = set()
    for name in ("client-1", "gateway-1", "mix-1", "server-1"):
        async with Node(folder, name) as node:
            snapshot = metrics.Snapshot(name, True, directory, node.stats())
        text = metrics.generate_latest(snapshot)
        assert await run("promtool", "check", "metrics", stdin=text) == (0, b"", "")
        names |= set(values(text.decode()))
    assert all(name.startswith("sphinxnet_") for name in names)
    assert set(re.findall(r"sphinxnet_\w+", ALERTS.read_text())) <= names


async def test_no_scrape_tells_of_one_packet(linux, monkeypatch):
    linux.plan()
    stats, port = {"pool": 1, "rtt_max_ms": 7, "sent": 15, "taken": 1}, free_port()

    def take():
        return metrics.Snapshot("client-1", True, linux.directory, stats)

    async with metrics.serving(Address.of("127.0.0.1", port), take):
        _, first = await scrape(port)
        stats |= {"sent": 17, "taken": 2}
        assert await scrape(port) == (200, first)
        monkeypatch.setattr(metrics, "REFRESH_S", 0)
        _, later = await scrape(port)
        assert (await scrape(port, "other"))[0] == 404
    assert [values(text)["sphinxnet_sent_total"] for text in (first, later)] == [0, 16]
    assert values(later)["sphinxnet_taken_total"] == 2
    assert not re.search("pool|rtt", later)


@pytest.mark.parametrize("faulty", [False, True])
async def test_each_alert_fires_at_its_fault_and_not_without(tmp_path, faulty):
    series = {
        "sphinxnet_running": ("1x90", "0x90"),
        "sphinxnet_groups_held": ("0x90", "1x90"),
        "sphinxnet_keys_left_seconds": ("3000000x90", "2000000x90"),
        "sphinxnet_directory_left_seconds": ("3000000x90", "2000000x90"),
        "sphinxnet_forward_slow_total": ("0x90", "0x90"),
    }
    for name in ("rounds_missed", "rounds_too_small", "history_failed", "forward_failed"):
        series[f"sphinxnet_{name}_total"] = ("5x90", "0+1x90")
    firing = {
        "expr": 'count(ALERTS{alertstate="firing"}) or vector(0)',
        "eval_time": "80m",
        "exp_samples": [{"labels": "{}", "value": faulty * ALERTS.read_text().count("- alert:")}],
    }
    inputs = [{"series": name, "values": both[faulty]} for name, both in series.items()]
    case = {"interval": "1m", "input_series": inputs, "promql_expr_test": [firing]}
    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": [str(ALERTS)], "tests": [case]}))
    status, output, errors = await run("promtool", "test", "rules", tmp_path / "test.yml")
    assert status == 0, output.decode() + errors
