"""The bridge for an option. Each is imported only when it is asked for."""

import contextlib
import ipaddress
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from ...model.errors import SphinxnetError
from ...model.extras import needs
from ..address import Address
from ..api import Node
from ..tally import Tally
from .base import Forwarder, Limits
from .config import Config
from .udp.forward import UdpForwarder
from .udp.tunnel import UdpTunnel
from .url import Url

if TYPE_CHECKING:
    from .coap.tunnel import CoapTunnel

_log = logging.getLogger("sphinxnet")


def forwarder(
    url: Address | Url, config_file: Path | None, limits: Limits, tally: Tally
) -> Forwarder:
    if isinstance(url, Address):
        return UdpForwarder(url, limits, tally)
    config = Config.load(config_file, url) if config_file else Config()
    if config.has_secrets and not url.secure and not _is_local(url.host):
        _log.warning("the credentials go to %s in the clear: use %ss://", url, url.scheme)
    with needs("bridge", f"--forward {url.scheme}://"):
        if url.scheme == "coap":
            from .coap.forward import CoapForwarder

            return CoapForwarder(url, limits, tally)
        if url.scheme.startswith("mqtt"):
            from .mqtt import MqttForwarder

            return MqttForwarder(url, config, limits, tally)
        from .http import HttpForwarder

        return HttpForwarder(url, config, limits, tally)


def tunnel(
    url: Address | Url, server: str, node: Node, limits: Limits, tally: Tally
) -> "UdpTunnel | CoapTunnel":
    if isinstance(url, Address):
        return UdpTunnel(url, server, node.send, limits, tally)
    if url.scheme != "coap":
        raise SphinxnetError(f"--tunnel takes HOST:PORT or coap://, not {url.scheme}://")
    with needs("bridge", "--tunnel coap://"):
        from .coap.tunnel import CoapTunnel
    return CoapTunnel(url, server, node.request, limits, tally)


def _is_local(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
