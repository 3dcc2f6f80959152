"""Engines in this process, on a clock and a wire that the test controls."""

import random
from dataclasses import dataclass, replace

from sphinxnet.binding import CDirectory, CNode
from sphinxnet.keygen import generate
from sphinxnet.model.boards import BOARDS
from sphinxnet.model.plan import Plan

from .outsider import Outsider
from .shell_host import ShellHost

UNIX_START_MS = 1_800_000_030_000  # the middle of a 60 s epoch
NODES = {"clients": 1, "mixes": 4, "servers": 1}


@dataclass(frozen=True)
class Datagram:
    time_ms: int
    source: str
    destination: str
    data: bytes


class Node(ShellHost):
    def __init__(self, rig, entry, tables, roomy):
        self._rig, self.entry = rig, entry
        self.lines = []
        self.saved = None
        self.engine = CNode(rig.binding, self, tables, ask_clocks=True, roomy=roomy)

    def now(self):
        return self._rig.now

    def transmit(self, to, datagram):
        self._rig.carry(self.entry.name, to, datagram)
        return True

    def open(self, entry):
        self.entry = entry

    def save_directory(self, signed):
        self.saved = signed

    @property
    def remembered_ids(self):
        return self.engine.export_history()[::16].count(0x84)


class Rig:
    def __init__(self, binding, nodes=NODES, *, seed=1, uptime_ms=0, agreement_ms=0, **network):
        binding.lib.sim_seed(seed)
        plan = Plan.parse({"nodes": nodes, "network": network})
        self.binding, self.params = binding, plan.params
        self._names = {}
        source = random.Random(seed).randbytes
        self.use(generate(plan.members, plan.params, source, now=UNIX_START_MS // 1000 - 3600))
        self.now = self._start = uptime_ms
        self.nodes = {}
        self.wire = []
        """Everything that a node has transmitted."""
        self.tamper = lambda datagram: datagram.data
        """Gives the bytes that arrive, or None for a loss."""
        self._agreement_ms = agreement_ms
        self._under_way = []

    def use(self, keyring):
        """For the nodes that boot from now on."""
        self.keyring = keyring
        self.outsider = Outsider(keyring, lambda: self.unix_ms / 1000)
        self._directory = CDirectory(self.binding.ffi, keyring.directory)
        self._names |= {entry.endpoint: entry.name for entry in keyring.directory.nodes}

    @property
    def unix_ms(self):
        return UNIX_START_MS + self.now - self._start

    @property
    def agreements(self):
        """Scalar multiplications so far, by all nodes."""
        return self.binding.lib.sim_work.agreements

    def boot(self, name, *, unused=True, offset_ms=0, with_time=True, roomy=False, **sizes):
        """A node that is running loses its power first."""
        self.power_off(name)
        tables = replace(BOARDS["iotlab-m3"].tables, **{"staged_bytes": 4096} | sizes)
        node = self.nodes[name] = Node(self, self.keyring.directory.find(name), tables, roomy)
        node.engine.set_directory(self._directory)
        node.engine.set_key(self.keyring.keys[name], unused=unused)
        if with_time:
            node.engine.set_time(self.unix_ms + offset_ms)
        node.engine.start()
        return node

    def boot_all(self, **options):
        for entry in self.keyring.directory.nodes:
            self.boot(entry.name, **options)
        return self

    def power_off(self, name):
        if name in self.nodes:
            self.nodes.pop(name).engine.close()

    def __getitem__(self, name):
        return self.nodes[name]

    def send(self, data=b"hello", sender="client-1", recipient="server-1"):
        """The list that will get the message's result."""
        results = []
        self[sender].engine.send(self.keyring.directory.find(recipient).id, data, results.append)
        return results

    def carry(self, source, to, data):
        self.wire.append(Datagram(self.now, source, self._names[to], data))
        self._under_way.append(self.wire[-1])

    def inject(self, name, data, source=None):
        source = source or self.keyring.directory.nodes[0].name
        running = self.nodes.get(source)
        entry = running.entry if running else self.keyring.directory.find(source)
        self[name].engine.input(entry.endpoint, data)

    def packets(self, source=None, destination=None):
        """Packets on the wire, without their repeats."""
        first = {}
        for d in self.wire:
            wanted = source in (None, d.source) and destination in (None, d.destination)
            if wanted and len(d.data) == self.params.packet_size:
                first.setdefault(d.data, d)
        return list(first.values())

    def run(self, seconds):
        end = self.now + round(1000 * seconds)
        while True:
            while self._under_way:
                datagram = self._under_way.pop(0)
                data = self.tamper(datagram)
                if data is not None and datagram.destination in self.nodes:
                    self.inject(datagram.destination, data, datagram.source)
            dues = [(node.engine.deadline(), name) for name, node in self.nodes.items()]
            due, name = min((pair for pair in dues if pair[0] is not None), default=(end + 1, ""))
            if due > end:
                self.now = max(self.now, end)
                return
            self.now = max(self.now, due)
            before = self.agreements
            self[name].engine.step()
            self.now += self._agreement_ms * (self.agreements - before)

    def through(self, name, packet, seconds=15):
        """The packets that a node sends on after it has been given this one."""
        self.wire.clear()
        self.inject(name, packet)
        self.run(seconds)
        return [datagram.data for datagram in self.packets(source=name)]


def flip(data, bit):
    changed = bytearray(data)
    changed[bit // 8] ^= 1 << bit % 8
    return bytes(changed)


def distance(a, b):
    """The share of bits that differ."""
    return (int.from_bytes(a) ^ int.from_bytes(b)).bit_count() / (8 * len(a))
