"""The other tests of this folder, and those of rounds, again, on an engine built with ASan and UBSan."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__)
ROOT = HERE.parents[2]
FOLDERS = [HERE.parent, ROOT / "tests/rounds"]
FOLDERS += [ROOT / f"tests/cascade/test_{name}.py" for name in ("first_mix", "mixes", "server")]
SANITIZE = "-fsanitize=address,undefined -fno-sanitize-recover=all"
BUILD = "import runpy; print(runpy.run_path('tools/binding/build.py')['simulated']().compile())"


def run(command, folder, **variables):
    done = subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout.strip()


def test_the_engine_under_sanitizers(tmp_path):
    for name in ("modules", "sys", "tools"):
        subprocess.run(["cp", "-r", ROOT / name, tmp_path], check=True)
    flags = {name: f"{os.environ.get(name, '')} {SANITIZE}" for name in ("CFLAGS", "LDFLAGS")}
    engine = run([sys.executable, "-c", BUILD], tmp_path, CC="gcc", **flags).splitlines()[-1]
    assert b"__asan_report" in Path(engine).read_bytes()
    run(
        [sys.executable, "-m", "pytest", "-qxs", *FOLDERS, "--ignore", HERE, "--engine", engine],
        ROOT,
        LD_PRELOAD=run(["gcc", "-print-file-name=libasan.so"], ROOT),
        ASAN_OPTIONS="detect_leaks=0",
        PYTHONMALLOC="malloc",
    )
