"""A board's serial line."""

import asyncio
import contextlib
import errno
import fcntl
import itertools
import os
import re
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from pathlib import Path

import serial

from ..model.errors import SphinxnetError
from .base import TIMEOUT_S, Console, Unresponsive

_POLL_S = 0.1
_PATIENCE_S = 0.5
_CANCEL = "\x03"  # RIOT's shell drops the line so far
_PROBE = re.compile(r"probe-\d+")
_LOCKS = Path("/var/lock")
_TIOCGEXCL = 0x80045440


class Garbled(Unresponsive):
    """The board has dealt with a command, but its answer did not come through."""


class SerialConsole(Console):
    """A shell runs its commands in order, and repeats a time that it cannot read. So a probe, which
    is such a time, tells a damaged answer from one that takes long."""

    def __init__(self, name: str, port: serial.Serial) -> None:
        super().__init__(name)
        self._port = port
        self._numbers = itertools.count()
        self._probes: dict[str, asyncio.Event] = {}

    async def write(self, line: str) -> None:
        try:
            await asyncio.to_thread(self._port.write, f"{line}\n".encode())
        except serial.SerialException as error:
            self.lost(f"cannot be written to: {error}")

    async def read(self) -> None:
        pending = b""
        try:
            while True:
                pending += await asyncio.to_thread(self._port.read_until, b"\n", 4096)
                if pending.endswith(b"\n"):
                    self.feed(pending.decode(errors="backslashreplace").rstrip("\r\n"))
                    pending = b""
        except serial.SerialException as error:
            self.lost(f"cannot be read: {error}")

    def feed(self, line: str) -> None:
        if not (probe := _PROBE.search(line)):
            super().feed(line)
        elif answered := self._probes.get(probe[0]):
            answered.set()

    async def command(self, line: str, answer: str, timeout_s: float = TIMEOUT_S) -> re.Match[str]:
        result = asyncio.create_task(super().command(line, answer, timeout_s))
        probe = asyncio.create_task(self._probe(after_s=_PATIENCE_S))
        try:
            await asyncio.wait([result, probe], return_when=asyncio.FIRST_COMPLETED)
            await asyncio.wait([result], timeout=_POLL_S)
            if not result.done():
                raise Garbled(f"{self.name}'s serial line garbles its answers")
            return result.result()
        finally:
            result.cancel()
            probe.cancel()

    async def find_shell(
        self, bauds: Sequence[int], hint: Callable[[], None] | None = None
    ) -> None:
        """Wait until the shell answers at one of these rates, and leave it with an empty line."""
        for attempt in range(round(TIMEOUT_S / _PATIENCE_S)):
            if self.gone:
                raise Unresponsive(f"{self.name} {self.gone}")
            if hint and attempt == 4:
                hint()
            self._set_baud(bauds[attempt % len(bauds)])
            with contextlib.suppress(TimeoutError):
                return await asyncio.wait_for(self._probe(), _PATIENCE_S)
        rates = " or ".join(map(str, bauds))
        raise Unresponsive(
            f"{self.name} did not answer within {TIMEOUT_S:g} s at {rates} baud: "
            "check the port, the image and the baud rate (iotlab-m3 has 500000)"
        )

    @property
    def baud(self) -> int:
        return self._port.baudrate

    def _set_baud(self, baud: int) -> None:
        try:
            self._port.baudrate = baud
        except (serial.SerialException, ValueError) as error:
            raise SphinxnetError(f"cannot set {baud} baud: {error}") from error

    async def _probe(self, after_s: float = 0) -> None:
        await asyncio.sleep(after_s)
        word = f"probe-{next(self._numbers)}"
        answered = self._probes[word] = asyncio.Event()
        try:
            await self.write(f"{_CANCEL}\nsphinx time {word}")
            await answered.wait()
        finally:
            del self._probes[word]


def _is_locked(device: Path) -> bool:
    """In the two ways that pySerial misses: minicom's lock file, and screen's exclusive mode."""
    with contextlib.suppress(OSError, ValueError):
        holder = int((_LOCKS / f"LCK..{device.resolve().name}").read_text().split()[0])
        if Path(f"/proc/{holder}").exists():
            return True
    try:
        descriptor = os.open(device, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
        try:
            return sys.platform == "linux" and any(fcntl.ioctl(descriptor, _TIOCGEXCL, bytes(4)))
        finally:
            os.close(descriptor)
    except OSError as error:
        return error.errno == errno.EBUSY


def _open(url: str, baud: int) -> serial.Serial:
    in_use = SphinxnetError(f"{url} is in use: close the terminal that has it open")
    if _is_locked(Path(url)):
        raise in_use
    try:
        return serial.serial_for_url(url, baud, timeout=_POLL_S, write_timeout=5, exclusive=True)
    except (serial.SerialException, ValueError) as error:
        if getattr(error, "errno", None) == errno.EWOULDBLOCK:
            raise in_use from error
        raise SphinxnetError(f"cannot open {url}: {error}") from error


@contextlib.asynccontextmanager
async def open_serial(name: str, url: str, baud: int) -> AsyncIterator[SerialConsole]:
    """`url` is a device, or any URL of pySerial such as socket://HOST:PORT."""
    port = _open(url, baud)
    console = SerialConsole(name, port)
    reader = asyncio.create_task(console.read())
    try:
        yield console
    finally:
        reader.cancel()
        await asyncio.sleep(2 * _POLL_S)  # the reading thread returns before its port is closed
        port.close()
