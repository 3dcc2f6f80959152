"""pump.h: the part of a Linux host that is written in C."""

import socket
from collections.abc import Sequence
from typing import Any

from . import _linux  # type: ignore[attr-defined]

_ffi, _lib = _linux.ffi, _linux.lib


class Pump:
    """Give it to one CNode. Unless it `transmits`, datagrams leave through the node's Host."""

    def __init__(self, *, transmits: bool = True) -> None:
        self._takes = ["now", "remember", "observe"] + (["transmit"] if transmits else [])
        self.pointer = _ffi.gc(_ffi.new("pump_t *"), _lib.pump_deinit)
        if not _lib.pump_init(self.pointer):
            raise MemoryError

    def attach(self, node: Any, handle: Any, host: Any) -> None:
        """Takes over the clock, the datagrams, the facts and the events of a sphinx_host_t."""
        self.pointer.node, self.pointer.python, self.pointer.observe = node, handle, host.observe
        for name in self._takes:
            setattr(host, name, _ffi.addressof(_lib, f"pump_{name}"))

    def use(self, sockets: Sequence[socket.socket]) -> None:
        self.pointer.sockets = [sock.fileno() for sock in sockets]
        self.pointer.is_ipv6 = [sock.family == socket.AF_INET6 for sock in sockets]
        self.pointer.socket_count = len(sockets)

    def hold(self, held: bool) -> None:
        """While it is held, the node takes datagrams in and does no steps."""
        self.pointer.held = held

    def pause(self, size: int) -> None:
        """Leave datagrams of this size to their senders; with 0, none."""
        self.pointer.paused_size = size

    @property
    def paused(self) -> int:
        return int(self.pointer.paused)

    def flush(self) -> None:
        _lib.pump_flush(self.pointer)

    def take_facts(self) -> bytes:
        pump = self.pointer
        if pump.is_out_of_memory:
            raise MemoryError
        size, pump.fact_count = pump.fact_count * _ffi.sizeof("sphinx_fact_t"), 0
        return _ffi.buffer(pump.facts, size)[:] if size else b""

    def take_lines(self) -> list[str]:
        """Those about the messages that have been received while there is no receiver."""
        size, self.pointer.text_size = self.pointer.text_size, 0
        return _ffi.buffer(self.pointer.text, size)[:].decode().splitlines() if size else []
