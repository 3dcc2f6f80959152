"""The areas of a board's flash, under ASan and UBSan, on a chip that loses power."""

import subprocess
import zlib
from pathlib import Path

import pytest

HERE = Path(__file__).parent
MODULES = HERE.parents[1] / "modules"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    program = tmp_path_factory.mktemp("flash") / "flash"
    command = ["gcc", "-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    command += [
        f"-I{MODULES / name}"
        for name in ("sphinx/board", "sphinx", "sphinx/include", "pki/include")
    ]
    command += [
        MODULES / f"sphinx/{name}.c"
        for name in ("board/area", "board/journal", "board/writer", "packet/bytes")
    ]
    subprocess.run([*command, HERE / "flash.c", "-o", program], check=True)
    return lambda *words: subprocess.check_output([program, *words])


def test_a_cut_leaves_the_old_version_or_the_new_one_and_no_trace_of_an_erased_one(run):
    kept_old, kept_new = map(int, run("cuts").split())
    assert kept_old > 1000
    assert kept_new > 100


def test_a_record_that_is_too_long_or_meets_a_worn_cell_leaves_the_old_one(run):
    run("faults")


def test_the_journal_keeps_its_latest_entries_in_order_through_cuts_and_wear(run):
    run("journal")


def test_the_layout_is_that_which_boards_have_stored(run):
    def slot(sequence, data):
        header = b"SPX\x01" + sequence.to_bytes(4) + len(data).to_bytes(4)
        header += zlib.crc32(header + data).to_bytes(4)
        return (header.ljust(64, b"\0") + data).ljust(768, b"\xff")

    assert run("store", "one", "two", "three") == slot(3, b"three") + slot(2, b"two")
