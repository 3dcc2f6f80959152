"""The life of a mix's or server's packet keys: finding one for a batch, and erasing old ones."""

import asyncio
import contextlib
import os
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

from pydantic import Field

from ...model import files
from ...model.directory import Directory
from ...model.document import Document
from ...model.errors import SphinxnetError
from ...model.seeds import Seeds
from ..status.report import Fault
from .host import WireHost

ERASE_AFTER_S = 1
"""Or a quarter of a round. Erasing syncs the disk, and no node's batch may wait for that."""

_SAVES = 24
"""Times in a key period that the wait after a skip is stored."""


class _Skip(Document):
    """The clock has leapt into a later key period, and the node has kept its seed for so long."""

    version: Literal[1] = 1
    waited_s: int = Field(ge=0)


class PacketKeys:
    def __init__(self, host: WireHost) -> None:
        self._loop = asyncio.get_running_loop()
        self._host, self._entry = host, host.entry
        self._seeds = Seeds(host.folder, host.entry)
        self._in_use: tuple[bytes, bytes] | None = None
        """The public and the private key of the last batch."""
        self._thread = ThreadPoolExecutor(1, "sphinxnet-erase")
        self._due: tuple[asyncio.TimerHandle, int, int, bool] | None = None
        self._clock_offset = _clock_offset()
        self._skip_file = host.folder.state_file(host.entry).with_suffix(".skip")
        self._skipped_at: float | None = None
        """In running time, which does not count while the node is down."""
        self._stored_wait_s = 0

    def check(self, directory: Directory) -> None:
        """That the seed behind these routes is here. Its last key is never erased before them."""
        routes = directory.routes
        if any(node.link_key == self._entry.link_key for node in directory.cascade):
            self._derive(directory, routes.first_period + routes.periods - 1)

    def private_key(self, directory: Directory, period: int) -> bytes:
        """In any thread. Only a period's first batch reads a file. Raises SphinxnetError."""
        public_key = self._public_key(directory, period)
        if not self._in_use or self._in_use[0] != public_key:
            self._in_use = None
            self._in_use = public_key, self._derive(directory, period)
        return self._in_use[1]

    def erase_before(self, period: int, directory: Directory) -> None:
        """Soon, when the round that has just been opened is over."""
        if self._due:
            self._due[0].cancel()
            self._start_erasing()
        wait_s = min(ERASE_AFTER_S, directory.params.round_s / 4)
        timer = self._loop.call_later(wait_s, self._start_erasing)
        before, self._clock_offset = self._clock_offset, _clock_offset()
        has_stepped = self._clock_offset - before > 2 * directory.params.round_s
        self._due = timer, period, directory.params.key_period_s, has_stepped

    def close(self) -> None:
        if self._due:
            self._due[0].cancel()
            self._start_erasing()
        self._thread.shutdown()
        self._in_use = None
        if self._skipped_at is not None:
            self._store_wait(int(time.monotonic() - self._skipped_at))

    def _public_key(self, directory: Directory, period: int) -> bytes:
        key_set, cascade = directory.key_set(period) or (), directory.routes.cascade
        return dict(zip(cascade, key_set, strict=False)).get(self._entry.id, b"")

    def _derive(self, directory: Directory, period: int) -> bytes:
        if not (key := self._seeds.private_key(period, self._public_key(directory, period))):
            pattern = self._host.folder.key_file(self._entry).with_suffix(".*.seed")
            faults = "".join(f"; {fault}" for fault in self._seeds.read()[1])
            raise SphinxnetError(f"no file {pattern} has the packet key of period {period}{faults}")
        return key

    def _start_erasing(self) -> None:
        assert self._due
        due, self._due = self._due, None
        work = self._loop.run_in_executor(self._thread, self._erase, *due[1:])
        work.add_done_callback(self._report)

    def _report(self, work: asyncio.Future[None]) -> None:
        faults = self._host.journal.faults
        try:
            work.result()
        except SphinxnetError as error:
            fault = faults[Fault.SEED_NOT_ERASED] = f"old packet keys may be left: {error}"
            self._host.tally.warn("keys_failed", fault)
        else:
            faults.pop(Fault.SEED_NOT_ERASED, None)

    def _erase(self, period: int, period_s: int, has_stepped: bool) -> None:
        """A clock that steps into a period, or skips one, may be wrong. Then the old seed will be
        needed again."""
        begins = period * period_s
        seeds = self._seeds.load().values()
        ended = max((begins // seed.key_period_s - seed.period for seed in seeds), default=0)
        is_in_doubt = (
            has_stepped or self._skipped_at is not None or os.path.lexists(self._skip_file)
        )
        if ended >= (1 if is_in_doubt else 2) and self._wait_s(period_s) < period_s:
            self._seeds.erase_until(0)  # only what a crash has left over
            return
        try:
            self._seeds.erase_until(begins)
        finally:
            self._skipped_at = None
            with contextlib.suppress(OSError):
                self._skip_file.unlink()

    def _wait_s(self, period_s: int) -> int:
        """It adds up over restarts, or a node that is restarted each night would never erase."""
        if self._skipped_at is None:
            self._stored_wait_s = 0
            with contextlib.suppress(SphinxnetError):
                self._stored_wait_s = _Skip.load(self._skip_file).waited_s
            self._skipped_at = time.monotonic() - self._stored_wait_s
            self._store_wait(self._stored_wait_s)
        waited_s = int(time.monotonic() - self._skipped_at)
        if waited_s > self._stored_wait_s + period_s // _SAVES:
            self._store_wait(waited_s)
        return waited_s

    def _store_wait(self, waited_s: int) -> None:
        with contextlib.suppress(SphinxnetError):  # the history reports a full disk
            files.write(self._skip_file, _Skip(waited_s=waited_s).encode(), private=True)
            self._stored_wait_s = waited_s


def _clock_offset() -> float:
    return time.time() - time.monotonic()
