"""`sphinxnet run --on native`: a process of a RIOT native image for each node."""

import asyncio
import contextlib
import hashlib
import signal
import tempfile
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from ...console import Console, ProcessConsole, Refused, Unresponsive
from ...keygen import generate
from ...model.boards import BOARDS, Usage
from ...model.directory import Role
from ...model.plan import Plan
from ...provision import set_up_from
from ...radio.native import AT_ONCE, boot, read_image
from ...radio.zep import Medium
from ...tasks import all_of
from . import faults, timeline
from .air import Air, radio_members, radios
from .platform import Deployment, Platform, Run


class Native(Platform):
    name = "native"
    basis = "measured on RIOT native, over a simulated channel"

    def __init__(self, firmware: Path) -> None:
        self.firmware = firmware
        self.digest = hashlib.sha256(read_image(firmware)).hexdigest()

    def check(self, plan: Plan) -> None:
        faults.refuse(plan, "--on native", *faults.SIMULATED_ONLY)

    @contextlib.asynccontextmanager
    async def deploy(self, run: Run) -> AsyncIterator[Deployment]:
        run.extras["firmware_sha256"] = self.digest
        members = radio_members(run.plan)
        keyring = generate(members, run.plan.params_at(members))
        nodes = {entry.name: ProcessConsole(entry.name) for entry in keyring.directory.nodes}
        turn = asyncio.Semaphore(AT_ONCE)

        async def bring_up(node: ProcessConsole) -> None:
            async with turn:
                run.record(node)
                endpoint = keyring.directory.find(node.name).endpoint
                await boot(node, self.firmware, medium, endpoint, Path(scratch, node.name))
                await set_up_from(keyring, node)

        async def kill(name: str) -> None:
            await nodes[name].stop(signal.SIGKILL)
            air.switch_off(name)

        async def usage() -> dict[str, Usage]:
            return {name: air.usage(name, radio_s=run.now()) for name in nodes}

        with (
            tempfile.TemporaryDirectory(prefix="sphinxnet-") as scratch,
            Air(run) as air,
            contextlib.closing(Medium(air.channel(radios(keyring.directory.nodes)))) as medium,
        ):
            try:
                await all_of(map(bring_up, nodes.values()))
                forward_s = BOARDS["native64"].forward_s
                pools: dict[str, int] = {}
                run.gauges.append(lambda: timeline.pool_gauge(pools.values()))
                mixes = [nodes[mix.name] for mix in keyring.directory.having(Role.MIX)]
                with run.watch.punctual(), run.watch.during(_ask_pools(run, mixes, pools)):
                    yield Deployment(
                        keyring.directory, nodes, kill, forward_s, keyring.keys, usage, air.reach
                    )
            finally:
                await asyncio.gather(*map(kill, nodes))


async def _ask_pools(run: Run, mixes: Sequence[Console], pools: dict[str, int]) -> None:
    while True:
        for mix in mixes:
            await asyncio.sleep(timeline.step_s(run) / len(mixes))
            with contextlib.suppress(Refused, Unresponsive):
                # an image of the first release does not say
                pools[mix.name] = (await mix.stats()).get("pool", 0)
