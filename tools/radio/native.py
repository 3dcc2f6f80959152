"""Images for RIOT native, as processes on a modelled channel."""

from pathlib import Path

from ..console import ProcessConsole
from ..model import files, lowpan
from ..model.endpoint import Endpoint
from ..model.errors import SphinxnetError
from .zep import Medium

AT_ONCE = 8
"""How many boards are booted and provisioned at a time."""
ROUTER_EUI64 = bytes.fromhex("0200000100000000")
"""A native process would have another one after each restart."""


def read_image(firmware: Path) -> bytes:
    image = files.read(firmware)
    if not image.startswith(b"\x7fELF") or b"RIOT native" not in image:
        raise SphinxnetError(
            f"{firmware} is not a RIOT native image: build app/ with BOARD=native64"
        )
    return image


def check_router(image: Path) -> None:
    contents = files.read(image)
    if b"RIOT native" not in contents or b"border_router: ready" not in contents:
        raise SphinxnetError(f"{image} is not an image of app/border_router for native64")


async def boot(
    console: ProcessConsole, firmware: Path, medium: Medium, endpoint: Endpoint, folder: Path
) -> None:
    """Start an image, which keeps whatever it stores under `folder`."""
    address = lowpan.radio_address(endpoint)
    folder.mkdir(exist_ok=True)
    argv = [str(firmware.absolute()), "-z", medium.address, f"--eui64={address.hex(':')}"]
    await console.start_tied(argv, cwd=folder)
    await console.expect("sphinx: ready")


async def boot_router(
    console: ProcessConsole, image: Path, medium: Medium, tap: str, eui64: bytes
) -> None:
    argv = [str(image.absolute()), tap, "-z", medium.address, f"--eui64={eui64.hex(':')}"]
    await console.start_tied(argv)
    await console.expect("border_router: ready")
