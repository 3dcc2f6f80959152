"""`sphinxnet provision` on a line that is noisy, taken, or at another rate."""

import fcntl
import os
import pty
import select
import subprocess
import termios
import threading
import tty

import pytest
from keys.tools import run

from sphinxnet.console import serial_port

STARTED = "sphinx: started as client-1\n"


class Cable:
    """Carries bytes between a pseudo-terminal and a device, through `down` and `up`."""

    def __init__(self, device):
        self.far, self.near = pty.openpty()
        tty.setraw(self.near)
        self.port = os.ttyname(self.near)
        self.down = self.up = lambda data: data
        self._device = device
        self.unplugged = False

    def carry(self):
        output = self._device.stdout.fileno()
        while not self.unplugged:
            for source in select.select([self.far, output], [], [], 0.05)[0]:
                data = os.read(source, 4096)
                if source == output:
                    os.write(self.far, self.up(data))
                else:
                    os.write(self._device.stdin.fileno(), self.down(data))


@pytest.fixture
def cable(operator, device_image, tmp_path):
    operator.keygen()
    pipe = subprocess.PIPE
    with subprocess.Popen([device_image], stdin=pipe, stdout=pipe, cwd=tmp_path) as device:
        cable = Cable(device)
        carrier = threading.Thread(target=cable.carry)
        carrier.start()
        yield cable
        cable.unplugged = True
        carrier.join()
    os.close(cable.far)
    os.close(cable.near)


@pytest.fixture
def provision(operator, cable):
    def provision(*options, fails=None):
        words = (operator.path, "client-1", "--port", cable.port, *options)
        return run("provision", *words, fails=fails)

    return provision


def stray_byte(before, times=1):
    left = [times]

    def damage(data):
        if left[0] and before in data:
            left[0] -= 1
            return data.replace(before, b"\xf8" + before, 1)
        return data

    return damage


@pytest.mark.parametrize(
    ("way", "before"),
    [("down", b"data 40"), ("down", b"import"), ("up", b"sphinx: state"), ("up", b"fingerprint")],
)
def test_a_stray_byte_is_got_over(cable, provision, way, before):
    setattr(cable, way, stray_byte(before))
    assert provision().startswith(STARTED)


def test_a_line_that_stays_noisy_is_named(cable, provision):
    cable.up = stray_byte(b"sphinx: state", times=9)
    provision(fails="serial line garbles its answers")


def test_the_baud_rate_is_found_or_named(cable, provision, monkeypatch):
    def at_500000(data):
        return data if termios.tcgetattr(cable.near)[4] == termios.B500000 else b""

    cable.down = at_500000
    assert provision().startswith(STARTED)
    monkeypatch.setattr(serial_port, "TIMEOUT_S", 0.5)
    provision("--baud", "9600", fails="at 9600 baud")


@pytest.mark.parametrize("lock", ["flock", "exclusive", "file"])
def test_nothing_is_typed_into_a_port_that_a_terminal_has(
    cable, provision, lock, tmp_path, monkeypatch
):
    typed = []
    cable.down = lambda data: typed.append(data) or data
    if lock == "flock":
        fcntl.flock(cable.near, fcntl.LOCK_EX)
    elif lock == "exclusive":
        fcntl.ioctl(cable.near, termios.TIOCEXCL)
    else:
        monkeypatch.setattr(serial_port, "_LOCKS", tmp_path)
        (tmp_path / f"LCK..{cable.port.rpartition('/')[2]}").write_text(f"{os.getpid():10}\n")

    provision(fails="is in use: close the terminal")
    assert not typed
