"""The tunnel and the forwarder back to back, between libcoap's and aiocoap's programs."""

import asyncio
import contextlib
import random
import socket

import aiocoap
import pytest
from aiocoap import Code, Message, OptionNumber
from aiocoap.resource import Resource

from sphinxnet import Discarded, SphinxnetError
from sphinxnet.node.bridge.coap import blocks, crossing
from sphinxnet.node.bridge.coap.forward import CoapForwarder
from sphinxnet.node.bridge.coap.tunnel import CoapTunnel
from sphinxnet.node.bridge.url import Url
from sphinxnet.tasks import all_of
from support.services import coap_server, free_port, run


def body(seed, size=4096):
    return random.Random(seed).randbytes(size)


class Service(Resource):
    """/count?SIZE differs at each fetch, and a POST comes back reversed."""

    def __init__(self):
        super().__init__()
        self.requests = []
        self.delay_s = 0

    async def render_get(self, request):
        self.requests.append(request)
        payload = bytes([len(self.requests)]) * int(request.opt.uri_query[0])
        await asyncio.sleep(self.delay_s)
        return Message(payload=payload)

    async def render_post(self, request):
        self.requests.append(request)
        await asyncio.sleep(self.delay_s)
        return Message(payload=request.payload[::-1] * (1 + len(request.opt.uri_query)))


class Proxy(contextlib.AsyncExitStack):
    def __init__(self, limits, tally):
        super().__init__()
        self.limits, self.tally = limits, tally
        self.port = free_port()
        self.url = f"coap://127.0.0.1:{self.port}"
        self.crossed = []

    async def join(self, port, host="127.0.0.1"):
        arguments = (self.limits, self.tally)
        self.forward = await self.enter_async_context(
            CoapForwarder(Url.parse(f"coap://127.0.0.1:{port}"), *arguments)
        )
        tunnel = CoapTunnel(
            Url.parse(f"coap://{host}:{self.port}"), "server-1", self._send, *arguments
        )
        (await self.enter_async_context(tunnel)).start()

    async def _send(self, _server, data):
        self.crossed.append(data)
        answer = await self.forward(data)
        assert max(len(data), len(answer)) <= self.limits.message_size
        return answer

    async def ask(self, code, path, payload=b"", **options):
        """As a program of its own, with aiocoap."""
        context = await aiocoap.Context.create_client_context(transports=["udp6"])
        try:
            request = Message(code=code, uri=self.url + path, payload=payload, **options)
            return await context.request(request).response
        finally:
            await context.shutdown()

    def raw(self):
        """A program that writes each datagram itself."""
        sock = self.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        sock.setblocking(False)
        sock.connect(("127.0.0.1", self.port))
        return Raw(sock)


class Raw:
    def __init__(self, sock):
        self.sock, self.sent = sock, 0

    def send(self, request, number, kind=0x41):
        self.sock.send(bytes([kind, request.code, 0, number, 7]) + crossing.encode(request)[2:])

    async def receive(self):
        receiving = asyncio.get_running_loop().sock_recv(self.sock, 2000)
        return Message.decode(await asyncio.wait_for(receiving, 30))

    async def ask(self, request):
        self.sent += 1
        self.send(request, self.sent, kind=0x51)
        return await self.receive()


@pytest.fixture
async def proxy(limits, tally):
    async with Proxy(limits, tally) as proxy:
        yield proxy


@pytest.fixture
async def service(proxy):
    service, port = Service(), free_port()
    context = await aiocoap.Context.create_server_context(
        service, ("127.0.0.1", port), transports=["udp6"]
    )
    proxy.push_async_callback(context.shutdown)
    await proxy.join(port)
    return service


@pytest.fixture
async def libcoap(proxy):
    port = await proxy.enter_async_context(coap_server())
    await proxy.join(port)
    return f"coap://127.0.0.1:{port}"


async def client(*arguments, stdin=b""):
    status, output, errors = await run("coap-client-notls", "-o", "-", *arguments, stdin=stdin)
    assert (status, errors.strip()) == (0, "")
    return output


async def test_several_programs_move_4_kb_each_way_in_one_message_each(proxy, libcoap):
    async def with_libcoap(n):
        url = f"{proxy.url}/r{n}"
        await client("-m", "put", "-b", 16 << n, "-f", "-", url, stdin=body(n))
        return await client("-b", 16 << n, url)

    async def with_aiocoap(n):
        await proxy.ask(Code.PUT, f"/r{n}", body(n))
        return (await proxy.ask(Code.GET, f"/r{n}")).payload

    fetched = await all_of([*map(with_libcoap, (0, 2, 6)), *map(with_aiocoap, (7, 8, 9))])

    assert fetched == [body(n) for n in (0, 2, 6, 7, 8, 9)]
    assert len(proxy.crossed) == 12


async def test_a_long_post_gets_its_long_response(proxy, service):
    assert (await proxy.ask(Code.POST, "/", body(1))).payload == body(1)[::-1]
    assert await client("-m", "post", "-f", "-", proxy.url, stdin=body(2)) == body(2)[::-1]
    assert len(service.requests) == 2


async def test_programs_that_fetch_one_resource_at_once_each_get_their_own(proxy, service):
    fetched = await all_of(client("-b", 64, f"{proxy.url}/count?3000") for _ in range(4))
    assert sorted(fetched) == [bytes([n]) * 3000 for n in (1, 2, 3, 4)]


async def test_a_separate_response_arrives(proxy, service):
    service.delay_s = 0.15
    assert await client(f"{proxy.url}/count?3") == b"\1\1\1"


async def test_libcoap_gets_a_long_response_that_takes_a_while(proxy, service):
    service.delay_s = 0.15
    assert await client("-B", 20, f"{proxy.url}/count?3000") == b"\1" * 3000
    proxy.limits.round_s = 60
    assert await client("-B", 20, "-N", f"{proxy.url}/count?3000") == b"\2" * 3000


@pytest.mark.parametrize("round_s", [0, 60])
async def test_a_repeated_post_runs_once_and_two_programs_equal_posts_twice(
    proxy, service, round_s
):
    service.delay_s, proxy.limits.round_s = 0.15, round_s
    for program in (proxy.raw(), proxy.raw()):
        post = Message(code=Code.POST, payload=b"ab")
        for _ in range(3):
            program.send(post, 1)
        while (response := await program.receive()).code == Code.EMPTY:
            program.send(post, 1)
        assert response.payload == b"ba"
    assert len(service.requests) == 2


async def test_nothing_that_names_the_program_crosses(proxy, service):
    options = {"uri_host": "desk-7", "uri_port": 9, "request_tag": [b"t"], "observe": 0, "size1": 2}
    request = Message(code=Code.POST, uri_path=["p"], payload=b"ab", hop_limit=9, **options)
    response = await proxy.raw().ask(request)
    assert (response.payload, response.opt.observe) == (b"ba", None)
    assert proxy.crossed == [b"\xc1\x02\xb1p\xffab"]


async def test_a_resource_larger_than_a_message_is_fetched_in_blocks(proxy, libcoap):
    await client("-m", "put", "-f", "-", f"{libcoap}/r", stdin=body(1, 600))
    proxy.limits.message_size = 128
    for size in (16, 1024):
        assert await client("-b", size, f"{proxy.url}/r") == body(1, 600)
    assert (await proxy.ask(Code.GET, "/r")).payload == body(1, 600)


async def test_a_resource_that_changes_between_such_blocks_is_not_mixed_up(proxy, service):
    proxy.limits.message_size = 128
    with pytest.raises(aiocoap.error.ResourceChanged):
        await proxy.ask(Code.GET, "/count?600")


async def test_a_program_may_start_at_any_block(proxy, service):
    request = Message(code=Code.GET, uri_query=["100"], block2=(3, False, 1))
    response = await proxy.raw().ask(request)
    assert (response.payload, response.opt.block2) == (b"\1" * 4, (3, False, 1))


async def test_a_program_may_name_the_server_as_to_a_proxy(proxy, service):
    assert await client("-P", proxy.url, "coap://server-1/count?2") == b"\1\1"
    assert service.requests[0].opt.uri_path == ("count",)


def with_option(number):
    request = Message(code=Code.GET, uri_query=["1"])
    request.opt.add_option(OptionNumber(number).create_option(decode=b"x"))
    return request


@pytest.mark.parametrize(
    ("request_", "code"),
    [
        (Message(code=Code.DELETE), "4.05"),
        (Message(code=Code.GET, proxy_uri="coap://server-2/"), "5.05"),
        (Message(code=Code.GET, proxy_scheme="http", uri_host="server-1"), "5.05"),
        (with_option(2050), "4.02"),
        (with_option(2048), "2.05"),
        (Message(code=Code.GET, block2=(0, False, 7)), "4.00"),
        (Message(code=Code.GET, uri_query=["9"], block2=(1, False, 0)), "4.02"),
        (Message(code=Code.POST, block2=(1, False, 0)), "4.08"),
        (Message(code=Code.POST, block1=(1, False, 0), payload=b"x"), "4.08"),
        (Message(code=Code.POST, block1=(0, True, 0), payload=b"x"), "4.00"),
        (Message(code=Code.POST, block1=(0, True, 0), payload=bytes(16), size1=999), "4.13"),
        (Message(code=Code.POST, payload=bytes(126)), "4.13"),
        (Message(code=Code.POST, payload=bytes(125)), "2.04"),
        (Message(code=Code.POST, payload=bytes(100), uri_query=["twice"]), "5.02"),
    ],
)
async def test_what_cannot_cross_gets_its_error_code(proxy, service, request_, code):
    proxy.limits.message_size = 128
    response = await proxy.raw().ask(request_)
    assert response.code.dotted == code
    assert response.opt.size1 == (125 if code == "4.13" else None)


async def test_a_slow_service_is_a_timeout(proxy, service):
    service.delay_s, proxy.limits.answer_ms = 60, 50
    assert (await proxy.ask(Code.GET, "/count?1")).code == Code.GATEWAY_TIMEOUT
    assert proxy.tally.counts["forward_slow"] == 1


async def test_a_service_that_is_down_is_a_bad_gateway(proxy, caplog):
    await proxy.join(free_port())
    assert (await proxy.ask(Code.GET, "/")).code == Code.BAD_GATEWAY
    assert "did not take a message: Connection refused" in caplog.text


@pytest.mark.parametrize(
    ("outcome", "code"),
    [(Discarded("lost"), "5.04"), (SphinxnetError("no time"), "5.03"), (b"", "5.02")],
)
async def test_the_network_s_failures_get_their_codes(proxy, service, outcome, code):
    async def fail(_):
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    proxy.forward = fail
    assert (await proxy.ask(Code.GET, "/")).code.dotted == code


async def test_the_forwarder_answers_any_bytes_and_asks_only_its_service(proxy, service):
    chance = random.Random(1)
    elsewhere = crossing.encode(Message(code=Code.GET, proxy_uri=proxy.url))
    assert crossing.decode(await proxy.forward(elsewhere)).code == Code.PROXYING_NOT_SUPPORTED
    assert not service.requests
    for _ in range(200):
        message = chance.choice([b"", b"\xc1", b"\xc1\x02"]) + chance.randbytes(chance.randrange(6))
        proxy.limits.answer_ms = 200
        assert crossing.decode(await proxy.forward(message)).code.is_response()


async def test_malformed_datagrams_leave_no_trace(proxy, service, caplog):
    program = proxy.raw()
    for datagram in ("", "40", "4001 0001 b2 fffe", "4001 0002 b9", "4001 0003 f0"):
        program.sock.send(bytes.fromhex(datagram))
    assert (await program.ask(Message(code=Code.POST, payload=b"ab"))).payload == b"ba"
    assert not caplog.text


async def test_a_port_takes_one_tunnel(proxy, service):
    with pytest.raises(SphinxnetError, match=r"cannot listen on .* already in use"):
        await proxy.join(1)


def test_unfinished_transfers_are_bounded():
    shelf = blocks.Shelf()
    for key in range(blocks.TRANSFERS_MAX + 1):
        shelf.put(key, Message())
    assert (shelf.take(0), bool(shelf.take(1))) == (None, True)


@pytest.mark.parametrize("host", ["127.0.0.1", "[::1]"])
async def test_both_ends_work_on_either_loopback_address(limits, tally, host):
    """Whichever other addresses the machine has."""
    url = Url.parse(f"coap://{host}:{free_port()}")

    async def send(_server, data):
        return b"\xc1\x45\xff" + data

    tunnel = CoapTunnel(url, "server-1", send, limits, tally)
    async with tunnel, CoapForwarder(url, limits, tally) as forward:
        tunnel.start()
        assert await forward(b"\xc1\x01\xb1a") == b"\xc1\x45\xff\xc1\x01\xb1a"


async def test_a_tunnel_on_all_addresses_answers_from_the_one_that_was_asked(limits, tally):
    async with coap_server() as service, Proxy(limits, tally) as proxy:
        await proxy.join(service, "0.0.0.0")
        _, shown, _ = await run("coap-client-notls", "-B", 20, f"coap://127.0.0.9:{proxy.port}/")
    assert b"libcoap" in shown
