"""Directories over the air: fetched, checked, stored, and in force from their start."""

import random
from dataclasses import replace

import pytest

from sphinxnet.binding import CDirectory
from sphinxnet.binding.node import NodeError
from sphinxnet.keygen import revision
from sphinxnet.model import suites
from sphinxnet.model.directory import Form, authority_point
from sphinxnet.model.errors import SphinxnetError
from support.continuous import UNIX_START_MS
from support.rig import flip

NODES = {"clients": 1, "mixes": 4, "servers": 1, "clocks": 1}
REQUEST, ANSWER = 4, 5
REFRESH_S = 60


@pytest.fixture
def rig(make):
    return make(NODES, refresh_s=REFRESH_S).boot_all()


def revise(rig, in_s=3 * REFRESH_S, without=(), **changes):
    now = rig.unix_ms // 1000
    nodes = [node for node in rig.keyring.directory.nodes if node.name not in without]
    return rig.keyring.revise(now, start=now + in_s, **{"nodes": nodes} | changes)


def publish(rig, keyring, clock="clock-1"):
    rig[clock].engine.load(keyring.signed)
    rig.use(keyring)


def serials(rig):
    return {node.engine.directory.routes.serial for node in rig.nodes.values()}


def hand_over(rig, seed):
    """To a new authority."""
    key = suites.P256.wrap(suites.P256.generate(random.Random(seed).randbytes))
    current, now = rig.keyring.directory, rig.unix_ms // 1000
    draft = revision.with_authorities(current, 1, {"new": authority_point(key.public_key())})
    directory = revision.successor(current, draft, current.serial + 1, now, now)
    signed = directory.signed_by(rig.keyring.authority).signed_by(key)
    return replace(rig.keyring, directory=signed, authority=key)


def serve(rig, serial, data, size=None):
    """The wire answers for the clock."""

    def tamper(datagram):
        request = datagram.data
        if request[0] != REQUEST or len(request) == rig.params.packet_size:
            return request
        offset = int.from_bytes(request[23:27])
        head = bytes([ANSWER, *request[11:19], 1]) + serial.to_bytes(4)
        block = (size or len(data)).to_bytes(4) + data[offset : offset + len(request) - 18]
        rig.inject(datagram.source, head + block, "clock-1")
        return None

    rig.tamper = tamper


@pytest.mark.parametrize("keeps_files", [False, True], ids=["boards", "linux"])
def test_every_node_stores_it_and_changes_over_at_its_start(make, keeps_files):
    rig = make(NODES, refresh_s=REFRESH_S).boot_all(keeps_files=keeps_files)
    publish(rig, revise(rig, notice=b"interval=30"))
    rig.run(REFRESH_S + 1)
    trust = rig["client-1"].engine.trusted
    stored = {trust.read(node.saved, Form.SIGNED).serial for node in rig.nodes.values()}
    assert stored == {2} and serials(rig) == {1}
    assert "next directory: serial 2, from " in rig["client-1"].ask("sphinx status")
    assert (rig["client-1"].saved == rig.keyring.signed) == keeps_files
    rig.run(2 * REFRESH_S - 2)
    assert serials(rig) == {1}
    rig.run(1)
    assert serials(rig) == {2}
    assert rig["client-1"].lines[-2].endswith("serial 2, 7 nodes")
    assert rig["client-1"].lines[-1] == "sphinx: notice: interval=30"
    assert all(set(node.drops) <= {"clock_busy"} for node in rig.nodes.values())


def moved(rig):
    nodes = list(rig.keyring.directory.nodes)
    nodes[1] = replace(nodes[1], endpoint=nodes[1].endpoint._replace(port=9))
    return {"nodes": nodes}


@pytest.mark.parametrize(
    "change",
    [
        lambda rig: {"without": ["mix-1", "mix-2"]},
        moved,
        lambda rig: {"params": replace(rig.params, max_mixes=3)},
    ],
    ids=["mixes leave", "a mix moves", "packets change"],
)
def test_no_message_is_lost_even_with_one_try(make, change):
    rig = make(NODES, refresh_s=REFRESH_S, tries=1)
    for number, entry in enumerate(rig.keyring.directory.nodes):
        rig.boot(entry.name, offset_ms=1000 * (number % 3), messages=64, reply_keys=128)
    rig["clock-1"].engine.set_time(rig.unix_ms)
    publish(rig, revise(rig, in_s=80, **change(rig)))
    rig.run(65)
    results = []
    for number in range(60):
        results.append(rig.send(b"%d" % number))
        rig.run(0.5)
    rig.run(60)
    assert [result.acknowledged for (result,) in results] == [True] * 60
    assert sorted(map(int, rig["server-1"].received)) == list(range(60))
    assert rig["client-1"].stats["retransmitted"] > 0


def test_epochs_of_another_length_lock_no_mix_out(rig):
    publish(rig, revise(rig, in_s=70, params=replace(rig.params, epoch_s=61)))
    used = bytes([0x83]) + (0).to_bytes(4) + (UNIX_START_MS // 60_000 - 5).to_bytes(4) + bytes(7)
    rig["server-1"].engine.import_history(used, complete=True)
    rig.run(70)
    assert "refusing packets" in rig["server-1"].ask("sphinx status")
    results = rig.send()
    rig.run(200)
    assert results[0].acknowledged


def test_one_clock_passes_it_to_the_others(make):
    rig = make(NODES | {"clocks": 3}, refresh_s=REFRESH_S).boot_all()
    publish(rig, revise(rig, in_s=0))
    rig.run(4 * REFRESH_S)
    assert serials(rig) == {2}
    assert rig["clock-3"].saved == rig.keyring.signed and rig["clock-3"].stats["blocks_served"]


def test_a_node_that_was_off_follows_the_chain(rig):
    first = rig.keyring
    rig.power_off("client-1")
    for seed in (1, 2, 3):
        publish(rig, hand_over(rig, seed))
    publish(rig, latest := revise(rig, in_s=0))
    rig.use(first)
    client = rig.boot("client-1", with_time=False)
    rig.run(15)
    assert client.engine.directory.serial == 5 and client.stats["directories_refused"] == 0
    assert client.engine.trusted.anchor == latest.directory.routes.authorities.digest


def test_a_reboot_in_mid_update_or_after_it(rig):
    before = rig.keyring
    publish(rig, revise(rig, in_s=0))
    rig.use(before)
    rig.tamper = lambda d: (
        None if d.data[0] == REQUEST and d.data[23:25] == b"\0\0" and d.data[25] else d.data
    )
    rig.run(REFRESH_S)
    assert rig["client-1"].saved is None and rig["clock-1"].stats["blocks_served"] > 0
    rig.tamper = lambda datagram: datagram.data
    client = rig.boot("client-1")
    rig.run(15)
    trust, saved = client.engine.trusted, client.saved

    rig.power_off("clock-1")
    client = rig.boot("client-1")
    client.engine.restore(trust, saved)
    assert client.engine.directory.serial == 2
    with pytest.raises(SphinxnetError, match="older"):
        client.engine.load(before.signed)


def test_it_gets_through_a_third_of_all_datagrams_lost(rig):
    source = random.Random(1)
    rig.tamper = lambda datagram: datagram.data if source.random() > 1 / 3 else None
    publish(rig, revise(rig))
    rig.run(3 * REFRESH_S)
    assert serials(rig) == {2}


def bad_updates(rig):
    """Each with the serial that it is said to have."""
    now, good = rig.unix_ms // 1000, revise(rig, in_s=0).directory
    stranger = suites.P256.wrap(bytes(31) + b"\x07")
    usurped = revision.with_authorities(good, 1, {"x": authority_point(stranger.public_key())})
    usurped = revision.successor(rig.keyring.directory, usurped, 3, now, now)
    expired = revision.with_routes(good, start=now - 9, expires=now - 1)
    expired = revision.successor(rig.keyring.directory, expired, 3, now - 9, now - 9)
    return {
        "forged": (
            flip(good.signed, 8 * good.signed.index(good.nodes[0].public_key)),
            None,
            "signature",
        ),
        "under-signed": (usurped.signed_by(stranger).signed, None, "signature"),
        "expired": (expired.signed_by(rig.keyring.authority).signed, None, "expired"),
        "cut": (good.signed[:-20], None, ""),
        "oversized": (good.signed, 1 << 30, "larger than this node has room for"),
    }


@pytest.mark.parametrize("kind", ["forged", "under-signed", "older", "expired", "cut", "oversized"])
def test_a_bad_one_is_refused_and_counted(make, kind):
    rig = make(NODES, refresh_s=REFRESH_S)
    first = rig.keyring.signed
    rig.use(revise(rig, in_s=0))
    rig.boot_all(keeps_files=True)
    data, size, cause = (bad_updates(rig) | {"older": (first, None, "older")})[kind]
    serve(rig, 3, data, size)
    rig.run(10)
    client = rig["client-1"]
    assert client.stats["directories_refused"] == 1 and client.saved is None
    assert cause in client.lines[-1]
    assert client.lines[-1].startswith("sphinx: update refused: ")
    results = rig.send()
    rig.run(2 * REFRESH_S)
    assert results[0].acknowledged and serials(rig) == {2}
    assert client.stats["directories_refused"] <= 5, "one fetch for each question"

    rig.tamper = lambda datagram: datagram.data
    publish(rig, revise(rig, in_s=0))
    rig.run(REFRESH_S + 1)
    assert serials(rig) == {3}


def test_an_answer_without_the_nonce_is_dropped(rig):
    rig.tamper = lambda d: flip(d.data, 8) if d.data[0] == ANSWER else d.data
    publish(rig, revise(rig, in_s=0))
    rig.run(11)
    assert rig["client-1"].saved is None and rig["client-1"].drops["stray_block"]


def test_no_answer_is_longer_than_its_request(rig):
    client = rig.keyring.directory.find("client-1")
    head = bytes([REQUEST]) + client.id.to_bytes(2) + client.public_key[:8] + bytes(16)
    served = 0
    for length in range(1, 300):
        rig.wire.clear()
        rig.inject("clock-1", (head + bytes(300))[:length])
        assert sum(len(datagram.data) for datagram in rig.wire) <= length
        served += len(rig.wire)
    assert served == 184 - 26
    rig.wire.clear()
    rig.inject("clock-1", flip(head, 30) + bytes(100))
    assert rig.wire[0].data == bytes([ANSWER]) + bytes(17), "a stranger gets nothing of it"


def test_a_clock_never_serves_what_its_shell_has_staged(rig):
    publish(rig, revise(rig, in_s=0))
    clock, signed = rig["clock-1"], rig.keyring.signed
    for offset in range(0, len(signed), 200):
        clock.ask(f"sphinx data {offset} {signed[offset : offset + 200].hex()}")
    clock.ask("sphinx pki load")
    clock.ask(f"sphinx data 0 {'5e' * 32}")
    rig.run(REFRESH_S + 1)
    assert not any(b"\x5e" * 8 in datagram.data for datagram in rig.wire)
    assert serials(rig) == {2}


@pytest.mark.parametrize("network", [{}, {"refresh_s": REFRESH_S}], ids=["by hand", "over the air"])
@pytest.mark.parametrize("how", ["removed", "re-keyed"])
def test_a_node_that_the_network_does_not_know_says_so(make, network, how):
    rig = make(NODES, **network)
    directory = rig.keyring.directory
    rekeyed = replace(directory.nodes[0], public_key=suites.X25519.public_key(bytes(32)))
    nodes = (rekeyed,) * (how == "re-keyed") + directory.nodes[1:]
    later = (
        rig.keyring.revise(0, nodes=nodes).directory if network else replace(directory, nodes=nodes)
    )
    rig.boot("clock-1").engine.set_directory(CDirectory(rig.binding.ffi, later))
    client = rig.boot("client-1", with_time=False)
    rig.run(60)
    assert sum("the network does not know this node" in line for line in client.lines) == 1
    assert "running, but the network does not know this node" in client.ask("sphinx status")
    with pytest.raises(NodeError, match="does not know this node"):
        rig.send()


def test_under_an_expired_directory_nothing_is_sent_until_the_next_comes(make):
    rig = make(NODES | {"clients": 1}, refresh_s=REFRESH_S)
    rig.now += 1000 * rig.keyring.directory.routes.expires - rig.unix_ms
    rig.boot_all()
    with pytest.raises(NodeError, match="has expired"):
        rig.send()
    now, current = rig.unix_ms // 1000, rig.keyring.directory
    renewed = revision.successor(current, revision.with_expiry(current, now), 2, now, now)
    rig["clock-1"].engine.load(renewed.signed_by(rig.keyring.authority).signed)
    rig.run(11)
    results = rig.send()
    rig.run(30)
    assert results[0].acknowledged


def test_without_refresh_s_no_node_asks(make):
    rig = make(NODES).boot_all()
    rig.run(3000)
    assert {datagram.data[0] for datagram in rig.wire} == {2, 3}


@pytest.mark.parametrize("block", [1, 166])
def test_a_clock_that_feeds_a_node_slowly_does_not_hold_it(make, block):
    rig = make(NODES | {"clocks": 2}, refresh_s=REFRESH_S).boot_all(staged_bytes=1 << 20)
    asked = []

    def tamper(datagram):
        request = datagram.data
        if request[0] != REQUEST or datagram.destination != "clock-2":
            return request
        asked.append(request)
        if asked.count(request) == 3:
            head = bytes([ANSWER, *request[11:19], 1]) + (9).to_bytes(4) + (1 << 20).to_bytes(4)
            rig.inject(datagram.source, head + bytes(block), "clock-2")
        return None

    rig.tamper = tamper
    rig.run(2 * REFRESH_S)
    publish(rig, revise(rig, in_s=0, without=["clock-2"]))
    rig.run(12 * REFRESH_S)
    rig.power_off("clock-2")
    assert serials(rig) == {2}


def test_a_clock_that_has_lost_its_bytes_fetches_them_again(make):
    rig = make(NODES | {"clocks": 2}, refresh_s=REFRESH_S).boot_all()
    clock = rig["clock-2"]
    ffi, shared = rig.binding.ffi, rig.binding.lib.sphinx_node_directory(clock.engine.pointer)
    ffi.cast("pki_directory_t *", shared).file = (ffi.NULL, 0)  # a board's has none
    rig["clock-1"].engine.load(rig.keyring.signed)
    rig.run(5 * REFRESH_S)
    assert clock.saved == rig.keyring.signed and clock.stats["directories_taken"] == 1


def test_a_clock_whose_fetch_has_broken_off_serves_the_directory_that_it_has_stored(make):
    rig = make(NODES | {"clocks": 2}, refresh_s=REFRESH_S).boot_all()
    clock, ffi = rig["clock-2"], rig.binding.ffi
    rig.power_off("client-1")
    second = revise(rig, in_s=0)
    rig["clock-1"].engine.load(second.signed)
    rig.run(3 * REFRESH_S)
    shared = rig.binding.lib.sphinx_node_directory(clock.engine.pointer)
    ffi.cast("pki_directory_t *", shared).file = (ffi.NULL, 0)  # a board's has none

    def only_one_block(datagram):
        if datagram.destination == "clock-2" and len(datagram.data) == 184:
            rig.later(0, lambda: rig.power_off("clock-1"))
        return datagram.data if "clock-2" in (datagram.source, datagram.destination) else None

    rig.tamper = only_one_block
    rig["clock-1"].engine.load(second.revise(rig.unix_ms / 1000, notice=b"third").signed)
    rig.run(3 * REFRESH_S)
    assert "clock-1" not in rig.nodes and clock.saved == second.signed

    rig.tamper = lambda datagram: datagram.data
    late = rig.boot("client-1")
    rig.run(10 * REFRESH_S)
    assert late.engine.directory.serial == second.directory.serial
