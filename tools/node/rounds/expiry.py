"""How long a node can go on: whether it has the seed behind the latest routes, and their end."""

import asyncio
import logging
import time

from ...model.errors import SphinxnetError
from ..status.report import Fault
from .host import WireHost
from .packet_keys import PacketKeys

_CHECK_S = 5
_DAY_S = 86_400
_log = logging.getLogger("sphinxnet")


class ExpiryWatch:
    def __init__(self, host: WireHost, keys: PacketKeys | None) -> None:
        """A gateway has no `keys`."""
        self._host, self._journal, self._keys = host, host.journal, keys
        self._quiet_until = 0.0

    def gauges(self) -> dict[str, int]:
        ends = {"keys": self._journal.keys_end or 0, "directory": self._host.latest.routes.expires}
        return {f"{what}_left_s": max(0, end - int(time.time())) for what, end in ends.items()}

    def check(self) -> None:
        """Call it for each new directory, so that a missing seed is told before it is needed."""
        latest, faults = self._host.latest, self._journal.faults
        periods = latest.routes.first_period + latest.routes.periods
        self._journal.keys_end = periods * latest.params.key_period_s
        try:
            if self._keys:
                self._keys.check(latest)
        except SphinxnetError as error:
            self._journal.keys_end = latest.routes.start
            fault = f"{error}, which directory {latest.serial} names"
            if faults.get(Fault.SEED_MISSING) != fault or time.monotonic() > self._quiet_until:
                self._quiet_until = time.monotonic() + _DAY_S
                _log.warning("%s", fault)
            faults[Fault.SEED_MISSING] = fault
        else:
            faults.pop(Fault.SEED_MISSING, None)

    async def keep_checking(self) -> None:
        """A seed that is missing may come, and one that is not yet in use may go."""
        while True:
            await asyncio.sleep(min(_CHECK_S, self._host.directory.params.round_s / 2))
            is_waiting = self._host.latest.routes.serial != self._host.directory.routes.serial
            if is_waiting or Fault.SEED_MISSING in self._journal.faults:
                self.check()
