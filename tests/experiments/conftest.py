import csv
import itertools
import json

import pytest
from click.testing import CliRunner

from sphinxnet.cli import main
from sphinxnet.lab.run.study import run_plan
from sphinxnet.lab.sim.platform import Simulator
from sphinxnet.model.plan import Plan

SMALL = {
    "nodes": {"clients": 3, "mixes": 4, "servers": 2},
    "traffic": {"interval_s": 10, "duration_s": 40},
}


def with_free_routes(tables):
    """Most tests here are about those, so a test names the cascade if it wants one."""
    network = tables.get("network", {})
    routing = {} if "round_s" in network else {"routing": "free"}
    return SMALL | tables | {"network": routing | network}


class Result(dict):
    """A run's summary, with its folder."""

    def __init__(self, folder):
        super().__init__(json.loads((folder / "summary.json").read_text()))
        self.folder = folder

    @property
    def messages(self):
        with (self.folder / "messages.csv").open(newline="") as file:
            return list(csv.DictReader(file))


@pytest.fixture
def simulate(tmp_path):
    numbers = itertools.count()

    def simulate(seed=1, testbed=None, **tables):
        out = tmp_path / f"run-{next(numbers)}"
        run_plan(testbed or Simulator(), Plan.parse(with_free_routes(tables)), seed, out)
        return Result(out)

    return simulate


class User:
    """Runs the command line in an empty folder."""

    def __init__(self, folder):
        self.folder = folder

    def plan(self, **tables):
        lines = []
        for name, table in with_free_routes(tables).items():
            lines += [f"[{name}]", *(f"{k} = {json.dumps(v)}" for k, v in table.items())]
        (self.folder / "plan.toml").write_text("\n".join(lines))
        return "plan.toml"

    def succeeds(self, *arguments):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    def fails(self, *arguments):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 1, result.output
        return result.stderr.splitlines()[-1]

    def result(self, name="out"):
        return Result(self.folder / name)


@pytest.fixture
def user(tmp_path, monkeypatch, plots_on_request):
    monkeypatch.chdir(tmp_path)
    return User(tmp_path)
