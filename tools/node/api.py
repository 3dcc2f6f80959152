"""A Linux node as a part of an asyncio program."""

import asyncio
import contextlib
import errno
import inspect
import logging
from collections.abc import Awaitable, Callable
from os import PathLike
from pathlib import Path
from typing import Any, Self

from ..binding import AnswerStatus, Result, Topic
from ..binding.node import NodeError
from ..model.errors import Discarded, NoAnswer, SphinxnetError
from ..model.folder import Folder
from .address import Address
from .linux import TABLES, LinuxNode
from .outbox import Message
from .signals import Signals
from .tally import Tally

Handler = Callable[[bytes], Awaitable[bytes | None]]

HANDLERS_MAX = 512
DRAIN_S = 2

_LEVELS = {Topic.MESSAGE: logging.DEBUG, Topic.NODE: logging.INFO, Topic.TROUBLE: logging.WARNING}
_log = logging.getLogger("sphinxnet")


class Unanswered(Exception):
    """From a handler that has failed, and has counted and logged that itself."""


class Node:
    """The node `name` of the network that keygen wrote to `folder`. It runs inside `async with`.

    A server calls `handler` once for each message, in a task of its own, and returns the result
    to the sender. With `listen`, a HOST:PORT, it listens there and not at the directory's
    address. `on_notice` gets each new notice of the authorities. `on_round`, which may be async,
    gets the Unix second of each round or period: send readings from there.

    Use a node from one event loop only.
    """

    def __init__(
        self,
        folder: str | PathLike[str],
        name: str,
        handler: Handler | None = None,
        *,
        listen: str | None = None,
        on_notice: Callable[[bytes], object] | None = None,
        on_round: Callable[[int], object] | None = None,
    ) -> None:
        self._folder = Folder(Path(folder))
        self._name = name
        self._handler = handler
        self._listen = listen
        self._on_notice = on_notice
        self._on_round = on_round
        self._reports: set[asyncio.Future[object]] = set()
        self._running: LinuxNode | None = None
        self._handlers: set[asyncio.Task[None]] = set()
        self._tally = Tally()
        self._closing = False

    async def __aenter__(self) -> Self:
        if self._running:
            raise SphinxnetError("the node is running already")
        linux = self._create()
        try:
            self._take_messages(linux)
            linux.node.on_notice(self._hear)
            linux.ticks.listener = self._tick
            linux.admits = lambda: not self._closing and len(self._handlers) < HANDLERS_MAX
            linux.monitor.reload = self._reload
            linux.start()
        except BaseException:
            linux.shut_down()
            raise
        self._running, self._closing = linux, False
        self._room = asyncio.Semaphore(TABLES.messages)
        self._turns = asyncio.Semaphore(HANDLERS_MAX)
        return self

    async def __aexit__(self, raised: object, *_: object) -> None:
        linux, self._closing = self._linux, True
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(DRAIN_S):
                    while not linux.failure and (self._handlers or linux.node.status().held):
                        await asyncio.sleep(0.01)
        finally:
            self._running = None
            linux.shut_down()
            tasks: list[asyncio.Future[Any]] = [*self._handlers, *self._reports]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        if linux.failure and not raised:
            raise linux.failure

    @property
    def data_size(self) -> int:
        """The most bytes in a message or an answer that one packet carries."""
        return self._linux.directory.params.data_size

    @property
    def message_size(self) -> int:
        """The most bytes in a message or an answer."""
        return self._linux.directory.params.message_size

    @property
    def notice(self) -> bytes:
        """The latest notice of the authorities; empty if there is none."""
        return self._linux.directory.routes.notice

    @property
    def zone(self) -> str:
        """The client's zone, which its messages may name; empty if it has none."""
        linux = self._linux
        return linux.directory.by_id.get(linux.entry.id, linux.entry).zone

    async def send(self, server: str, data: bytes) -> bytes:
        """Send a message until it is acknowledged, and return the answer, which may be empty.

        Raises Discarded if the node gives it up or stops, and SphinxnetError if it is
        refused. Cancelling does not call the message back.
        """
        return (await self._exchange(server, data)).answer

    async def request(self, server: str, data: bytes) -> bytes:
        """Like send(), but raises NoAnswer unless the answer is the one that the handler gave."""
        result = await self._exchange(server, data, needs_answer=True)
        if result.answer_status != AnswerStatus.COMPLETE:
            raise NoAnswer(server, result.answer_status.name.lower())
        return result.answer

    async def _exchange(self, server: str, data: bytes, *, needs_answer: bool = False) -> Result:
        data = memoryview(data).tobytes()
        if len(data) > self.message_size:
            raise SphinxnetError(
                f"message too long: it has {len(data)} bytes, and the limit is {self.message_size}"
            )
        linux = self._linux
        recipient = linux.directory.find(server)
        outcome: asyncio.Future[Result | SphinxnetError] = asyncio.Future()
        # With free routes there are no ticks, and each result makes room for a message.
        room = None if linux.outbox.is_paced else self._room

        def finish(result: Result | SphinxnetError) -> None:
            if room:
                room.release()
            if not outcome.done():
                outcome.set_result(result)

        message = Message(recipient.id, data, finish, finish, needs_answer=needs_answer)
        if room:
            await room.acquire()
        try:
            linux.send(message)
        except SphinxnetError as error:
            finish(error)
        try:
            result = await outcome
        except asyncio.CancelledError:
            linux.outbox.withdraw(message)
            raise
        if isinstance(result, SphinxnetError):
            raise result
        if not result.acknowledged:
            raise Discarded(f"{recipient.name} did not acknowledge the message")
        return result

    def stats(self) -> dict[str, int]:
        """The counters of `sphinx stats`."""
        return self._linux.stats()

    def reload(self) -> bool:
        """Read the folder's directory again. If it is refused, log why and keep the old one."""
        return self._linux.reload()

    async def serve_forever(self) -> None:
        """Wait for SIGTERM or SIGINT, and reload on SIGHUP. For one node, in the main thread.

        Raises SphinxnetError if the node cannot go on.
        """
        with Signals() as signals:
            await self._obey(signals)

    async def _obey(self, signals: Signals) -> None:
        linux = self._linux

        async def reload() -> None:
            while await signals.reload.wait():
                signals.reload.clear()
                await self._reload()

        tasks = [
            asyncio.create_task(c) for c in (signals.stop.wait(), linux.ended.wait(), reload())
        ]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for task in tasks:
                task.cancel()
        if linux.failure:
            raise linux.failure

    @property
    def _linux(self) -> LinuxNode:
        if not self._running:
            raise SphinxnetError("the node is not running: it runs inside `async with`")
        return self._running

    def _create(self) -> LinuxNode:
        listen = None if self._listen is None else Address.resolve(self._listen)
        return LinuxNode(self._folder, self._name, _log_line, self._tally, listen=listen)

    def _take_messages(self, linux: LinuxNode) -> None:
        linux.node.receive(self._receive if self._handler else None)

    async def _reload(self) -> bool:
        """What SIGHUP and `sphinxnet reload` do."""
        return await self._linux.reload_gently()

    def _hear(self, notice: bytes) -> None:
        if self._on_notice:  # later, so that it may use the node, and its faults stay its own
            asyncio.get_running_loop().call_soon(self._on_notice, notice)

    def _tick(self, start: int) -> None:
        if not self._on_round or self._closing:
            return
        try:
            returned = self._on_round(start)
        except Exception as error:
            self._tally.warn("handler_failed", "on_round failed", error)
            return
        if inspect.isawaitable(returned):
            self._reports.add(task := asyncio.ensure_future(returned))
            task.add_done_callback(self._end_report)

    def _end_report(self, task: asyncio.Future[object]) -> None:
        self._reports.discard(task)
        error = None if task.cancelled() else task.exception()
        if isinstance(error, Exception) and not isinstance(error, Discarded):  # that is counted
            self._tally.warn("handler_failed", "on_round failed", error)

    def _receive(self, message_id: bytes, data: bytes) -> bool:
        task = asyncio.create_task(self._handle(message_id, data))
        self._handlers.add(task)
        task.add_done_callback(self._handlers.discard)
        return True

    async def _handle(self, message_id: bytes, data: bytes) -> None:
        linux = self._linux
        # Packets that the node had taken in before it paused can bring more than the limit.
        async with self._turns:
            if linux.failure:  # the history may not have this message
                return
            answer = await self._answer(data)
        try:
            with linux.transaction():
                if answer is None:
                    linux.node.reply_failed(message_id)
                else:
                    linux.node.reply(message_id, answer)
        except NodeError as error:
            # the node has acknowledged the message and counted the miss, or it has stopped
            if error.errno not in (errno.ETIMEDOUT, errno.ENETDOWN):
                raise

    async def _answer(self, data: bytes) -> bytes | None:
        """None if the handler has failed."""
        assert self._handler
        limit = self.message_size
        try:
            returned = await self._handler(data)
            answer = b"" if returned is None else memoryview(returned).tobytes()
        except Unanswered:
            return None
        except Exception as error:
            self._tally.warn("handler_failed", "the handler failed", error)
            return None
        if len(answer) > limit:
            self._tally.warn(
                "drop_answer_too_large",
                f"answer too large: it has {len(answer)} bytes, and the limit is {limit}",
            )
            return None
        return answer


def _log_line(topic: Topic, line: str) -> None:
    _log.log(_LEVELS[topic], "%s", line)
