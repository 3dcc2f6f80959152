"""`sphinxnet run --on native`: a process of a RIOT native image for each node."""

import asyncio
import contextlib
import hashlib
import signal
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

from ...console import ProcessConsole
from ...keygen import generate
from ...model import files, lowpan
from ...model.boards import BOARDS, Usage
from ...model.endpoint import Endpoint
from ...model.errors import SphinxnetError
from ...provision import set_up_from
from ...tasks import all_of
from ..radio.zep import Medium
from .air import Air, radio_members
from .platform import Deployment, Platform, Run

_AT_ONCE = 8


async def boot(
    console: ProcessConsole, firmware: Path, medium: Medium, endpoint: Endpoint, folder: Path
) -> None:
    """Start an image, which keeps whatever it stores under `folder`."""
    address = lowpan.eui64(endpoint)
    assert address
    folder.mkdir(exist_ok=True)
    argv = [firmware.absolute(), "-z", medium.address, f"--eui64={address.hex(':')}"]
    await console.start([str(word) for word in argv], cwd=folder)
    await console.expect("sphinx: ready")


class Native(Platform):
    name = "native"
    basis = "measured on RIOT native, over a simulated channel"

    def __init__(self, firmware: Path) -> None:
        image = files.read(firmware)
        if not image.startswith(b"\x7fELF") or b"RIOT native" not in image:
            raise SphinxnetError(
                f"{firmware} is not a RIOT native image: build app/ with BOARD=native64"
            )
        self._firmware = firmware
        self._digest = hashlib.sha256(image).hexdigest()

    @contextlib.asynccontextmanager
    async def deploy(self, run: Run) -> AsyncIterator[Deployment]:
        run.extras["firmware_sha256"] = self._digest
        keyring = generate(radio_members(run.plan), run.plan.params)
        nodes = {entry.name: ProcessConsole(entry.name) for entry in keyring.directory.nodes}
        turn = asyncio.Semaphore(_AT_ONCE)

        async def bring_up(node: ProcessConsole) -> None:
            async with turn:
                run.record(node)
                endpoint = keyring.directory.find(node.name).endpoint
                await boot(node, self._firmware, medium, endpoint, Path(scratch, node.name))
                await set_up_from(keyring, node)

        async def kill(name: str) -> None:
            await nodes[name].stop(signal.SIGKILL)
            air.switch_off(name)

        async def usage() -> dict[str, Usage]:
            return {name: air.usage(name, radio_s=run.now()) for name in nodes}

        with (
            tempfile.TemporaryDirectory(prefix="sphinxnet-") as scratch,
            Air(run) as air,
            contextlib.closing(Medium(air.channel(keyring.directory.nodes))) as medium,
        ):
            try:
                await all_of(map(bring_up, nodes.values()))
                forward_s = BOARDS["native64"].forward_s
                with run.watch.punctual():
                    yield Deployment(
                        keyring.directory, nodes, kill, forward_s, keyring.keys, usage, air.reach
                    )
            finally:
                await asyncio.gather(*map(kill, nodes))
