"""`--metrics`: serves the status page and Prometheus's text."""

import contextlib
import functools
import math
import socket
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping

from aiohttp import web

from ...model.errors import SphinxnetError
from ..address import Address
from ..bridge.base import UNLOGGED
from . import metrics, page
from .report import Report

REFRESH_S = 5
"""Or a quarter of a round. However often one asks, no answer shows the moment of one packet."""

Take = Callable[[], tuple[Report, Mapping[str, int]]]
"""Gives the report and the counters. Raises SphinxnetError while there is no node."""


class _Snapshots:
    def __init__(self, take: Take) -> None:
        self._take, self._stale_at = take, -math.inf
        self._bodies: dict[str, Callable[[], bytes]] = {}

    def handler(
        self, name: str, headers: Mapping[str, str]
    ) -> Callable[[web.Request], Awaitable[web.Response]]:
        async def handle(_: web.Request) -> web.Response:
            if time.monotonic() >= self._stale_at:
                self._renew()
            return web.Response(body=self._bodies[name](), headers=headers)

        return handle

    def _renew(self) -> None:
        try:
            report, stats = self._take()
        except SphinxnetError:
            raise web.HTTPServiceUnavailable from None
        self._stale_at = time.monotonic() + min(REFRESH_S, report.round_s / 4 or math.inf)
        self._bodies = {
            "page": functools.cache(lambda: page.render(report).encode()),
            "metrics": functools.cache(lambda: metrics.render(report, stats)),
        }


@contextlib.asynccontextmanager
async def serving(address: Address, take: Take) -> AsyncIterator[None]:
    try:
        sockets = address.with_ipv4().listen(socket.SOCK_STREAM, _prepare)
    except OSError as error:
        raise SphinxnetError(f"cannot listen on {address}: {error.strerror}") from error
    application, snapshots = web.Application(), _Snapshots(take)
    application.router.add_get("/", snapshots.handler("page", page.HEADERS))
    application.router.add_get("/metrics", snapshots.handler("metrics", metrics.HEADERS))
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
