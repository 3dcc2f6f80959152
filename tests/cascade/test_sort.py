"""The shuffle's sort is right for any count, and shows nothing of its rows."""

import subprocess
from pathlib import Path

HERE = Path(__file__).parent
CASCADE = HERE.parents[1] / "modules/sphinx/rounds/hop"
# The sanitizer takes the empty assembly that hides the mask from the compiler for a use of it.
FLAGS = ["-O1", "-fsanitize=memory", "-D__asm__(...)=", f"-I{CASCADE}"]


def test_no_branch_or_address_depends_on_the_rows(tmp_path):
    program = tmp_path / "sort"
    subprocess.run(
        ["clang", *FLAGS, HERE / "sort.c", CASCADE / "sort.c", "-o", program], check=True
    )
    subprocess.run([program], check=True)
    control = subprocess.run([program, "scatter"], capture_output=True, text=True)
    assert "use-of-uninitialized-value" in control.stderr
