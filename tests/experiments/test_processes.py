"""Commands as processes: signals, a node that is killed, and nothing left running."""

import contextlib
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest


@contextlib.contextmanager
def command(folder, *arguments):
    """Its scratch files go below `folder`, and must be gone at the end, as must its children."""
    scratch = folder / "scratch"
    scratch.mkdir()
    with subprocess.Popen(
        [sys.executable, "-m", "sphinxnet", *map(str, arguments)],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(scratch), "PYTHONUNBUFFERED": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.terminate()
    assert not list(scratch.iterdir())


def read_until(process, text):
    seen = ""
    while text not in seen:
        line = process.stdout.readline()
        assert line, seen
        seen += line
    return seen


def descendants(pid):
    found = []
    for path in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in map(int, path.read_text().split()):
            found += [child, *descendants(child)]
    return found


def running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_the_demo_shows_a_message_on_its_way(tmp_path):
    with command(tmp_path, "demo") as demo:
        output = demo.stdout.read()
        assert demo.wait() == 0, output
    output, rounds = output.split("A network of rounds")
    for part in output, rounds:
        assert re.search(r"server-1 +sphinx: message received: hello", part)
        assert re.search(r"client-1 +sphinx: \w+: message acknowledged", part)
    orders = re.findall(r"mix-3 +packets leave for server-1 in the order (.*)", rounds)
    assert sorted(orders[-1].split()) == ["1", "2", "3", "4"]

    output = output.partition("message acknowledged")[0]
    *_, (packet, holder) = re.findall(r"client-1 +built packet (\w+) for (\S+)", output)
    hops = re.findall(r"(\S+) +packet (\w+) becomes packet (\w+) for (\S+)", output)
    onward, path = {hop[:2]: hop[2:] for hop in hops}, []
    while holder != "client-1":
        path.append(holder)
        packet, holder = onward.pop((holder, packet))
    assert path == ["mix-1", "mix-2", "server-1", "mix-2", "mix-1"]


def test_ctrl_c_keeps_a_simulated_sweeps_results(user):
    plan = user.plan(sweep={"traffic.duration_s": [40, 600_000, 50]})
    with command(user.folder, "run", plan, "--on", "sim", "--out", "out") as run:
        read_until(run, "(2 of 3)")
        log = user.folder / "out/02_duration_s-600000_seed-1/nodes.log"
        while not (log.exists() and "acknowledged" in log.read_text()):
            assert run.poll() is None
        run.send_signal(signal.SIGINT)
        output = run.stdout.read()
        assert run.wait() == 1 and output.endswith("Aborted!\n") and "Traceback" not in output

    total = user.result()
    whole, cut = (user.result(f"out/{name}") for name in total["runs"])
    assert whole["complete"] and not cut["complete"] and not total["complete"]
    assert len(cut.messages) == cut["offered"] and cut["acknowledged"] > 0
    assert "the run ended early" in (total.folder / "report.html").read_text()


def native(user, firmware, duration_s):
    plan = user.plan(
        network={"delay_ms": 10},
        traffic={"interval_s": 1, "duration_s": duration_s},
    )
    arguments = ("--on", "native", "--firmware", firmware.absolute(), "--out", "out")
    return command(user.folder, "run", plan, *arguments)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_all_native_nodes(user, firmware, number):
    with native(user, firmware, 600) as run:
        read_until(run, "messages offered")
        nodes = descendants(run.pid)
        run.send_signal(number)
        assert run.wait() == 1
    assert len(nodes) >= 9 and not any(map(running, nodes))
    assert not user.result()["complete"] and not user.result()["failed_nodes"]


def test_a_native_node_that_is_killed_is_named(user, firmware):
    with native(user, firmware, 3) as run:
        read_until(run, "messages offered")
        nodes = descendants(run.pid)
        victim = next(p for p in nodes if Path(f"/proc/{p}/cwd").resolve().name == "client-2")
        os.kill(victim, signal.SIGKILL)
        assert "Warning: client-2 has exited" in run.stdout.read() and run.wait() == 0
    result = user.result()
    assert list(result["failed_nodes"]) == ["client-2"] and not any(map(running, nodes))
    assert result["complete"] and result["acknowledged"] > 0 and result["refused"] > 0
