"""Nodes in this process, on a clock and a wire that the test controls.

This is what both kinds of network share. continuous.py and rounds.py add the rest.
"""

import heapq
import json
import random
from dataclasses import dataclass, replace
from itertools import count

from sphinxnet.binding import Host
from sphinxnet.keygen import generate
from sphinxnet.model.boards import BOARDS
from sphinxnet.model.plan import Plan


@dataclass(frozen=True)
class Transmission:
    """A datagram, or a wired message."""

    time_ms: int
    source: str
    destination: str
    data: bytes


class BaseNode(Host):
    """A test reads a node through its shell. A subclass sets `engine`."""

    keeps_history = True

    def __init__(self, rig, entry):
        self._rig, self.entry, self.name = rig, entry, entry.name
        self.lines = []

    def now(self):
        return self._rig.now

    def transmit(self, to, datagram):
        self._rig.carry(self.name, to, datagram)
        return True

    def print(self, line):
        self.lines.append(line)

    def close(self):
        pass

    def ask(self, line):
        """What a command prints."""
        before = len(self.lines)
        self.engine.command(line)
        answer = self.lines[before:]
        del self.lines[before:]
        return "\n".join(answer)

    @property
    def stats(self):
        return json.loads(self.ask("sphinx stats"))

    @property
    def drops(self):
        return {k[5:]: v for k, v in self.stats.items() if k.startswith("drop_") and v}

    def said(self, prefix):
        prefix = f"sphinx: {prefix}"
        return [line.removeprefix(prefix) for line in self.lines if line.startswith(prefix)]

    @property
    def received(self):
        return self.said("message received: ")


class BaseRig:
    """A subclass adds boot(), carry() and step()."""

    def __init__(self, binding, nodes, network, *, seed, unix_ms, uptime_ms=0, **keygen):
        binding.lib.sim_seed(seed)
        plan = Plan.parse({"nodes": nodes, "network": network})
        self.binding, self.params = binding, plan.params
        self.keyring = generate(plan.members, plan.params, random.Random(seed).randbytes, **keygen)
        self.now = uptime_ms
        self.nodes = {}
        self.tamper = lambda transmission: transmission.data
        """Gives the bytes of a datagram that arrive, or None for a loss."""
        self._boot_unix_ms = unix_ms - uptime_ms
        self._due, self._order, self._names = [], count(), {}

    @property
    def directory(self):
        return self.keyring.directory

    @property
    def unix_ms(self):
        return self._boot_unix_ms + self.now

    def __getitem__(self, name):
        return self.nodes[name]

    def boot_all(self, **options):
        for entry in self.directory.nodes:
            self.boot(entry.name, **options)
        return self

    def power_off(self, name):
        if name in self.nodes:
            self.nodes.pop(name).engine.close()

    def send(self, data=b"hello", sender="client-1", recipient="server-1"):
        """The list that will get the message's result."""
        results = []
        self[sender].engine.send(self.directory.find(recipient).id, data, results.append)
        return results

    def later(self, delay_ms, action):
        heapq.heappush(self._due, (self.now + delay_ms, next(self._order), action))

    def run(self, seconds):
        end = self.now + round(1000 * seconds)
        while True:
            dues = [(node.engine.deadline(), name) for name, node in self.nodes.items()]
            due, name = min((pair for pair in dues if pair[0] is not None), default=(end + 1, ""))
            if self._due and self._due[0][0] <= max(min(due, end), self.now):
                due, _, action = heapq.heappop(self._due)
                self.now = max(self.now, due)
                action()
            elif due <= end:
                self.now = max(self.now, due)
                self.step(self[name])
            else:
                self.now = max(self.now, end)
                return


def board_tables(**sizes):
    return replace(BOARDS["iotlab-m3"].tables, **sizes)


def flip(data, bit):
    changed = bytearray(data)
    changed[bit // 8] ^= 1 << bit % 8
    return bytes(changed)


def distance(a, b):
    """The share of bits that differ."""
    return (int.from_bytes(a) ^ int.from_bytes(b)).bit_count() / (8 * len(a))
