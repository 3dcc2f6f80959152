"""Finding the node at which a round has failed. Each knows only itself and its neighbours.

So a node that has lost a round asks each mix and the server for its own account. That names a cause
and a node, and tells nothing of any packet. It only informs the operator: the protocol never acts
on it, as a dishonest node can say what it likes.
"""

import asyncio
import contextlib
import struct
from collections.abc import Callable, Sequence

from ...model.directory import Entry
from ..status.report import Cause, Round
from .host import WireHost
from .link import HANDSHAKE_S, Frame, Link, LinkError
from .neighbours import Neighbours, peer_of

_QUESTION, _AT = struct.Struct("!I"), struct.Struct("!H")
_ACCOUNT_MAX = 32
_OWN_FAULTS = (Cause.NO_KEY, Cause.TOO_LATE, Cause.WRONG_SUM, Cause.OTHER_SERIAL, Cause.REFUSED)


def root_cause(accounts: Sequence[Round]) -> Round | None:
    """Of accounts in the order of the cascade, the one that explains the others.

    A silent node leaves all before it without a response, and all after it without a batch. It
    also stops the tickets, and then the batches are too small.
    """
    ranked = (
        *(each for each in accounts if each.cause in _OWN_FAULTS),
        *(each for each in reversed(accounts) if each.cause == Cause.NO_RESPONSE),
        *(each for each in accounts if each.cause == Cause.NO_BATCH),
        *(each for each in accounts if each.cause == Cause.TOO_SMALL),
    )
    return ranked[0] if ranked else None


class Inquiry:
    def __init__(self, host: WireHost, neighbours: Neighbours) -> None:
        self._host, self._neighbours = host, neighbours
        self._last: tuple[Round, Round] | None = None
        """The account of the round before, and what explained it."""

    async def explain(self, own: Round) -> Round:
        if own.cause == Cause.THROUGH or own.cause in _OWN_FAULTS:
            self._last = None
            return own
        cascade = self._host.directory.cascade
        asked = await asyncio.gather(*(self._ask(node, own) for node in cascade))
        is_gateway = all(node.id != self._host.entry.id for node in cascade)
        root = root_cause([*filter(None, [own if is_gateway else None, *asked])])
        nobody_answered = all(each in (None, own) for each in asked)
        if nobody_answered and self._last and self._last[0].reason == own.reason:
            root = self._last[1]
        self._last = own, root or own
        if not root or root.reason == own.reason:
            return own
        return own.model_copy(update={"cause": root.cause, "at": root.at, "detail": ""})

    async def answer(self, link: Link, length: int, account: Callable[[int], Round | None]) -> None:
        """The body of a question has yet to be read."""
        own = account(int.from_bytes(await link.body(length, _QUESTION.size)))
        at = own and self._host.directory.get(own.at)
        body = _AT.pack(at.id if at else 0) + own.cause.encode() if own else b""
        await link.send(Frame.ACCOUNT, body)
        await link.finish(HANDSHAKE_S)

    async def _ask(self, node: Entry, own: Round) -> Round | None:
        """None if it does not say: a firewall may let only neighbours connect."""
        if node.id == self._host.entry.id:
            return own
        directory = self._host.directory
        with contextlib.suppress(LinkError, TimeoutError, ValueError, struct.error):
            async with asyncio.timeout(min(2 * HANDSHAKE_S, directory.params.round_s / 2)):
                link = await self._neighbours.call(peer_of(node, self._host.detour))
                with contextlib.closing(link):
                    await link.send(Frame.QUESTION, _QUESTION.pack(own.start))
                    body = await link.receive(Frame.ACCOUNT, _ACCOUNT_MAX)
            at = directory.by_id.get(*_AT.unpack_from(body))
            cause = Cause(body[_AT.size :].decode())
            return Round(start=own.start, cause=cause, at=at.name if at else "")
        return None
