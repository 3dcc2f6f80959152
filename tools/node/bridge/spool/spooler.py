"""Joins a server to its spool, and runs what empties it."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NamedTuple, Self

from ....model.errors import SphinxnetError
from ...linux import LinuxNode
from ...tally import Tally
from .. import choose
from ..decode.decoder import Decoder
from ..url import Url
from .courier import LONGEST_PAUSE_S, Courier
from .intake import Intake
from .store import Spool, SpoolError

LIMIT_MB = 256
_WIPE_S = 1
_FINISH_S = 2
_COUNTERS = ("spool_full", "spool_failed", "forward_refused")
_log = logging.getLogger("sphinxnet")


class Settings(NamedTuple):
    url: Url
    config_file: Path | None = None
    limit_bytes: int = LIMIT_MB * 10**6
    decode: bool = False


class Spooler:
    """Enter it before its node, so that it is left after that, and attach() it to the node."""

    def __init__(self, settings: Settings, tally: Tally) -> None:
        """Raises SphinxnetError."""
        self._settings, self._tally = settings, tally
        self._make_recipient = choose.recipient(settings.url, settings.config_file)
        self._stack = contextlib.AsyncExitStack()
        self._decoder: Decoder | None = None
        self._arrived = asyncio.Event()
        tally.counts |= dict.fromkeys(_COUNTERS, 0)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    def attach(self, linux: LinuxNode) -> None:
        """Before the node starts. Raises SphinxnetError."""
        url, _, limit_bytes, decode = self._settings
        is_http = url.scheme.startswith("http")
        spool = self._spool = Spool(linux.folder.spool_file(linux.entry))
        self._stack.callback(spool.close)
        if is_http and spool.has_publications():
            raise SphinxnetError(
                f"{spool.path} has figures of --decode, which only mqtt:// can take: "
                "run with that until it is empty, or move it away"
            )
        self.intake = Intake(
            linux, spool, limit_bytes, self._wake, decode=decode, service_answers=is_http
        )
        recipient = self._make_recipient(spool)
        self._courier = Courier(spool, url, recipient, self._tally, self.intake.answer)
        self._stack.push_async_callback(self._courier.close)
        if decode:
            self._decoder = Decoder(spool, url.topic, self._tally)
            self._repeat(self._decode_round)
        else:
            spool.skip_decoding()
        self._repeat(self._wipe)
        self._repeat(self._courier.step)
        self._stack.push_async_callback(self._finish)
        linux.node.receive(self.intake.receive)
        linux.spool = self

    def reload(self) -> bool:
        """Read the settings and certificates again. If they are refused, the old ones stay."""
        try:
            make_recipient = choose.recipient(self._settings.url, self._settings.config_file)
        except SphinxnetError as error:
            _log.warning("%s; the old settings stay", error)
            return False
        self._courier.replace(make_recipient(self._spool))
        return True

    @property
    def fault(self) -> str:
        """Why the service takes nothing; empty if it does."""
        return self._courier.fault

    @property
    def full(self) -> bool:
        return self.intake.full

    def gauges(self) -> dict[str, int]:
        gauges = {
            "spool_messages": self._spool.depth,
            "spool_bytes": self._spool.used_bytes,
            "spool_limit_bytes": self._settings.limit_bytes,
        }
        with contextlib.suppress(SpoolError):  # the courier tells of it
            gauges["spool_age_s"] = self._spool.age_s()
        if self._decoder:
            gauges["senml_names"] = self._decoder.names
        return gauges

    def _wake(self) -> None:
        (self._arrived if self._decoder else self._courier.stored).set()

    async def _decode_round(self) -> None:
        assert self._decoder
        self._arrived.clear()
        if (round_ := self._spool.oldest_round()) is None:
            await self._arrived.wait()
        elif open_s := self.intake.open_for_s(round_):
            await asyncio.sleep(open_s)
        else:
            await self._decoder.decode(round_, self.intake.round_s)
            self._courier.stored.set()
            await asyncio.sleep(0)

    async def _wipe(self) -> None:
        await asyncio.sleep(_WIPE_S)
        self._spool.wipe()

    async def _finish(self) -> None:
        """Waits for what is with the service, and keeps the courier from offering more."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_FINISH_S):
                await self._courier.busy.acquire()

    def _repeat(self, step: Callable[[], Awaitable[None]]) -> None:
        async def repeat() -> None:
            while True:
                try:
                    await step()
                except Exception as error:  # the spool keeps all until the fault is over
                    unforeseen = None if isinstance(error, SpoolError) else error
                    self._tally.warn("spool_failed", str(error), unforeseen)
                    await asyncio.sleep(LONGEST_PAUSE_S)

        async def end(task: asyncio.Task[None]) -> None:
            task.cancel()
            await asyncio.wait([task])

        self._stack.push_async_callback(end, asyncio.create_task(repeat()))
