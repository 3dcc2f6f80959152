"""A node's serial line, which the testbed serves on TCP."""

import asyncio
import contextlib
from collections.abc import Callable

import asyncssh

from ..console import Console, Unresponsive
from .api import Node
from .front_end import FrontEnd, Reader, Writer
from .waiting import Patience

_LINE_MAX = 4096
# RIOT's input buffer and the samr21's debugger each hold 64 bytes. A longer line goes in pieces,
# with time between them for a node that is busy with a key agreement.
_BURST, _BURST_GAP_S = 60, 0.2


class SerialLine(Console):
    """Connects again when the connection drops. What the node prints meanwhile is lost."""

    def __init__(
        self,
        node: Node,
        front_end: FrontEnd,
        patience: Patience,
        on_drop: Callable[["SerialLine"], None],
    ) -> None:
        super().__init__(node.name)
        self.node = node
        self._front_end, self._patience, self._on_drop = front_end, patience, on_drop
        self._writer: Writer | None = None
        self._connected = asyncio.Event()
        self._task: asyncio.Task[None] | None = None

    async def open(self) -> None:
        try:
            reader = await self._connect(self._patience.answer_s)
        except OSError as error:
            raise Unresponsive(
                f"{self.name} has no serial line, or another program holds it ({error})"
            ) from None
        self._task = asyncio.create_task(self._follow(reader))

    def close(self, cause: str) -> None:
        self.lost(cause)
        if self._task:
            self._task.cancel()
        self._disconnect()

    def lost(self, cause: str) -> None:
        super().lost(cause)
        self._connected.set()  # nobody waits for a connection that will not come

    async def write(self, line: str) -> None:
        data = f"{line}\n".encode()
        for start in range(0, len(data), _BURST):
            if start:
                await asyncio.sleep(_BURST_GAP_S)
            else:
                await self._connected.wait()
            if not self._send(data[start : start + _BURST]):
                return

    def _send(self, data: bytes) -> bool:
        with contextlib.suppress(OSError):  # the reading side finds out too
            if self._writer:
                self._writer.write(data)
                return True
        return False

    async def _connect(self, timeout_s: float) -> Reader:
        cause = f"no answer within {timeout_s:g} s"
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(timeout_s):
                while True:
                    try:
                        reader, self._writer = await self._front_end.serial(
                            self.node.network_address
                        )
                    except OSError as error:
                        cause = str(error)
                        await asyncio.sleep(self._patience.pause_s)
                    else:
                        self._send(b"\n")  # ends whatever the shell has of a line
                        self._connected.set()
                        return reader
        raise ConnectionError(cause)

    def _disconnect(self) -> None:
        if self._writer:
            self._writer.close()
            self._writer = None

    async def _follow(self, reader: Reader) -> None:
        while True:
            await self._read(reader)
            self._connected.clear()
            self._disconnect()
            self._on_drop(self)
            await asyncio.sleep(self._patience.pause_s)
            try:
                reader = await self._connect(self._patience.reconnect_s)
            except OSError as error:
                self.lost(f"lost its serial connection ({error})")
                return

    async def _read(self, reader: Reader) -> None:
        pending = b""
        while True:
            try:
                data = await reader.read(_LINE_MAX)
            except (OSError, asyncssh.Error):
                return
            if not data:
                return
            *lines, pending = (pending + data).split(b"\n")
            pending = pending[-_LINE_MAX:]
            for line in lines:
                # a board that is reset often puts a zero byte on the line
                self.feed(line.strip(b"\r\0").decode(errors="backslashreplace"))
