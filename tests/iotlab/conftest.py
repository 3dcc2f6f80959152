import dataclasses
import json
import os
import socket

import pytest
from click.testing import CliRunner

from sphinxnet.cli import main
from support.iotlab.fence import Fence
from support.iotlab.lab import API_URL, Lab
from support.iotlab.plans import IMAGE, write_plan


@pytest.fixture(autouse=True)
def fence(tmp_path, monkeypatch):
    """No test in this folder has the real API's address, the user's files, or a resolver."""
    fence, home = Fence(), tmp_path / "home"
    home.mkdir()
    monkeypatch.setattr(socket, "getaddrinfo", fence.getaddrinfo)
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith(("SSH_", "IOT_LAB_", "IOTLAB_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setattr("iotlabcli.rest.Api.url", API_URL)
    monkeypatch.setattr("iotlabcli.auth.RC_FILE", str(home / ".iotlabrc"))
    yield fence
    assert not fence.refused


@pytest.fixture
def lab(fence, tmp_path):
    with Lab(fence, tmp_path / "home") as lab:
        yield lab
    assert not lab.errors
    assert [] not in lab.rest.node_lists


class User:
    """Runs the command line."""

    def __init__(self, folder):
        self.folder, self.out = folder, folder / "out"
        self.image = folder / "image.elf"
        self.image.write_bytes(IMAGE)
        self.patience = {"pause_s": 0.02}
        """Time-outs stay long unless a test is about one."""

    def run(self, *options, image=True, **tables):
        plan = write_plan(self.folder / "plan.toml", **tables)
        arguments = ["run", plan, "--on", "iotlab", "--out", self.out, *options]
        arguments += ["--firmware", self.image] if image else []
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

    def succeeds(self, *options, **settings):
        result = self.run(*options, **settings)
        assert result.exit_code == 0, result.output
        self.output = result.output
        return self.summary()

    def fails(self, *options, **settings):
        result = self.run(*options, **settings)
        assert result.exit_code == 1, result.output
        self.output = result.output
        return result.stderr.splitlines()[-1]

    def summary(self):
        return json.loads((self.out / "summary.json").read_text())

    def report(self):
        return (self.out / "report.html").read_text()


@pytest.fixture
def user(fence, tmp_path, monkeypatch, plots_on_request):

    from sphinxnet.iotlab import platform

    user, usual = User(tmp_path), platform.Patience()
    monkeypatch.setattr(platform, "Patience", lambda: dataclasses.replace(usual, **user.patience))
    monkeypatch.setattr("sphinxnet.lab.run.conduct._TICK_S", 0.02)
    return user
