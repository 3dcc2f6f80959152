"""The node's end of model/control.py: a socket that only its own user can open."""

import asyncio
import contextlib
import json
import logging
import socket
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path

from ..model.control import short_path
from ..model.errors import SphinxnetError

_CHECK_S = 5
_PATIENCE_S = 5
_CALLERS_MAX = 16
_REQUEST_MAX = 64
_log = logging.getLogger("sphinxnet")


class Control:
    """Make it while the node holds its history's lock, as it takes over a socket that is there.

    The node runs without it if need be. It binds again once state/ is back or can be written.
    """

    def __init__(self, path: Path, handlers: Mapping[str, Callable[[], Awaitable[object]]]) -> None:
        self._loop = asyncio.get_running_loop()
        self._path, self._handlers = path, handlers
        self._socket: socket.socket | None = None
        self._callers: set[asyncio.Task[None]] = set()
        self._warned = False
        self._check()

    def close(self) -> None:
        self._timer.cancel()
        for task in self._callers:
            task.cancel()
        if self._socket:
            self._unbind()
            with contextlib.suppress(OSError):
                self._path.unlink()

    def _check(self) -> None:
        self._timer = self._loop.call_later(_CHECK_S, self._check)
        try:
            if not self._socket or not self._path.is_socket():
                self._unbind()
                self._bind()
        except OSError as error:
            if not self._warned:
                _log.warning("`sphinxnet status` needs %s: %s", self._path, error.strerror)
            self._warned = True

    def _bind(self) -> None:
        with contextlib.ExitStack() as undo, short_path(self._path) as path:
            listener = undo.enter_context(socket.socket(socket.AF_UNIX))
            self._path.unlink(missing_ok=True)
            listener.bind(path)
            self._path.chmod(0o600)  # nobody can connect before listen()
            listener.listen()
            listener.setblocking(False)
            undo.pop_all()
        self._socket = listener
        self._loop.add_reader(listener, self._accept, listener)

    def _unbind(self) -> None:
        if self._socket:
            self._loop.remove_reader(self._socket)
            self._socket.close()
            self._socket = None

    def _accept(self, listener: socket.socket) -> None:
        try:
            caller, _ = listener.accept()
        except BlockingIOError:
            return
        except OSError:  # out of files: the next check binds again
            self._unbind()
            return
        if len(self._callers) >= _CALLERS_MAX:
            caller.close()
            return
        caller.setblocking(False)
        task = self._loop.create_task(self._serve(caller))
        self._callers.add(task)
        task.add_done_callback(self._callers.discard)
        task.add_done_callback(lambda _: caller.close())

    async def _serve(self, caller: socket.socket) -> None:
        with contextlib.suppress(OSError):
            async with asyncio.timeout(_PATIENCE_S):
                request = await self._loop.sock_recv(caller, _REQUEST_MAX)
            answer = await self._answer(request.decode(errors="replace").strip())
            async with asyncio.timeout(_PATIENCE_S):
                await self._loop.sock_sendall(caller, json.dumps(answer).encode())

    async def _answer(self, request: str) -> dict[str, object]:
        if request not in self._handlers:
            return {"error": "it does not know this request: is it of another version?"}
        try:
            return {"result": await self._handlers[request]()}
        except SphinxnetError as error:
            return {"error": str(error)}
