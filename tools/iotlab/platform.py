"""`sphinxnet run --on iotlab`: booked boards, driven through their serial lines."""

import contextlib
import sys
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from pathlib import Path

from ..keygen import generate
from ..lab.run import faults
from ..lab.run.air import radio_members
from ..lab.run.platform import Deployment, Platform, Run
from ..model.boards import BOARDS
from ..model.directory import Role
from ..model.errors import SphinxnetError
from ..model.plan import Plan, Study
from . import timings
from .api import Api, Node
from .booking import Booking, survey
from .crew import Crew
from .front_end import reach
from .hardware import Hardware
from .image import Image, RouterImage
from .meter import Meter
from .notes import Notes
from .order import Order
from .rounds import BorderRouter, deploy_rounds
from .waiting import Patience, guarded_by


@dataclass(frozen=True)
class Options:
    """What the command line adds to the plan."""

    image: Image | None = None
    attach: int | None = None
    keep: bool = False
    via: str | None = None
    router: RouterImage | None = None

    def check(self, study: Study) -> None:
        """Refuse now what would fail in any of the runs."""
        if self.keep and not self.attach and len(study.points) * study.seeds > 1:
            raise SphinxnetError(
                "--keep would leave a booking for each run of the sweep. To run it on one set of "
                "nodes, book them first and use --attach"
            )
        for point in study.points:
            Order.of(point.plan)
            keys = "faults.outage_s", "faults.gateway_gone_s", *faults.SIMULATED_ONLY
            faults.refuse(point.plan, "--on iotlab", *keys)
            if point.plan.rounds:  # the router has no command for it
                faults.refuse(point.plan, "a network of rounds", "iotlab.channel")
            if point.plan.count(Role.GATEWAY) > 1:
                raise SphinxnetError("--on iotlab has one border router, and so one gateway")
            if self.image:
                self.image.check(point.plan)


class IotLab(Platform):
    name = "iotlab"
    basis = "measured on FIT IoT-LAB"

    def __init__(self, options: Options, say: Callable[[str], None]) -> None:
        if not options.image and not options.attach:
            raise SphinxnetError("--on iotlab needs --firmware, with an image built from app/")
        self._options, self._say = options, say
        self._patience = Patience()
        self._api = Api(self._patience)

    def check(self, plan: Plan) -> None:
        if plan.rounds and not self._options.router:
            raise SphinxnetError("rounds need --router, with an image of app/border_router")

    @contextlib.asynccontextmanager
    async def deploy(self, run: Run) -> AsyncIterator[Deployment]:
        options, api, patience = self._options, self._api, self._patience
        table, order, notes = run.plan.iotlab, Order.of(run.plan), Notes(self._say)
        booking = Booking(api, notes, patience, options.attach or 0)
        meter = Meter(api, booking, run, notes, patience) if table.energy else None
        run.extras["iotlab"], run.board = notes.facts, BOARDS[order.hardware.riot_board]
        if options.image:
            run.extras["firmware_sha256"] = options.image.sha256

        await api.check_login()
        if options.attach:
            nodes = await booking.running(order, table.wait_s)
            host = nodes[0].front_end
        else:
            order, host = await survey(api, order, notes)

        # All that can fail without nodes is tried first. The stack unwinds from the bottom up, so
        # the files are fetched and the estimates made when the nodes have been given back.
        async with contextlib.AsyncExitStack() as stack:
            front_end = await stack.enter_async_context(
                reach(host, api.user, options.via, patience)
            )
            firmware = stack.enter_context(options.image.copy()) if options.image else None
            if meter:
                await stack.enter_async_context(meter.profile())
                stack.push_async_callback(
                    lambda: meter.collect(front_end, hurry=sys.exception() is not None)
                )
            if firmware and not options.attach:
                await stack.enter_async_context(booking.held(order, firmware, keep=options.keep))
                nodes = await booking.running(order, table.wait_s)
            notes.facts |= {"experiment": booking.number, "site": order.site, "board": order.board}

            crew = Crew(api, booking, front_end, run, notes, patience)
            stack.callback(crew.close)
            await stack.enter_async_context(_watched(booking, crew))
            await crew.call(await self._boot(booking, crew, nodes, order.hardware, firmware))
            if meter:
                await meter.start([line.node for line in crew.spares])
            notes.say(f"Setting up {order.needed} of the {len(crew.spares)} nodes that answer")
            if options.router:
                router = BorderRouter(api, booking, front_end, options.router, notes, patience)
                deployment = await stack.enter_async_context(deploy_rounds(run, crew, router))
            else:
                members = radio_members(run.plan)
                keyring = generate(members, run.plan.params_at(members))
                await crew.cast(keyring, [entry.name for entry in keyring.directory.nodes])
                deployment = Deployment(keyring.directory, crew.roles, crew.kill)

            try:
                yield deployment
            finally:
                if meter:
                    meter.note_traffic(crew.working())
                quiet = await crew.quieten()
            if table.bench:
                notes.say("Running `sphinx bench` on the boards")
                run.extras["bench"] = await timings.measure(quiet, notes, patience.bench_s)

        if run.extras.get("bench") and options.image:
            await timings.add_estimates(run.extras["bench"], options.image, notes)

    async def _boot(
        self,
        booking: Booking,
        crew: Crew,
        nodes: list[Node],
        hardware: Hardware,
        firmware: Path | None,
    ) -> list[Node]:
        """The nodes that run the image and have nothing of an earlier run in their memory."""
        api, number = self._api, booking.number
        nodes = crew.strike(nodes, await api.undeployed(number, nodes), "failed to deploy")
        if not self._options.attach:
            return nodes
        steps: list[tuple[str, str | None, str]] = [("reset", None, "could not be reset")]
        if firmware:
            steps = [("flash", str(firmware), "could not be flashed")]
        if hardware.needs_power_cycle:
            steps += [(step, None, "could not be power-cycled") for step in ("stop", "start")]
        for command, option, cause in steps:
            nodes = crew.strike(nodes, await api.command(command, number, nodes, option), cause)
        return nodes


@contextlib.asynccontextmanager
async def _watched(booking: Booking, crew: Crew) -> AsyncIterator[None]:
    """If the experiment ends during the block, that is the error, and not what follows from it."""

    async def watch() -> None:
        try:
            await booking.watch()
        except SphinxnetError:
            crew.close("went with the experiment")
            raise

    async with guarded_by(watch()):
        try:
            yield
        except SphinxnetError:
            await booking.check()
            raise
