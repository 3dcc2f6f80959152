import asyncio
import contextlib

import pytest

from sphinxnet import SphinxnetError
from sphinxnet.node.bridge.base import NotTaken
from sphinxnet.node.bridge.config import Config
from sphinxnet.node.bridge.mqtt import MqttForwarder
from sphinxnet.node.bridge.url import Url
from sphinxnet.tasks import all_of
from support.services import free_port, mosquitto, run, subscriber

PASSWORD = "horse staple"


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def forwarder(port, limits, tally):
    def make(scheme="mqtt", topic="office/readings", **config):
        url = Url.parse(f"{scheme}://127.0.0.1:{port}/{topic}")
        return MqttForwarder(url, Config(**config), limits, tally)

    return make


async def test_messages_reach_a_subscriber_whole_and_in_order(tmp_path, port, forwarder):
    messages = [b"", bytes(range(256)) * 32, *(bytes([n]) for n in range(200))]
    async with (
        mosquitto(tmp_path, port),
        subscriber(port, "office/readings") as receive,
        forwarder() as publish,
    ):
        assert set(await all_of(map(publish, messages))) == {b"ok"}
        assert [await receive() for _ in messages] == messages


async def test_while_the_broker_is_down_senders_are_told_and_it_recovers(
    tmp_path, port, forwarder, tally, caplog
):
    async with forwarder() as publish:
        for _ in range(2):
            with pytest.raises(NotTaken):
                await publish(b"lost")
            async with mosquitto(tmp_path, port), subscriber(port, "office/#") as receive:
                async with asyncio.timeout(30):
                    while True:
                        with contextlib.suppress(NotTaken):
                            await publish(b"back")
                            break
                        await asyncio.sleep(0.02)
                assert await receive() == b"back"
            await asyncio.sleep(0.05)
    assert tally.counts["forward_failed"] >= 2
    assert "Connection refused" in caplog.text


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({}, None),
        ({"password": PASSWORD + "!"}, "Not authorized"),
        ({"topic": "elsewhere"}, "Not authorized"),
        ({"ca_file": None}, "certificate is refused"),
    ],
)
async def test_tls_a_password_and_the_broker_s_refusals(
    tmp_path, port, forwarder, certificate, caplog, change, fault
):
    (crt, key), (own_crt, own_key) = certificate("broker"), certificate("node")
    await run("mosquitto_passwd", "-c", "-b", tmp_path / "users", "sphinx", PASSWORD)
    (tmp_path / "acl").write_text("user sphinx\ntopic write office/#\n")
    settings = (
        f"certfile {crt}\nkeyfile {key}\ncafile {own_crt}\nrequire_certificate true\n"
        f"password_file {tmp_path}/users\nacl_file {tmp_path}/acl"
    )
    config = {"username": "sphinx", "password": PASSWORD, "ca_file": str(crt)}
    config |= {"cert_file": str(own_crt), "key_file": str(own_key)} | change
    caplog.set_level("DEBUG")
    async with mosquitto(tmp_path, port, settings), forwarder("mqtts", **config) as publish:
        if fault is None:
            assert await publish(b"21.5") == b"ok"
        else:
            with pytest.raises(NotTaken, match=fault):
                await publish(b"21.5")
    assert PASSWORD not in caplog.text


@pytest.mark.parametrize("topic", ["", "a/#", "a/+/b", "a?b", "%00", "%ff"])
def test_a_topic_that_cannot_be_published_to_is_refused(forwarder, topic):
    with pytest.raises(SphinxnetError, match="needs a topic"):
        forwarder(topic=topic)
