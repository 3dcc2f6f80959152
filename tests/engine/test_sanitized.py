"""The tests of the engines again, on a build with ASan and UBSan."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from support.objects import ROOT, SANITIZE, binding_build, objects

GROUPS = {
    "continuous": ["engine", "parts"],
    "rounds": ["rounds", *(f"cascade/test_{name}.py" for name in ("first_mix", "mixes", "server"))],
}
STATISTICS = [ROOT / f"tests/engine/test_{name}.py" for name in ("leaks", "overload")]
"""These repeat a few paths many thousand times, so they come only with --slow."""


@pytest.fixture
def extension(tmp_path, monkeypatch):
    build = binding_build()
    monkeypatch.chdir(ROOT)
    build["simulated"]().emit_c_code(str(tmp_path / "glue.c"))
    compiler = ["gcc", "-g1", "-fPIC", "-fvisibility=hidden", *build["FLAGS"]]
    sources = [*build["SOURCES"], *(ROOT / path for path in build["BACKEND"])]
    made = objects([*compiler, *SANITIZE], [*sources, ROOT / "tools/lab/sim/psa.c"])
    made += objects([*compiler, f"-I{sysconfig.get_path('include')}"], [tmp_path / "glue.c"])
    wraps = [f"-Wl,--wrap={name}" for name in build["SIMULATED"]]
    path = tmp_path / "_simulated.so"
    link = ["gcc", "-shared", *SANITIZE, *made, *wraps, *build["BACKEND_LINK"], "-o", path]
    subprocess.run(link, check=True)
    assert b"__asan_report" in path.read_bytes()
    return path


@pytest.mark.parametrize("group", GROUPS)
def test_under_sanitizers(extension, group, request):
    left_out = [Path(__file__), *([] if request.config.getoption("--slow") else STATISTICS)]
    runtime = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-qxs",
        *(f"tests/{path}" for path in GROUPS[group]),
        *(f"--ignore={path}" for path in left_out),
    ]
    done = subprocess.run(
        [*command, "--engine", extension],
        env=os.environ
        | {"LD_PRELOAD": runtime, "ASAN_OPTIONS": "detect_leaks=0", "PYTHONMALLOC": "malloc"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
