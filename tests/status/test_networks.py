"""Each kind of network tells an absent client and a dead mix, and is quiet once they are back."""

import asyncio

import pytest

from sphinxnet.keygen import AuthorityFolder, generate
from sphinxnet.model.plan import Plan
from sphinxnet.node.status.command import overview
from sphinxnet.up.network import LocalNetwork
from support.networks import PATIENCE_S

KINDS = {
    "rounds": {"round_s": 2},
    "cascade": {"routing": "cascade", "phase_ms": 250, "answer_ms": 400},
}


async def until(network, holds):
    """Returns the reports by name."""
    async with asyncio.timeout(PATIENCE_S):
        while True:
            found = await asyncio.to_thread(overview, network.folder)
            if holds(reports := {report.name: report for report in found.nodes}):
                return reports
            await asyncio.sleep(0.5)


def is_well(reports):
    return all(report.level == "ok" and not report.absent for report in reports.values())


def says(name, words):
    return lambda reports: any(words in problem.text for problem in reports[name].problems)


@pytest.mark.parametrize("kind", KINDS)
async def test_a_network_names_its_faults(tmp_path, kind):
    zones = [{"name": zone, "sensors": 2} for zone in ("hall", "roof")]
    settings = KINDS[kind] | {"group": 2}
    plan = Plan.parse({"nodes": {"mixes": 2, "servers": 1}, "zones": zones, "network": settings})
    (folder := AuthorityFolder(tmp_path)).create(generate(plan.members, plan.params))
    async with LocalNetwork(folder, lambda *_: None) as network:
        reports = await until(network, is_well)
        assert (reports["mix-1"].hidden_among.message, reports["mix-1"].hidden_among.stream) == (
            4,
            2,
        )

        await network.linux["roof-2"].write("sphinx stop")
        for name in ("mix-1", "gateway-1") if kind == "rounds" else ("mix-1",):
            reports = await until(network, says(name, "roof-2 in roof is absent"))
            assert [group.zone for group in reports[name].groups] == ["roof"]
        assert not reports["server-1"].absent and not reports["mix-2"].absent
        await until(network, says("roof-1", "group does not get through"))

        await network.linux["mix-2"].write("sphinx stop")
        reports = await until(network, says("mix-1", "mix-2 does not answer"))
        assert reports["mix-1"].lost["no_response"] and not reports["mix-1"].hidden_among.message
        await until(network, says("server-1", "mix-2"))

        for name in "roof-2", "mix-2":
            await network.linux[name].write("sphinx start")
        await until(network, is_well)


async def test_with_free_routes_a_node_tells_what_it_loses(tmp_path, monkeypatch):
    monkeypatch.setattr("sphinxnet.node.status.monitor._SAMPLE_S", 0.05)
    settings = {"routing": "free", "delay_ms": 1, "timeout_ms": 300, "tries": 1, "link_ms": 10}
    plan = Plan.parse({"nodes": {"clients": 1, "mixes": 2, "servers": 1}, "network": settings})
    (folder := AuthorityFolder(tmp_path)).create(generate(plan.members, plan.params))
    async with LocalNetwork(folder, lambda *_: None) as network:
        assert (await until(network, is_well))["mix-1"].hidden_among is None
        for name in "mix-1", "mix-2":
            await network.linux[name].write("sphinx stop")
        await network.linux["client-1"].write("sphinx send server-1 hello")
        await until(network, says("client-1", "given up on 1 message"))
        await until(network, says("client-1", "a neighbour does not confirm packets"))
