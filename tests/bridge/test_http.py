import asyncio
import base64
import contextlib
import ssl

import pytest
from aiohttp import web

from sphinxnet.node.bridge.base import NotTaken, TooSlow
from sphinxnet.node.bridge.config import Config
from sphinxnet.node.bridge.http import HttpForwarder
from sphinxnet.node.bridge.url import Url
from sphinxnet.tasks import all_of
from support.services import free_port


class Site:
    """A message names the status that it gets, or how the service is to misbehave."""

    def __init__(self, limits, tally):
        self.port, self.requests = free_port(), []
        self._arguments = limits, tally

    def forwarder(self, scheme="http", **config):
        url = Url.parse(f"{scheme}://127.0.0.1:{self.port}/hook/hidden?token=hidden")
        return HttpForwarder(url, Config(**config), *self._arguments)

    @contextlib.asynccontextmanager
    async def serving(self, tls=None):
        runner = web.ServerRunner(web.Server(self._handle, access_log=None), shutdown_timeout=0.01)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", self.port, ssl_context=tls).start()
        try:
            yield
        finally:
            await runner.cleanup()

    async def _handle(self, request):
        self.requests.append(request)
        message = await request.read()
        if message == b"slow":
            await asyncio.sleep(60)
        if message == b"endless":
            response = web.StreamResponse()
            await response.prepare(request)
            with contextlib.suppress(ConnectionError):
                while True:
                    await response.write(bytes(1000))
                    await asyncio.sleep(0)
            return response
        headers = {"Set-Cookie": "a=b", "Location": "/other"}
        status = int(message) if message.isdigit() else 200
        return web.Response(status=status, body=message[::-1], headers=headers)


@pytest.fixture
def site(limits, tally):
    return Site(limits, tally)


async def test_each_message_is_posted_and_answered_with_the_body(site):
    messages = [b"m%d" % n for n in range(200)] + [bytes(range(256)) * 32]
    async with site.serving(), site.forwarder() as post:
        assert await all_of(map(post, messages)) == [message[::-1] for message in messages]
        assert await post(b"204") == b""
    assert {(r.method, r.path_qs, r.content_type, len(r.cookies)) for r in site.requests} == {
        ("POST", "/hook/hidden?token=hidden", "application/octet-stream", 0)
    }


@pytest.mark.parametrize("status", [307, 401, 500])
async def test_any_other_status_is_a_failure(site, status, caplog):
    async with site.serving(), site.forwarder() as post:
        with pytest.raises(NotTaken, match=f"status {status}"):
            await post(b"%d" % status)
    assert len(site.requests) == 1
    assert f"status {status}" in caplog.text
    assert "hidden" not in caplog.text


async def test_a_service_that_is_down_slow_or_endless(site, limits, caplog):
    async with site.forwarder() as post:
        with pytest.raises(NotTaken, match="Connection refused"):
            await post(b"ab")
        async with site.serving():
            assert await post(b"ab") == b"ba"
            assert len(await post(b"endless")) == limits.message_size + 1
            limits.answer_ms = 50
            with pytest.raises(TooSlow):
                await post(b"slow")
    assert "hidden" not in caplog.text


async def test_credentials_go_only_to_a_service_with_a_good_certificate(site, certificate):
    crt, key = certificate("service")
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(crt, key)
    config = {"username": "sphinx", "password": "pässword", "headers": {"content-type": "a/b"}}
    async with site.serving(tls):
        async with site.forwarder("https", **config) as post:
            with pytest.raises(NotTaken, match="certificate is refused: self"):
                await post(b"ab")
        async with site.forwarder("https", ca_file=str(crt), **config) as post:
            assert await post(b"ab") == b"ba"
    (request,) = site.requests
    assert base64.b64decode(request.headers["Authorization"][6:]).decode() == "sphinx:pässword"
    assert request.headers.getall("Content-Type") == ["a/b"]
