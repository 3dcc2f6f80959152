import asyncio
import base64
import contextlib
import ssl

import pytest
from aiohttp import web
from bridge.delivery import until

from sphinxnet.node.bridge.config import Config
from sphinxnet.node.bridge.http import BODY_MAX, HttpRecipient
from sphinxnet.node.bridge.spool.recipient import Outage
from sphinxnet.node.bridge.url import Url
from support.services import free_port

TARGET = "/hook/hidden%2Fa/../b%7e?token=hidden%26+c"


class Site:
    """A message names the status that it gets, or how the service is to misbehave."""

    def __init__(self):
        self.port, self.requests, self.headers = free_port(), [], {}
        self.at_work = self.most_at_work = 0

    def recipient(self, scheme="http", **settings):
        url, config = Url.parse(f"{scheme}://127.0.0.1:{self.port}{TARGET}"), Config(**settings)
        return HttpRecipient(url, config, config.tls() if url.secure else None)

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
        self.at_work += 1
        self.most_at_work = max(self.most_at_work, self.at_work)
        message = await request.read()
        await asyncio.sleep(60 if message == b"slow" else 0)
        self.at_work -= 1
        if message == b"hang up":
            request.transport.abort()
        if message in (b"endless", b"cut"):
            response = web.StreamResponse()
            await response.prepare(request)
            with contextlib.suppress(ConnectionError):
                while True:
                    await response.write(bytes(10_000))
                    if message == b"cut":
                        request.transport.close()
                    await asyncio.sleep(0)
            return response
        headers = {"Set-Cookie": "a=b", "Location": "/other"} | self.headers
        status = int(message) if message.isdigit() else 200
        return web.Response(status=status, body=message[::-1], headers=headers)

    async def bodies(self):
        return [await request.read() for request in self.requests]


@pytest.fixture
def site():
    return Site()


async def test_messages_are_posted_in_order_on_one_connection_to_the_url_as_typed(site, delivery):
    messages = [b"m%d" % n for n in range(50)] + [b"", bytes(range(256)) * 32]
    async with site.serving(), delivery.running(site.recipient()):
        await delivery.drain(*messages)
    assert await site.bodies() == messages
    assert delivery.answers == {message: message[::-1] for message in messages}
    assert site.most_at_work == 1
    assert {(r.method, r.raw_path, r.content_type, len(r.cookies)) for r in site.requests} == {
        ("POST", TARGET, "application/octet-stream", 0)
    }
    assert {r.headers["Sphinx-Time"] for r in site.requests} == {"600"}
    assert len({r.headers["Idempotency-Key"] for r in site.requests}) == len(messages)


async def test_more_connections_are_a_setting(site, delivery):
    async with site.serving(), delivery.running(site.recipient(connections=4)):
        await delivery.drain(*(b"m%d" % n for n in range(40)))
    assert (len(site.requests), 1 < site.most_at_work <= 4) == (40, True)


@pytest.mark.parametrize("message", [b"307", b"401", b"404", b"429", b"500", b"503", b"hang up"])
async def test_what_may_be_the_service_s_fault_is_tried_again_under_one_key(
    site, delivery, message
):
    async with site.serving(), delivery.running(site.recipient()):
        delivery.add(message)
        await until(lambda: len(site.requests) > 8)
    assert (delivery.spool.depth, delivery.refusals) == (1, {})
    assert len({(r.raw_path, r.headers["Idempotency-Key"]) for r in site.requests}) == 1


async def test_each_refusal_is_counted_with_its_cause_and_costs_no_other_message(
    site, delivery, caplog
):
    good = [b"m%d" % n for n in range(20)]
    async with site.serving(), delivery.running(site.recipient()):
        await delivery.drain(b"400", b"422", b"400", b"403", b"500", *good)
    assert [body for body in await site.bodies() if not body.isdigit()] == good
    assert delivery.refusals == {"status_400": 2, "status_422": 1, "status_403": 1, "status_500": 1}
    assert "for good: status 422" in caplog.text


async def test_a_service_that_is_down_slow_or_endless(site, delivery, monkeypatch):
    async with delivery.running(site.recipient()):
        delivery.add(b"ab", b"endless", b"cut")
        await delivery.fault("Connection refused")
        async with site.serving():
            await delivery.drain()
    assert await site.bodies() == [b"ab", b"endless", b"cut"]
    assert BODY_MAX <= len(delivery.answers[b"endless"]) <= 2 * BODY_MAX
    assert delivery.answers[b"cut"] == b""

    monkeypatch.setattr("sphinxnet.node.bridge.http.RESPONSE_S", 0.01)
    async with site.serving(), delivery.running(site.recipient()):
        delivery.add(b"slow")
        await delivery.fault("no response in time")


@pytest.mark.parametrize(
    ("header", "wait_s"),
    [("7", 7), ("9" * 400, 300), ("Fri, 31 Dec 2100 23:59:59 GMT", 300), ("soon", 0)],
    ids=range(4),
)
async def test_retry_after_is_heeded_up_to_a_limit(site, delivery, header, wait_s):
    site.headers["Retry-After"], recipient = header, site.recipient()
    delivery.add(b"503")
    async with site.serving():
        assert await recipient.offer(delivery.spool.first(1)) == [Outage("status 503", wait_s)]
        await recipient.close()


async def test_credentials_go_only_to_a_service_with_a_good_certificate(
    site, delivery, certificate
):
    crt, key = certificate("service")
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(crt, key)
    config = {"username": "sphinx", "password": "pässword", "headers": {"content-type": "a/b"}}
    async with site.serving(tls), delivery.running(site.recipient("https", **config)):
        delivery.add(b"ab")
        await delivery.fault("certificate is refused: self")
        delivery.courier.replace(site.recipient("https", ca_file=str(crt), **config))
        await delivery.drain()
    (request,) = site.requests
    assert base64.b64decode(request.headers["Authorization"][6:]).decode() == "sphinx:pässword"
    assert request.headers.getall("Content-Type") == ["a/b"]
