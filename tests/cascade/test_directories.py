"""A new directory that is given to one gateway, among real Linux nodes."""

import asyncio
import contextlib
import time
from dataclasses import replace

import pytest
from cryptography.hazmat.primitives.asymmetric import ec

import sphinxnet
from sphinxnet.keygen import AuthorityFolder, generate, revision
from sphinxnet.model.directory import Form, authority_point
from sphinxnet.model.folder import Folder
from sphinxnet.model.plan import Plan
from sphinxnet.node.rounds.link import Frame
from sphinxnet.ports import free_base_port
from support.batches import flipped
from support.wire import Cascade, replaced, until

WIRED = ["server-1", "mix-2", "mix-1", "gateway-1"]


class Operators(contextlib.AsyncExitStack):
    """Each node has a folder of its own, which nobody touches again unless the test says so."""

    def __init__(self, path, keyring):
        super().__init__()
        self.path, self.nodes, self._stacks = path, {}, {}
        self.keyring = keyring

    def folder(self, name):
        return Folder(self.path / name)

    async def start(self, *names, keyring=None, handler=None):
        for name in names:
            if not self.folder(name).path.exists():
                AuthorityFolder(self.folder(name).path).create(keyring or self.keyring)
            stack = self._stacks[name] = await self.enter_async_context(contextlib.AsyncExitStack())
            node = sphinxnet.Node(self.folder(name).path, name, handler)
            stack.enter_context(contextlib.suppress(sphinxnet.SphinxnetError))  # it is dropped
            self.nodes[name] = await stack.enter_async_context(node)

    async def stop(self, name):
        del self.nodes[name]
        await self._stacks[name].aclose()

    def give(self, name, keyring):
        self.folder(name).directory_file.write_bytes(keyring.signed)
        assert self.nodes[name].reload()

    def has_stored(self, name, keyring):
        path = self.folder(name).accepted_file(self.keyring.directory.find(name))
        return path.read_bytes() == keyring.signed


@pytest.fixture
async def operators(tmp_path, cascade):
    async with Operators(tmp_path, cascade.keyring) as made:
        yield made


async def mixes_a_round(cascade, clock, operators, keyring, end):
    """The test plays the gateway, and its two messages reach the server."""
    cascade.keyring, cascade.directory = keyring, keyring.directory
    server = operators.nodes["server-1"]
    before = server.stats()
    clock.set(end - cascade.round_s // 2)
    for node in operators.nodes.values():
        with node._linux.transaction():  # a node notices a step of its clock at its next call
            pass
    await asyncio.sleep(0.05)
    clock.set(end)
    first = keyring.directory.cascade[0].name
    await cascade.exchange(cascade.request(end - cascade.round_s), name=first)
    return sum(server.stats()[name] - before[name] for name in ("delivered", "copies")) == 2


@pytest.mark.parametrize("dead", ["mix-1", pytest.param("mix-2", marks=pytest.mark.slow)])
async def test_a_dead_mix_is_replaced_with_no_one_touching_the_others(
    cascade, clock, operators, dead
):
    alive = [name for name in WIRED if name != dead]
    await operators.start(*alive)
    new = replaced(cascade.keyring, dead, cascade.spare_port, time.time(), cascade.end)
    await operators.start("spare", keyring=new)
    operators.give("gateway-1", new)
    await until(lambda: all(operators.has_stored(name, new) for name in alive))
    await operators.stop("gateway-1")
    assert await mixes_a_round(cascade, clock, operators, new, cascade.end + cascade.round_s)


@pytest.mark.parametrize(
    "restart", [pytest.param("none", marks=pytest.mark.slow), "after it came", "to take it"]
)
async def test_the_last_round_before_the_start_keeps_the_old_routes(
    cascade, clock, operators, restart
):
    old = cascade.keyring
    await operators.start(*WIRED[:3])
    new = replaced(old, "mix-2", cascade.spare_port, time.time(), cascade.end)
    await operators.start("spare", keyring=new)
    if restart == "to take it":
        await operators.stop("mix-1")
        operators.folder("mix-1").directory_file.write_bytes(new.signed)
        await operators.start("mix-1")
    else:
        operators.give("mix-1", new)
    await until(lambda: all(operators.has_stored(name, new) for name in WIRED[:3]))
    if restart == "after it came":
        for name in WIRED[:3]:
            await operators.stop(name)
            await operators.start(name)
    assert await mixes_a_round(cascade, clock, operators, old, cascade.end)
    assert await mixes_a_round(cascade, clock, operators, new, cascade.end + cascade.round_s)
    assert operators.nodes["spare"].stats()["forwarded"] == 2


async def test_a_gateway_that_was_away_catches_up_though_its_first_mix_is_gone(
    cascade, clock, operators
):
    new = replaced(cascade.keyring, "mix-1", cascade.spare_port, time.time(), cascade.end)
    clock.set(cascade.end + 5 * cascade.round_s + 60)
    await operators.start("spare", "mix-2", keyring=new)
    await operators.start("gateway-1")
    await until(lambda: operators.has_stored("gateway-1", new))
    await operators.stop("gateway-1")
    await operators.stop("mix-2")
    await operators.start("gateway-1")
    assert operators.nodes["gateway-1"]._linux.directory.serial == 2


async def test_a_bad_directory_from_a_peer_is_counted_and_does_not_cost_the_round(
    cascade, clock, operators
):
    await operators.start(*WIRED[:3])
    good = cascade.keyring.revise(time.time(), notice=b"new").signed
    foreign = Cascade(operators.path / "foreign").keyring.revise(time.time(), notice=b"").signed
    for caller, bad in (
        ("gateway-1", flipped(good, 60)),
        ("mix-2", foreign),
        ("server-1", good[:-1]),
    ):
        called = await cascade.call(caller, "mix-1", serial=2)
        await called.send(Frame.DIRECTORY, bad)
    await until(lambda: operators.nodes["mix-1"].stats()["drop_link_directory"] == 3)
    assert operators.has_stored("mix-1", cascade.keyring)
    assert await mixes_a_round(cascade, clock, operators, cascade.keyring, cascade.end)


@pytest.mark.parametrize("form", [Form.EXTRACT, Form.PAIR, Form.FILE])
async def test_a_peer_can_hand_over_only_a_whole_file(cascade, operators, form):
    """An extract's members are unsigned, and a pair has no packet keys."""
    await operators.start("mix-1")
    new = cascade.keyring.revise(time.time(), notice=b"new").directory
    forged = replace(new.find("client-1"), public_key=new.suite.public_key(b"f" * 32))
    offered = new.extract(forged) if form == Form.EXTRACT else replace(new, form=form)
    called = await cascade.call("gateway-1", "mix-1", serial=2)
    await called.send(Frame.DIRECTORY, offered.signed)
    stats = operators.nodes["mix-1"].stats
    await until(lambda: stats()["drop_link_directory"] or stats()["directories_taken"])
    assert stats()["directories_taken"] == (form == Form.FILE)


@pytest.mark.slow
async def test_no_message_is_lost_as_a_running_mix_is_replaced(tmp_path):
    nodes = {"clients": 4, "mixes": 3, "servers": 1, "gateways": 2}
    plan = Plan.parse({"nodes": nodes, "network": {"round_s": 10, "key_period_s": 20}})
    base_port = free_base_port(len(plan.members) + 1)
    keyring = generate([member.on_loopback(base_port) for member in plan.members], plan.params)

    async def shout(data):
        return data.upper()

    async with Operators(tmp_path, keyring) as operators:
        await operators.start(
            *(node.name for node in keyring.directory.nodes if node.link_key), handler=shout
        )
        sensors = [f"client-{n + 1}" for n in range(4)]
        await operators.start(*sensors)
        texts = [(name, f"{name} {n}".encode()) for n in range(7) for name in sensors]
        sending = [operators.nodes[name].send("server-1", text) for name, text in texts]
        answers = asyncio.gather(*sending, return_exceptions=True)
        await asyncio.sleep(10 + (6.5 - time.time()) % 10)  # all nodes share this one thread
        # A new first mix lacks the marks, and so would have each group drop its backlog.
        new = replaced(keyring, "mix-2", base_port + len(plan.members) + 1, time.time())
        await operators.start("spare", keyring=new)
        operators.give("gateway-2", new)
        assert await answers == [text.upper() for _, text in texts]
        assert operators.nodes["spare"].stats()["forwarded"] >= 4
        assert operators.has_stored("gateway-1", new)


@pytest.mark.parametrize("pending", [False, True])
async def test_a_restart_takes_nothing_from_a_former_authority(cascade, operators, pending):
    old, key, now = cascade.keyring, ec.generate_private_key(ec.SECP256R1()), time.time()
    start = now + cascade.round_s * (1 if pending else -2)
    draft = revision.with_authorities(old.directory, 1, {"new": authority_point(key.public_key())})
    link = revision.successor(old.directory, draft, 2, now, start)
    new = replace(old, directory=link.signed_by(old.authority).signed_by(key))
    rival = old.revise(now, start=start)
    await operators.start("mix-1")
    operators.give("mix-1", new)
    for forged in rival, rival.revise(now, start=start, notice=b"mine"):
        await operators.stop("mix-1")
        operators.folder("mix-1").directory_file.write_bytes(forged.signed)
        await operators.start("mix-1")
        assert operators.nodes["mix-1"]._linux.latest == new.directory
        assert operators.has_stored("mix-1", new)
