"""New software on every node of a network that version 0.2 has run, with its folder and flash."""

import subprocess
import tarfile
import time
from pathlib import Path

import pytest

from support.clock import SharedClock

ARCHIVE = Path(__file__).parents[1] / "fixtures/release-0.2/rounds.tar.xz"
LINUX = ("mix-1", "mix-2", "server-1", "gateway-2", "gateway-1", "client-1", "client-2")


@pytest.mark.timeout(300)
async def test_a_sensor_goes_on_with_its_flash_and_no_cable(office):
    with tarfile.open(ARCHIVE) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(office.path)
    clock = SharedClock(office.path / "clock")
    clock.shift(1_800_000_600 - time.time())
    subprocess.run(["ip", "address", "add", "fd00:2::ff:fe00:1", "dev", "lo"], check=True)

    await office.open_radio()
    for name in LINUX:
        await office.console(name).start([*clock.command, "node", office.path / "net", name])
    await office.boot("sensor-1")
    await office.acknowledged("sensor-1", 2)

    assert "temperature" in office.received()[0]
    assert not office.matching("sensor-1", "sphinx: error")
