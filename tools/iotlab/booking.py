"""An experiment on the testbed, from its submission to its stop."""

import asyncio
import contextlib
import dataclasses
import secrets
from collections.abc import AsyncIterator
from pathlib import Path

from ..model.errors import SphinxnetError
from .api import TRIES, Api, Node, Unavailable
from .notes import Notes
from .order import Order
from .waiting import Patience, uninterrupted

_STARTING = ("Waiting", "toLaunch", "Launching")
_ENDED = ("Finishing", "Terminated", "Stopped", "Error")


async def survey(api: Api, order: Order, notes: Notes) -> tuple[Order, str]:
    """The order, with as many spares as are free, and the site's front end."""
    if order.site not in (sites := await api.sites()):
        raise SphinxnetError(f"IoT-LAB has no site {order.site!r}; it has {', '.join(sites)}")
    nodes = [n for n in await api.nodes_at(order.site, order.hardware.archi) if not n.mobile]
    if not nodes:
        raise SphinxnetError(
            f"{order.site} has no {order.board} nodes; try {' or '.join(order.hardware.sites)}"
        )
    free = sum(node.state == "Alive" for node in nodes)
    if free < order.needed:
        raise SphinxnetError(
            f"too few free nodes: {order.site} has {free} of its {len(nodes)} {order.board} nodes "
            f"free, and the plan needs {order.needed}"
        )
    if free < order.needed + order.spares:
        notes.warn(f"only {free - order.needed} of {order.spares} spare nodes are free")
        order = dataclasses.replace(order, spares=free - order.needed)
    return order, nodes[0].front_end


class Booking:
    def __init__(self, api: Api, notes: Notes, patience: Patience, number: int = 0) -> None:
        self.number = number
        """The experiment's id; 0 until it is known."""
        self.name = f"sphinxnet_{secrets.token_hex(4)}"
        self._api, self._notes, self._patience = api, notes, patience
        self._doubt = asyncio.Event()

    @contextlib.asynccontextmanager
    async def held(self, order: Order, firmware: Path, *, keep: bool) -> AsyncIterator[None]:
        """Book nodes, and give them back however the block ends."""
        cause = ""
        try:
            await uninterrupted(self._submit(order, firmware))
            yield
        except SphinxnetError as error:
            cause = f"{error}. Also, "
            raise
        finally:
            if self.number and keep:
                self._notes.say(
                    f"Kept experiment {self.number}. Use it with --attach {self.number}, and end "
                    f"it with `iotlab-experiment stop -i {self.number}`"
                )
            elif self.number:
                await uninterrupted(self._stop(cause, order.minutes))

    async def running(self, order: Order, wait_s: float) -> list[Node]:
        """Wait for the start, and return the nodes that suit the order."""
        shown = ""
        try:
            async with asyncio.timeout(wait_s):
                while (info := await self._api.experiment(self.number)).state in _STARTING:
                    if info.state != shown:
                        self._notes.say(f"Experiment {self.number}: {(shown := info.state)}")
                    await asyncio.sleep(self._patience.pause_s)
        except TimeoutError:
            raise SphinxnetError(
                f"experiment {self.number} did not start within iotlab.wait_s = {wait_s:g}"
                + (f": its state is {shown}" if shown else "")
            ) from None
        if info.state != "Running":
            raise SphinxnetError(
                f"experiment {self.number} is not running: its state is {info.state}"
            )
        if info.submitted_duration is not None and info.effective_duration is not None:
            left = info.submitted_duration - info.effective_duration
            if left <= order.least_minutes:
                self._notes.warn(
                    f"experiment {self.number} ends in {left} min, and the run takes more than "
                    f"{order.least_minutes}"
                )

        everything = await self._api.nodes_of(self.number)
        nodes = [n for n in everything if (n.site, n.archi) == (order.site, order.hardware.archi)]
        if len(nodes) < order.needed:
            kinds = ", ".join(sorted({f"{node.archi} at {node.site}" for node in everything}))
            raise SphinxnetError(
                f"experiment {self.number} has {len(nodes)} {order.board} nodes at {order.site}, "
                f"and the plan needs {order.needed}; it has nodes of {kinds}"
            )
        return sorted(nodes, key=lambda node: node.number)

    def doubt(self) -> None:
        """Something has happened that the experiment's end would explain."""
        self._doubt.set()

    async def watch(self) -> None:
        """Raises when the experiment has ended."""
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._patience.watch_s):
                    await self._doubt.wait()
            self._doubt.clear()
            await self.check()
            await asyncio.sleep(self._patience.pause_s)

    async def check(self) -> None:
        if state := await self._end_state():
            raise SphinxnetError(
                f"experiment {self.number} was stopped from outside or ran out of time: its state "
                f"is {state}"
            )

    async def _end_state(self) -> str | None:
        with contextlib.suppress(SphinxnetError):  # nodes go on without the API
            if (state := (await self._api.experiment(self.number)).state) in _ENDED:
                return state
        return None

    async def _submit(self, order: Order, firmware: Path) -> None:
        try:
            self.number = await self._api.submit(self.name, order, firmware)
        except Unavailable as error:
            self.number = await self._find()
            if not self.number:
                raise SphinxnetError(
                    f"{error}. Should `iotlab-experiment get -e` come to show an experiment named "
                    f"{self.name}, stop it"
                ) from None
        self._notes.say(
            f"Booked experiment {self.number}: {order.needed} + {order.spares} {order.board} nodes "
            f"at {order.site}, for up to {order.minutes} min"
        )

    async def _find(self) -> int:
        """A submission may have gone through although its answer was lost."""
        with contextlib.suppress(SphinxnetError):
            for _ in range(TRIES):
                await asyncio.sleep(self._patience.pause_s)
                for experiment in await self._api.active():
                    if experiment.name == self.name:
                        return experiment.id
        return 0

    async def _stop(self, cause: str, minutes: int) -> None:
        try:
            await self._api.stop(self.number)
            self._notes.say(f"Stopped experiment {self.number}")
        except SphinxnetError as error:
            if not await self._end_state():
                raise SphinxnetError(
                    f"{cause}{error}. It may hold its nodes for up to {minutes} min: run "
                    f"`iotlab-experiment stop -i {self.number}`"
                ) from None
