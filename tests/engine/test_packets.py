"""The packet format: against the Python reference, and against the faults of other mix networks."""

import random

import pytest

import reference
from reference import keys
from support.rig import distance, flip

ROUND_TRIP = ["mix-1", "mix-2", "server-1", "mix-3", "mix-4"]
GEOMETRIES = [
    {"profile": "standard"},
    {"profile": "compact"},
    {"max_mixes": 3, "data_size": 39},
    {"min_mixes": 4, "data_size": 255},
]


@pytest.mark.parametrize(("mixes", "creating"), [(2, 6), (3, 8), (4, 10)])
def test_scalar_multiplications(make, mixes, creating):
    rig = make(min_mixes=mixes, max_mixes=mixes, link_tries=1)
    client = rig.boot("client-1")
    rig.tamper = lambda _: None
    before = rig.agreements
    results = rig.send()
    rig.run(0)
    assert rig.agreements - before == creating

    for _ in range(2 * mixes + 1):
        (datagram,) = rig.wire
        rig.boot(datagram.destination)
        before = rig.agreements
        rig.wire.clear()
        rig.inject(datagram.destination, datagram.data)
        while not rig.wire:
            rig.run(0.05)
        assert rig.agreements - before == 2

    before = rig.agreements
    rig.inject("client-1", rig.wire[0].data)
    rig.run(0)
    assert rig.agreements == before
    assert results[0].acknowledged
    assert client.stats["retransmitted"] == 0


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_every_hop_gives_the_bytes_of_the_reference(make, geometry):
    rig = make(**geometry).boot_all()
    rig.power_off("client-1")
    data = bytes(range(rig.params.data_size))
    rig["server-1"].engine.receive(lambda *_: False)
    packet, reply_keys = rig.outsider.create(
        ROUND_TRIP, rig.outsider.message(data, message_id=b"7" * 7)
    )
    rig.inject("mix-1", packet)
    rig.run(20)

    for name, datagram in zip(ROUND_TRIP, rig.packets(), strict=True):
        hop = rig.outsider.unwrap(name, packet)
        ack = rig.outsider.message(b"", reference.ACK, b"7" * 7)
        packet = reference.reply(rig.outsider.net, hop, ack) if hop.deliver else hop.packet
        assert (datagram.source, datagram.data) == (name, packet)
    assert rig.outsider.read_reply(reply_keys, packet) == reference.Payload(b"7" * 7, reference.ACK)


def carry(rig, datagram, answer=b""):
    """Plays each hop of a client's packet; gives each hop's name and view, and the reply."""
    outsider, name, packet, hops = rig.outsider, datagram.destination, datagram.data, []
    while not name.startswith("client"):
        hop = outsider.unwrap(name, packet)
        hops.append((name, hop))
        packet = hop.packet
        if hop.deliver:
            request = reference.decode_payload(outsider.net, hop.payload)
            plain = outsider.message(answer, reference.ANSWER, request.id)
            packet = reference.reply(outsider.net, hop, plain)
        name = outsider.name(hop.next_id)
    return hops, packet


@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_the_reference_carries_the_engines_packets(make, geometry):
    rig = make(link_tries=1, **geometry)
    rig.boot("client-1")
    for length in (0, 1, 20, rig.params.data_size):
        data = random.Random(length).randbytes(length)
        results = rig.send(data)
        rig.run(0)
        hops, reply = carry(rig, rig.wire.pop(), data[::-1])
        (delivery,) = [hop for _, hop in hops if hop.deliver]
        assert reference.decode_payload(rig.outsider.net, delivery.payload).data == data
        rig.inject("client-1", reply)
        rig.run(0)
        assert (results[0].acknowledged, results[0].answer) == (True, data[::-1])


def test_unused_slots_look_random(make):
    """lightning-onion 42: zero padding showed the last mix the path's length."""
    rig = make(link_tries=1, tries=1)
    rig.boot("client-1", messages=32, reply_keys=32)
    for _ in range(32):
        rig.send()
    rig.run(0)
    unused = []
    for datagram in rig.wire:
        hops, reply = carry(rig, datagram)
        if len(hops) <= 7:
            unused.append(reply[48 : 48 + 36])
    assert len(set(unused)) == len(unused) >= 10
    joined = b"".join(unused)
    assert 0.46 < distance(joined, bytes(len(joined))) < 0.54


def test_the_replier_cannot_read_the_return_path(make):
    """nymtech/sphinx 105: the SURB held every hop's key."""
    rig = make(link_tries=1)
    rig.boot("client-1")
    rig.send(b"hello")
    rig.run(0)
    hops, _ = carry(rig, rig.wire[0])
    place = next(i for i, (_, hop) in enumerate(hops) if hop.deliver)
    seen = hops[place][1]
    request = reference.decode_payload(rig.outsider.net, seen.payload)
    assert seen.payload == request.encode(rig.outsider.net)
    for _, later in hops[place + 1 :]:
        for secret in (later.key, keys.payload_key(later.key)):
            assert secret[:8] not in seen.packet


def test_a_flipped_payload_bit_leaves_no_tag(make):
    """Kuhn et al. 2020: a malleable payload carried a mark to the recipient."""
    rig = make(profile="compact", link_tries=1, delay_ms=0, epoch_s=600)
    server = rig.boot("server-1", tags=2048)
    plain = rig.outsider.message()
    start = 8 * (rig.params.packet_size - len(plain))
    bits = range(start, 8 * rig.params.packet_size)
    for bit in bits:
        packet, reply_keys = rig.outsider.create(["server-1"], plain)
        damaged = flip(packet, bit)
        assert 0.4 < distance(rig.outsider.unwrap("server-1", damaged).payload, plain) < 0.6
        (noise,) = rig.through("server-1", damaged, 0)
        assert noise[32:48] == reply_keys.token
        assert rig.outsider.read_reply(reply_keys, noise) is None
    assert server.received == []
    assert server.drops == {"bad_payload": len(bits)}


def test_a_flipped_header_bit_stops_the_packet(make):
    rig = make(profile="compact", link_tries=1, delay_ms=0)
    mix = rig.boot("mix-1")
    packet, _ = rig.outsider.create(ROUND_TRIP)
    bits = [8 * byte + byte % 7 for byte in range(48 + rig.outsider.net.beta_size)]
    for bit in bits:
        assert rig.through("mix-1", flip(packet, bit), 0) == []
    assert mix.drops == {"bad_mac": len(bits)}
    assert len(rig.through("mix-1", packet, 0)) == 1


def test_a_damaged_reply_does_not_use_up_its_token(make):
    rig = make(link_tries=1)
    client = rig.boot("client-1")
    results = rig.send()
    rig.run(0)
    _, reply = carry(rig, rig.wire[0])
    assert rig.through("client-1", flip(reply, 8 * len(reply) - 1), 0) == []
    assert (results, client.drops) == ([], {"bad_reply": 1})
    rig.through("client-1", reply, 0)
    rig.through("client-1", flip(reply, 0), 0)
    assert [result.acknowledged for result in results] == [True]
    assert client.drops == {"bad_reply": 1, "stray_reply": 1}


@pytest.mark.parametrize("u", [0, 1, 2**255 - 20, 2**255 - 19, 2**255 - 18])
def test_an_alpha_of_low_order_is_refused(make, u):
    rig = make()
    mix = rig.boot("mix-1")
    packet, _ = rig.outsider.create(ROUND_TRIP)
    assert rig.through("mix-1", u.to_bytes(32, "little") + packet[32:]) == []
    assert mix.drops == {"bad_alpha": 1}


@pytest.mark.parametrize("kind", [0, 1, 2, 3, 4, 5, 6, 255])
@pytest.mark.parametrize("length", [0, 128, 129, 255])
def test_extreme_payloads_under_a_valid_mac(make, kind, length):
    """LND: a decrypted length was trusted."""
    rig = make(link_tries=1)
    server = rig.boot("server-1")
    plain = bytes(16) + b"\xff" * 7 + bytes([kind, length]) + b"x" * 128
    packet, reply_keys = rig.outsider.create(["server-1"], plain)
    (reply,) = rig.through("server-1", packet)
    intact = length <= 128
    assert server.received == (["x" * length] if intact and kind == reference.MESSAGE else [])
    assert (rig.outsider.read_reply(reply_keys, reply) is not None) == intact


@pytest.mark.parametrize(
    ("name", "deliver", "home", "reason"),
    [
        ("mix-1", None, 0, "unknown_hop"),
        ("mix-1", None, 32767, "unknown_hop"),
        ("mix-1", None, "mix-1", "unknown_hop"),
        ("mix-1", "mix-1", "client-1", "wrong_role"),
        ("server-1", None, "client-1", "wrong_role"),
        ("client-1", "client-1", "mix-1", "stray_reply"),
    ],
)
def test_extreme_routes_under_a_valid_mac(make, name, deliver, home, reason):
    rig = make()
    node = rig.boot(name)
    packet, _ = rig.outsider.create([name], deliver=deliver, home=home)
    assert rig.through(name, packet) == []
    assert (node.drops, node.received) == ({reason: 1}, [])


def test_every_datagram_length(make):
    """nym 5502: a short input was sliced."""
    rig = make({"mesh": 4, "clocks": 1}).boot_all()
    source = random.Random(1)
    for length in range(1300):
        for first in (1, 2, 3, 6):
            for name in ("node-1", "clock-1"):
                rig.inject(name, (bytes([first]) + source.randbytes(length))[:length], "node-2")
    rig.run(1)
    assert rig["node-1"].drops == {
        "malformed": 4 * 1300 - 7,
        "bad_mac": 4,
        "wrong_role": 1,
        "bad_time": 1,
    }
    results = rig.send(sender="node-2", recipient="node-1")
    rig.run(30)
    assert results[0].acknowledged


def test_a_packet_of_another_network_fails_its_mac(make):
    ours, theirs = make(), make()
    theirs.outsider.net = reference.Network(bytes(16), 4, 128, ours.params.epoch_s)
    assert ours.keyring.keys == theirs.keyring.keys
    mix = ours.boot("mix-1")
    assert ours.through("mix-1", theirs.outsider.create(ROUND_TRIP)[0]) == []
    assert mix.drops == {"bad_mac": 1}
