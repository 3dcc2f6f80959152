"""`sphinxnet node` as an operator meets it."""

import asyncio
import os
import signal
import socket
import sys
from dataclasses import replace
from subprocess import DEVNULL, PIPE

import pytest
from click.testing import CliRunner

from sphinxnet.cli import main
from sphinxnet.keygen import AuthorityFolder
from sphinxnet.ports import free_base_port

ROLES = {"client-1": "client", "mix-1": "mix", "mix-2": "mix", "server-1": "server"}


def keygen(tmp_path, addresses):
    base = free_base_port(len(ROLES))
    tables = [
        f'[[nodes]]\nname = "{name}"\nroles = ["{role}"]\naddress = "{ip}"\nport = {base + n}\n'
        for n, ((name, role), ip) in enumerate(zip(ROLES.items(), addresses, strict=True), 1)
    ]
    (tmp_path / "net.toml").write_text("[network]\ndelay_ms = 1\n" + "".join(tables))
    arguments = ["keygen", str(tmp_path / "net.toml"), "--out", str(tmp_path / "net")]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    return AuthorityFolder(tmp_path / "net")


@pytest.mark.parametrize(
    "addresses", [["::1"] * 4, ["::1", "127.0.0.1", "::1", "127.0.0.1"]], ids=["ipv6", "both"]
)
async def test_a_round_trip_over_ipv6(linux, run_nodes, tmp_path, addresses):
    linux.folder = keygen(tmp_path, addresses)
    server = await run_nodes("mix-1", "mix-2", "server-1")
    await linux.start("client-1")

    assert await linux.send("server-1 hello") == "acknowledged"
    assert server.stats()["delivered"] == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("nobody", "no node 'nobody'"),
        ("mix-1 --forward 127.0.0.1:7", "mix-1 is not a server"),
        ("server-1 --forward 7", "not HOST:PORT"),
        ("server-1 --forward=", "not HOST:PORT"),
        ("server-1 --forward ::1:7", "not HOST:PORT"),
        ("server-1 --forward 127.0.0.1:0", "not a port"),
        ("server-1 --forward 127.0.0.1:65536", "not a port"),
        ("server-1 --forward 127.0.0.1:coap", "not a port"),
        ("server-1 --forward a..b:7", "cannot look up"),
        ("client-1 --tunnel 127.0.0.1:7000", "not HOST:PORT=DEST"),
        ("client-1 --tunnel :7000=server-1", "not HOST:PORT"),
        ("client-1 --tunnel 127.0.0.1:7000=nobody", "no node 'nobody'"),
        ("client-1 --tunnel 127.0.0.1:7000=mix-1", "mix-1 is not a server"),
        ("mix-1 --tunnel 127.0.0.1:7000=server-1", "mix-1 is not a client"),
        ("client-1 --tunnel 127.0.0.1:{taken}=server-1", "cannot listen on 127.0.0.1:{taken}"),
        ("mix-2", "port is in use: 127.0.0.1:{taken}"),
    ],
)
def test_bad_input_is_named_and_costs_no_state(tmp_path, arguments, cause):
    folder = keygen(tmp_path, ["127.0.0.1"] * 4)
    taken = folder.directory().find("mix-2").endpoint.port
    before = {path: path.read_bytes() for path in folder.path.glob("state/*")}

    with socket.socket(type=socket.SOCK_DGRAM) as other:
        other.bind(("127.0.0.1", taken))
        words = arguments.format(taken=taken).split()
        result = CliRunner().invoke(main, ["node", str(folder.path), *words])

    assert (result.exit_code, type(result.exception)) == (1, SystemExit)
    assert cause.format(taken=taken) in result.stderr
    assert {path: path.read_bytes() for path in folder.path.glob("state/*")} == before


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
async def test_it_outlives_its_input_and_stops_on_a_signal(linux, run_nodes, number):
    linux.plan()
    client = await run_nodes("mix-1", "mix-2", "client-1")
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "sphinxnet", "node", linux.folder.path, "server-1"),
        stdin=DEVNULL,
        stdout=PIPE,
        stderr=PIPE,
    )
    try:
        assert await process.stdout.readline() == b"sphinx: started as server-1\n"
        await client.send("server-1", b"still\nthere")
    finally:
        process.send_signal(number)
    output = await process.communicate()

    assert output == (b"sphinx: message received: still\\x0athere\nsphinx: stopped\n", b"")
    assert process.returncode == 0
    assert not list(linux.folder.path.glob("state/server-1.*-wal"))


async def test_sighup_reloads_the_directory_and_a_bad_one_changes_nothing(linux, run_nodes):
    linux.plan()
    client = await run_nodes("mix-1", "mix-2", "client-1")
    await linux.start("server-1")
    newer = replace(linux.directory, serial=7).sign(linux.keyring.authority)

    linux.folder.directory_file.write_bytes(newer[:-1])
    os.kill(linux.nodes["server-1"].pid, signal.SIGHUP)
    await linux.wait("server-1", "sphinx: error: directory refused")
    assert not client.reload()
    linux.folder.directory_file.write_bytes(newer)
    os.kill(linux.nodes["server-1"].pid, signal.SIGHUP)
    await linux.wait("server-1", "sphinx: directory: .*serial 7")
    assert client.reload()

    await client.send("server-1", b"hello")
    await linux.wait("server-1", "sphinx: message received: hello")
