"""One real mix or server, whose neighbours the test plays over TLS.

Its rounds are hours long and one ends soon after it has started, so no deadline is near.
"""

import asyncio
import contextlib
import itertools
import os
import time
from dataclasses import replace

from reference.rounds.wired import REQUEST, RESPONSE, Message
from sphinxnet.keygen import AuthorityFolder, generate, revision
from sphinxnet.keygen.generate import NodeKeys, entry_of
from sphinxnet.model import suites
from sphinxnet.model.plan import Member, Plan
from sphinxnet.model.seeds import Seed
from sphinxnet.node.address import Address
from sphinxnet.node.rounds import link, tls
from sphinxnet.node.rounds.link import Frame
from sphinxnet.node.rounds.listener import Listener
from sphinxnet.node.rounds.neighbours import peer_of
from sphinxnet.ports import free_base_port

from .batches import members_of, parse, vouch
from .networks import PATIENCE_S

ANY_SIZE = 1 << 24


async def until(condition):
    async with asyncio.timeout(PATIENCE_S):
        while not condition():
            await asyncio.sleep(0.01)


class Cascade(contextlib.AsyncExitStack):
    def __init__(self, path, *, ends_in_s=0):
        """A key period is a round. The first round to end is the second of the directory."""
        super().__init__()
        self.end, self.round_s = next(
            (end, round_s)
            for end in itertools.count(int(time.time()) + ends_in_s + 1)
            for round_s in range(7200, 86400)
            if end % round_s == 0
        )
        self.round = self.end - self.round_s
        nodes = {"clients": 2, "mixes": 2, "servers": 1, "gateways": 1}
        network = {"round_s": self.round_s, "key_period_s": self.round_s, "min_batch": 1}
        plan = Plan.parse({"nodes": nodes, "network": network})
        self.base_port = free_base_port(len(plan.members) + 1)
        members = [member.on_loopback(self.base_port) for member in plan.members]
        self.spare_port = self.base_port + len(members) + 1
        now = self.round - self.round_s
        self.keyring = generate(members, plan.params, now=now, periods=40)
        self.directory = self.keyring.directory
        self.folder = AuthorityFolder(path / "net")
        self.folder.create(self.keyring)

    def request(self, start=None):
        """A gateway's, with a packet of each sensor."""
        start, names = start or self.round, (entry.name for entry in members_of(self.directory))
        entries = tuple(vouch(self.keyring, start, name, name.encode()) for name in names)
        return Message(REQUEST, start, self.directory.serial, entries=entries)

    async def call(self, caller, name, serial=None):
        """A link on which both ends have said hello, by default with the same serial."""
        peer = peer_of(self.directory.find(name))
        called = await link.call(peer, self._identity(caller).calling(peer.link_key))
        self.callback(called.close)
        its_own = (await called.receive(Frame.HELLO, 8))[:4]
        await called.send(Frame.HELLO, serial.to_bytes(4) if serial else its_own)
        return called

    async def exchange(self, request, caller="gateway-1", name="mix-1"):
        called = await self.call(caller, name)
        await called.send(Frame.BATCH, request.encode())
        return parse(self.directory, await called.receive(Frame.REPLIES, ANY_SIZE), name)

    def play(self, name):
        """Listen as that node, and answer with zeros. Returns the list of its requests."""
        requests = []

        async def serve(caller):
            await caller.send(Frame.HELLO, (await caller.receive(Frame.HELLO, 8))[:4])
            requests.append(
                request := parse(self.directory, await caller.receive(Frame.BATCH, ANY_SIZE), name)
            )
            zeros = (bytes(18 + self.directory.params.data_size),) * len(request.entries)
            response = Message(RESPONSE, request.round, request.serial, entries=zeros)
            await caller.send(Frame.REPLIES, response.encode())
            await caller.finish(PATIENCE_S)

        address = Address.resolve(self.directory.find(name).place)
        listener = Listener(address, self._identity(name), serve, lambda *_: None)
        listener.admit(peer_of(node) for node in self.directory.nodes if node.link_key)
        self.callback(listener.close)
        return requests

    def _identity(self, name):
        return tls.Identity(suites.link_key(self.keyring.keys[name]))


def replaced(keyring, name, port, now, start=None):
    """With the next directory, in which the new node "spare" has the place of the mix `name`."""
    current, suite = keyring.directory, keyring.directory.suite
    old, key = current.find(name), suite.generate(os.urandom)
    seed = Seed.starting(now, os.urandom(32), suite, current.params.key_period_s, 40)
    keys = NodeKeys.of(suite, key, True, seed)
    member = replace(Member.of(old), id=current.nodes[-1].id + 1, name="spare")
    spare = entry_of(member.at(old.endpoint.ip, port), current.params, keys)
    cascade = dict(
        (spare.id, keys.packet_keys) if node == old else (node.id, current.packet_keys(node))
        for node in current.cascade
    )
    draft = replace(current, nodes=(*(node for node in current.nodes if node != old), spare))
    draft = revision.with_expiry(revision.with_cascade(draft, cascade, now), now)
    directory = revision.successor(current, draft, current.serial + 1, now, start)
    return replace(
        keyring,
        directory=directory.signed_by(keyring.authority),
        keys={n: k for n, k in keyring.keys.items() if n != name} | {"spare": key},
        seeds={n: s for n, s in keyring.seeds.items() if n != name} | {"spare": seed},
    )
