"""A real mix on its TCP port: intruders, crashes, addresses, and the life of its packet keys."""

import contextlib
import itertools
import re
import shutil
import signal
import socket
import struct
import sys
from dataclasses import replace

import pytest

import sphinxnet
from reference.errors import Rejected
from reference.primitives import public_key
from reference.rounds import keys, packet
from sphinxnet.console import ProcessConsole
from sphinxnet.model.endpoint import Endpoint
from sphinxnet.model.seeds import Seeds
from sphinxnet.node.linux import LinuxNode
from sphinxnet.node.rounds import link
from sphinxnet.node.rounds.link import Frame, LinkError
from sphinxnet.node.tally import Tally
from support.batches import round_of
from support.wire import ANY_SIZE, Cascade, until


async def start(cascade, name, **options):
    return await cascade.enter_async_context(sphinxnet.Node(cascade.folder.path, name, **options))


async def test_intruders_are_refused_and_do_not_cost_the_round(cascade, clock, monkeypatch):
    monkeypatch.setattr(link, "GRACE_S", 0.5)
    requests = cascade.play("mix-2")
    mix = await start(cascade, "mix-1")
    port = cascade.directory.find("mix-1").endpoint.port
    for greeting in b"", b"\x16\x03\x01", b"hello\r\n" * 9:
        cascade.enter_context(socket.create_connection(("127.0.0.1", port))).sendall(greeting)
    with pytest.raises(LinkError):
        await cascade.call("client-1", "mix-1")

    async def refused(caller, length, words):
        called = await cascade.call(caller, "mix-1")
        called._writer.write(struct.pack("!BI", Frame.BATCH, length) + b"\1")
        with pytest.raises(LinkError, match=words):
            await called.receive(Frame.REPLIES, ANY_SIZE)

    await refused("gateway-1", 2**32 - 1, r"the limit is \d+")
    await refused("gateway-1", 200, "bytes a second")
    await refused("server-1", 500, "another predecessor")
    await cascade.call("gateway-1", "mix-1")  # and stays silent

    clock.set(cascade.end)
    assert len((await cascade.exchange(cascade.request())).entries) == 2
    assert [len(request.entries) for request in requests] == [2]
    stats = mix.stats()
    assert stats["drop_link_stranger"] >= 2
    assert stats["drop_link_too_large"] == stats["drop_link_too_slow"] == 1
    assert stats["link_refused"] == stats["rounds"] == 1


async def test_a_batch_replayed_after_kill_9_gives_no_second_output(tmp_path):
    """The second process starts before the round's end too, by a clock that was set back."""
    async with Cascade(tmp_path, ends_in_s=-3) as cascade:
        requests, request = cascade.play("mix-2"), cascade.request()
        for refusal in None, "it has closed that round":
            mix = ProcessConsole("mix-1")
            cascade.push_async_callback(mix.stop, signal.SIGKILL)
            program = STEPPED.format(folder=str(cascade.folder.path), end=cascade.end)
            await mix.start([sys.executable, "-c", program])
            await mix.expect("ready", timeout_s=60)
            with pytest.raises(LinkError, match=refusal) if refusal else contextlib.nullcontext():
                await cascade.exchange(request)
            await mix.stop(signal.SIGKILL)
    assert len(requests) == 1


STEPPED = """
import asyncio, time, sphinxnet
real = time.time_ns
async def main():
    time.time_ns = lambda: ({end} - 100) * 10**9
    async with sphinxnet.Node({folder!r}, "mix-1") as node:
        offset = {end} * 10**9 - real() - 10**8
        time.time_ns = lambda: real() + offset
        print("ready", flush=True)
        await node.serve_forever()
asyncio.run(main())
"""


async def test_the_first_mix_counts_the_rounds_that_are_too_small(cascade, clock):
    requests = cascade.play("mix-2")
    mix = await start(cascade, "mix-1")
    for end in cascade.end, cascade.end + cascade.round_s:
        clock.set(end)
        await cascade.exchange(cascade.request(end - cascade.round_s).having([]))
    assert [request.entries for request in requests] == [(), ()]
    assert mix.stats()["rounds_too_small"] == 2


async def test_listen_stands_in_for_the_directorys_address(cascade, clock):
    inside = cascade.spare_port
    await start(cascade, "mix-1", listen=f"localhost:{inside}")
    socket.create_connection(("127.0.0.1", inside)).close()
    with socket.socket() as free:
        free.bind(("127.0.0.1", cascade.directory.find("mix-1").endpoint.port))


async def test_a_mix_with_a_host_name_listens_there_and_shows_it(cascade):
    entry = cascade.directory.find("mix-1")
    port = entry.endpoint.port
    named = replace(entry, host="localhost", endpoint=Endpoint(bytes(16), port))
    nodes = [named if node == entry else node for node in cascade.directory.nodes]
    cascade.folder.directory_file.write_bytes(cascade.keyring.revise(0, nodes=nodes).signed)
    lines = []
    mix = LinuxNode(cascade.folder, "mix-1", lambda _, line: lines.append(line), Tally())
    cascade.callback(mix.shut_down)
    mix.start()
    mix.command("sphinx status")
    assert f"sphinx: identity: {entry.id} mix-1 localhost:{port} mix" in lines
    with pytest.raises(sphinxnet.SphinxnetError, match=f"TCP port is in use: localhost:{port}"):
        await start(cascade, "mix-1")


async def test_a_mix_without_its_seed_does_not_start(cascade):
    (path,) = cascade.folder.seed_files("mix-1")
    path.unlink()
    with pytest.raises(sphinxnet.SphinxnetError, match=r"no file .*keys/mix-1\.\*\.seed has"):
        await start(cascade, "mix-1")
    with socket.socket() as free:
        free.bind(("127.0.0.1", cascade.directory.find("mix-1").endpoint.port))


def loot(folder):
    """Every packet key that follows from any 32 bytes that these files spell out in hex."""
    for path in folder.rglob("*"):
        for text in re.findall(rb"[0-9a-f]{64}", path.read_bytes() if path.is_file() else b""):
            seed = bytes.fromhex(text.decode())
            for _ in range(4):
                yield keys.packet_key(1, seed)
                seed = keys.next_seed(seed)


def opens(cascade, stolen, request):
    """The messages that the thief reads in a gateway's recorded request."""
    directory, messages = cascade.directory, []
    round_, by_public = round_of(directory, request.round), {public_key(k): k for k in stolen}
    # of any period, as only the server's MAC tells whether the keys are the right ones
    tries = [
        [by_public[key] for key in directory.packet_keys(hop).keys if key in by_public]
        for hop in directory.cascade
    ]
    assert all(tries)
    for entry, hop_keys in itertools.product(request.entries, itertools.product(*tries)):
        sender, layer = int.from_bytes(entry[:2]), entry[-round_.packet_size :]
        with contextlib.suppress(Rejected):
            for place, key in enumerate(hop_keys):
                layer, _ = packet.peel(round_, place, key, layer, sender)
            messages += [record.data for record in packet.read_records(layer)]
    return messages


def first_period(cascade, name):
    (seed,) = Seeds(cascade.folder, name).load().values()
    return seed.period


async def test_stolen_files_open_the_current_period_and_none_before(cascade, clock, tmp_path):
    names, both = ("mix-1", "mix-2", "server-1"), [b"client-1", b"client-2"]
    clock.set(cascade.round - 3600)
    nodes = [await start(cascade, name) for name in names]
    recorded, thefts = [], []
    for end in cascade.round, cascade.end:
        clock.set(end)
        recorded.append(cascade.request(end - cascade.round_s))
        await cascade.exchange(recorded[-1])
        period = end // cascade.round_s - 1
        await until(lambda: all(first_period(cascade, name) == period for name in names))  # noqa: B023
        sockets = shutil.ignore_patterns("*.sock")
        thefts.append(shutil.copytree(cascade.folder.path, tmp_path / str(end), ignore=sockets))
    assert nodes[-1].stats()["delivered"] + nodes[-1].stats()["copies"] == 4

    early, late = (set(loot(theft)) | {cascade.keyring.keys[n] for n in names} for theft in thefts)
    assert [opens(cascade, early, request) for request in recorded] == [both, both]
    assert [opens(cascade, late, request) for request in recorded] == [[], both]
    on_disk = b"".join(p.read_bytes() for p in thefts[1].rglob("*") if p.is_file())
    for seed in map(cascade.keyring.seeds.get, names):
        assert seed.secret not in on_disk and seed.private_key(seed.period) not in on_disk


@pytest.mark.parametrize(("clock_jumps", "batch_jumps"), [(1, 0), (0, 1), (1, 1)])
async def test_a_seed_is_erased_only_if_clock_and_predecessor_agree(
    cascade, clock, clock_jumps, batch_jumps
):
    cascade.play("mix-2")
    first, jump = cascade.round - cascade.round_s, cascade.round_s
    clock.set(cascade.round - 3600)
    async with sphinxnet.Node(cascade.folder.path, "mix-1"):
        clock.set(cascade.round + jump * clock_jumps)
        with contextlib.suppress(LinkError):
            await cascade.exchange(cascade.request(first + jump * batch_jumps))
    erased = first_period(cascade, "mix-1") - cascade.keyring.seeds["mix-1"].period
    assert erased == (clock_jumps and batch_jumps)


@pytest.mark.parametrize("name", ["gateway-1", "mix-2"])
@pytest.mark.parametrize("days", [30, 32])
async def test_operators_are_warned_a_month_ahead(cascade, clock, caplog, name, days):
    clock.set(cascade.directory.routes.expires - days * 86400)
    node = await start(cascade, name)
    assert ("packet keys will run out at 20" in caplog.text) == (days == 30)
    assert round(node.stats()["keys_left_s"] / 86400) == days
