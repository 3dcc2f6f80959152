"""The transport of a gateway, mix or server: it does what rounds/wired.h asks of a host."""

import asyncio
import contextlib
import time
from collections.abc import Coroutine
from typing import Any

from ...binding import _linux  # type: ignore[attr-defined]
from ...binding.wired import Batch, Request, Wired
from ...model import suites
from ..address import Address
from ..status.report import Cause
from . import tls
from .expiry import ExpiryWatch
from .health import Health
from .host import WireHost
from .inquiry import Inquiry
from .link import HANDSHAKE_S, Frame, Link, LinkError, Peer, Refusal
from .listener import Listener
from .neighbours import Neighbours
from .opening import Opener

CALL_AHEAD_S = 10
"""Or a quarter of a round. It keeps look-ups, handshakes and directories out of the mixing time."""

_FIRST_RETRY_S = 0.02
_WARNINGS = (
    *("link_failed", "link_refused", "keys_failed", "rounds_too_slow"),
    *(
        f"drop_link_{name}"
        for name in ("stranger", "too_slow", "too_large", "malformed", "directory")
    ),
)


class Wire:
    """A gateway has no `address`. Raises OSError if it cannot listen, or SphinxnetError."""

    def __init__(self, host: WireHost, private_key: bytes, address: Address | None) -> None:
        self._loop = asyncio.get_running_loop()
        self._host, self._wired = host, Wired(_linux, host.node)
        self._tasks: set[asyncio.Task[Any]] = set()
        self._callers: dict[int, asyncio.Future[bytes]] = {}
        self._ahead: tuple[Peer, asyncio.Task[Link]] | None = None
        self._unreachable = "it does not answer"
        self._directory_changes: int | None = None
        host.tally.counts |= {name: 0 for name in _WARNINGS if name not in host.tally.counts}

        identity = tls.Identity(suites.link_key(private_key))
        self._neighbours = Neighbours(host, identity, self._spawn)
        self._opener = Opener(host) if address else None
        self._inquiry = Inquiry(host, self._neighbours)
        self._health = Health(host, self._wired, self._inquiry)
        self._expiry = ExpiryWatch(host, self._opener.keys if self._opener else None)
        self._listener = address and Listener(address, identity, self._serve, self._refused)
        self._spawn(self._each_round())
        self._spawn(self._health.keep_journal())
        self._spawn(self._expiry.keep_checking())

    def flush(self) -> None:
        if self._directory_changes != self._host.node.directory_changes:
            self._directory_changes = self._host.node.directory_changes
            if self._listener:
                self._listener.admit(self._neighbours.all())
            self._neighbours.spread()
            self._expiry.check()
        for output in self._wired.outputs():
            if isinstance(output, Batch):
                assert self._opener
                self._opener.open(output)
            elif isinstance(output, Request):
                self._spawn(self._ask(output))
                self._trace(output.peer)
            elif (caller := self._callers.pop(output.peer, None)) and not caller.done():
                caller.set_result(output.data)

    def close(self) -> None:
        self._drop_ahead()
        for task in self._tasks:
            task.cancel()
        if self._listener:
            self._listener.close()
        if self._opener:
            self._opener.close()

    def counters(self) -> dict[str, int]:
        return self._wired.counters() | self._expiry.gauges()

    def _trace(self, peer: int) -> None:
        if origins := self._wired.origins():
            directory = self._host.directory
            first = directory.cascade[0].id == self._host.entry.id
            words = (directory.by_id[o].name if first else str(o + 1) for o in origins)
            to = directory.by_id[peer].name
            self._host.print(f"sphinx: trace: the batch leaves to {to} as {' '.join(words)}")

    def _spawn(self, coroutine: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = self._loop.create_task(coroutine)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    @property
    def _round_s(self) -> int:
        return self._host.directory.params.round_s

    async def _each_round(self) -> None:
        while True:
            round_s = self._round_s
            left_s, ahead_s = -time.time() % round_s, min(CALL_AHEAD_S, round_s / 4)
            if left_s > ahead_s:
                # in short naps, as the clock and the length of a round may change
                await asyncio.sleep(min(left_s - ahead_s, 1))
                continue
            self._drop_ahead()
            self._neighbours.new_round()
            if successor := self._neighbours.successor():
                self._ahead = successor, self._spawn(self._call(successor))
            await asyncio.sleep(left_s + ahead_s / 4)

    def _drop_ahead(self) -> None:
        if self._ahead:
            (_, call), self._ahead = self._ahead, None
            if not call.cancel() and not call.cancelled():
                call.result().close()

    async def _call(self, peer: Peer) -> Link:
        """Until it works."""
        gap_s, self._unreachable = _FIRST_RETRY_S, "it does not answer"
        while True:
            try:
                return await self._neighbours.call(peer)
            except LinkError as error:
                self._unreachable = str(error)
                self._neighbours.ask_all()
            await asyncio.sleep(gap_s)
            gap_s = min(2 * gap_s, self._round_s / 20)

    async def _link_to(self, peer: Peer) -> Link:
        if self._ahead and self._ahead[0] == peer:
            (_, call), self._ahead = self._ahead, None
            if (link := await call).is_open:
                return link
            link.close()
        return await self._call(peer)

    async def _ask(self, request: Request) -> None:
        # A gateway's routes may have changed as the round ended.
        peer = self._ahead[0] if self._ahead else None
        if not peer or peer.id != request.peer:
            peer = self._neighbours.successor()
        link, replies, fault = None, bytearray(), None
        limit, peer_id = self._wired.response_max(), request.peer
        refused = None
        try:
            async with asyncio.timeout((request.deadline - self._host.now()) / 1000):
                if not peer or peer.id != peer_id:
                    raise LinkError("the routes have changed")
                with contextlib.closing(link := await self._link_to(peer)):
                    await link.send(Frame.BATCH, request.data)
                    del request
                    replies = await link.receive(Frame.REPLIES, limit)
        except TimeoutError:
            fault = "its replies are late" if link else self._unreachable
        except LinkError as error:
            fault, refused = str(error), error.reason if isinstance(error, Refusal) else None
        with self._host.transaction():
            refusal = self._wired.response(peer_id, replies)
        if fault := fault or refusal:
            who = peer or f"node {peer_id}"
            self._host.tally.warn("link_failed", f"the round is lost at {who}: {fault}")
            cause = Cause.REFUSED if refused else Cause.NO_RESPONSE
            self._health.link_failed(cause, peer.name if peer else "", refused or fault)

    async def _serve(self, link: Link) -> None:
        await self._neighbours.greet(link)
        peer = link.peer
        kinds = Frame.BATCH, Frame.QUESTION
        kind, length = await link.announced(kinds, self._round_s + HANDSHAKE_S)
        if kind == Frame.QUESTION:
            await self._inquiry.answer(link, length, self._health.account)
            return
        entry = self._host.directory.by_id.get(peer.id)
        limit = self._wired.request_max(peer.id) if entry and entry.link_key == peer.link_key else 0
        fault: str | None = "its directory has another predecessor"
        if limit:
            batch = await link.body(length, limit)
            with self._host.transaction():
                if not (fault := self._wired.request(peer.id, batch)):
                    replies = self._callers[peer.id] = self._loop.create_future()
                    self._health.took_batch(peer.id)
                del batch
        if fault:
            self._host.tally.warn("link_refused", f"refused a batch from {peer.name}: {fault}")
            self._health.link_failed(Cause.REFUSED, self._host.entry.name, fault)
            await link.refuse(fault)
        elif await replies:
            async with asyncio.timeout(self._round_s):
                await link.send(Frame.REPLIES, replies.result())
        await link.finish(self._round_s / 5)

    def _refused(self, counter: str, text: str) -> None:
        self._host.tally.warn(f"drop_link_{counter}", text)
