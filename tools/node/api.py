"""A Linux node as a part of an asyncio program."""

import asyncio
import contextlib
import errno
import logging
import re
import signal
from collections.abc import Awaitable, Callable, Iterator
from os import PathLike
from pathlib import Path
from typing import Self

from ..binding import Result
from ..binding.node import NodeError
from ..model.errors import Discarded, SphinxnetError
from ..model.folder import Folder
from .linux import TABLES, LinuxNode
from .tally import Tally

Handler = Callable[[bytes], Awaitable[bytes | None]]

HANDLERS_MAX = 512
DRAIN_S = 2
ABOUT_A_MESSAGE = re.compile(r"sphinx: (message received:|[0-9a-f]{14}:) ")

_TROUBLE = ("sphinx: error: ", "sphinx: dropped: ")
_log = logging.getLogger("sphinxnet")


class Node:
    """The node `name` of the network that keygen wrote to `folder`. It runs inside `async with`.

    A server calls `handler` once for each message, in a task of its own, and returns the result
    to the sender. Use a node from one event loop only.
    """

    def __init__(
        self, folder: str | PathLike[str], name: str, handler: Handler | None = None
    ) -> None:
        self._folder = Folder(Path(folder))
        self._name = name
        self._handler = handler
        self._running: LinuxNode | None = None
        self._handlers: set[asyncio.Task[None]] = set()
        self._tally = Tally()
        self._closing = False

    async def __aenter__(self) -> Self:
        if self._running:
            raise SphinxnetError("the node is running already")
        linux = self._create()
        try:
            linux.engine.receive(self._receive if self._handler else None)
            linux.admits = lambda: not self._closing and len(self._handlers) < HANDLERS_MAX
            linux.start()
        except BaseException:
            linux.shut_down()
            raise
        self._running, self._closing = linux, False
        self._room = asyncio.Semaphore(TABLES.messages)
        return self

    async def __aexit__(self, *_: object) -> None:
        linux, self._closing = self._linux, True
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(DRAIN_S):
                    while self._handlers or linux.engine.status().held:
                        await asyncio.sleep(0.01)
        finally:
            self._running = None
            linux.shut_down()
            for task in self._handlers:
                task.cancel()
            await asyncio.gather(*self._handlers, return_exceptions=True)

    @property
    def data_size(self) -> int:
        """The most bytes in a message or an answer."""
        return self._linux.directory.params.data_size

    async def send(self, server: str, data: bytes) -> bytes:
        """Send a message until it is acknowledged, and return the answer, which may be empty.

        Raises Discarded if its tries run out or the node stops, and SphinxnetError if it is
        refused. Cancelling does not call the message back.
        """
        data = memoryview(data).tobytes()
        if len(data) > self.data_size:
            raise SphinxnetError(
                f"message too long: it has {len(data)} bytes, and the limit is {self.data_size}"
            )
        recipient, room = self._linux.directory.find(server), self._room
        outcome: asyncio.Future[Result] = asyncio.get_running_loop().create_future()

        def finish(result: Result) -> None:
            room.release()
            if not outcome.done():
                outcome.set_result(result)

        await room.acquire()
        try:
            self._linux.engine.send(recipient.id, data, finish)
        except BaseException:
            room.release()
            raise
        self._linux.wake()
        result = await outcome
        if not result.acknowledged:
            raise Discarded(f"{recipient.name} did not acknowledge the message")
        return result.answer

    def stats(self) -> dict[str, int]:
        """The counters of `sphinx stats`."""
        return self._linux.stats()

    def reload(self) -> bool:
        """Read the folder's directory again. If it is refused, log why and keep the old one."""
        return self._linux.reload()

    async def serve_forever(self) -> None:
        """Wait for SIGTERM or SIGINT, and reload on SIGHUP. For one node, in the main thread."""
        with self._signals() as stop:
            await stop.wait()

    @contextlib.contextmanager
    def _signals(self) -> Iterator[asyncio.Event]:
        loop, stop = asyncio.get_running_loop(), asyncio.Event()
        actions: dict[int, Callable[[], object]] = {
            signal.SIGTERM: stop.set,
            signal.SIGINT: stop.set,
            signal.SIGHUP: lambda: self._running and self.reload(),
        }
        for number, action in actions.items():
            loop.add_signal_handler(number, action)
        try:
            yield stop
        finally:
            for number in actions:
                loop.remove_signal_handler(number)

    @property
    def _linux(self) -> LinuxNode:
        if not self._running:
            raise SphinxnetError("the node is not running: it runs inside `async with`")
        return self._running

    def _create(self) -> LinuxNode:
        return LinuxNode(self._folder, self._name, _log_line, self._tally)

    def _receive(self, message_id: bytes, data: bytes) -> bool:
        task = asyncio.create_task(self._handle(message_id, data))
        self._handlers.add(task)
        task.add_done_callback(self._handlers.discard)
        return True

    async def _handle(self, message_id: bytes, data: bytes) -> None:
        assert self._handler
        linux = self._linux
        try:
            returned = await self._handler(data)
            answer = b"" if returned is None else memoryview(returned).tobytes()
        except Exception as error:
            self._tally.warn("handler_failed", "the handler failed", error)
            answer = b""
        if len(answer) > (limit := linux.directory.params.data_size):
            self._tally.warn(
                "drop_answer_too_large",
                f"answer too large: it has {len(answer)} bytes, and the limit is {limit}",
            )
            answer = b""
        try:
            linux.engine.reply(message_id, answer)
        except NodeError as error:
            # the engine has acknowledged the message and counted the miss, or it has stopped
            if error.errno not in (errno.ETIMEDOUT, errno.ENETDOWN):
                raise
        linux.wake()


def _log_line(line: str) -> None:
    if ABOUT_A_MESSAGE.match(line):
        level = logging.DEBUG
    else:
        level = logging.WARNING if line.startswith(_TROUBLE) else logging.INFO
    _log.log(level, "%s", line)
