"""The folders of version 0.2: those of nodes, of authorities and of results."""

import contextlib
import csv
import json

import pytest
from keys.tools import Operator, run

from sphinxnet.model.folder import Folder
from sphinxnet.node.linux import LinuxNode
from sphinxnet.node.switch import Detour, Switch
from sphinxnet.node.tally import Tally
from sphinxnet.ports import free_base_port

LINUX_NODES = ["client-1", "mix-1", "mix-2", "server-1"]
DELIVERED = {
    "continuous": ["ba18c9f14a45b5", "d034a61e9855ce", "5e647f778f3593"],
    "rounds": ["51a4dd148978bf", "0ebb12f732c6e6", "4148873c41e63e"],
}


@contextlib.contextmanager
def started(path, name):
    folder, base_port = Folder(path / "net"), free_base_port(8)
    ports = {node.name: base_port + node.id for node in folder.directory().cascade}
    node = LinuxNode(folder, name, lambda *_: None, Tally(), detour=Detour(Switch(), ports))
    try:
        node.start()
        yield node
    finally:
        node.shut_down()
    assert not node.failure


@pytest.mark.parametrize(
    ("kind", "names"),
    [("continuous", LINUX_NODES), ("rounds", [*LINUX_NODES, "gateway-1"])],
    ids=["continuous", "rounds"],
)
async def test_each_node_starts_with_its_whole_history(unpack, same_boot, caplog, kind, names):
    same_boot(path := unpack(kind))
    for name in names * 2:
        with started(path, name) as node:
            assert node.node.running and not node.node.status().wait_ms
    assert not caplog.text


@pytest.mark.parametrize("lost", [[], ["state/server-1.db"]], ids=["store", "seal"])
@pytest.mark.parametrize("kind", DELIVERED)
async def test_the_server_knows_what_it_has_delivered(unpack, kind, lost):
    path = unpack(kind)
    for name in lost:
        (path / "net" / name).unlink()
    with started(path, "server-1") as server:
        history = server.node.export_history()
    assert all(bytes.fromhex(message_id) in history for message_id in DELIVERED[kind])


@pytest.mark.parametrize("name", ["gateway-1", "mix-2", "server-1"])
async def test_routes_that_wait_go_on_waiting(unpack, name):
    with started(unpack("rounds"), name) as node:
        assert (node.directory.routes.serial, node.latest.routes.serial) == (1, 2)
        assert node.latest.routes.notice == b"interval=30"


@pytest.mark.parametrize("kind", ["continuous", "rounds", "boards"])
def test_an_authority_verifies_and_changes_its_network(unpack, kind):
    operator = Operator(unpack(kind) / "net")
    before = operator.folder.directory()
    assert "verified" in operator("verify")

    operator("rekey", "client-1")

    after = operator.folder.directory()
    assert (after.network_id, after.serial) == (before.network_id, before.serial + 1)
    assert after.params.min_batch == before.params.min_batch
    changed = {node.name for node in set(before.nodes) ^ set(after.nodes)}
    assert changed == {"client-1"}


def test_two_authorities_finish_their_change(unpack):
    path = unpack("parties")
    alice, bob = Operator(path / "alice"), Operator(path / "bob")

    told = bob(
        "sign", alice.path / "proposal.cbor", "--yes", "--operator", bob.path / "public.json"
    )
    assert "client-2" in told
    alice("accept")
    bob("accept", alice.folder.directory_file)

    directory = bob.folder.directory()
    assert directory.serial == 2
    assert alice.folder.holds_key(directory.find("client-2"), directory.suite)


@pytest.mark.parametrize("kind", ["continuous", "rounds"])
def test_results_give_a_report(unpack, kind):
    results = unpack("results") / kind
    summary = json.loads((results / "summary.json").read_text())
    with (results / "messages.csv").open(newline="") as file:
        assert len(list(csv.DictReader(file))) == summary["acknowledged"] > 0

    run("report", results)

    assert {"latency", "nodes", "timeline"} <= {plot.stem for plot in results.glob("plots/*")}
    assert (results / "report.html").stat().st_size
