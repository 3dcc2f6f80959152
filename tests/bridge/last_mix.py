"""The test as the last mix, which hands a real server batches of any size."""

import contextlib
import hashlib
import os
import struct
import time
from dataclasses import replace

from reference.primitives import hmac, public_key, stream, x25519, xor
from sphinxnet.binding.wired import Outcome
from sphinxnet.keygen import AuthorityFolder, generate
from sphinxnet.model import suites
from sphinxnet.model.plan import Plan
from sphinxnet.node.rounds import link, tls
from sphinxnet.node.rounds.link import Frame
from sphinxnet.node.rounds.neighbours import peer_of
from sphinxnet.ports import free_base_port

ROUND_S = 3600
_HEADER = struct.Struct("!BBIIBBII")
_MIXES = 2


class LastMix:
    """`set_clock` sets the server's. It only moves when a batch is due, so no deadline is near."""

    def __init__(self, path, members, set_clock):
        nodes = {"clients": members, "mixes": _MIXES, "servers": 1, "gateways": 1}
        plan = Plan.parse({"nodes": nodes, "network": {"round_s": ROUND_S, "answer_ms": 500}})
        base_port = free_base_port(_MIXES + 2) - members  # the members have the first ids
        placed = [m.on_loopback(base_port) if m.id > members else m for m in plan.members]
        self.round = int(time.time()) // ROUND_S * ROUND_S + ROUND_S
        self._keyring, self._set_clock = generate(placed, plan.params, periods=3), set_clock
        self.folder = AuthorityFolder(path / "net")
        self.folder.create(
            replace(self._keyring, keys={"server-1": self._keyring.keys["server-1"]})
        )
        set_clock(self.round + 1)

    async def hand_in(self, packets):
        """Each packet is a list of messages, or of messages and their ages. Returns the outcome."""
        directory = self._keyring.directory
        start, self.round = self.round, self.round + ROUND_S
        header = _HEADER.pack(2, 1, start, directory.serial, Outcome.TAKEN, 0, 0, len(packets))
        batch = header + b"".join(sorted(self._packet(start, records) for records in packets))
        self._set_clock(self.round)  # a server takes no batch that was due before it started

        server = peer_of(directory.find("server-1"))
        identity = tls.Identity(suites.link_key(self._keyring.keys[f"mix-{_MIXES}"]))
        with contextlib.closing(await link.call(server, identity.calling(server.link_key))) as call:
            await call.send(Frame.HELLO, (await call.receive(Frame.HELLO, 8))[:4])
            await call.send(Frame.BATCH, batch)
            return Outcome(_HEADER.unpack_from(await call.receive(Frame.REPLIES, 1 << 24))[4])

    def _packet(self, start, records):
        directory, ephemeral = self._keyring.directory, os.urandom(32)
        secret = x25519(ephemeral, directory.key_set(start // directory.params.key_period_s)[-1])
        salt = hmac(b"sphinx rounds 1", directory.routes_hash + start.to_bytes(4))
        key = hmac(salt, bytes([_MIXES, 0, 0]) + secret)
        body = b"".join(map(_record, records)).ljust(11 + directory.params.data_size, b"\0")
        body = xor(body, stream(key, 2, len(body)))
        return public_key(ephemeral) + hmac(stream(key, 1, 32), body)[:16] + body


def _record(message):
    """The same data has the same id, as when a sensor repeats it."""
    data, age = message if isinstance(message, tuple) else (message, 0)
    return hashlib.sha256(data).digest()[:7] + age.to_bytes(2) + bytes([1, len(data)]) + data
