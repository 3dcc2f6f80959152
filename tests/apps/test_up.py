"""`sphinxnet up`, driven through its pipes."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

from sphinxnet.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"
DESK = (EXAMPLES / "desk.toml").read_text()
ELSEWHERE = """
nodes = [
  { name = "client-1", roles = ["client"], address = "fd00:1::1" },
  { name = "client-2", roles = ["client"], address = "fd00:1::2" },
  { name = "gateway-1", roles = ["gateway"], address = "fd00:2::1" },
  { name = "mix-1", roles = ["mix"], address = "mix-1.invalid" },
  { name = "mix-2", roles = ["mix"], address = "mix-2.invalid" },
  { name = "server-1", roles = ["server"], address = "server.invalid" },
]
[network]
round_s = 2
"""
QUICK = f"{DESK}[network]\nphase_ms = 250\nanswer_ms = 400\n"
FREE = f"{DESK}[network]\ndelay_ms = 10\n"
SEND = 'client-1 sphinx send server-1 {"t": 1}'


@pytest.fixture
def folder(tmp_path):
    def make(plan, *options):
        (tmp_path / "plan.toml").write_text(plan)
        arguments = ["keygen", str(tmp_path / "plan.toml"), "--out", str(tmp_path / "net")]
        made = CliRunner().invoke(main, [*arguments, *options])
        assert made.exit_code == 0, made.output
        return tmp_path / "net"

    return make


class Up(subprocess.Popen):
    def __init__(self, *arguments):
        command = [sys.executable, "-m", "sphinxnet", "up", *map(str, arguments)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        super().__init__(command, text=True, bufsize=1, **pipes)
        self.lines = []

    def __exit__(self, *details):
        self.kill()
        super().__exit__(*details)

    def type(self, line):
        self.stdin.write(f"{line}\n")

    def until(self, pattern):
        while not any(re.fullmatch(pattern, line) for line in self.lines):
            line = self.stdout.readline()
            assert line, "\n".join(self.lines)
            self.lines.append(line.rstrip("\n"))
            print(self.lines[-1])

    def deliver(self):
        """The message is typed before `ready`, and so has to wait for it."""
        self.type(SEND)
        self.until(r"client-1 sphinx: \w+: message (acknowledged|discarded)")
        assert self.lines[-1].endswith("acknowledged")
        assert self.lines.count('server-1 sphinx: message received: {"t": 1}') == 1
        assert not any("message" in line for line in self.lines[: self.lines.index("ready")])

    def sessions(self):
        """Each board has one, with the helpers that it forks."""
        paths = Path(f"/proc/{self.pid}/task").glob("*/children")
        return {int(child) for path in paths for child in path.read_text().split()}


def survivors(sessions):
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, _, _, session = path.read_text().rpartition(") ")[2].split()[:4]
            found += [path] if state != "Z" and int(session) in sessions else []
    return found


@pytest.mark.parametrize("plan", [FREE, ELSEWHERE], ids=["free routes", "rounds"])
def test_a_folder_runs_as_linux_nodes_whatever_its_addresses(folder, plan):
    with Up(net := folder(plan)) as up:
        up.deliver()
        up.type("client-9 sphinx status")
        up.until("Error: no node runs here as 'client-9'.*")
        with Up(net) as second:
            assert second.stdout.read() == f"Error: {net} is up already\n"
        for command in ("directory", "notice", str(net), "hi"), ("reload", str(net), "mix-1"):
            assert CliRunner().invoke(main, command).exit_code == 0
        up.type("MIX-1 sphinx status")
        up.until("mix-1 sphinx: identity: .*")
        up.send_signal(signal.SIGINT)
        assert up.wait() == 0
        assert "Traceback" not in up.stdout.read()


@pytest.mark.parametrize(
    ("plan", "ending"),
    [(FREE, signal.SIGINT), (ELSEWHERE, signal.SIGKILL)],
    ids=["continuous", "rounds"],
)
def test_boards_run_on_native_and_none_is_left(folder, firmware, plan, ending):
    with Up(net := folder(plan), "--firmware", firmware) as up:
        up.deliver()
        sessions = up.sessions()
        assert len(sessions) == (6 if plan is FREE else 2)
        up.send_signal(ending)
        up.wait()
    deadline = time.monotonic() + 10
    while survivors(sessions):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert ending == signal.SIGKILL or not (net / "state" / "boards").exists()


@pytest.mark.parametrize("on_native", [False, True], ids=["linux", "native"])
def test_the_tutorial_goes_as_it_says(request, tmp_path, monkeypatch, on_native):
    page = (EXAMPLES.parent / "docs/tutorials/native.md").read_text()
    keygen, up = re.findall(r"(?m)^\.venv/bin/sphinxnet (.*)", page)[:2]
    _, path, option, _ = up.split()
    image = [option, request.getfixturevalue("firmware").absolute()] if on_native else []
    monkeypatch.chdir(tmp_path)
    Path("examples").mkdir()
    Path("examples/desk.toml").write_text(DESK if on_native else QUICK)
    assert CliRunner().invoke(main, keygen).exit_code == 0
    dialogue = "".join(re.findall(r"(?s)```\n(> .*?)```", page)).splitlines()
    assert len(dialogue) > 2
    with Up(path, *image) as running:
        running.until("ready")
        for line in dialogue:
            if line.startswith("> "):
                running.lines.clear()
                running.type(line.removeprefix("> "))
            else:
                running.until(re.sub("[0-9a-f]{14}", "[0-9a-f]+", line))


def test_boards_reach_linux_nodes_through_a_real_router(folder, image):
    if os.geteuid():
        pytest.skip("needs root")
    net = folder((EXAMPLES / "network.toml").read_text())
    with Up(net, "--firmware", image("node"), "--router", image("router")) as up:
        up.type("sensor-1 sphinx send server-1 hello")
        up.until(r"sensor-1 sphinx: \w+: message acknowledged")


@pytest.mark.parametrize(
    ("plan", "keygen", "up", "cause"),
    [
        (DESK, [], ["--firmware", __file__], "is not a RIOT native image"),
        (DESK, ["--base-port", "7000"], ["--firmware", __file__], "without --base-port"),
        ((EXAMPLES / "network.toml").read_text(), [], ["--firmware", __file__], "--router"),
        (DESK, [], ["--router", __file__], "--router needs --firmware"),
    ],
    ids=["no image", "no boards", "no router", "no firmware"],
)
def test_what_cannot_run_is_refused(folder, plan, keygen, up, cause):
    refused = CliRunner().invoke(main, ["up", str(folder(plan, *keygen)), *up])
    assert refused.exit_code != 0
    assert cause in refused.stderr.splitlines()[-1]


def test_a_mix_without_its_key_is_named(folder):
    (net := folder(DESK)).joinpath("keys", "mix-2.key").unlink()
    refused = CliRunner().invoke(main, ["up", str(net)])
    assert refused.stderr.endswith("mix-2.key, so mix-2 cannot run here\n")
