"""Opening a batch on all cores."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from ...binding.wired import Batch
from ...model.directory import Directory
from ...model.errors import SphinxnetError
from .host import WireHost
from .packet_keys import PacketKeys

_CHUNK = 128


def cores() -> int:
    return len(os.sched_getaffinity(0))


def open_all(batch: Batch, threads: int, in_vain: Callable[[], bool]) -> None:
    """Return once every packet is open, or soon after the rest has become `in_vain`."""
    firsts = range(0, batch.count, _CHUNK)
    shared = iter(firsts)

    def work() -> None:
        for first in shared:
            if in_vain():
                break
            batch.open(first, _CHUNK)

    with ThreadPoolExecutor(threads, "sphinxnet-open") as pool:
        for _ in range(min(threads, len(firsts)) - 1):
            pool.submit(work)
        work()


class Opener:
    """Raises SphinxnetError if the node has no seed for its directory."""

    def __init__(self, host: WireHost) -> None:
        self._loop = asyncio.get_running_loop()
        self._host = host
        self.keys = PacketKeys(host)
        self.keys.check(host.directory)
        self._thread = ThreadPoolExecutor(1, "sphinxnet-batch")
        self._batches: set[Batch] = set()
        self._closed = False

    def open(self, batch: Batch) -> None:
        """The batch is committed later, in a transaction of its own."""
        self._batches.add(batch)
        work = self._loop.run_in_executor(self._thread, self._work, batch, self._host.directory)
        work.add_done_callback(lambda done: self._commit(batch, done))

    def close(self) -> None:
        self._closed = True
        self._thread.shutdown()
        while self._batches:
            self._batches.pop().commit()
        self.keys.close()

    def _work(self, batch: Batch, directory: Directory) -> SphinxnetError | None:
        fault = None
        try:
            batch.set_key(self.keys.private_key(directory, batch.period))
        except SphinxnetError as error:
            fault = error
        open_all(batch, cores(), lambda: self._closed or self._host.now() >= batch.deadline)
        return fault

    def _commit(self, batch: Batch, work: asyncio.Future[SphinxnetError | None]) -> None:
        if batch not in self._batches:
            return
        fault = work.result()  # an exception leaves the batch to its deadline
        self._batches.remove(batch)
        self.keys.erase_before(batch.period, self._host.directory)
        late_ms = self._host.now() - batch.deadline
        if not self._host.takes_batch(batch.count):
            batch.refuse()
        with self._host.transaction():
            batch.commit()
        if fault:
            self._host.tally.warn("keys_failed", f"the round is lost: {fault}")
        elif late_ms >= 0:
            self._host.tally.warn(
                "rounds_too_slow",
                f"the round is lost: its {batch.count} packets were not open in time, "
                "as this machine or its disk is too slow",
            )
