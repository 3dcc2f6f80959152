"""The bridge for an option. Each is imported only when it is asked for."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ...model.errors import SphinxnetError
from ...model.extras import needs
from ..address import Address
from ..api import Node
from ..tally import Tally
from .base import Forwarder, Limits
from .config import Config
from .spool.recipient import Recipient
from .spool.store import Spool
from .udp.forward import UdpForwarder
from .udp.tunnel import UdpTunnel
from .url import Url

if TYPE_CHECKING:
    from .coap.tunnel import CoapTunnel


def forwarder(url: Address | Url, limits: Limits, tally: Tally) -> Forwarder:
    """For UDP and CoAP, whose senders ask and wait."""
    if isinstance(url, Address):
        return UdpForwarder(url, limits, tally)
    with needs("bridge", "--forward coap://"):
        from .coap.forward import CoapForwarder
    return CoapForwarder(url, limits, tally)


def recipient(url: Url, config_file: Path | None) -> Callable[[Spool], Recipient]:
    """For HTTP and MQTT. It reads all files at once, and raises SphinxnetError."""
    config = Config.load(config_file, url) if config_file else Config()
    tls = config.tls() if url.secure else None
    with needs("bridge", f"--forward {url.scheme}://"):
        if url.scheme.startswith("mqtt"):
            from .mqtt.recipient import MqttRecipient

            topic = url.topic
            return lambda spool: MqttRecipient(url, topic, config, tls, spool)
        from .http import HttpRecipient

        return lambda _: HttpRecipient(url, config, tls)


def tunnel(
    url: Address | Url, server: str, node: Node, limits: Limits, tally: Tally
) -> "UdpTunnel | CoapTunnel":
    if isinstance(url, Address):
        return UdpTunnel(url, server, node.request, limits, tally)
    if url.scheme != "coap":
        raise SphinxnetError(f"--tunnel takes HOST:PORT or coap://, not {url.scheme}://")
    with needs("bridge", "--tunnel coap://"):
        from .coap.tunnel import CoapTunnel
    return CoapTunnel(url, server, node.request, limits, tally)
