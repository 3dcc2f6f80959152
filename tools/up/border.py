"""A border router on RIOT native, with the uplink that docs/guides/routing.md describes.

That needs an interface and addresses, so the command moves into a network namespace of its own.
"""

from ipaddress import IPv6Network
from pathlib import Path

from ..console import ProcessConsole
from ..radio.native import ROUTER_EUI64, boot_router, check_router
from ..radio.tap import enter_namespace, ip
from ..radio.zep import Medium
from .layout import Layout

_UPLINK = "sphinx0"


class BorderRouter(ProcessConsole):
    def __init__(self, image: Path, layout: Layout) -> None:
        """Runs the command again from its start, unless it is in the namespace already."""
        super().__init__("router")
        check_router(image)
        self._image = image
        enter_namespace()
        ip("tuntap", "add", _UPLINK, "mode", "tap")
        ip("address", "add", "fe80::1/64", "dev", _UPLINK, "nodad")
        ip("link", "set", _UPLINK, "up")
        wired = {node.endpoint.ip for node in layout.linux if node.name not in layout.detour.ports}
        for address in wired:
            if not address.is_loopback:
                ip("address", "add", str(address), "dev", "lo")
        for prefix in {node.endpoint.address[:8] for node in layout.boards if node.endpoint.port}:
            if not (subnet := IPv6Network((prefix + bytes(8), 64))).is_link_local:
                ip("route", "add", str(subnet), "via", "fe80::2", "dev", _UPLINK)

    async def join(self, medium: Medium) -> None:
        await boot_router(self, self._image, medium, _UPLINK, ROUTER_EUI64)
