"""A site's front end: the only machine that reaches the nodes and has their measurements."""

import asyncio
import contextlib
import os
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Protocol

import asyncssh

from ..model.errors import SphinxnetError
from .waiting import Patience

SERIAL_PORT = 20000


class Reader(Protocol):
    async def read(self, n: int, /) -> bytes: ...


class Writer(Protocol):
    def write(self, data: bytes, /) -> None: ...

    def close(self) -> None: ...


class FrontEnd(ABC):
    """Both methods raise OSError, and the caller sets their time-out."""

    @abstractmethod
    async def serial(self, address: str) -> tuple[Reader, Writer]: ...

    @abstractmethod
    async def read(self, path: str, limit: int) -> bytes:
        """Up to `limit` bytes of a file below the user's home folder."""


class Local(FrontEnd):
    """This program runs on it."""

    async def serial(self, address: str) -> tuple[Reader, Writer]:
        return await asyncio.open_connection(address, SERIAL_PORT)

    async def read(self, path: str, limit: int) -> bytes:
        with (Path.home() / path).open("rb") as file:
            return file.read(limit)


class Remote(FrontEnd):
    """One SSH connection carries everything, and is made again when it breaks.

    Keys, the agent, ~/.ssh/config and ~/.ssh/known_hosts count as they do for `ssh`.
    """

    def __init__(self, host: str, user: str, patience: Patience) -> None:
        self._host, self._user, self._patience = host, user, patience
        self._connection: asyncssh.SSHClientConnection | None = None
        self._turn = asyncio.Lock()

    async def serial(self, address: str) -> tuple[Reader, Writer]:
        connection = await self.connection()
        try:
            return await connection.open_connection(address, SERIAL_PORT)
        except asyncssh.Error as error:
            raise ConnectionError(error.reason) from None

    async def read(self, path: str, limit: int) -> bytes:
        connection = await self.connection()
        try:
            async with connection.start_sftp_client() as sftp, sftp.open(path, "rb") as file:
                size = min(limit, (await file.stat()).size or 0)
                contents: bytes = await file.read(size) if size else b""
                return contents
        except asyncssh.SFTPNoSuchFile:
            raise FileNotFoundError(path) from None
        except asyncssh.Error as error:
            raise ConnectionError(error.reason) from None

    async def connection(self) -> asyncssh.SSHClientConnection:
        async with self._turn:
            if self._connection and not self._connection.is_closed():
                return self._connection
            if self._connection:  # every node asks now, and the server must not see a flood
                await asyncio.sleep(self._patience.pause_s)
            self._connection = await self._log_in()
            return self._connection

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    async def _log_in(self) -> asyncssh.SSHClientConnection:
        login = f"{self._user}@{self._host}"
        try:
            async with asyncio.timeout(self._patience.ssh_s):
                return await asyncssh.connect(
                    self._host,
                    username=self._user,
                    preferred_auth="publickey",
                    ignore_encrypted=True,
                    keepalive_interval=10,
                )
        except asyncssh.HostKeyNotVerifiable:
            cause = (
                "its host key is not the one in ~/.ssh/known_hosts, or there is none. Run "
                f"`ssh {login}` once, and check the fingerprint"
            )
        except asyncssh.PermissionDenied:
            cause = (
                "it accepts none of your keys. Add one to your account with `iotlab-auth "
                "--add-ssh-key`; if it has a passphrase, load it with `ssh-add`"
            )
        except TimeoutError:
            cause = f"no answer within {self._patience.ssh_s:g} s"
        except (asyncssh.Error, OSError, ValueError) as error:
            cause = str(error)
        raise ConnectionError(f"cannot log in to {login} by SSH: {cause}")


def is_local(host: str) -> bool:
    return os.environ.get("IOT_LAB_FRONTEND_FQDN") == host


@contextlib.asynccontextmanager
async def reach(
    host: str, user: str, via: str | None, patience: Patience
) -> AsyncIterator[FrontEnd]:
    """`via` is "ssh" or "direct"; None decides by where this program runs."""
    if via == "direct" or (via is None and is_local(host)):
        yield Local()
        return
    with contextlib.closing(Remote(host, user, patience)) as remote:
        try:
            await remote.connection()
        except ConnectionError as error:
            raise SphinxnetError(str(error)) from None
        yield remote
