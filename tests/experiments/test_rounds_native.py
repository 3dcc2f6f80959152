"""Sleeping RIOT sensors with Linux nodes, in real time, against what the simulator predicts."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from sphinxnet.model import mac
from sphinxnet.radio import pcap

PLAN = Path(__file__).parents[2] / "experiments/rounds-native.toml"
ROUTER = "router/native64/border_router.elf"
SMALL = {
    "nodes": {"clients": 4, "mixes": 2, "servers": 1, "gateways": 2},
    "network": {"round_s": 4},
    "traffic": {"periodic": True, "interval_s": 4, "duration_s": 8},
    "radio": {"board": "nrf52840dk"},
}
ANSWER_S = 0.5
"""A sensor listens for 0.2 s, and the router then still repeats its frames."""


@pytest.fixture
def router(request):
    folder = request.config.getoption("--images")
    path = request.config.invocation_params.dir / (folder or "") / ROUTER
    if not folder or not path.exists():
        pytest.skip("needs the border router's image: see docs/contributing/emulator.md")
    return "--router", path


def run_native(user, plan, firmware, *options):
    """As a process, since --router starts the command again."""
    arguments = ("--on", "native", "--firmware", firmware, "--out", "out", *options)
    subprocess.run([sys.executable, "-m", "sphinxnet", "run", plan, *arguments], check=True)
    return user.result()


@pytest.fixture
def image(firmware, request):
    return request.config.invocation_params.dir / firmware


def strays(run):
    """The frames of the traffic's time that belong to no sensor's upload and its response."""
    parameters, found, asked = run["parameters"], [], {}
    round_s, hops = parameters["round_s"], parameters["max_mixes"]
    sizes = {48 + 75 + 8 * hops + parameters["data_size"]}, {48 + 53 + parameters["data_size"]}
    for time_s, data in pcap.read(run.folder / "radio.pcap"):
        if not run["traffic_start_s"] <= time_s <= run["end_s"]:
            continue
        source, to, payload = mac.parse(data)
        size = int.from_bytes(payload[:2]) & 0x7FF if payload[0] & 0xD8 == 0xC0 else None
        phase = (0.1 + (time_s - run["traffic_start_s"]) / round_s) % 1
        if to and size in sizes[0] and phase > 0.2:
            asked[source] = time_s
        elif not (size in sizes[1] and time_s - asked.get(to, -1) < ANSWER_S):
            found.append((time_s, data.hex()))
    return found


def frames_a_round(run):
    rounds = (run["end_s"] - run["traffic_start_s"]) / run["parameters"]["round_s"]
    return run["channel"]["frames"] / run["clients"] / round(rounds)


@pytest.mark.parametrize("routed", [False, True], ids=["link-local", "border router"])
def test_sensors_sleep_between_their_exchanges(user, image, request, routed):
    options = request.getfixturevalue("router") if routed else ()
    run = run_native(user, user.plan(**SMALL), image, *options)
    assert run["acknowledged"] == run["offered"] == 8 and not run["failed_nodes"]
    assert frames_a_round(run) == pytest.approx(5, abs=0.5) and not strays(run)
    assert 0.021 / 4 < run["radio_on_share"] < 0.2 / 4 and run["observer_top1"] == 0.25


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_fifty_sensors_on_a_bad_radio_with_a_restart_of_the_router(user, image, router, simulate):
    run = run_native(user, PLAN, image, *router)
    assert run["acknowledged"] >= 0.999 * run["offered"] > 1000 and not strays(run)
    assert (run.folder / "nodes.log").read_text().count("border_router: ready") == 2

    predicted = simulate(**tomllib.loads(PLAN.read_text()))
    # native's radio also hears while it waits to send, and so needs fewer repeats
    assert frames_a_round(run) == pytest.approx(frames_a_round(predicted), rel=0.2)
    # on a busy machine, waits for the processor keep the radios on
    assert run["radio_on_share"] == pytest.approx(predicted["radio_on_share"], rel=0.25)
