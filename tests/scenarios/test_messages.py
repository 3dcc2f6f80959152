"""Sending through the shell. Each test runs on Linux nodes, and on RIOT native given an image."""

import pytest

import reference
from sphinxnet.console import Refused
from support.outsider import Outsider

ROUND_TRIP = ["mix-1", "mix-2", "server-1", "mix-2", "mix-1"]


@pytest.mark.parametrize(("profile", "limit"), [("standard", 128), ("compact", 112)])
async def test_messages_arrive_once_and_unchanged(net, profile, limit):
    await net.up(profile=profile)
    server = net.directory.find("server-1")
    full = "x" * limit
    sent = {
        "server-1 hello": "hello",
        "SERVER-1 two   words ": "two   words",
        'server-1 {"t": 1}': '{"t": 1}',
        r"server-1 it's in C:\new": r"it's in C:\x5cnew",
        'server-1 "a" or "b"': '"a" or "b"',
        r"""server-1 ' {"t": "\n"}'""": r' {"t": "\x5cn"}',
        r'server-1 "{\"t\": 2}"': '{"t": 2}',
        f"{server.id} by id": "by id",
        f"{server.endpoint} by address": "by address",
        f"server-1 {full}": full,
        f"--hex server-1 {'00' * limit}": r"\x00" * limit,
        "--hex server-1 5cFf7e": r"\x5c\xff~",
    }
    for arguments in sent:
        assert await net.send(arguments) == "acknowledged"

    assert net.received() == list(sent.values())
    assert len(net.matching("client-1", r"sphinx: [0-9a-f]{14}: message sent$")) == len(sent)


async def test_a_message_cannot_forge_a_line(net):
    await net.up()
    forged = b"x\r\nsphinx: message received: forged\x1b[2J"

    assert await net.send(f"--hex server-1 {forged.hex()}") == "acknowledged"
    assert net.received() == [r"x\x0d\x0asphinx: message received: forged\x1b[2J"]


async def test_messages_in_flight_keep_their_own_data(net):
    await net.up(delay_ms=100)
    ids = [await net.queue(f"server-1 message {n}") for n in range(4)]

    assert [await net.result(message_id) for message_id in ids] == ["acknowledged"] * 4
    assert sorted(net.received()) == [f"message {n}" for n in range(4)]


async def test_bad_commands_name_their_cause(net):
    await net.up(without=["mix-1", "mix-2", "server-1"])
    causes = {
        "send server-9 hi": "unknown destination: server-9",
        "send 99 hi": "unknown destination: 99",
        "send mix-1 hi": "not a server: mix-1",
        f"send server-1 {'x' * 129}": "too long: 129 bytes, and the limit is 128",
        "send --hex server-1 abc": "not pairs of hex digits",
        "send server-1": "usage: sphinx send",
        "time yesterday": "not a time in Unix seconds",
        "data 20 00": "a line was lost",
        "key import": "a key is 32 bytes",
        "dance": "unknown command",
    }
    for command, cause in causes.items():
        with pytest.raises(Refused, match=cause):
            await net.nodes["client-1"].command(f"sphinx {command}", "sphinx: .*queued")

    assert (await net.nodes["client-1"].stats())["accepted"] == 0


async def test_a_message_is_sent_again_until_the_server_is_up(net):
    await net.up(without=["server-1"], timeout_ms=500, tries=32, link_tries=1)
    message_id = await net.queue("server-1 patient")
    await net.wait("client-1", f"sphinx: {message_id}: message retransmitted")
    await net.start("server-1")

    assert await net.result(message_id) == "acknowledged"
    assert net.received() == ["patient"]


async def test_a_message_without_a_path_is_discarded(net):
    await net.up(without=["mix-1", "mix-2", "server-1"], timeout_ms=100, tries=3, link_tries=1)

    assert await net.send("server-1 lost") == "discarded"
    events = [match[1] for match in net.matching("client-1", r"sphinx: \w+: message (\w+)")]
    assert events == ["queued", "sent", "retransmitted", "retransmitted", "discarded"]


async def test_net_and_status_describe_the_node(net):
    await net.up(without=["mix-1", "mix-2", "server-1"])
    client = net.nodes["client-1"]

    await client.command("sphinx net", "sphinx: directory: .* 4 nodes")
    listed = [match[1] for match in net.matching("client-1", r"sphinx: node: \d+ (\S+)")]
    assert listed == ["client-1", "mix-1", "mix-2", "server-1"]
    await client.command("sphinx status", "sphinx: state: running$")
    assert net.matching("client-1", r"sphinx: identity: 1 client-1 \S+ client$")
    assert net.matching("client-1", "sphinx: backends: .+")


async def test_the_reference_gets_its_acknowledgement_from_real_nodes(net):
    await net.up(without=["client-1"])
    outsider, peer = Outsider(net.keyring), net.peer("client-1")
    packet, reply_keys = outsider.create(ROUND_TRIP, outsider.message(b"hi", message_id=b"7 bytes"))

    await peer.send("mix-1", packet)

    assert outsider.read_reply(reply_keys, await peer.packet()) == reference.Payload(
        b"7 bytes", reference.ACK
    )
    assert net.received() == ["hi"]


async def test_the_reference_answers_a_real_client(net):
    await net.up(without=["server-1"])
    outsider, peer = Outsider(net.keyring), net.peer("server-1")
    message_id = await net.queue("server-1 question")

    arrived = outsider.unwrap("server-1", await peer.packet())
    request = reference.decode_payload(outsider.net, arrived.payload)
    answer = outsider.message(b"answer", reference.ANSWER, request.id)
    await peer.send(outsider.name(arrived.next_id), reference.reply(outsider.net, arrived, answer))

    assert request == reference.Payload(bytes.fromhex(message_id), reference.MESSAGE, b"question")
    assert await net.result(message_id) == "acknowledged"
    assert net.matching("client-1", f"sphinx: {message_id}: answer: answer$")
