"""The tests of the engines and the pump again, with ASan, UBSan and detection of leaks."""

import os
import re
import subprocess
import sys
import sysconfig

import pytest

from support.objects import ROOT, binding_build, link_sanitized, objects, sanitized

GROUPS = {
    "continuous": ["engine", "parts", "linux/test_pump.py"],
    "rounds": ["rounds", *(f"cascade/test_{name}.py" for name in ("first_mix", "mixes", "server"))],
}
STATISTICS = ["engine/test_leaks", "engine/test_overload", "rounds/test_turns"]
"""These repeat a few paths many thousand times, so they come only with --slow."""

# With two frames, a leak names only the function that has called malloc, and not Python above it.
ASAN_OPTIONS = "detect_leaks=1:leak_check_at_exit=0:malloc_context_size=2"


@pytest.fixture
def extensions(tmp_path, monkeypatch):
    build = binding_build()
    monkeypatch.chdir(ROOT)
    compiler = ["gcc", "-fPIC", *build["FLAGS"], f"-I{sysconfig.get_path('include')}"]
    for name, own, wrapped in [
        ("linux", "binding/pump.c", ()),
        ("simulated", "lab/sim/psa.c", build["SIMULATED"]),
    ]:
        build[name]().emit_c_code(str(glue := tmp_path / f"{name}.c"))
        made = sanitized([ROOT / "tools" / own]) + objects(compiler, [glue])
        wraps = [f"-Wl,--wrap={function}" for function in wrapped]
        path = link_sanitized(tmp_path / f"_{name}.so", made, "-shared", *wraps)
        assert b"__asan_report" in path.read_bytes()
    return tmp_path


@pytest.mark.parametrize("group", GROUPS)
def test_under_sanitizers(extensions, group, request):
    left_out = [] if request.config.getoption("--slow") else STATISTICS
    runtime = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    command = [sys.executable, "-P", "tests/support/sanitized_pytest.py", extensions, "-qxs"]
    command += [f"tests/{path}" for path in GROUPS[group]]
    done = subprocess.run(
        [*command, *(f"--ignore={ROOT}/tests/{path}.py" for path in left_out)],
        env=os.environ
        | {"LD_PRELOAD": runtime, "ASAN_OPTIONS": ASAN_OPTIONS, "PYTHONMALLOC": "malloc"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    leaking = re.findall(r"#1 \w+ in (\w+) \S*\b(?:modules|sys|tools)/\S+\.c:", done.stderr)
    assert leaking == ["pump_init"], "only the control may leak"
