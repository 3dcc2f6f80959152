"""What a node cannot see for itself, it asks: where a round has failed, and who has missed it.

A response carries only the first thing that went wrong, and none reaches the nodes behind a dead
one. So a node that has lost a round asks each mix and the server for its own account. A gateway
also asks the first mix about its sensors, as it cannot tell one that is absent from one that has
moved. An account tells nothing of any packet, and only informs the operator: the protocol never
acts on it, as a dishonest node can say what it likes.
"""

import asyncio
import contextlib
from collections.abc import Callable, Sequence
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from ...model.directory import ID_MAX, Entry
from ..status.report import Cause, Round
from .host import WireHost
from .link import HANDSHAKE_S, Frame, Link, LinkError
from .neighbours import Neighbours, peer_of

_ROUND_SIZE = 4
_ACCOUNT_MAX = 1 << 20
_OWN_FAULTS = (Cause.NO_KEY, Cause.TOO_LATE, Cause.WRONG_SUM, Cause.OTHER_SERIAL, Cause.REFUSED)

_Id = Annotated[int, Field(ge=0, le=ID_MAX)]


class Missing(NamedTuple):
    id: _Id
    last_seen: Annotated[int, Field(ge=0, lt=2**32)]
    heard: bool
    """It has reached a gateway in this round, but has sent no packet."""


class Account(BaseModel):
    cause: Cause
    at: _Id = 0
    passed: _Id = 0
    """From the first mix to a gateway: the packets in the batch."""
    missing: list[Missing] = Field([], fail_fast=True)
    """Likewise: the absent members, but for those that another gateway has heard last."""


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
        """The node's own account of the round before, and what explained it."""

    async def explain(self, own: Round) -> Round:
        if own.cause == Cause.THROUGH or own.cause in _OWN_FAULTS:
            self._last = None
            return own
        cascade = self._host.directory.cascade
        asked = await asyncio.gather(*(self._view_of(node, own) for node in cascade))
        root = root_cause([*filter(None, asked if own in asked else [own, *asked])]) or own
        nobody_answered = all(each in (None, own) for each in asked)
        if nobody_answered and self._last and self._last[0].reason == own.reason:
            root = self._last[1]
        self._last = own, root
        if root.reason == own.reason:
            return own
        return own.model_copy(update={"cause": root.cause, "at": root.at, "detail": ""})

    async def ask(self, node: Entry, start: int) -> Account | None:
        """None if it does not say: a firewall may let only neighbours connect."""
        with contextlib.suppress(LinkError, TimeoutError, ValidationError):
            async with asyncio.timeout(
                min(2 * HANDSHAKE_S, self._host.directory.params.round_s / 3)
            ):
                link = await self._neighbours.call(peer_of(node, self._host.detour))
                with contextlib.closing(link):
                    await link.send(Frame.QUESTION, start.to_bytes(_ROUND_SIZE))
                    return Account.model_validate_json(
                        await link.receive(Frame.ACCOUNT, _ACCOUNT_MAX)
                    )
        return None

    async def answer(
        self, link: Link, length: int, account: Callable[[int, int], Account | None]
    ) -> None:
        """The question's body has yet to be read. `account` gets the round and the asker's id."""
        given = account(int.from_bytes(await link.body(length, _ROUND_SIZE)), link.peer.id)
        await link.send(Frame.ACCOUNT, given.model_dump_json().encode() if given else b"")
        await link.finish(HANDSHAKE_S)

    async def _view_of(self, node: Entry, own: Round) -> Round | None:
        if node.id == self._host.entry.id:
            return own
        if not (account := await self.ask(node, own.start)):
            return None
        at = self._host.directory.by_id.get(account.at)
        return Round(start=own.start, cause=account.cause, at=at.name if at else "")
