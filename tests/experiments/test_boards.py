"""The simulator's boards against the configuration that the firmware is built with."""

import subprocess
from dataclasses import asdict
from pathlib import Path
from typing import get_args

import pytest

from sphinxnet.model.boards import BOARDS, PACE_MS
from sphinxnet.model.plan.experiment import Radio
from sphinxnet.radio import stack

MODULES = Path(__file__).parents[2] / "modules"
RAM_LEN = {
    "samr21-xpro": "0x00008000",
    "iotlab-m3": "65536",
    "nrf52840dk": "0x40000",
    "native64": "",
}


def configuration(board, roles="sphinx_client sphinx_mix sphinx_server"):
    """The CONFIG_ macros of a node with all roles, from defaults.mk and then config.h."""

    def output(*command, **options):
        return subprocess.run(command, text=True, capture_output=True, check=True, **options).stdout

    flags = output(
        *("make", "-s", "-f", MODULES / "sphinx/defaults.mk", "--eval=flags:;@echo $(CFLAGS)"),
        *(f"BOARD={board}", f"RAM_LEN={RAM_LEN[board]}", f"USEMODULE={roles}"),
        env={"PATH": "/usr/bin:/bin"},
    ).split()
    flags += [f"-I{folder}" for folder in MODULES.glob("*/include")]
    macros = output(
        "gcc", "-E", "-dM", *flags, "-include", "pki.h", MODULES / "sphinx/include/sphinx/config.h"
    )
    defined = (line.split() for line in macros.splitlines() if line.startswith("#define CONFIG_"))
    return {
        name.removeprefix("CONFIG_"): int(value) for _, name, value in defined if value.isdigit()
    }


def test_a_plan_can_name_each_board():
    assert set(get_args(Radio.model_fields["board"].annotation)) == set(BOARDS) == set(RAM_LEN)


@pytest.mark.parametrize("name", BOARDS)
def test_the_simulator_has_the_firmwares_limits(name):
    board, config, radio = BOARDS[name].for_cascade(), configuration(name), Radio()
    tables = asdict(board.tables)
    del tables["staged_bytes"]  # a simulated node gets no directory through its shell
    for table in ("transfers", "assemblies", "message_max"):
        del tables[table]  # a board has these only with sphinx_parts, which app/ lacks
    assert tables.pop("clients") == config.get("SPHINX_CLIENTS_MAX", config["PKI_NODES_MAX"])
    assert tables.pop("pool") == config["SPHINX_POOL_SIZE"]
    assert tables == {table: config[f"SPHINX_{table.upper()}_MAX"] for table in tables}
    assert board.key_tables == config["PSA_ECDH_TABLES"]
    assert board.for_sensor().key_tables == configuration(name, "sphinx_sensor")["PSA_ECDH_TABLES"]
    assert config["SPHINX_PACE_MS"] == PACE_MS
    assert board.reassembly_slots == config["GNRC_SIXLOWPAN_FRAG_RBUF_SIZE"]
    assert board.socket_queue == 1 << config["GNRC_SOCK_MBOX_SIZE_EXP"]
    assert config["GNRC_SIXLOWPAN_FRAG_RBUF_TIMEOUT_US"] == stack._REASSEMBLY_TIMEOUT_S * 1e6
    assert [radio.min_be, radio.max_be, radio.csma_retries] == [
        config[f"IEEE802154_DEFAULT_CSMA_CA_{key}"] for key in ("MIN_BE", "MAX_BE", "RETRIES")
    ]
