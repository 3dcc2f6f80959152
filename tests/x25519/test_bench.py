"""The benchmark's command, and the figures that the module has to keep."""

import json
import shutil
import subprocess

import pytest
from click.testing import CliRunner

from sphinxnet.bench import scalarmult, toolchain
from sphinxnet.bench.command import bench
from sphinxnet.bench.cores import CORTEX_M4
from sphinxnet.model.errors import SphinxnetError

# Just above the figures of docs/specs/performance.md, as compilers differ a little in the C part
LIMITS = {
    "cortex-m0plus": {"instructions": 2_370_000, "cycles": 2_975_000, "code_bytes": 3600},
    "cortex-m3": {"instructions": 1_620_000, "cycles": 2_080_000, "code_bytes": 4000},
    "cortex-m4": {"instructions": 390_000, "cycles": 455_000, "code_bytes": 4100},
}
FIXED_LIMITS = {
    "cortex-m0plus": {"cycles": 1_020_000, "build_cycles": 2_730_000},
    "cortex-m3": {"cycles": 735_000, "build_cycles": 1_880_000},
    "cortex-m4": {"cycles": 205_000, "build_cycles": 435_000},
}
STACK_LIMIT = 780


def run(*arguments):
    result = CliRunner().invoke(bench, arguments, catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


@pytest.fixture(scope="module")
def report():
    return json.loads(run("--json"))


def test_figures_do_not_regress(report, core):
    figures = report["x25519"][core.name]
    for name, limit in {**LIMITS[core.name], "stack_bytes": STACK_LIMIT}.items():
        # A figure far below its limit is a fault in the counting, or a limit to lower.
        assert 0.8 * limit < figures[name] <= limit, name
    figures = report["x25519_fixed"][core.name]
    for name, limit in {**FIXED_LIMITS[core.name], "table_bytes": 1536}.items():
        assert 0.8 * limit < figures[name] <= limit, name


def test_the_table_has_the_figures_of_the_json(report, monkeypatch):
    # Counting them a second time would take seconds.
    for function, part, kind in (
        ("measure", "x25519", scalarmult.Figures),
        ("measure_fixed", "x25519_fixed", scalarmult.FixedFigures),
    ):
        rows = {name: kind(**row) for name, row in report[part].items()}
        monkeypatch.setattr(scalarmult, function, lambda core, *_, rows=rows: rows[core.name])
    assert report["version"] == 2
    lines = run().splitlines()
    for name in report["x25519"]:
        assert [line.split() for line in lines if name in line] == [
            [name, *(f"{figure:,}" for figure in report[part][name].values())]
            for part in ("x25519", "x25519_fixed")
        ]


def test_a_missing_compiler_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SphinxnetError, match="install gcc-arm-none-eabi"):
        run()


def test_a_wrong_result_gives_no_figures(monkeypatch, tmp_path):
    module = shutil.copytree(scalarmult.MODULE, tmp_path / "x25519")
    source = module / "ladder_armv7em.inc"
    source.write_text(source.read_text().replace("121665", "121666"))
    monkeypatch.setattr(scalarmult, "MODULE", module)
    with pytest.raises(SphinxnetError, match="wrong result on cortex-m4"):
        scalarmult.measure(CORTEX_M4)


@pytest.mark.parametrize(
    ("flags", "implementation"),
    [
        ("-mcpu=cortex-m0plus", "armv6-m"),
        ("-mcpu=cortex-m23", "armv6-m"),
        ("-mcpu=cortex-m3", "armv7-m"),
        ("-mcpu=cortex-m33+nodsp", "armv7-m"),
        ("-mcpu=cortex-m4 -mfloat-abi=hard", "armv7e-m"),
        ("-mcpu=cortex-m33", "armv7e-m"),
        ("-mcpu=cortex-m4 -mbig-endian", "portable"),
        ("-mcpu=cortex-a7", "portable"),
    ],
)
def test_the_cpu_chooses_the_implementation(tmp_path, flags, implementation):
    include = scalarmult.MODULE / "include"
    compiler = [toolchain.COMPILER, "-mthumb", "-ffreestanding", f"-I{include}", *flags.split()]
    macros = subprocess.check_output([*compiler, "-E", "-dM", include / "x25519.h"], text=True)
    assert f'#define X25519_IMPLEMENTATION "{implementation}"' in macros

    # The link fails if an operation is missing or comes twice.
    link = ["-nostdlib", f"-Wl,--entry={scalarmult.FUNCTION}", "-o", tmp_path / "image.elf"]
    subprocess.run([*compiler, *link, *scalarmult.sources()], check=True)
