"""Against Mosquitto. A relay plays what other brokers and proxies do."""

import itertools

import pytest
from bridge.delivery import Relay, until

from sphinxnet.node.bridge.config import Config
from sphinxnet.node.bridge.mqtt import packets
from sphinxnet.node.bridge.mqtt.packets import CONNACK, CONNECT, PUBCOMP, PUBLISH, PUBREC, PUBREL
from sphinxnet.node.bridge.mqtt.recipient import MqttRecipient
from sphinxnet.node.bridge.url import Url
from support.services import free_port, mosquitto, run, subscriber

PASSWORD = "horse staple"
MESSAGES = [b"m%d" % n for n in range(60)]
ANYONE = "allow_anonymous true\n"


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def publishing(port, delivery):
    def start(port=port, scheme="mqtt", topic="office/readings", **settings):
        url, config = Url.parse(f"{scheme}://127.0.0.1:{port}/{topic}"), Config(**settings)
        tls = config.tls() if url.secure else None
        return delivery.running(MqttRecipient(url, url.topic, config, tls, delivery.spool))

    return start


@pytest.fixture
async def published(tmp_path, port, delivery, request):
    """Starts the broker. Gives a function that empties the spool, and lists all that came."""
    settings = ANYONE + getattr(request, "param", "")
    async with mosquitto(tmp_path, port, settings), subscriber(port, "office/#") as receive:

        async def collect(*messages):
            await delivery.drain(*messages, b"end")
            found = []
            while (message := await receive()) != b"end":
                found.append(message)
            return found

        yield collect


@pytest.fixture
async def relay(port):
    async with Relay(port) as made:
        yield made


def kind(packet):
    return packet[0] >> 4


def at_the(nth, wanted, act):
    """For the relay: the nth packet of that kind becomes what `act` returns."""
    seen = itertools.count(1)
    return lambda packet: act() if kind(packet) == wanted and next(seen) == nth else packet


def only_311(relay, answer=b"\x20\x02\x00\x01"):
    def up(packet):
        if kind(packet) == CONNECT and b"MQTT\x05" in packet:
            relay.client.write(answer)
            return None
        return packet

    relay.up = up


@pytest.mark.parametrize(
    "published", ["", "max_qos 1", "max_inflight_messages 3", "max_keepalive 10"], indirect=True
)
async def test_messages_reach_a_subscriber_whole_and_in_order(publishing, published):
    messages = [b"", bytes(range(256)) * 32, *MESSAGES]
    async with publishing():
        assert await published(*messages) == messages


@pytest.mark.parametrize("published", ["max_qos 0"], indirect=True)
async def test_a_broker_with_only_qos_0_is_served_and_named(publishing, published, caplog):
    async with publishing():
        assert await published(*MESSAGES) == MESSAGES
    assert "allows only QoS 0" in caplog.text


@pytest.mark.parametrize("answer", [b"\x20\x02\x00\x01", b"\x20\x03\x00\x84\x00", b""])
async def test_a_broker_without_mqtt_5_gets_3_1_1(publishing, published, relay, answer, caplog):
    only_311(relay, answer)
    async with publishing(relay.port):
        assert await published(*MESSAGES) == MESSAGES
    assert "speaks only MQTT 3.1.1" in caplog.text


async def test_a_proxy_that_hangs_up_once_does_not_cost_mqtt_5(
    publishing, published, relay, caplog
):
    relay.up = at_the(1, CONNECT, lambda: None)
    async with publishing(relay.port):
        assert await published(b"21.5") == [b"21.5"]
    assert "3.1.1" not in caplog.text


@pytest.mark.parametrize("published", ["max_inflight_messages 50"], indirect=True)
async def test_the_window_is_the_broker_s(publishing, published, relay):
    kinds = []
    relay.up = lambda packet: kinds.append(kind(packet)) or packet
    async with publishing(relay.port):
        await published(*MESSAGES)
    assert max(len(list(run)) for k, run in itertools.groupby(kinds) if k == PUBLISH) == 50


@pytest.mark.parametrize(
    "published", ["max_packet_size 200", "message_size_limit 99"], indirect=True
)
async def test_a_message_that_is_too_large_costs_no_other(publishing, published, delivery):
    async with publishing():
        assert await published(*MESSAGES[:30], bytes(300), *MESSAGES[30:]) == MESSAGES
    assert list(delivery.refusals.values()) == [1]


@pytest.mark.parametrize("published", ["max_packet_size 200"], indirect=True)
async def test_nor_does_it_where_the_broker_can_only_hang_up(
    publishing, published, delivery, relay
):
    only_311(relay)
    async with publishing(relay.port):
        assert await published(*MESSAGES[:30], bytes(300), *MESSAGES[30:]) == MESSAGES
    assert delivery.refusals == {"the_connection_is_closed": 1}


async def test_each_refusal_is_that_of_its_own_message(publishing, published, delivery, relay):
    def up(packet):
        if not packet.endswith(b"bad"):
            return packet
        packet_id = packet.partition(b"readings")[2][:2]
        relay.client.write(bytes([PUBREC << 4, 3, *packet_id, 0x87]))
        return b""

    relay.up = up
    mixed = [message for good in MESSAGES[:18] for message in (b"bad", good)]
    async with publishing(relay.port):
        assert await published(*mixed, *MESSAGES[18:]) == MESSAGES
    assert delivery.refusals == {"not_authorized": 18}


@pytest.mark.parametrize("crash", [False, True])
@pytest.mark.parametrize("step", [PUBLISH, PUBREC, PUBREL, PUBCOMP])
async def test_a_cut_at_any_step_publishes_nothing_twice(
    publishing, published, delivery, relay, step, crash
):
    def cut():
        if crash:
            delivery.task.cancel()

    relay.up, relay.down = at_the(30, step, cut), at_the(30, step, cut)
    delivery.add(*MESSAGES)
    if crash:
        async with publishing(relay.port):
            await until(delivery.task.done)
    async with publishing(relay.port):
        assert await published() == MESSAGES
    assert relay.connections > 1


async def test_a_session_with_leftovers_is_replaced(publishing, published, delivery, relay):
    """As after a broker has restored an old one from its disk."""
    relay.up = at_the(1, PUBREL, lambda: delivery.task.cancel() and None)
    async with publishing(relay.port):
        await until(lambda: relay.connections)
        delivery.add(*MESSAGES[:20])
        await until(delivery.task.done)
    delivery.spool.remove(delivery.spool.first(20))
    async with publishing():
        assert await published(*MESSAGES[20:]) == MESSAGES[20:]


async def test_a_broker_that_hangs_up_after_its_connack_is_not_back(
    publishing, published, delivery, relay, caplog
):
    relay.up = lambda packet: packet if kind(packet) == CONNECT else None
    async with publishing(relay.port):
        delivery.add(*MESSAGES)
        await until(lambda: relay.connections > 8)
        assert "is back" not in caplog.text
        relay.up = lambda packet: packet
        assert await published() == MESSAGES
    assert "is back" in caplog.text


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        (b"HTTP/1.1 400 Bad Request\r\n\r\n", "does not speak MQTT"),
        (b"\x20\xff\xff\xff\xff\xff", "does not speak MQTT"),
        (b"\x20\x05\x00\x00\x02\x7f\x00", "does not speak MQTT"),
        (b"\x20\x03\x00\x89\x00", "Server busy"),
        (b"", "timed out"),
    ],
    ids=range(5),
)
async def test_a_strange_answer_is_named_and_loses_nothing(
    publishing, published, delivery, relay, monkeypatch, answer, fault
):
    relay.down = lambda packet: answer if kind(packet) == CONNACK else packet
    async with publishing(relay.port):
        with monkeypatch.context() as patch:
            patch.setattr("sphinxnet.node.bridge.mqtt.connection.PATIENCE_S", 0.05)
            delivery.add(b"kept")
            await delivery.fault(fault)
        relay.down = lambda packet: packet
        assert await published() == [b"kept"]


async def test_an_idle_connection_is_kept_alive(publishing, published, relay, monkeypatch):
    monkeypatch.setattr("sphinxnet.node.bridge.mqtt.connection.Connection.needs_ping", True)
    kinds = []
    relay.up = lambda packet: kinds.append(kind(packet)) or packet
    async with publishing(relay.port):
        await until(lambda: kinds.count(packets.PINGREQ) > 3)
    assert relay.connections == 1


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"password": PASSWORD + "!"}, "Not authorized"),
        ({"topic": "elsewhere"}, "Not authorized"),
        ({"ca_file": None}, "certificate is refused"),
    ],
)
async def test_wrong_settings_are_named_and_lose_nothing(
    tmp_path, port, publishing, delivery, certificate, caplog, change, fault
):
    (crt, key), (own_crt, own_key) = certificate("broker"), certificate("node")
    await run("mosquitto_passwd", "-c", "-b", tmp_path / "users", "sphinx", PASSWORD)
    (tmp_path / "acl").write_text("user sphinx\ntopic write office/#\n")
    settings = (
        f"certfile {crt}\nkeyfile {key}\ncafile {own_crt}\nrequire_certificate true\n"
        f"password_file {tmp_path}/users\nacl_file {tmp_path}/acl"
    )
    config = {"scheme": "mqtts", "username": "sphinx", "password": PASSWORD, "ca_file": str(crt)}
    config |= {"cert_file": str(own_crt), "key_file": str(own_key)}
    caplog.set_level("DEBUG")
    async with mosquitto(tmp_path, port, settings):
        async with publishing(**config | change):
            delivery.add(*MESSAGES)
            await delivery.fault(fault)
        async with publishing(**config):
            await delivery.drain()
    assert delivery.answers == dict.fromkeys(MESSAGES, b"")
    assert PASSWORD not in caplog.text
