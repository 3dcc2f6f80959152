"""keygen with input that is too large, addresses that do not fit, and a rival in its folder."""

import re
import socket
import threading
import tracemalloc

import cbor2
import pytest
from keys.tools import Operator, listed, run

from sphinxnet.keygen import command, generate
from sphinxnet.model import files
from sphinxnet.model.directory.authorities import envelope
from sphinxnet.model.errors import SphinxnetError
from sphinxnet.model.plan import Plan

SMALL = {"nodes": {"clients": 1, "mixes": 2, "servers": 1}}


@pytest.mark.parametrize(
    "name", ["directory.cbor", "authority.pub", "issued.json", "keys/mix-1.key"]
)
def test_a_gigabyte_is_not_read(operator, name):
    operator.keygen()
    with (operator.path / name).open("wb") as file:
        file.truncate(2**30)

    run("directory", "verify", operator.path, fails=f"{name} is too large: the limit is")


@pytest.mark.parametrize("signed", [False, True])
def test_millions_of_items_are_refused_before_they_are_made(operator, tmp_path, signed):
    operator.keygen()
    count = 15_000_000
    items = b"\x9a" + count.to_bytes(4) + b"\x80" * count
    (file := tmp_path / "file").write_bytes(cbor2.dumps(envelope(items, {})) if signed else items)

    tracemalloc.start()
    run("directory", "review", operator.path, file, fails=f"{file} is refused")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert peak < 4 * count


def test_verify_takes_a_directory_c_that_is_larger_than_other_text(operator, monkeypatch):
    operator.keygen()
    monkeypatch.setattr(files, "TEXT_SIZE_MAX", limit := 1000)
    monkeypatch.setattr(files.read_text, "__defaults__", (limit,))

    assert operator.folder.source_file.stat().st_size > limit
    assert "verified" in operator("verify")


def test_a_plan_without_an_end(tmp_path):
    run("keygen", "/dev/zero", "--out", tmp_path / "net", fails="the limit is 8,388,608 bytes")


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ("a" + ".a" * 30_000 + " = 1", "more dots, than any plan"),
        ("x = {" + "'a' . " * 30_000 + "a = 1}", "more dots, than any plan"),
        ("[nodes]\nclients = " + "9" * 5000, "too many digits"),
        ("[nodes]\nclients = 0x" + "f" * 5000, "nodes.clients = a number with too many digits"),
        ("x = " + "[" * 5000, "nested too deeply"),
        (f"[{'x' * 9999}]\n" * 2, "twice (at line 2"),
        ("[nodes]\n" + "x" * 9999 + " = 1", "unknown key"),
        ("[nodes]\n" + "".join(f"k{n} = 1\n" for n in range(9999)), "unknown key 'nodes.k0'"),
        ('[[nodes]]\nname = "a"\nrole = ["mix"]\n' * 2000, "and 3995 more"),
        (listed(mix_1=f'address = "{"x" * 9999}"'), "no host name"),
    ],
    ids=range(10),
)
def test_the_error_is_short(operator, plan, cause):
    assert len(operator.keygen(nodes=plan + "\n", fails=cause)) < 600


def test_of_two_keygens_into_one_folder_the_second_is_refused(operator):
    plan, refusals = Plan.parse(SMALL), []

    def create():
        try:
            operator.folder.create(generate(plan.members, plan.params))
        except SphinxnetError as error:
            refusals.append(str(error))

    rivals = [threading.Thread(target=create) for _ in range(4)]
    for action in (threading.Thread.start, threading.Thread.join):
        list(map(action, rivals))

    assert len(refusals) == 3 and all("has keys already" in refusal for refusal in refusals)
    assert "verified" in operator("verify")


def test_a_large_network_shows_progress(operator, monkeypatch):
    assert " of 5\n" not in operator.keygen()
    monkeypatch.setattr(command, "_PROGRESS_STEP", 2)
    assert "Writing keys\n  2 of 5\n  4 of 5\n" in operator.keygen("--force")


def test_force_and_remove_take_a_node_s_history_and_rekey_leaves_it(operator):
    operator.keygen()
    kept = {"state/mix-3.db", "keys/mix-3.seal", "state/mix-3.directory"}

    for act, left in [
        (lambda: operator("rekey", "mix-3"), kept),
        (lambda: operator("rekey", "mix-3", "--public-key", "09" + "00" * 31), kept),
        (lambda: operator("remove", "mix-3"), set()),
        (lambda: operator.keygen("--force"), set()),
    ]:
        for name in kept:
            (operator.path / name).touch()
        act()
        assert kept & operator.files().keys() == left


def at(client, mix, server=None):
    places = {"client_1": client, "mix_1": mix, "mix_2": mix, "server_1": server or mix}
    lines = {k: f'address = "{v}"\nport = {n}' for n, (k, v) in enumerate(places.items(), 1)}
    return listed(**lines)


@pytest.mark.parametrize(
    ("nodes", "pairs"),
    [
        (at("2001:db8::1", "2001:db8:1::1"), []),
        (at("192.0.2.1", "::ffff:192.0.2.2"), []),
        (at("2001:db8::1", "192.0.2.1"), ["client-1 (IPv6) and mix-1 (IPv4)"]),
        (at("fe80::1", "2001:db8::1"), ["client-1 (link-local IPv6) and mix-1 (IPv6)"]),
        (at("192.0.2.1", "192.0.2.1", "127.0.0.1"), ["server-1 (loopback IPv4) and mix-1 (IPv4)"]),
    ],
)
def test_nodes_that_cannot_reach_each_other(operator, nodes, pairs):
    operator.keygen(nodes=nodes, fails=f"{pairs[0]} cannot reach" if pairs else None)
    assert operator.path.exists() != bool(pairs)


def test_a_change_is_refused_too_but_all_can_move_at_once(operator):
    operator.keygen(nodes=at("192.0.2.1", "192.0.2.1"))
    names = [node.name for node in operator.folder.directory().nodes]
    addresses = [f"--address=2001:db8::{n}" for n in range(1, 5)]

    operator("change", "client-1", addresses[0], fails="cannot reach")
    operator("change", *names, *addresses[:2], fails="once for each name")
    operator("change", *names, *addresses)

    assert operator.node("server-1").place == "[2001:db8::4]:4"


def test_a_server_is_a_clock_only_by_a_setting(operator):
    both = listed().replace('["server"]', '["server", "clock"]')
    operator.keygen(nodes=both, fails="allow_server_clock = true")
    assert "a server and a clock" in operator.keygen(
        nodes=both, network="allow_server_clock = true"
    )
    operator("rekey", "client-1")
    operator.keygen("--force", nodes=listed())

    operator("change", "server-1", "--roles", "server,clock", fails="--allow-server-clock")
    told = operator("change", "server-1", "--roles", "server,clock", "--allow-server-clock")
    assert "server-1 is a server and a clock" in told


@pytest.mark.parametrize(
    ("sensor", "gateway", "server", "cause"),
    [
        ("2001:db8::1", "2001:db8:1::1", "data.example.org", None),
        ("2001:db8::1", "192.0.2.9", "192.0.2.2", None),
        ("192.0.2.8", "2001:db8::1", "192.0.2.2", "client-1 (IPv4) and g (IPv6) cannot reach"),
        ("192.0.2.8", "192.0.2.9", "::1", "server-1 has a loopback address"),
        ("192.0.2.8", "192.0.2.9", "localhost", "server-1 has a loopback address"),
    ],
)
def test_who_has_to_reach_whom_in_rounds(operator, sensor, gateway, server, cause):
    gateway = f'[[nodes]]\nname = "g"\nroles = ["gateway"]\naddress = "{gateway}"\n'
    nodes = at(sensor, "192.0.2.1", server) + gateway

    assert "Warning" not in operator.keygen(nodes=nodes, network="round_s = 60", fails=cause)


def test_listed_nodes_get_the_load_warnings_of_counted_ones(operator, tmp_path):
    busy = "delay_ms = 5000\n[traffic]\ninterval_s = 0.2\n"
    counted = Operator(tmp_path / "counted").keygen(
        nodes="[nodes]\nclients = 1\nmixes = 2\nservers = 1\n", network=busy
    )
    warnings = re.findall("Warning.*", counted)

    assert any("of one channel" in warning for warning in warnings)
    told = operator.keygen(nodes=at("fd00:1::1", "fd00:1::2"), network=busy)
    assert re.findall("Warning.*", told) == warnings


def test_a_host_name_gets_an_address_that_the_others_can_reach(operator, monkeypatch):
    def look_up(host, *_, **__):
        if host != "mix.example.org":
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [(0, 0, 0, "", (address, 0)) for address in ("192.0.2.7", "2001:db8::7")]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)

    assert "mix.example.org is 2001:db8::7" in operator.keygen(
        nodes=at("2001:db8::1", "MIX.example.org")
    )
    operator("add", "new", "--roles", "mix", "--address", "mix.example.org")
    assert [operator.node(name).place for name in ("mix-1", "new")] == [
        "[2001:db8::7]:2",
        "[2001:db8::7]:61621",
    ]
    operator(
        "change", "new", "--address", "gone.example.org", fails="cannot find the address of new"
    )
