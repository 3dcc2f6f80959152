"""`--metrics`: a node's counters in Prometheus's text, too coarse to tell of one packet."""

import contextlib
import math
import socket
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping

from aiohttp import web
from prometheus_client import generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    InfoMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from ...model.directory import NEVER, Directory
from ...model.errors import SphinxnetError
from ..address import Address
from .base import UNLOGGED

REFRESH_S = 5
STEP = 16

_STEPPED = (
    *("accepted", "sent", "retransmitted", "acknowledged", "discarded", "late_replies"),
    *("decoys_sent", "decoys_acknowledged", "decoys_received", "delivered", "copies"),
    "tunnel_answered",
)
"""They tell a message from a decoy, which nobody on the wire can."""
_HIDDEN = ("version", "pool", "in_flight_max", "rtt_min_ms", "rtt_mean_ms", "rtt_max_ms")
_GAUGES = {
    "pool_max": ("pool_peak_packets", "Most packets held at once"),
    "tags_max": ("epoch_peak_packets", "Most packets accepted in one epoch"),
    "keys_left_s": ("keys_left_seconds", "Until the last key period in the routes ends"),
    "directory_left_s": ("directory_left_seconds", "Until the directory expires"),
    "groups_held": ("groups_held", "Groups that an absent member kept out of the last round"),
    "batch_in": ("batch_in_packets", "Packets that came in the last batch"),
    "batch_out": ("batch_out_packets", "Packets of the last batch that went on"),
    "last_round": ("last_round_timestamp_seconds", "Start of the last round that had a batch"),
}
_CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


class Snapshot(Collector):
    def __init__(
        self, name: str, running: bool, directory: Directory, stats: Mapping[str, int]
    ) -> None:
        self._name, self._running, self._directory, self._stats = name, running, directory, stats

    def collect(self) -> Iterator[Metric]:
        yield from self._about_the_node()
        drops = CounterMetricFamily("sphinxnet_dropped", "Drops, by reason", labels=["reason"])
        for name, value in self._stats.items():
            if name.startswith("drop_"):
                drops.add_metric([name.removeprefix("drop_")], value)
            elif name in _GAUGES:
                yield _gauge(*_GAUGES[name], value)
            elif name == "radio_ms":
                yield CounterMetricFamily("sphinxnet_radio_seconds", "Radio time", value // 1000)
            elif name not in _HIDDEN:
                step = STEP if name in _STEPPED else 1
                text = f"{name} of `sphinx stats`" + (f", in steps of {step}" if step > 1 else "")
                yield CounterMetricFamily(f"sphinxnet_{name}", text, value - value % step)
        yield drops

    def _about_the_node(self) -> Iterator[Metric]:
        directory = self._directory
        roles = next((entry.roles for entry in directory.nodes if entry.name == self._name), ())
        labels = {
            "name": self._name,
            "roles": ",".join(str(role.name).lower() for role in roles),
            "kind": "rounds" if directory.rounds else "continuous",
        }
        yield InfoMetricFamily("sphinxnet_node", "Which node this is", labels)
        yield _gauge("running", "0 after `sphinx stop`", self._running)
        yield _gauge("directory_serial", "Of the directory in use", directory.serial)
        if directory.rounds:
            yield _gauge("round_seconds", "The network's round_s", directory.params.round_s)
            yield _gauge("min_batch_packets", "Its min_batch", directory.params.min_batch)
        if directory.routes.expires != NEVER and "directory_left_s" not in self._stats:
            left_s = max(0, directory.routes.expires - int(time.time()))
            yield _gauge(*_GAUGES["directory_left_s"], left_s)


def _gauge(name: str, text: str, value: int) -> Metric:
    return GaugeMetricFamily(f"sphinxnet_{name}", text, value)


@contextlib.asynccontextmanager
async def serving(address: Address, take: Callable[[], Snapshot]) -> AsyncIterator[None]:
    """`take` raises SphinxnetError while there is no node."""
    text, taken_at = b"", -math.inf

    async def metrics(_: web.Request) -> web.Response:
        nonlocal text, taken_at
        if time.monotonic() >= taken_at + REFRESH_S:
            try:
                text, taken_at = generate_latest(take()), time.monotonic()
            except SphinxnetError:
                raise web.HTTPServiceUnavailable from None
        return web.Response(body=text, headers={"Content-Type": _CONTENT_TYPE})

    try:
        sockets = address.with_ipv4().listen(socket.SOCK_STREAM, _prepare)
    except OSError as error:
        raise SphinxnetError(f"cannot listen on {address}: {error.strerror}") from error
    application = web.Application()
    application.router.add_get("/metrics", metrics)
    runner = web.AppRunner(application, access_log=None, logger=UNLOGGED, shutdown_timeout=0.1)
    await runner.setup()
    try:
        for sock in sockets:
            await web.SockSite(runner, sock).start()
        yield
    finally:
        await runner.cleanup()


def _prepare(sock: socket.socket) -> None:
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
