"""All of a board's C that needs no RIOT, compiled for a Cortex-M0+ with RIOT's warnings."""

import re
import subprocess
from pathlib import Path

from support.objects import binding_build

MODULES = Path(__file__).parents[2] / "modules"
CC = [
    *("arm-none-eabi-gcc", "-mcpu=cortex-m0plus", "-mthumb", "-std=c11", "-fshort-enums"),
    *("-Wall", "-Wextra", "-Wpedantic", "-Wcast-align", "-Wstrict-prototypes", "-Werror"),
    *(
        f"-I{path}"
        for top in ("modules", "sys/psa_crypto")
        for path in MODULES.parent.glob(f"{top}/*/include")
    ),
    *(f"-I{MODULES}/sphinx", f"-I{MODULES}"),
    *("-idirafter", "/usr/include"),  # for Mbed TLS's PSA headers
]
ANY_NODE = [f"sphinx/{name}/*.c" for name in ("packet", "core", "node", "parts", "shell")]
PKI = [f"pki/{path.name}" for path in MODULES.glob("pki/*.c") if path.stem != "static"]
CHIP = {f"sphinx_flash_{name}" for name in ("erase", "journal", "page_size", "program", "start")}
PIECES_OF_AN_IMAGE = [
    *("modules/pki/static.c", "modules/sphinx/riot/static_key.c"),  # they include keygen's files
    "modules/riot_fixes/psa_random.c",  # it needs RIOT's own psa/crypto.h
]


def link(folder, modules, patterns):
    """The symbols of the project that the result lacks, and its bytes of static RAM."""
    sources = [path for pattern in ANY_NODE + PKI + patterns for path in MODULES.glob(pattern)]
    flags = [f"-DMODULE_{name.upper()}" for name in modules.split()]
    result = folder / "board.o"
    command = [*CC, *flags, "-DCONFIG_PKI_NODES_MAX=8", "-r", "-nostdlib", *sources, "-o", result]
    subprocess.run(command, check=True)
    listing = subprocess.check_output(["arm-none-eabi-nm", "-P", "-td", result], text=True)
    symbols = [line.split() for line in listing.splitlines()]
    missing = {row[0] for row in symbols if row[1] == "U" and row[0].startswith(("sphinx", "pki"))}
    return missing, sum(int(row[3]) for row in symbols if row[1] in "bBdD" and len(row) > 3)


def test_a_client_needs_no_other_role(tmp_path):
    patterns = ["sphinx/continuous/**/*.c", "sphinx/board/stage_ram.c", "sphinx/board/directory.c"]
    missing, _ = link(tmp_path, "sphinx_client pki_cbor", patterns)
    assert not missing


def test_a_sensor_needs_no_other_engine_and_little_ram(tmp_path):
    patterns = ["sphinx/rounds/format/*.c", "sphinx/rounds/sensor/*.c", "sphinx/board/*_flash.c"]
    patterns += [f"sphinx/board/{name}.c" for name in ("area", "journal", "stored", "writer")]
    missing, ram = link(tmp_path, "sphinx_sensor sphinx_keygen pki_cbor", patterns)
    assert missing == CHIP
    assert ram < 7600  # of which the ring of messages has 4.5 kB


def test_every_role_and_option_compiles():
    names = ("CLIENT", "MIX", "SERVER", "CLOCK", "SENSOR", "P256", "KEYGEN", "PARTS")
    folders = ("continuous", "node", "parts")  # those that depend most on these
    sources = [path for name in folders for path in MODULES.glob(f"sphinx/{name}/*.c")]
    flags = [f"-DMODULE_SPHINX_{name}" for name in names]
    subprocess.run([*CC, *flags, "-fsyntax-only", *sources], check=True)


def test_all_c_that_needs_no_riot_compiles():
    """A file needs RIOT if it, or a header of ours, includes one that the project lacks."""
    root, build = MODULES.parent, binding_build()
    ours = {path.name for top in ("modules", "sys") for path in (root / top).rglob("*.h")}
    ours.remove("shell.h")  # RIOT has one too
    sources = {
        path for top in ("app", "examples", "modules", "sys") for path in (root / top).rglob("*.c")
    }
    sources -= {*build["SOURCES"], *(root / path for path in PIECES_OF_AN_IMAGE)}
    command = ["gcc", "-fsyntax-only", "-Wall", "-Wextra", "-Werror", "-DCONFIG_PKI_NODES_MAX=8"]
    command += [*build["FLAGS"], *(flag for flag in CC if flag.startswith("-I"))]
    compiled = 0
    for path in sorted(path for path in sources if "bin" not in path.relative_to(root).parts):
        errors = subprocess.run([*command, path], capture_output=True, text=True).stderr
        lacking = re.search(r"fatal error: (\S+): No such file", errors)
        assert not errors or (lacking and lacking[1] not in ours), errors
        compiled += not errors
    assert compiled >= 25
