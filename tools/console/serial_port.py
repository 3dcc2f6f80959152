"""A board's serial line."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

import serial

from ..model.errors import SphinxnetError
from .base import Console

_POLL_S = 0.1


class SerialConsole(Console):
    def __init__(self, name: str, port: serial.Serial) -> None:
        super().__init__(name)
        self._port = port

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


@contextlib.asynccontextmanager
async def open_serial(name: str, url: str, baud: int) -> AsyncIterator[Console]:
    """`url` is a device, or any URL of pySerial such as socket://HOST:PORT."""
    try:
        port = serial.serial_for_url(url, baud, timeout=_POLL_S, write_timeout=5)
    except (serial.SerialException, ValueError) as error:
        raise SphinxnetError(f"cannot open {url}: {error}") from error
    console = SerialConsole(name, port)
    reader = asyncio.create_task(console.read())
    try:
        yield console
    finally:
        reader.cancel()
        await asyncio.sleep(2 * _POLL_S)  # the reading thread returns before its port is closed
        port.close()
