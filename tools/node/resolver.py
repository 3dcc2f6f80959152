"""The addresses behind the host names in a directory. They outlive an outage of the resolver."""

import asyncio
import contextlib
import ipaddress
import logging
import threading
from concurrent.futures import Future
from pathlib import Path
from typing import Literal

from ..model import files
from ..model.document import Document
from ..model.errors import SphinxnetError
from .address import Address

PATIENCE_S = 0.1
"""How long a call waits for a look-up, if the name's last addresses are known."""

_log = logging.getLogger("sphinxnet")


class _Stored(Document):
    version: Literal[1] = 1
    addresses: dict[str, list[ipaddress.IPv4Address | ipaddress.IPv6Address]]


class Resolver:
    """Looks a name up each time. If that fails or is slow, it gives what it found last."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._known: dict[str, list[str]] = {}
        self._failing: set[str] = set()
        self._under_way: dict[str, Future[list[str]]] = {}
        self._lock = threading.Lock()
        with contextlib.suppress(SphinxnetError):
            stored = _Stored.load(path).addresses
            self._known = {host: list(map(str, ips)) for host, ips in stored.items() if ips}

    def address(self, host: str, port: int) -> Address:
        """For the node itself to listen on. It blocks, and may raise SphinxnetError."""
        if _is_numeric(host):
            return Address.of(host, port)
        try:
            ips = self._start(host).result(PATIENCE_S if host in self._known else None)
        except TimeoutError:
            ips = self._known[host]
        return Address(host, port, tuple(Address.of(ip, port).places[0] for ip in ips))

    async def addresses(self, host: str) -> list[str]:
        """Raises SphinxnetError if the name has never been found."""
        if _is_numeric(host):
            return [host]
        try:
            async with asyncio.timeout(PATIENCE_S if host in self._known else None):
                return await asyncio.wrap_future(self._start(host))
        except TimeoutError:
            return self._known[host]

    def _start(self, host: str) -> Future[list[str]]:
        """One look-up of a name at a time, in a thread that holds up no exit."""
        if host not in self._under_way or self._under_way[host].done():
            result = self._under_way[host] = Future()
            result.set_running_or_notify_cancel()  # so that no caller can cancel it for the others
            threading.Thread(target=self._look_up, args=(host, result), daemon=True).start()
        return self._under_way[host]

    def _look_up(self, host: str, result: Future[list[str]]) -> None:
        try:
            self._remember(host, [place.sockaddr[0] for place in Address.of(host, 0).places])
            self._failing.discard(host)
        except SphinxnetError as error:
            if host not in self._known:
                result.set_exception(error)
                return
            if host not in self._failing:
                self._failing.add(host)
                _log.warning("%s; the node goes on with %s", error, ", ".join(self._known[host]))
        result.set_result(self._known[host])

    def _remember(self, host: str, ips: list[str]) -> None:
        with self._lock, contextlib.suppress(SphinxnetError):  # a full disk costs no round
            is_news = set(ips) != set(self._known.get(host, ()))
            self._known[host] = ips
            if is_news:
                parsed = {h: list(map(ipaddress.ip_address, v)) for h, v in self._known.items()}
                files.write(self._path, _Stored(addresses=parsed).encode(), private=True)


def _is_numeric(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True
