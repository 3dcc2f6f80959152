"""The command `sphinxnet node`."""

import asyncio
from pathlib import Path

import click

from ..model.errors import SphinxnetError
from . import streams
from .address import Address
from .bridge.spool.spooler import LIMIT_MB, Settings
from .bridge.url import Url
from .service import Options, Service


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.argument("name")
@click.option(
    "--listen",
    metavar="HOST:PORT",
    help="Listen here, while the others use the directory's address: behind NAT or in a container.",
)
@click.option(
    "--forward",
    metavar="SERVICE",
    help="As a server, hand each message to this service and return its answer: HOST:PORT for "
    "plain UDP, coap://HOST:PORT, http[s]://HOST:PORT/PATH or mqtt[s]://HOST:PORT/TOPIC.",
)
@click.option(
    "--forward-config",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="The HTTP or MQTT service's credentials, certificates and settings, in TOML.",
)
@click.option(
    "--decode",
    type=click.Choice(["senml"], case_sensitive=False),
    help="With mqtt://, publish one figure a round to TOPIC/ZONE/NAME, and Home Assistant's "
    "discovery.",
)
@click.option(
    "--spool-mb",
    metavar="N",
    type=click.IntRange(min=1),
    help=f"Keep up to N MB of messages for the HTTP or MQTT service.  [default: {LIMIT_MB}]",
)
@click.option(
    "--tunnel",
    metavar="[coap://]HOST:PORT=DEST",
    multiple=True,
    help="As a client, send each datagram that arrives here to DEST and return the answer. "
    "With coap://, be a CoAP proxy. May be repeated.",
)
@click.option(
    "--metrics",
    metavar="HOST:PORT",
    help="Serve the status page here, and Prometheus's text at /metrics.",
)
@click.option("--quiet", is_flag=True, help="Log nothing about single messages.")
@click.option(
    "--trace", is_flag=True, help="Log which packet becomes which. This undoes the node's mixing."
)
def node(
    folder: Path,
    name: str,
    listen: str | None,
    forward: str | None,
    forward_config: Path | None,
    decode: str | None,
    spool_mb: int | None,
    tunnel: tuple[str, ...],
    metrics: str | None,
    quiet: bool,
    trace: bool,
) -> None:
    """Run the node NAME of the network that keygen wrote to DIR.

    Its shell is on standard input; try `sphinx help`. It outlives the end of input, reads the
    directory again on SIGHUP, and stops on SIGTERM or Ctrl-C.
    """
    streams.secure()
    own, scraped = (None if text is None else Address.resolve(text) for text in (listen, metrics))
    service = None if forward is None else _parse_end(forward)
    spool = _spool_settings(service, forward_config, spool_mb, decode)
    tunnels = [_parse_tunnel(text) for text in tunnel]
    options = Options(own, service, spool, tunnels, scraped, quiet, trace)
    asyncio.run(Service(folder, name, options).run())


def _spool_settings(
    service: Address | Url | None, config: Path | None, size_mb: int | None, decode: str | None
) -> Settings | None:
    if decode and not (isinstance(service, Url) and service.scheme.startswith("mqtt")):
        raise SphinxnetError("--decode needs --forward with mqtt[s]://")
    if isinstance(service, Url) and service.scheme != "coap":
        return Settings(service, config, (size_mb or LIMIT_MB) * 10**6, bool(decode))
    if config or size_mb:
        option = "--forward-config" if config else "--spool-mb"
        raise SphinxnetError(f"{option} needs --forward with http[s]:// or mqtt[s]://")
    return None


def _parse_end(text: str) -> Address | Url:
    return Url.parse(text) if "://" in text or "@" in text else Address.resolve(text)


def _parse_tunnel(text: str) -> tuple[Address | Url, str]:
    address, _, server = text.partition("=")
    if not server:
        raise SphinxnetError(f"{text!r} is not HOST:PORT=DEST, such as 127.0.0.1:5683=server-1")
    return _parse_end(address), server
