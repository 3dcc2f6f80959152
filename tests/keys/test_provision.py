"""`sphinxnet provision`, to a device on a pseudo-terminal and to a C file."""

import os
import pty
import subprocess
import tty

import pytest
from keys.tools import SUITES, run

from sphinxnet import provision


class Line:
    """A serial line, with a device behind it."""

    def __init__(self, operator, image, folder):
        self._operator, self._image, self._folder = operator, image, folder
        self._far, self._near = pty.openpty()
        tty.setraw(self._near)
        self._process = None

    def boot(self):
        self.power_off()
        self._process = subprocess.Popen(
            [self._image], stdin=self._far, stdout=self._far, cwd=self._folder
        )

    def power_off(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def close(self):
        self.power_off()
        os.close(self._far)
        os.close(self._near)

    def provision(self, name, *options, fails=None):
        port = os.ttyname(self._near)
        return run("provision", self._operator.path, name, "--port", port, *options, fails=fails)

    def starts(self, name):
        return self.provision(name).splitlines()[0] == f"sphinx: started as {name}"


@pytest.fixture
def line(operator, device_image, tmp_path):
    line = Line(operator, device_image, tmp_path)
    line.boot()
    yield line
    line.close()


def test_a_key_spares_its_node_the_wait_only_once(operator, line):
    operator.keygen()
    assert line.starts("mix-1")
    line.boot()
    assert "refusing packets" in line.provision("mix-1")


def test_a_running_board_is_updated_without_its_key(operator, line):
    operator.keygen()
    line.provision("mix-1")
    operator("change", "mix-1", "--roles", "mix,server")
    assert not (operator.path / "keys/mix-1.key").exists()

    assert line.starts("mix-1")


def test_a_clock_is_left_with_the_whole_file_to_serve(operator, line, monkeypatch):
    staged, stage = [], provision.stage
    monkeypatch.setattr(provision, "stage", lambda to, data: staged.append(data) or stage(to, data))
    nodes = "[nodes]\nclients = 1\nmixes = 2\nservers = 1\nclocks = 1\n"
    operator.keygen(nodes=nodes, network="refresh_s = 60")

    for change in ((), ("notice", "new"), ("rekey", "client-1"), ()):
        if change:
            operator(*change)
        staged.clear()
        assert line.starts("clock-1")
        assert staged[-1] == operator.folder.directory_file.read_bytes()


def test_a_board_takes_its_new_key(operator, line):
    operator.keygen()
    line.provision("mix-1")
    operator("rekey", "mix-1")

    assert line.starts("mix-1")


def test_a_board_that_cannot_be_the_node_is_left_alone(operator, line):
    operator.keygen()
    line.provision("mix-1", "--keep")
    before = operator.files()

    line.provision("mix-2", fails="the board keeps another key")
    assert operator.files() == before
    operator("rekey", "mix-2", "--public-key", "09" + "00" * 31)
    line.provision("mix-2", fails="the board does not have that key")
    operator.keygen("--force")
    line.provision("mix-1", fails="belongs to another network")


def test_bad_arguments_and_files(operator, tmp_path):
    operator.keygen()
    out = tmp_path / "key.c"
    (operator.path / "keys/mix-2.key").write_bytes(b"\xff\xfe")
    (operator.path / "keys/mix-3.key").write_bytes(operator.files()["authority.key"])
    causes = {
        ("mix-1",): "either --port or --c-file",
        ("mix-1", "--keep", "--c-file", out): "--keep goes with --port",
        ("mix-1", "--port", tmp_path / "tty"): "cannot open",
        ("mix-9", "--c-file", out): "no node 'mix-9'",
        ("mix-2", "--c-file", out): "mix-2.key is not UTF-8",
        ("mix-3", "--c-file", out): "not an unencrypted x25519 private key",
        ("mix-1", "--c-file", operator.path / "authority.key"): "has other contents",
    }
    before = operator.files()
    for words, cause in causes.items():
        run("provision", operator.path, *words, fails=cause)

    assert operator.files() == before
    assert not out.exists()


@pytest.mark.parametrize("suite", SUITES)
async def test_the_c_files_make_a_node(operator, device, link_device, tmp_path, suite):
    operator.keygen(suite=suite)
    source = tmp_path / "key.c"
    for _ in range(2):
        run("provision", operator.path, "mix-2", "--c-file", source)
    device.image = link_device(tmp_path / "image", source, operator.folder.source_file)
    await device.boot()

    assert (await device.ask("time 1800000000", "started as")).startswith("mix-2, refusing")
    assert source.stat().st_mode & 0o777 == 0o600
    assert "state/mix-2.state" not in operator.files()


def test_a_key_that_the_board_has_stored_leaves_the_folder(operator, line):
    operator.keygen()
    key = operator.folder.key_file("client-1")
    line.provision("client-1", "--leave-key")
    assert key.exists()

    assert f"Deleted {key}" in line.provision("client-1")

    assert not key.exists()
    operator("rekey", "mix-1")
    line.boot()
    assert line.provision("client-1").startswith("sphinx: started as client-1")
    line.provision("client-1", "--reset", fails="sphinxnet directory replace")
    operator("replace", "client-1")
    assert "Deleted" in line.provision("client-1")
