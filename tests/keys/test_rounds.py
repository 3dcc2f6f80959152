"""keygen and `sphinxnet directory` on a network of rounds that one party runs."""

import os
import shutil
import time
from collections import Counter

import pytest
from keys.tools import SUITES, Operator, run

from sphinxnet.model.directory import Role
from sphinxnet.model.plan import advice, faults
from sphinxnet.model.seeds import Seeds

pytestmark = pytest.mark.usefixtures("around_noon")
NODES = "[nodes]\nclients = 7\nmixes = 3\nservers = 1\ngateways = 2\n"
DAY_S = 86_400


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    operator = Operator(tmp_path_factory.mktemp("rounds") / "net")
    operator.keygen("--base-port", 7000, nodes=NODES, network="round_s = 60\ngroup = 3\n")
    return operator


@pytest.fixture
def net(made, operator):
    shutil.copytree(made.path, operator.path)
    return operator


def cascade(net):
    return [node.name for node in net.folder.directory().cascade]


def later(monkeypatch, seconds):
    then = time.time() + seconds
    monkeypatch.setattr(time, "time", lambda: then)


@pytest.mark.parametrize("suite", SUITES)
def test_what_keygen_makes_of_a_plan(operator, suite):
    operator.keygen("--base-port", 7000, nodes=NODES, suite=suite, network="round_s = 7\n")
    directory = operator.folder.directory()
    params, period = directory.params, int(time.time()) // directory.params.key_period_s

    assert (directory.min_batch, params.answer_ms, params.group) == (2, 700, 10)
    assert params.key_period_s == DAY_S // 7 * 7
    assert [(n.name, n.place) for n in directory.nodes[-2:]] == [
        ("gateway-1", "127.0.0.1:7012"),
        ("gateway-2", "127.0.0.1:7013"),
    ]
    assert {(node.gateway, node.group) for node in directory.having(Role.CLIENT)} == {(0, 1)}
    for node, public in zip(directory.cascade, directory.key_set(period + 398), strict=True):
        assert Seeds(operator.folder, node).private_key(period + 398, public)
    assert "verified" in operator("verify")


@pytest.mark.parametrize(
    ("nodes", "network", "cause"),
    [
        (NODES, "", "gateways need network.round_s"),
        (NODES, "key_period_s = 2", "key_period_s needs round_s"),
        (NODES, "round_s = 1", "greater than or equal to 2"),
        (NODES, "round_s = 2\nanswer_ms = 201", "miss the server's deadline"),
        (NODES, "round_s = 60\nkey_period_s = 90", "a multiple of round_s"),
        (NODES, "round_s = 60\nmin_batch = 8", "no round would pass"),
        (NODES, "round_s = 60\nmessage_size = 100", "below data_size"),
        (NODES.replace("mixes = 3", "mixes = 6"), "round_s = 60", "2 to 5 mixes"),
        (NODES.replace("servers = 1", "servers = 2"), "round_s = 60", "has one server"),
        (NODES.replace("gateways = 2", "gateways = 0"), "round_s = 60", "no gateway"),
        (NODES + "clocks = 1\n", "round_s = 60", "The gateways tell the time"),
        (NODES.replace("= 7", "= 200"), "round_s = 5", "the 100 sensors of gateway-1 need"),
        (NODES.replace("gateways = 2\n", ""), "refresh_s = 60", "needs a clock"),
    ],
)
def test_keygen_refuses_what_cannot_work(operator, nodes, network, cause):
    operator.keygen(nodes=nodes, network=network, fails=cause)
    assert not operator.path.exists()


def test_keygen_warns(operator):
    network = (
        "round_s = 10\ndelay_ms = 5\ntries = 3\nkey_period_s = 10\n[traffic]\ninterval_s = 9\n"
    )
    told = operator.keygen(nodes=NODES.replace("= 7", "= 170"), network=network)

    for warning in ("too full", "no use of delay_ms, tries", "a round every 10 s", "will run out"):
        assert warning in told
    assert "Warning" not in operator.keygen("--force", nodes=NODES, network="round_s = 60")


def test_more_sensors_than_the_cascade_has_time_for(net, monkeypatch):
    for module in (advice, faults):
        monkeypatch.setattr(module, "cascade_capacity", lambda _: 7)

    assert "about 7 of the 10 sensors" in net("add", "--count", 3)
    net("set", "min_batch=8", fails="min_batch is 8, and the cascade has time for about 7")
    net("regroup", "--merge", "1,2,3", fails="a group has 10")


def test_replacing_a_sensor_touches_no_other(net):
    old, files = net.folder.directory(), net.files()

    told = net("replace", "client-2")

    new = net.folder.directory()
    assert "Provision client-2," in told
    assert "The other sensors need nothing" in told
    assert new.routes_alone().signed == old.routes_alone().signed
    assert {(n.id, n.group) for n in set(old.nodes) ^ set(new.nodes)} == {(2, old.by_id[2].group)}
    changed = {path for path, _ in files.items() ^ net.files().items()}
    assert {path for path in changed if "/" in path} == {
        "keys/client-2.key",
        "state/client-2.state",
    }


def test_no_change_of_a_gateway_concerns_a_sensor(net):
    net("change", "client-5", "--gateway", "gateway-2")
    for words in (("change", "gateway-2", "--port", 9), ("replace", "gateway-2", "roof")):
        assert "The sensors need nothing" in net(*words)
    assert net.node("client-5").gateway == net.node("roof").id

    assert "The sensors need nothing" in net("remove", "roof")
    assert not net.node("client-5").gateway


def test_sensors_need_no_address(operator):
    operator.keygen(nodes=NODES, network="round_s = 60")

    operator("add", "--count", 2)
    operator("replace", "client-1", "spare")
    operator("change", "client-2", "--port", 5, fails="give --address too")
    operator("change", "client-3", "--address", "2001:db8::3")
    operator("add", "roof", "--roles", "gateway", "--address", "fe80::99")
    operator("add", "yard", "--roles", "gateway", "--address", "fe80::98")

    directory = operator.folder.directory()
    assert {node.place for node in directory.having(Role.CLIENT)} == {"", "[2001:db8::3]:61621"}
    extracts = [directory.extract(sensor) for sensor in directory.having(Role.CLIENT)]
    known = Counter(node.name for extract in extracts for node in extract.having(Role.GATEWAY))
    assert known.total() == 3 * len(extracts) and len(known) == 4


def test_a_lone_gateway_with_a_new_key_cannot_bring_its_own_directory(net):
    assert "--start has no effect" in net("remove", "gateway-2", "--start", "+1d")

    assert "give directory.cbor to mix-1" in net("rekey", "gateway-1")


def test_a_mix_is_replaced_in_its_place_three_rounds_later(net):
    old, before = net.folder.directory(), time.time()

    told = net("replace", "mix-2", "mix-4", "--address", "LocalHost", "--port", 443)

    new = net.folder.directory()
    assert cascade(net) == ["mix-1", "mix-4", "mix-3", "server-1"]
    assert (new.find("mix-4").id, new.find("mix-4").place) == (14, "localhost:443")
    assert new.routes.start % 60 == 0
    assert before + 180 <= new.routes.start <= time.time() + 240
    assert new.packet_keys(new.find("mix-3")) == old.packet_keys(old.find("mix-3"))
    for line in ("Start mix-4", "Switch mix-2 off after", "The sensors fetch the routes"):
        assert line in told
    assert net.folder.seed_files("mix-2"), "it works until then"
    assert "verified" in net("verify")


def test_the_cascade_grows_and_shrinks(net):
    net("add", "last", "--roles", "mix")
    net("remove", "mix-1", "mix-2")
    assert cascade(net) == ["mix-3", "last", "server-1"]
    assert net.folder.directory().params.max_mixes == 2

    net("remove", "last", fails="2 to 5 mixes")
    net("add", "other", "--roles", "server", fails="has one server")
    net("add", "other", "--roles", "mix", "--public-key", "09" + "00" * 31, fails="key make")
    net("change", "mix-3", "--roles", "gateway", fails="keeps its role")


def test_parameters_change(net):
    told = net("set", "round_s=4", "Min_Batch = 2", "data_size=64")

    directory = net.folder.directory()
    params = directory.params
    assert "round_s changes from 60 to 4" in told and "every sensor starts anew" in told
    assert (params.round_s, params.min_batch, params.answer_ms, params.message_size) == (
        4,
        2,
        400,
        64,
    )
    assert directory.routes.start % 60 == 0
    net("set", "round_s=7", fails="a multiple of round_s")
    net("set", "suite=2", fails="suite cannot be set")
    net("set", "round_s", fails="not like round_s=120")
    net("set", "tries=3", fails="tries cannot be set")
    net("set", "group=0.5", fails="valid integer")

    net("set", "key_period_s=3600")
    assert net.folder.directory().routes.first_period >= time.time() // 3600 - 1
    net("verify")


def test_a_notice(net):
    net("notice", "every 5 min", "--start", "+2h")
    first = net.folder.directory().routes
    told = net("notice", "--hex", b"every 5 min".hex())
    assert "every sensor starts anew" in told and "have not started" not in told
    second = net.folder.directory().routes

    assert (first.notice, first.notice_serial) == (b"every 5 min", 2)
    assert (second.notice, second.notice_serial) == (b"every 5 min", 3)
    assert second.start == first.start > time.time() + 7000
    assert "'\\x1b[2J'" in net("notice", "\x1b[2J") + net("show")
    assert "have not started yet" in net("notice", "", "--start", "+3h")
    net("notice", "é" * 33, fails="at most 64 bytes, and this has 66")
    net("notice", "x", "--start", "+401d", fails="expire before they start")
    net("notice", "x", "--start", "2020-01-01T00:00Z", fails="has passed")


def test_a_month_s_warning_and_one_command_to_renew(net, monkeypatch):
    later(monkeypatch, 365 * DAY_S)
    assert "Warning" not in net("verify")
    later(monkeypatch, 5 * DAY_S)
    assert "packet keys will run out" in net("verify")
    later(monkeypatch, 31 * DAY_S)
    net("verify", fails="packet keys ran out")
    net("notice", "x", fails="renew")
    net("remove", "client-1", fails="renew")
    old = net.folder.directory()

    assert "Warning" not in net("renew")

    new = net.folder.directory()
    assert new.routes.expires > time.time() + 399 * DAY_S
    assert new.nodes == old.nodes
    assert "Warning" not in net("verify")


def test_a_mix_on_another_machine_renews_there(net, tmp_path, monkeypatch):
    away = tmp_path / "away"
    (away / "keys").mkdir(parents=True)
    for path in net.path.glob("keys/mix-2.*"):
        path.rename(away / "keys" / path.name)
    for name in ("authority.pub", "directory.cbor"):
        (away / name).write_bytes((net.path / name).read_bytes())
    expires = net.folder.directory().routes.expires
    later(monkeypatch, 100 * DAY_S)

    run("key", "renew", away)
    net("renew", "--operator", away / "public.json")

    assert net.folder.directory().routes.expires == expires + 100 * DAY_S
    run("directory", "accept", away, net.folder.directory_file)
    assert "verified" in run("directory", "verify", away)


def test_an_erased_period_is_gone_from_the_disk(net):
    directory, period = net.folder.directory(), int(time.time()) // DAY_S + 1
    seeds, (path,) = Seeds(net.folder, "mix-1"), net.folder.seed_files("mix-1")
    keys = directory.packet_keys(directory.find("mix-1"))
    assert seeds.private_key(period, keys.of(period))
    os.link(path, blocks := net.path / "old-blocks")

    seeds.erase_until((period + 1) * DAY_S)

    assert not any(blocks.read_bytes())
    assert seeds.private_key(period, keys.of(period)) is None
    assert seeds.private_key(period + 1, keys.of(period + 1))
    seeds.erase_until(keys.end_period * DAY_S)
    assert not net.folder.seed_files("mix-1")
    net("verify", fails="no seed for the packet keys of mix-1")
