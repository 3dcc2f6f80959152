"""libFuzzer on the engine, under ASan and UBSan: a short seeded run, or `make fuzz`."""

import os
import random
import subprocess
from pathlib import Path

import pytest
from fuzz import network
from fuzz.directories import directories
from keys.tools import version_1

from sphinxnet.keygen import generate
from sphinxnet.model.plan import Plan
from support.objects import binding_build, objects

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
SANITIZE = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
QUICK_RUNS = 500

# Where each target starts: the node's two bytes of options, then actions as the target reads them.
MESSAGE = bytes.fromhex("00 01020304050607 01 05 02")
ACKNOWLEDGEMENT = bytes.fromhex("00 00000000000000 03 00 00")
KEY = "11" * 32
PLAN = Plan.parse(
    {"nodes": {"clients": 1, "mixes": 2, "servers": 1}, "network": {"routing": "free"}}
)
KEYRING = generate(PLAN.members, PLAN.params, random.Random(1).randbytes)
STARTS = {
    "directory": [version_1(KEYRING.directory, KEYRING.authority), *directories()],
    "packets": [
        b"\0\0" + b"\1\x10\x02" + MESSAGE + b"\1\x11\x0a" + MESSAGE + b"\3\x10",
        b"\0\1" + b"\4\5\3\1" + b"\2\0" + ACKNOWLEDGEMENT + b"\0\1",
    ],
    "parts": [
        kind + start + b"\1\0\1\1\1\2" * 4
        for kind in (b"\0", b"\1")
        for start in (
            b"\0\x40\x40\0\1\x30",
            b"\0\1\1" + b"\2\0\5\0\0\x30\0\1\x27" + b"\3\1\0\0\x30\0\0\x27" + b"\4\x80",
        )
    ],
    "receipts": [b"\0\2" + b"\1\0\3\1\0\0\xff" + b"\4\5\2\0\0\xff"],
    "clock": [
        b"\xa2\0" + b"\3\x40\2\0\0\0\1\xa0\0\0\0\0",
        b"\0\0" + b"\0\0\2\1\1\3\1",
        b"\0\0" + b"\4\0\x80",
    ],
    "cascade": [
        bytes.fromhex("00c8 00c8" + actions)
        for actions in (
            "2300 4301 0105 00c8 0b01 0401 00c8 0102 0208 00c8 0401",
            "2400 00c8 00c8 0101 00c8 0640 00c8",
            "2300 0060 0204 00ff 0400 0200 00ff 1400 05a0 00ff 2540",
        )
    ],
    "rounds": network.STARTS,
    "layouts": [
        bytes.fromhex(head).ljust(size, b"\0")
        for head, size in {
            "20": 41,
            "21": 64,
            "22": 227,
            "23": 183,
            "28": 41,
            "29": 181,
            "2a": 15,
            "0201": 20,
            "00" * 9 + "0105": 50,
        }.items()
    ],
    "shell": [
        b"\0\0" + lines.encode()
        for lines in (
            "send n5 a b\nsend --hex 1004 00ff\nstatus\nnet\nstats\ntime 1800000009\nhelp\nstop",
            f"stop\nkey reset\nentropy 12\ndata 0 {KEY}\nkey import --unused --keep\nkey\nstart",
            f"data 0 04{KEY}{KEY}\npki trust\ndata 0 01\npki load\npki\nkey generate p256",
        )
    ],
}
# Functions that a run must enter, or its target no longer gets past the authentication.
REACHES = {
    "directory": ["pki_cbor_copy", "pki_check_sign", "pki_hash_up", "pki_cbor_extract_head"],
    "packets": ["sphinx_server_deliver", "sphinx_node_reply", "sphinx_reply_decrypt"],
    "parts": ["sphinx_recipient_answer", "sphinx_sender_adopt", "sphinx_recipient_sweep"],
    "receipts": ["sphinx_link_receipt"],
    "clock": ["sphinx_clock_answer", "sphinx_clock_request", "sphinx_update_serve"],
    "layouts": [
        "sphinx_offer_write",
        "sphinx_query_check",
        "sphinx_answer_check",
        "sphinx_header_write",
        "sphinx_record_write",
    ],
    "cascade": ["_damage", "sphinx_groups_pause", "sphinx_sender_take_note", "sphinx_clock_answer"],
    "rounds": [
        "sphinx_record_read",
        "sphinx_ids_answer",
        "sphinx_round_reply_open",
        "sphinx_marks_import",
        "_change_records",
        "_change_ticket",
        "sphinx_update_take",
        "sphinx_sensor_import",
    ],
    "shell": ["sphinx_node_send", "sphinx_node_load_directory", "sphinx_node_reset"],
}


@pytest.fixture(scope="module")
def link(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    build = binding_build()
    clang = ["clang", "-g", "-DMODULE_SPHINX_KEYGEN", *build["FLAGS"]]
    sources = [*build["SOURCES"], HERE / "subject.c", ROOT / "modules/sphinx/board/stage_ram.c"]
    made = objects([*clang, *SANITIZE, "-fsanitize=fuzzer-no-link"], sources)
    # tests/sodium has the backend under sanitizers; here its coverage would only distract
    made += objects([*clang, "-O2"], [ROOT / p for p in ("tools/lab/sim/psa.c", *build["BACKEND"])])
    wraps = [f"-Wl,--wrap={name}" for name in (*build["SIMULATED"], "sphinx_self_test")]

    (folder / "network.h").write_text(network.header())

    def link(target):
        command = [*clang, *SANITIZE, "-fsanitize=fuzzer", f"-I{folder}"]
        command += HERE.glob(f"{target}*.c")
        command += ["-Wl,--wrap=psa_verify_hash"] if target == "directory" else []
        command += [*made, *wraps, *build["BACKEND_LINK"], "-o", folder / target]
        subprocess.run(command, check=True)
        return folder / target

    return link


@pytest.mark.parametrize("target", STARTS)
def test_no_input_breaks_the_node(link, target, tmp_path, request):
    seconds = request.config.getoption("--fuzz-seconds")
    for n, start in enumerate(STARTS[target]):
        (tmp_path / f"start-{n}").write_bytes(start)
    runs = QUICK_RUNS // 20 if target in ("cascade", "rounds") else QUICK_RUNS
    limit = [f"-max_total_time={seconds}"] if seconds else ["-seed=1", f"-runs={runs}"]
    size = 4096 if target == "directory" else 512
    done = subprocess.run(
        [link(target), *limit, f"-max_len={size}", "-timeout=60", "-print_coverage=1", tmp_path],
        cwd=tmp_path,
        env=os.environ | {"UBSAN_OPTIONS": "print_stacktrace=1"},
        capture_output=True,
        text=True,
        errors="replace",
    )
    lines = done.stderr.splitlines()
    told = [line for line in lines if not line.lstrip().startswith(("COVERED", "UNCOVERED"))]
    assert done.returncode == 0, "\n".join([f"in {tmp_path}:", *told[-50:]])
    print(*(line for line in told if line.startswith("Done")))
    entered = {word for line in lines if line.startswith("COVERED_FUNC") for word in line.split()}
    assert set(REACHES[target]) <= entered
