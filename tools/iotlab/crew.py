"""The booked nodes: which of them answer, which has which role, and which are spare."""

import asyncio
import contextlib
import random
from collections.abc import Awaitable, Callable, Iterable, Sequence

from ..console import Refused, Unresponsive
from ..keygen import Keyring
from ..lab.run.platform import Run
from ..model.errors import SphinxnetError
from ..provision import set_up_from
from ..tasks import all_of
from .api import Api, Node
from .booking import Booking
from .front_end import FrontEnd
from .line import SerialLine
from .notes import Notes
from .order import boards_needed
from .waiting import Patience

_PROBES = 5
_CAUSES_SHOWN = 5


class Crew:
    def __init__(
        self,
        api: Api,
        booking: Booking,
        front_end: FrontEnd,
        run: Run,
        notes: Notes,
        patience: Patience,
    ) -> None:
        self.roles: dict[str, SerialLine] = {}
        """By the name in the plan."""
        self.spares: list[SerialLine] = []
        """Nodes that answer and have no role."""
        self._api, self._booking, self._front_end = api, booking, front_end
        self._run, self._notes, self._patience = run, notes, patience
        self._lines: list[SerialLine] = []
        self._killed: set[str] = set()
        self._unusable: dict[str, str] = notes.facts.setdefault("unusable", {})
        self._drops: dict[str, int] = notes.facts.setdefault("serial_drops", {})

    def close(self, cause: str = "is no longer connected") -> None:
        for line in self._lines:
            line.close(cause)

    def strike(self, nodes: Sequence[Node], failed: Iterable[Node], cause: str) -> list[Node]:
        """The nodes that have not failed, provided that they are enough."""
        for node in failed:
            self._set_aside(node, cause)
        left = [node for node in nodes if node.name not in self._unusable]
        self._need(len(left))
        return left

    async def call(self, nodes: Sequence[Node]) -> None:
        """Connect to each node. Those that answer become spares."""
        self._lines = [
            SerialLine(node, self._front_end, self._patience, self._dropped) for node in nodes
        ]
        answered = await all_of(map(self._greet, self._lines))
        self.spares = [line for line, ok in zip(self._lines, answered, strict=True) if ok]
        self._need(len(self.spares))

    async def take_router(self, start: Callable[[Node], Awaitable[object]]) -> None:
        """Hand over a node from the middle. A spare steps in where that fails."""
        while True:
            line = self.spares.pop(boards_needed(self._run.plan) // 2)
            line.close("has become the border router")
            try:
                await start(line.node)
            except Unresponsive as error:
                self._give_up(line, error)
                self._need(len(self.spares))
            else:
                self._notes.facts["router"] = line.node.network_address
                return

    async def cast(self, keyring: Keyring, names: Sequence[str]) -> None:
        """Give each of these roles to a node, and start it. A spare steps in where that fails."""
        # Numbers follow the corridors: take neighbours, but do not sort the roles along them.
        chosen, self.spares = self.spares[: len(names)], self.spares[len(names) :]
        random.Random(f"iotlab {self._run.seed}").shuffle(chosen)
        lines = await all_of(
            self._fill(name, line, keyring) for name, line in zip(names, chosen, strict=True)
        )
        self.roles.update(zip(names, lines, strict=True))
        self._notes.facts["nodes"] = {
            name: line.node.network_address for name, line in self.roles.items()
        }

    async def kill(self, name: str) -> None:
        """After a reset a node has no key, and its radio no longer answers to its address."""
        line = self.roles[name]
        self._killed.add(name)
        line.close("was switched off by the plan")
        await self._reset(line)

    def working(self) -> dict[str, Node]:
        return {name: line.node for name, line in self.roles.items() if name not in self._killed}

    async def quieten(self) -> list[SerialLine]:
        """Stop the nodes, which would go on sending cover traffic. Returns those that answer."""

        async def stop(line: SerialLine) -> bool:
            with contextlib.suppress(Refused, Unresponsive):
                await line.command("sphinx stop", "sphinx: stopped", self._patience.answer_s / 4)
                return True
            return False

        lines = list(self.roles.values())
        return [line for line, ok in zip(lines, await all_of(map(stop, lines)), strict=True) if ok]

    async def _greet(self, line: SerialLine) -> bool:
        self._run.record(line)
        try:
            await line.open()
            await self._prepare(line)
        except (Refused, Unresponsive) as error:
            self._give_up(line, error)
            return False
        return True

    async def _prepare(self, line: SerialLine) -> None:
        """A node that is still booting loses what it is sent, so ask more than once."""
        for left in reversed(range(_PROBES)):
            try:
                await line.command(
                    "sphinx status", "sphinx: state: ", self._patience.answer_s / _PROBES
                )
                break
            except Unresponsive:
                if not left:
                    raise Unresponsive(
                        f"{line.name} {line.gone or 'is silent on its serial line'}"
                    ) from None
            except Refused:
                if not left:
                    raise
                await asyncio.sleep(self._patience.answer_s / _PROBES / 10)
        # The flash outlives an experiment. An image that cannot reset it stores nothing.
        with contextlib.suppress(Refused):
            await line.command("sphinx key reset", "sphinx: key destroyed", self._patience.answer_s)
        if channel := self._run.plan.iotlab.channel:
            await line.command(
                f"testbed channel {channel}",
                f"testbed: channel {channel}$",
                self._patience.answer_s,
            )

    async def _fill(self, name: str, line: SerialLine, keyring: Keyring) -> SerialLine:
        while True:
            line.name = name
            try:
                await self._provision(line, keyring)
            except (Refused, Unresponsive) as error:
                self._give_up(line, error)
                await self._reset(line)  # it may have started, and two nodes would share an address
                if not self.spares:
                    self._need(len(self._lines) - sum(map(self._is_unusable, self._lines)))
                line = self.spares.pop(0)
            else:
                self._expect_no_boot(line)
                return line

    async def _provision(self, line: SerialLine, keyring: Keyring) -> None:
        """A damaged line fails a confirmation or the signature, and earns one more try."""
        try:
            await set_up_from(keyring, line)
        except (Refused, Unresponsive):
            await self._reset(line)
            await self._prepare(line)
            await set_up_from(keyring, line)

    async def _reset(self, line: SerialLine) -> None:
        if await self._api.command("reset", self._booking.number, [line.node]):
            self._notes.warn(f"{line.node.name} could not be reset, and may still be on the air")

    def _expect_no_boot(self, line: SerialLine) -> None:
        def listen(text: str) -> None:
            if text.endswith("sphinx: ready") and not line.gone:
                line.lost("restarted during the run, and lost its key")

        line.listeners.append(listen)

    def _dropped(self, line: SerialLine) -> None:
        self._booking.doubt()
        if line.name in self.roles:
            if not self._drops:
                self._notes.warn(
                    f"the serial connection of {line.name} dropped. Lines that a node prints "
                    "before it is connected again are missing from the results"
                )
            self._drops[line.name] = self._drops.get(line.name, 0) + 1

    def _give_up(self, line: SerialLine, error: SphinxnetError) -> None:
        cause = str(error).removeprefix(line.name).lstrip()
        if cause.startswith(":"):
            cause = f"refused its set-up{cause}"
        line.close(cause)
        self._set_aside(line.node, cause)

    def _is_unusable(self, line: SerialLine) -> bool:
        return line.node.name in self._unusable

    def _set_aside(self, node: Node, cause: str) -> None:
        self._unusable[node.name] = cause
        self._notes.say(f"Warning: {node.name} {cause}")

    def _need(self, usable: int) -> None:
        needed = boards_needed(self._run.plan)
        if usable >= needed:
            return
        causes = [f"{name} {cause}" for name, cause in self._unusable.items()]
        if more := causes[_CAUSES_SHOWN:]:
            causes[_CAUSES_SHOWN:] = [f"and {len(more)} more"]
        raise SphinxnetError(
            f"the plan needs {needed} nodes, and only {usable} are left: {'; '.join(causes)}. "
            "If the fault is the nodes', raise iotlab.spares"
        )
