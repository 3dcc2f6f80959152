"""The boundaries of docs/contributing/architecture.md in C. import-linter checks Python's."""

import graphlib
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCES = {
    path.relative_to(ROOT): re.sub(
        r'(?s)/\*.*?\*/|(?<!include )"(\\.|[^"\\\n])*"', "", path.read_text()
    )
    for path in [*ROOT.glob("modules/**/*.[ch]"), *ROOT.glob("tools/**/*.c")]
}
HOSTS = ("modules/sphinx/riot", "modules/sphinx/shell", "tools")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def test_no_c_files_call_each_other_in_a_circle():
    definition = r"(?m)^(?!static|typedef|extern)\w[\w \*]*?\b(\w+)\([^;{]*\)\n\{"
    files = {path: text for path, text in SOURCES.items() if path.suffix == ".c"}
    homes = {name: path for path, text in files.items() for name in re.findall(definition, text)}
    assert homes["sphinx_node_start"].parent.name == "node"
    calls = {
        path: {homes[word] for word in re.findall(r"\w+", text) if word in homes and word != "main"}
        for path, text in files.items()
    }

    graphlib.TopologicalSorter({path: used - {path} for path, used in calls.items()}).prepare()


def test_hosts_and_the_shell_know_only_the_node():
    private = r"node(->|\.)(core|engine|state)\b|sphinx_(core|engine)_t"
    private += r'|"(core/(engine|update)|(continuous|parts|rounds/\w+)/\w+)\.h"'
    hosts = {path: text for path, text in SOURCES.items() if str(path).startswith(HOSTS)}
    del hosts[Path("tools/lab/sim/psa.c")]  # no host: it stands in for functions of the engines

    assert len(hosts) > 10
    assert not {
        path: found[0] for path, text in hosts.items() if (found := re.search(private, text))
    }


def without_extras(*arguments):
    """Runs the command as in a plain install."""
    program = """if 1:
        import sys
        from importlib.metadata import packages_distributions
        wanted = sys.argv.pop(1).split()
        for module, owners in packages_distributions().items():
            if any(owner.lower().replace("_", "-") in wanted for owner in owners):
                sys.modules[module] = None
        from sphinxnet.cli import main
        main()
    """
    extras = PROJECT["project"]["optional-dependencies"]
    names = {re.match(r"[\w-]+", r)[0] for e in ("bench", "bridge", "lab") for r in extras[e]}
    command = [sys.executable, "-c", program, " ".join(names - {"sphinxnet"}), *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_plain_install_lists_every_command_and_has_those_for_deployment():
    listed = dict(re.findall(r"(?m)^  (\w+) +(.*)", without_extras("--help").stdout))

    assert {name for name, text in listed.items() if "Needs the extra" in text} == {
        *("bench", "report", "run", "size")
    }
    assert {"demo", "directory", "key", "keygen", "node", "provision", "status", "up"} <= set(
        listed
    )


@pytest.mark.parametrize(
    ("command", "extra"), [("run plan.toml --on sim", "lab"), ("bench", "bench")]
)
def test_a_command_without_its_extra_prints_the_pip_line(command, extra):
    done = without_extras(*command.split())

    assert done.returncode == 1
    assert done.stderr.endswith(f"-m pip install 'sphinxnet[{extra}]'\n")
