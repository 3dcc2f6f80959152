"""Whole runs of the command line, with the real iotlabcli, against the stand-in."""

import base64
import hashlib
import socket

import pytest
import requests

from support.iotlab.lab import FRONT_END, Lab
from support.iotlab.plans import IMAGE, SMALL, assert_nothing_lost
from support.iotlab.rest import PASSWORD

NETWORKS = {"client-mix-server": {"clients": 2, "mixes": 3, "servers": 2}, "mesh": {"mesh": 7}}


@pytest.mark.parametrize("via", ["ssh", "front end"])
@pytest.mark.parametrize("network", NETWORKS)
def test_books_runs_and_stops(lab, user, monkeypatch, network, via):
    if via == "front end":
        monkeypatch.setenv("IOT_LAB_FRONTEND_FQDN", FRONT_END)
    summary = user.succeeds(nodes=NETWORKS[network], iotlab={"channel": 15})

    assert_nothing_lost(summary)
    assert summary["testbed"] == "iotlab"
    assert summary["firmware_sha256"] == hashlib.sha256(IMAGE).hexdigest()
    (experiment,) = lab.rest.experiments.values()
    assert (experiment.state, experiment.images, len(experiment.boards)) == ("Stopped", [IMAGE], 8)
    assert summary["iotlab"]["experiment"] == experiment.id
    assert sorted(summary["iotlab"]["nodes"].values()) == [b.address for b in lab.boards[:7]]
    assert all("testbed channel 15" in board.typed for board in lab.boards)
    assert not any("sphinx data" in line for line in lab.boards[7].typed)
    assert len(lab.ssh.connections) == (via == "ssh")


@pytest.mark.parametrize("network", NETWORKS)
def test_on_riot_native(fence, user, firmware, tmp_path, network):
    with Lab(fence, tmp_path / "home", firmware) as lab:
        summary = user.succeeds(
            nodes=NETWORKS[network],
            traffic={"interval_s": 2, "duration_s": 5},
            iotlab={"channel": 15},
        )
    assert_nothing_lost(summary)
    assert all("testbed: channel 15" in board.printed for board in lab.boards)
    assert not lab.rest.active


def test_no_secret_is_shown_or_stored(lab, user):
    user.succeeds()
    secrets = [PASSWORD, base64.b64encode(PASSWORD.encode()).decode()]
    for board in lab.boards[:4]:
        place = next(n for n, line in enumerate(board.typed) if "sphinx key import" in line)
        secrets += [line.split()[-1] for line in board.typed[place - 2 : place]]
        secrets += [line.split()[-1] for line in board.typed if line.startswith("sphinx entropy")]
    assert len(secrets) == 2 + 4 * 4

    written = b"".join(path.read_bytes() for path in user.out.rglob("*") if path.is_file())
    assert b"sphinx: public key" in written
    assert not [s for s in secrets if s.encode() in written + user.output.encode()]


def test_keep_then_attach(lab, user):
    number = user.succeeds("--keep", network={"cover_s": 0.05})["iotlab"]["experiment"]
    assert f"--attach {number}" in user.output
    assert lab.rest.active == [number]
    assert not lab.air, "nodes that are left running must not go on sending"

    # a node takes a new authority only after a reset or a flash
    assert_nothing_lost(user.succeeds("--attach", number, "--force", image=False))
    assert lab.rest.experiments[number].images == [IMAGE]
    assert_nothing_lost(user.succeeds("--attach", number, "--force"))
    assert lab.rest.experiments[number].images == [IMAGE, IMAGE]
    assert lab.rest.active == list(lab.rest.experiments) == [number]


def test_an_nrf52840dk_that_was_booked_without_an_image_is_power_cycled(lab, user):
    for board in lab.boards:
        board.archi = "nrf52840dk:multi"
    number = lab.running_experiment(lab.boards[:5]).id
    assert all(board.serial_stuck for board in lab.boards[:5])
    user.image.write_bytes(IMAGE.replace(b"iotlab-m3", b"nrf52840dk"))
    summary = user.succeeds("--attach", number, iotlab={"board": "nrf52840dk", "site": "grenoble"})
    assert_nothing_lost(summary)


def test_a_sweep_books_each_run(lab, user):
    total = user.succeeds(sweep={"seeds": 2})
    assert total["complete"] and total["acknowledged"] == total["offered"] > 0
    assert [e.state for e in lab.rest.experiments.values()] == ["Stopped", "Stopped"]


def test_a_dead_mix_is_reset(lab, user):
    summary = user.succeeds(
        nodes={"clients": 1, "mixes": 3, "servers": 1},
        faults={"dead_mixes": 1},
        traffic={"interval_s": 1000, "duration_s": 0.01},
    )
    (dead,) = summary["dead_nodes"]
    assert [b.address for b in lab.boards if b.boots == 2] == [summary["iotlab"]["nodes"][dead]]
    assert not summary["failed_nodes"]


def test_long_lines_arrive_whole(lab, user):
    assert_nothing_lost(user.succeeds(traffic={"size": 100, "duration_s": 0.2, "interval_s": 0.1}))


def test_the_fence_refuses_what_is_not_the_stand_in(fence):
    with socket.create_server(("127.0.0.1", 0)) as own:
        own.setblocking(False)
        port = own.getsockname()[1]
        with pytest.raises(requests.ConnectionError):
            requests.get(f"http://127.0.0.1:{port}/", timeout=5)
        with pytest.raises(BlockingIOError):
            own.accept()
    assert fence.refused.pop() == ("127.0.0.1", port)


def test_a_cascade_begins_its_traffic_once_its_group_gets_through(lab, user):
    network = {"routing": "cascade", "phase_ms": 150, "answer_ms": 100, "tries": 30}
    summary = user.succeeds(
        nodes=SMALL | {"clients": 2}, network=network, traffic={"interval_s": 0.4, "periodic": True}
    )
    assert_nothing_lost(summary)
    assert summary["not_joined"] == []
    assert summary["counters"]["decoys_acknowledged"] >= 2
