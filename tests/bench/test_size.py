"""`sphinxnet size`, on a small image whose objects have known sizes."""

import json
import shutil
import subprocess

import pytest
from click.testing import CliRunner

from sphinxnet.bench import toolchain
from sphinxnet.bench.cores import CORTEX_M3
from sphinxnet.cli import main

OBJECTS = {
    "sphinx/continuous/pool": "const char engine[400] = {1}; char dropped[999];",
    "sphinx/riot/thread": "char a_name_so_long_that_the_map_breaks_its_line[200];",
    "sphinx/riot/shell": "char shell[40] = {1};",
    "pki/static": "const char directory[64] = {1};",
    "core/kernel": "const char kernel[1000] = {1}; char stack[512];",
}
KEPT = "kernel stack engine a_name_so_long_that_the_map_breaks_its_line shell directory"


def link(folder, objects):
    files = [folder / f"{name}.o" for name in objects]
    for file, source in zip(files, objects.values(), strict=True):
        file.parent.mkdir(parents=True, exist_ok=True)
        command = [toolchain.COMPILER, "-mcpu=cortex-m3", "-fdata-sections", "-c", "-xc", "-"]
        subprocess.run([*command, "-o", file], input=source, text=True, check=True)
    elf = folder / "image.elf"
    toolchain.link(CORTEX_M3, files, KEPT.split(), [f"-Wl,-Map={folder}/image.map"], elf)
    return elf


def size(*arguments):
    return CliRunner().invoke(main, ["size", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def elf(tmp_path):
    return link(tmp_path, OBJECTS)


def test_each_part_has_what_was_linked_of_it(elf):
    parts = json.loads(size(elf, "--json").stdout)["parts"]

    assert {name: (part["flash_bytes"], part["ram_bytes"]) for name, part in parts.items()} == {
        "shell": (40, 40),
        "engine": (400, 0),
        "node and port": (0, 200),
        "static directory": (64, 0),
        "RIOT and the rest": (1000, 512),
    }


def test_the_table_ends_with_the_total(elf):
    assert size(elf).stdout.split()[-3:] == ["total", "1,504", "752"]


def test_a_missing_map_is_named(elf):
    elf.with_suffix(".map").unlink()
    result = size(elf)
    assert result.exit_code == 1
    assert "cannot read the linker's map" in result.output


def test_the_map_of_another_build_is_refused(elf, tmp_path):
    other = link(
        tmp_path / "other", OBJECTS | {"sphinx/continuous/pool": "const char engine[8] = {1};"}
    )
    shutil.copy(other.with_suffix(".map"), elf.with_suffix(".map"))
    result = size(elf)
    assert result.exit_code == 1
    assert "is not the linker's map of" in result.output
