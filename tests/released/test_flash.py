"""What boards of version 0.2 have in their flash."""

import subprocess

import pytest

from sphinxnet.model.folder import Folder
from sphinxnet.node.history import store
from support.objects import ROOT, link_sanitized, sanitized

BOARD = ("area", "writer", "journal", "stored", "storage_flash", "facts_flash", "directory_flash")


def test_a_sensor_finds_its_key_its_routes_and_its_history(unpack):
    path = unpack("rounds")
    folder = Folder(path / "net")
    directory = folder.directory()
    key = folder.private_key(directory.find("sensor-1"), directory.suite)
    sources = [ROOT / f"modules/sphinx/board/{name}.c" for name in BOARD]
    made = sanitized([*sources, ROOT / "tests/released/sensor.c"], "-DCONFIG_PKI_NODES_MAX=8")
    program = link_sanitized(path / "sensor", made, "-Wl,--wrap=sphinx_node_import_history")

    flash = (path / "sensor-1/sphinx.flash").read_bytes()
    said = subprocess.check_output([program], input=flash + key).decode()

    found = dict(line.split() for line in said.splitlines())
    assert (found["name"], found["serial"]) == ("sensor-1", "2")
    assert key[1:-1].hex() in found["key"]
    routes_in_force = found["history"][32:]
    assert len(routes_in_force) == 9 * 32
    assert routes_in_force in store.read(path / "net/state/client-1.db").facts.hex()


@pytest.mark.parametrize(("name", "mark"), [("mix-1", b"sphinx.flash"), ("mix-2", b"/sphinx.dir")])
async def test_a_mix_on_riot_starts_from_what_it_has_stored(unpack, native, request, name, mark):
    images = [native.firmware, *request.config.getoption("--other-firmware")]
    if not (image := next((path for path in images if mark in path.read_bytes()), None)):
        pytest.skip("needs images with sphinx_flash and sphinx_storage: --other-firmware ELF")
    unpack("boards")
    native.plan()

    await native.boot(name, image)

    await native.wait(name, f"sphinx: started as {name}")
