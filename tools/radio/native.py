"""Images for RIOT native, as processes on a modelled channel."""

from pathlib import Path

from ..console import ProcessConsole
from ..model import files, lowpan
from ..model.endpoint import Endpoint
from ..model.errors import SphinxnetError
from .zep import Medium

AT_ONCE = 8
"""How many boards are booted and provisioned at a time."""


def read_image(firmware: Path) -> bytes:
    image = files.read(firmware)
    if not image.startswith(b"\x7fELF") or b"RIOT native" not in image:
        raise SphinxnetError(
            f"{firmware} is not a RIOT native image: build app/ with BOARD=native64"
        )
    return image


async def boot(
    console: ProcessConsole, firmware: Path, medium: Medium, endpoint: Endpoint, folder: Path
) -> None:
    """Start an image, which keeps whatever it stores under `folder`."""
    address = lowpan.radio_address(endpoint)
    folder.mkdir(exist_ok=True)
    argv = [firmware.absolute(), "-z", medium.address, f"--eui64={address.hex(':')}"]
    await console.start([str(word) for word in argv], cwd=folder)
    await console.expect("sphinx: ready")
