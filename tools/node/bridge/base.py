"""What the bridges need of their node, and what all forwarders share."""

import asyncio
import logging
import os
import ssl
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from typing import Protocol, Self

from ..address import Address
from ..api import Unanswered
from ..tally import Tally
from .url import Url

Send = Callable[[str, bytes], Awaitable[bytes]]

UNLOGGED = logging.Logger("unlogged", logging.CRITICAL + 1)
"""For libraries, which would log single requests."""
_SHARE_OF_ANSWER_MS = 0.95  # so that a failure is still in time to be told


class Limits(Protocol):
    """A new directory may change them."""

    @property
    def message_size(self) -> int: ...

    @property
    def answer_ms(self) -> int: ...

    @property
    def round_s(self) -> int:
        """0 in a continuous network."""


class NotTaken(Unanswered):
    """The service has not confirmed a message. It may still have acted on it."""


class TooSlow(NotTaken):
    pass


class Forwarder(ABC):
    """A server's handler, which works inside `async with`."""

    def __init__(self, url: Address | Url, limits: Limits, tally: Tally) -> None:
        self._service = url
        self._limits = limits
        self._tally = tally

    async def __aenter__(self) -> Self:
        return self

    @abstractmethod
    async def __aexit__(self, *_: object) -> None: ...

    async def __call__(self, message: bytes) -> bytes:
        """The answer. Raises NotTaken, which is counted and logged by then."""
        within_ms = self._limits.answer_ms
        try:
            async with asyncio.timeout(_SHARE_OF_ANSWER_MS * within_ms / 1000):
                return await self._ask(message)
        except TimeoutError:
            text = f"{self._service} did not answer within answer_ms, {within_ms} ms"
            self._tally.warn("forward_slow", text)
            raise TooSlow(text) from None
        except NotTaken as error:
            self._tally.warn("forward_failed", f"{self._service} did not take a message: {error}")
            raise

    @abstractmethod
    async def _ask(self, message: bytes) -> bytes: ...


def cause(error: BaseException) -> str:
    """The system's words for a library's error, whose own text may quote a URL or a header."""
    found: BaseException | None = error
    while found:
        if isinstance(found, ssl.SSLCertVerificationError) and hasattr(found, "verify_message"):
            return f"its certificate is refused: {found.verify_message}"
        if isinstance(found, ssl.SSLError) and getattr(found, "reason", None):
            return f"TLS failed: {found.reason}"
        if type(found).__module__ in ("builtins", "socket") and isinstance(found, OSError):
            number = found.errno or 0
            return os.strerror(number) if number > 0 else found.strerror or "timed out"
        found = found.__cause__ or found.__context__
    return f"the connection broke off ({type(error).__name__})"
