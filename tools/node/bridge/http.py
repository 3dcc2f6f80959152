"""`--forward http://`: a server posts each message, and answers with the response's body."""

import base64
from typing import Self

import aiohttp

from ..tally import Tally
from .base import Forwarder, Limits, NotTaken, cause
from .config import Config
from .url import Url

CONNECTIONS_MAX = 64


class HttpForwarder(Forwarder):
    def __init__(self, url: Url, config: Config, limits: Limits, tally: Tally) -> None:
        super().__init__(url, limits, tally)
        self.url = url
        self._target = f"{url.scheme}://{url.authority}{url.path}?{url.query}".removesuffix("?")
        self._tls = config.tls() if url.secure else None
        self._headers = {"Content-Type": "application/octet-stream"}
        self._headers |= {name.title(): value for name, value in config.headers.items()}
        if config.username is not None:
            pair = f"{config.username}:{config.password or ''}".encode()
            self._headers["Authorization"] = f"Basic {base64.b64encode(pair).decode()}"

    async def __aenter__(self) -> Self:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=CONNECTIONS_MAX, ssl=self._tls or True),
            headers=self._headers,
            cookie_jar=aiohttp.DummyCookieJar(),  # one sender's cookie would go with the next
            timeout=aiohttp.ClientTimeout(),
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def _ask(self, message: bytes) -> bytes:
        """Stops reading once the body is too long for an answer, which the node then tells."""
        try:
            # a redirect could take the credentials elsewhere, or turn the POST into a GET
            async with self._session.post(self._target, data=message, allow_redirects=False) as got:
                if not 200 <= got.status < 300:
                    raise NotTaken(f"status {got.status}")
                body = b""
                while chunk := await got.content.read(self._limits.message_size + 1 - len(body)):
                    body += chunk
                return body
        except aiohttp.ClientError as error:
            raise NotTaken(cause(error)) from None
