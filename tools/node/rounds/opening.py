"""Opening a batch on all cores, and the life of the packet keys that do it."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from ...binding.wired import Batch
from ...model.directory import Directory
from ...model.errors import SphinxnetError
from ...model.seeds import Seeds
from .host import WireHost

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
        self._host, self._entry = host, host.entry
        self._seeds = Seeds(host.folder, host.entry)
        self.check(host.directory)
        self._thread = ThreadPoolExecutor(1, "sphinxnet-batch")
        self._batches: set[Batch] = set()
        self._closed = False

    def check(self, directory: Directory) -> None:
        """That the seed behind these routes is here. Its last key is never erased before them."""
        routes = directory.routes
        if routes and any(node.link_key == self._entry.link_key for node in directory.cascade):
            self._private_key(directory, routes.first_period + routes.periods - 1)

    def open(self, batch: Batch) -> None:
        """The batch is committed later, in a turn of its own."""
        self._batches.add(batch)
        work = self._loop.run_in_executor(self._thread, self._work, batch, self._host.directory)
        work.add_done_callback(lambda done: self._commit(batch, done))

    def close(self) -> None:
        self._closed = True
        self._thread.shutdown()
        while self._batches:
            self._batches.pop().commit()

    def _work(self, batch: Batch, directory: Directory) -> list[SphinxnetError]:
        faults = []
        try:
            self._seeds.erase_until(batch.period * directory.params.key_period_s)
        except SphinxnetError as error:
            faults.append(SphinxnetError(f"old packet keys are not erased: {error}"))
        try:
            batch.set_key(self._private_key(directory, batch.period))
        except SphinxnetError as error:
            faults.append(SphinxnetError(f"the round is lost: {error}"))
        open_all(batch, cores(), lambda: self._closed or self._host.now() >= batch.deadline)
        return faults

    def _commit(self, batch: Batch, work: asyncio.Future[list[SphinxnetError]]) -> None:
        if batch in self._batches:
            faults = work.result()  # an exception leaves the batch to its deadline
            self._batches.remove(batch)
            with self._host.turn():
                batch.commit()
            for fault in faults:
                self._host.tally.warn("keys_failed", str(fault))

    def _private_key(self, directory: Directory, period: int) -> bytes:
        assert directory.routes
        key_set, cascade = directory.key_set(period) or (), directory.routes.cascade
        public_key = dict(zip(cascade, key_set, strict=False)).get(self._entry.id, b"")
        if not (key := self._seeds.private_key(period, public_key)):
            files = self._host.folder.key_file(self._entry).with_suffix(".*.seed")
            raise SphinxnetError(f"no file {files} has the packet key of period {period}")
        return key
