"""The addresses of a forwarder's UDP service, the most promising first."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from ...model.errors import SphinxnetError
from ..address import Address, Place

T = TypeVar("T")

_LOOK_UP_GAP_S = 10


class Candidates:
    def __init__(self, service: Address) -> None:
        self._service = service
        self._places = list(service.places)
        self._looked_up_at = time.monotonic()
        self._looking: asyncio.Task[None] | None = None

    def close(self) -> None:
        if self._looking:
            self._looking.cancel()

    async def ask(self, ask: Callable[[Place], Awaitable[T]]) -> T:
        """An address that gives an OSError has not carried the request out, so the next one may."""
        *others, last = self._places
        for place in others:
            with contextlib.suppress(OSError):
                return await self._ask(ask, place)
        return await self._ask(ask, last)

    async def _ask(self, ask: Callable[[Place], Awaitable[T]], place: Place) -> T:
        try:
            return await ask(place)
        except BaseException:
            self._places.sort(key=lambda other: other == place)
            if time.monotonic() >= self._looked_up_at + _LOOK_UP_GAP_S:
                self._looked_up_at = time.monotonic()
                self._looking = asyncio.create_task(self._look_up_again())
            raise

    async def _look_up_again(self) -> None:
        """A service in a container comes back under another address."""
        with contextlib.suppress(SphinxnetError):
            found = await asyncio.to_thread(Address.of, self._service.host, self._service.port)
            if set(found.places) != set(self._places):
                self._places = list(found.places)
