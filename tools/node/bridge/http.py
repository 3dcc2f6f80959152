"""`--forward http://`: each item is the body of a POST, and the response's body is its answer."""

import asyncio
import base64
import contextlib
import ssl
import string
import time
from collections.abc import Sequence
from email.utils import mktime_tz, parsedate_tz
from functools import cached_property
from http import HTTPStatus
from urllib.parse import quote

import aiohttp
from yarl import URL

from .base import cause
from .config import Config
from .spool.recipient import ACCIDENTAL, DELIBERATE, Doubt, Outage, Outcome, Refusal
from .spool.store import Item
from .url import Url

CONNECT_S = 10
RESPONSE_S = 30
BODY_MAX = 1 << 16
"""More than any answer may have."""
_WAIT_MAX_S = 300
_AS_TYPED = string.punctuation.replace("#", "")

_BUSY = {408, 425, 429, 502, 503, 504, 507}
_MAY_PASS = {409, 423}
"""409 may say that an earlier request with the same key is still at work."""
_ABOUT_THE_SETTINGS = {401, 402, 403, 404, 405, 407, 410, 414, 415, 421, 426, 428, 431}
"""They are the same for every message, unless the service means something else by them."""


class HttpRecipient:
    def __init__(self, url: Url, config: Config, tls: ssl.SSLContext | None) -> None:
        self.window, self._tls = config.connections, tls
        # Only what a request line cannot hold is quoted: to a service, %2F is not a slash.
        self._target = URL.build(
            scheme=url.scheme,
            authority=URL.build(host=url.host, port=url.port).raw_authority,
            path=quote(url.path, _AS_TYPED),
            query_string=quote(url.query, _AS_TYPED),
            encoded=True,
        )
        self._headers = {"Content-Type": "application/octet-stream"}
        self._headers |= {name.title(): value for name, value in config.headers.items()}
        if config.username is not None:
            pair = f"{config.username}:{config.password or ''}".encode()
            self._headers["Authorization"] = f"Basic {base64.b64encode(pair).decode()}"

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=self.window, ssl=self._tls or True),
            headers=self._headers,
            cookie_jar=aiohttp.DummyCookieJar(),  # one sender's cookie would go with the next
            timeout=aiohttp.ClientTimeout(total=RESPONSE_S, connect=CONNECT_S),
        )

    async def close(self) -> None:
        await self._session.close()

    async def check(self) -> None:
        """No request is known to be harmless."""

    async def offer(self, items: Sequence[Item]) -> list[Outcome]:
        return await asyncio.gather(*map(self._post, items))

    async def _post(self, item: Item) -> Outcome:
        headers = {"Idempotency-Key": f'"{item.key}"', "Sphinx-Time": str(item.time)}
        try:
            # A redirect could take the credentials elsewhere, or turn the POST into a GET.
            async with self._session.post(
                self._target, data=item.data, headers=headers, allow_redirects=False
            ) as response:
                if 200 <= response.status < 300:
                    return await _body(response)
                return _failure(response)
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            return Outage(cause(error))
        except TimeoutError:
            return Doubt("no response in time", ACCIDENTAL)
        except aiohttp.ClientError as error:
            return Doubt(cause(error), ACCIDENTAL)


async def _body(response: aiohttp.ClientResponse) -> bytes:
    """The status has said that the item is taken, so a body that breaks off is only no answer."""
    body = b""
    with contextlib.suppress(aiohttp.ClientError, TimeoutError):
        while len(body) < BODY_MAX and (chunk := await response.content.read(BODY_MAX)):
            body += chunk
        return body
    return b""


def _failure(response: aiohttp.ClientResponse) -> Outcome:
    status, text = response.status, f"status {response.status}"
    if status in _BUSY:
        return Outage(text, min(_wait_s(response.headers.get("Retry-After", "")), _WAIT_MAX_S))
    if status in _MAY_PASS or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return Doubt(text, ACCIDENTAL)
    if status in _ABOUT_THE_SETTINGS or status < HTTPStatus.BAD_REQUEST:
        return Doubt(text, DELIBERATE)
    return Refusal(text)


def _wait_s(retry_after: str) -> float:
    """It is a number of seconds or a date."""
    with contextlib.suppress(ValueError, OverflowError):
        date = parsedate_tz(retry_after)
        return mktime_tz(date) - time.time() if date else int(retry_after)
    return 0
