"""The service that gets what the spool has, and what can become of an item there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from .store import Item

DELIBERATE, ACCIDENTAL = 1, 8
"""For Doubt.proof. What can be a passing fault must fail far more often than chance explains."""


@dataclass(frozen=True)
class Refusal:
    """The service will never take this item."""

    cause: str
    """A few words from a fixed set, as they name a counter."""


@dataclass(frozen=True)
class Doubt:
    """Either the service will never take this item, or it takes none at the moment.

    A wrong password and a forbidden message look the same, as do a service that is broken and one
    that a message breaks. Only later items can tell.
    """

    cause: str
    proof: int
    """How often the service must take a later item and then fail this one, for a refusal."""


@dataclass(frozen=True)
class Outage:
    """The service takes nothing at the moment."""

    cause: str
    wait_s: float = 0
    """How long it has asked to be left alone."""


Outcome = bytes | Refusal | Doubt | Outage
"""Bytes are the answer of a service that has taken the item."""


class Recipient(Protocol):
    @property
    def window(self) -> int:
        """The most items to offer at once."""

    async def offer(self, items: Sequence[Item]) -> list[Outcome]:
        """One outcome for each. Raises SpoolError."""

    async def check(self) -> Outage | None:
        """Called every few seconds while there is nothing to offer."""

    async def close(self) -> None: ...
