"""Having the testbed measure the nodes' power, and fetching what it has measured."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Mapping, Sequence

from ..lab.run.platform import Run
from ..lab.run.results import role_label
from ..model import files
from ..model.errors import SphinxnetError
from . import energy, oml
from .api import Api, Node
from .booking import Booking
from .energy import Window
from .front_end import FrontEnd
from .hardware import HARDWARE
from .notes import Notes
from .waiting import Patience, uninterrupted

FOLDER = "consumption"
# The meter converts current and voltage in turn, and gives the average of some such pairs.
_CONVERSION_US = 8244
_AVERAGES = (4, 16, 64, 128, 256, 512, 1024)
_SAMPLES_WANTED = 20_000
_FILE_MAX = 64 << 20


def sampling(run_s: float) -> tuple[int, float]:
    """The least averaging that keeps the files small, and the seconds between two samples."""
    choices = [(average, 2 * average * _CONVERSION_US / 1e6) for average in _AVERAGES]
    return next((c for c in choices if run_s / c[1] <= _SAMPLES_WANTED), choices[-1])


class Meter:
    def __init__(
        self, api: Api, booking: Booking, run: Run, notes: Notes, patience: Patience
    ) -> None:
        self._api, self._booking, self._run = api, booking, run
        self._notes, self._patience = notes, patience
        self._average, self._period_s = sampling(
            run.plan.iotlab.idle_s + run.plan.traffic.duration_s
        )
        self._traffic = Window(0, 0)
        self._idle: Window | None = None
        """Sleeping sensors need none, as they rest between their exchanges."""
        self._nodes: Mapping[str, Node] = {}

    @contextlib.asynccontextmanager
    async def profile(self) -> AsyncIterator[None]:
        """The account has a monitoring profile, with the booking's name, during the block."""
        hardware, added = HARDWARE[self._run.plan.iotlab.board], False

        async def add() -> None:
            nonlocal added
            await self._api.add_profile(self._booking.name, hardware, _CONVERSION_US, self._average)
            added = True

        try:
            await uninterrupted(add())
            yield
        finally:
            try:
                if added:
                    await uninterrupted(self._api.delete_profile(self._booking.name))
            except SphinxnetError as error:
                self._notes.warn(str(error))

    async def start(self, nodes: Sequence[Node]) -> None:
        """Switch the meters on, and measure continuous nodes while they only listen."""
        number, idle_s = self._booking.number, self._run.plan.iotlab.idle_s
        if failed := await self._api.command("profile", number, nodes, self._booking.name):
            self._notes.warn(f"no consumption profile on {', '.join(n.name for n in failed)}")
        if self._run.plan.rounds:
            return
        self._notes.say(f"Measuring idle power for {idle_s:g} s")
        await asyncio.sleep(self._period_s)  # the first sample averages over an earlier time
        start = time.time()
        await asyncio.sleep(idle_s)
        self._idle = Window(start, time.time())

    def note_traffic(self, nodes: Mapping[str, Node]) -> None:
        """The traffic has just ended. `nodes` are those that took part, by name in the plan."""
        if (start_s := self._run.start_s) is not None:
            now = time.time()
            self._traffic, self._nodes = Window(now - (self._run.now() - start_s), now), nodes

    async def collect(self, front_end: FrontEnd, *, hurry: bool) -> None:
        """The testbed writes its files late, and the last of them when the experiment stops."""
        if not self._nodes:
            return
        self._notes.say("Fetching the consumption files")
        samples: dict[str, oml.Samples] = {}
        faults: dict[str, str] = {}
        deadline = time.monotonic() + self._patience.flush_s / (6 if hurry else 1)
        while True:
            for name in [name for name in self._nodes if name not in samples]:
                try:
                    samples[name] = await self._fetch(front_end, name)
                    faults.pop(name, None)
                except SphinxnetError as error:
                    faults[name] = str(error)
                except OSError as error:  # the next file would fare no better
                    cause = str(error) or f"no answer within {self._patience.file_s:g} s"
                    faults = dict.fromkeys(
                        self._nodes.keys() - samples, f"is out of reach ({cause})"
                    )
                    break
            if not faults or time.monotonic() > deadline:
                break
            await asyncio.sleep(self._patience.pause_s)

        if faults:
            name = min(faults)
            self._notes.warn(
                f"no energy figures for {len(faults)} of {len(self._nodes)} nodes: the file of "
                f"{name} ({self._nodes[name].name}) in ~/{self._folder} {faults[name]}"
            )
        if samples:
            self._account(samples)

    @property
    def _folder(self) -> str:
        return f".iot-lab/{self._booking.number}/consumption"

    async def _fetch(self, front_end: FrontEnd, name: str) -> oml.Samples:
        contents = await self._read(front_end, self._nodes[name])
        if len(contents) > _FILE_MAX:
            raise SphinxnetError(f"has more than {_FILE_MAX >> 20} MiB")
        files.write(self._run.out / FOLDER / f"{name}.oml", contents)
        samples = oml.parse(contents)
        for what, window in (("idle time", self._idle), ("traffic", self._traffic)):
            if window and not energy.covers(samples, window, self._period_s):
                raise SphinxnetError(f"does not cover the {what}, by this machine's clock")
        return samples

    async def _read(self, front_end: FrontEnd, node: Node) -> bytes:
        # the documentation has m3_7.oml, and the gateway's source the host's name
        for stem in (node.name.replace("-", "_"), node.name):
            with contextlib.suppress(FileNotFoundError):
                async with asyncio.timeout(self._patience.file_s):
                    return await front_end.read(f"{self._folder}/{stem}.oml", _FILE_MAX + 1)
        raise SphinxnetError("is missing")

    def _account(self, samples: Mapping[str, oml.Samples]) -> None:
        roles = {
            m.name: role_label(m.roles) for m in self._run.plan.members if m.name in self._nodes
        }
        messages = self._run.ledger.messages.values()
        acknowledged = sum(message.outcome == "acknowledged" for message in messages)
        self._run.extras["energy"] = {
            "sample_s": round(self._period_s, 6),
            **energy.account(roles, samples, self._idle, self._traffic, acknowledged),
        }
