"""The Linux backend by itself. tests/engine compares its packets with the reference's."""

import runpy
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]


@pytest.mark.parametrize(
    ("sanitizers", "checks"), [("address,undefined", ["full", "refusals"]), ("thread", ["threads"])]
)
def test_the_backend(sanitizers, checks, tmp_path):
    build = runpy.run_path(ROOT / "tools/binding/build.py")
    command = ["gcc", f"-fsanitize={sanitizers}", "-fno-sanitize-recover=all", HERE / "main.c"]
    command += [f"-I{path}" for path in (*build["INCLUDES"], build["BACKEND"][0].parent)]
    command += [f"-D{name}={value}" for name, value in build["MACROS"]]
    command += [*ROOT.glob("modules/sphinx/packet/*.c"), *build["BACKEND"], *build["BACKEND_LINK"]]
    subprocess.run([*command, "-o", tmp_path / "main"], cwd=ROOT, check=True)
    for check in checks:
        subprocess.run([tmp_path / "main", check], check=True)
