"""`sphinxnet run --on native` for a network of rounds."""

import asyncio
import contextlib
import signal
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

from ...console import ProcessConsole
from ...model.boards import Usage
from ...model.directory import Entry
from ...model.lowpan import radio_address
from ...provision import set_up_from
from ...radio.ethernet import UplinkHost
from ...radio.native import AT_ONCE, boot, boot_router, check_router
from ...radio.router import Router
from ...radio.tap import enter_namespace, tap
from ...radio.zep import Medium
from ...tasks import all_of
from ..run.air import Air, floors, radios
from ..run.native import Native
from ..run.platform import Deployment, Run
from .linux import LinuxNodes
from .meter import usages

_BOOT_S = 20


class NativeRounds(Native):
    """Without a `router` image, the runner plays the border routers, as the simulator does."""

    def __init__(self, firmware: Path, router: Path | None) -> None:
        super().__init__(firmware)
        self._router = router
        if router:
            check_router(router)
            enter_namespace()

    @contextlib.asynccontextmanager
    async def deploy(self, run: Run) -> AsyncIterator[Deployment]:
        run.extras["firmware_sha256"] = self.digest
        linux = LinuxNodes(run)
        keyring, turn = linux.keyring, asyncio.Semaphore(AT_ONCE)
        sensors = {entry.name: ProcessConsole(entry.name) for entry in linux.attendance.sensors}
        consoles, routers = sensors | linux.consoles, list[_BorderRouter]()

        async def bring_up(entry: Entry) -> None:
            async with turn:
                run.record(node := sensors[entry.name])
                medium, folder = media[entry.name], Path(scratch, entry.name)
                await boot(node, self.firmware, medium, entry.endpoint, folder)
                await set_up_from(keyring, node)

        async def kill(name: str) -> None:
            await consoles[name].stop(signal.SIGKILL)

        async def restart_routers() -> None:
            await all_of(router.start() for router in routers)

        async def usage() -> dict[str, Usage]:
            return {
                name: air.usage(name, radio_s=own.radio_s, processor_s=own.processor_s)
                for name, own in (await usages(run, sensors.values())).items()
            }

        async with contextlib.AsyncExitStack() as stack:
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="sphinxnet-"))
            air, media = stack.enter_context(Air(run)), dict[str, Medium]()
            await stack.enter_async_context(linux)
            for gateways, members in floors(run.plan, keyring.directory):
                channel = air.channel(radios([*gateways, *members]))
                medium = stack.enter_context(contextlib.closing(Medium(channel)))
                media |= {member.name: medium for member in members}
                for gateway in gateways:
                    if self._router:
                        router = _BorderRouter(run, self._router, gateway, medium)
                        routers.append(await stack.enter_async_context(router))
                        await router.start()
                        linux.connect(gateway, router.host)
                    else:
                        linux.connect(gateway, Router(channel, gateway.endpoint, uplink_ms=0))

            stack.push_async_callback(all_of, map(kill, sensors))
            await all_of(map(bring_up, linux.attendance.sensors))
            with run.watch.punctual():
                yield Deployment(
                    *(keyring.directory, consoles, kill),
                    usage=usage,
                    reach=air.reach,
                    restart_routers=restart_routers if routers else None,
                    attendance=linux.attendance,
                )


class _BorderRouter(contextlib.AsyncExitStack):
    def __init__(self, run: Run, image: Path, gateway: Entry, medium: Medium) -> None:
        super().__init__()
        name = f"sphinx{gateway.id}"
        self._image, self._medium, self._tap = image, medium, name
        self._eui64 = radio_address(gateway.endpoint)
        self._console = ProcessConsole(f"router-of-{gateway.name}")
        run.record(self._console)
        self.host: UplinkHost = self.enter_context(tap(name))
        self.push_async_callback(self._console.stop, signal.SIGKILL)

    async def start(self) -> None:
        """If it runs already, its power is cut first."""
        restart = await self._console.stop(signal.SIGKILL) is not None
        await boot_router(self._console, self._image, self._medium, self._tap, self._eui64)
        if not restart:  # after a restart it must find its host by itself
            await self.host.find_router(_BOOT_S)
