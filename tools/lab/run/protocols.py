"""Sending a message through a node's shell, and following it in the lines that nodes print."""

import asyncio
import contextlib
import functools
import random
import re
from abc import ABC, abstractmethod
from collections import defaultdict, deque

from ...console import Console, Refused, Unresponsive
from ...model.directory import Params
from ...tasks import all_of
from .ledger import Message
from .platform import Deployment, Run


class Protocol(ABC):
    def __init__(self, run: Run, deployment: Deployment) -> None:
        self._deployment = deployment
        self._ledger, self._watch = run.ledger, run.watch
        self._random = random.Random(f"protocol {run.seed}")
        self._by_id: dict[tuple[str, str], Message] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        for console in deployment.consoles.values():
            console.listeners.append(run.watch.guarded(functools.partial(self._read, console.name)))

    async def send(self, message: Message) -> None:
        """Returns when the node has taken or refused it. A sender has one call at a time."""
        try:
            await self._send(self._deployment.consoles[message.sender], message)
        except Refused as error:
            self._ledger.refused(message, error.cause)
        except Unresponsive:
            if not message.id:
                self._ledger.refused(message, "the node did not answer")

    async def prepare(self) -> None:  # noqa: B027 (most need none)
        """Before the first message."""

    def stop(self) -> None:
        for task in self._tasks.values():
            task.cancel()

    @abstractmethod
    async def _send(self, console: Console, message: Message) -> None: ...

    @abstractmethod
    def _read(self, name: str, line: str) -> None: ...


class Sphinx(Protocol):
    _EVENT = re.compile(r"sphinx: ([0-9a-f]+): message (\w+)")
    _RECEIVED, _ERROR = "sphinx: message received: ", "sphinx: error: "

    def __init__(self, run: Run, deployment: Deployment) -> None:
        super().__init__(run, deployment)
        self._sending: dict[str, Message] = {}
        self._from_ticks: defaultdict[str, deque[Message]] = defaultdict(deque)

    def for_tick(self, message: Message) -> str:
        """The command with which its sender's tick sends it."""
        self._from_ticks[message.sender].append(message)
        return _send_line(message)

    async def _send(self, console: Console, message: Message) -> None:
        self._sending[console.name] = message
        await console.command(_send_line(message), r"sphinx: \w+: message queued")

    def _read(self, name: str, line: str) -> None:
        if line.startswith(self._RECEIVED):
            self._ledger.delivered(name, line.removeprefix(self._RECEIVED))
        if line.startswith(self._ERROR) and self._from_ticks[name]:
            self._ledger.refused(self._from_ticks[name].popleft(), line.removeprefix(self._ERROR))
        if not (event := self._EVENT.fullmatch(line)):
            return
        key, what = (name, event[1]), event[2]
        if what == "queued" and ((ticked := self._from_ticks[name]) or name in self._sending):
            self._by_id[key] = ticked.popleft() if ticked else self._sending.pop(name)
            self._by_id[key].id = event[1]
        elif key in self._by_id and what in ("sent", "retransmitted"):
            self._ledger.transmitted(self._by_id[key])
        elif key in self._by_id and what in ("acknowledged", "discarded"):
            self._ledger.finished(self._by_id[key], acknowledged=what == "acknowledged")


def _send_line(message: Message) -> str:
    return f"sphinx send {message.recipient} {message.payload}"


class PlainUdp(Protocol):
    """The reference: one datagram of a packet's size each way, with Sphinx's end-to-end retries."""

    async def prepare(self) -> None:
        consoles = self._deployment.consoles.values()
        await all_of(console.command("plain start", "plain: started") for console in consoles)

    async def _send(self, console: Console, message: Message) -> None:
        await self._transmit(console, message)
        if message.outcome == "open":
            self._tasks[message.payload] = self._watch.spawn(self._retry(console, message))

    async def _transmit(self, console: Console, message: Message) -> None:
        directory = self._deployment.directory
        address = directory.find(message.recipient).endpoint.ip
        size = directory.params.packet_size
        await console.command(f"plain send {address} {size} {message.payload}", "plain: sent")
        self._ledger.transmitted(message)

    async def _retry(self, console: Console, message: Message) -> None:
        params = self._deployment.directory.params
        for tries in range(1, params.tries + 1):
            await asyncio.sleep(reply_wait_s(params, tries, self._random.random()))
            if tries < params.tries:
                with contextlib.suppress(Refused, Unresponsive):
                    await self._transmit(console, message)
        self._ledger.finished(message, acknowledged=False)

    def _read(self, name: str, line: str) -> None:
        what, _, payload = line.removeprefix("plain: ").partition(": ")
        if what == "received":
            self._ledger.delivered(name, payload)
        elif what == "echoed" and payload in self._ledger.open:
            self._ledger.finished(self._ledger.open[payload], acknowledged=True)
            if task := self._tasks.pop(payload, None):
                task.cancel()


def reply_wait_s(params: Params, tries: int, jitter: float) -> float:
    """The wait after that many transmissions, as in docs/specs/protocol.md."""
    return params.timeout_ms * (min(tries + 1, 6) + jitter) / 2000


PROTOCOLS: dict[str, type[Protocol]] = {"sphinx": Sphinx, "udp": PlainUdp}
