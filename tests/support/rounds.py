"""A whole network of rounds in this process, on a clock and on wires that the test controls."""

import heapq
import random
from dataclasses import dataclass, replace
from itertools import count

from sphinxnet.binding import CDirectory, CNode
from sphinxnet.binding.wired import Batch, Request, Wired
from sphinxnet.keygen import generate
from sphinxnet.model.boards import BOARDS
from sphinxnet.model.directory import Role, Trust
from sphinxnet.model.directory.decode import decode
from sphinxnet.model.plan import Plan

from .shell_host import ShellHost

START_S = 1_800_057_600  # a midnight, and so the start of a round and of a key period
NODES = {"clients": 3, "mixes": 3, "servers": 1, "gateways": 1}
AIR_MS = 5  # each way


@dataclass(frozen=True)
class Transmission:
    """A datagram, or a wired message."""

    time_ms: int
    source: str
    destination: str
    data: bytes


class Node(ShellHost):
    def __init__(self, rig, entry, tables, trace):
        self._rig, self.entry, self.name = rig, entry, entry.name
        self.lines = []
        self.switches = []
        """When the radio went on or off, and which."""
        self.radio_on = True
        self.engine = CNode(rig.binding, self, tables, trace=trace)
        self.wired = Wired(rig.binding, self.engine)

    def now(self):
        return self._rig.now

    def transmit(self, to, datagram):
        assert self.radio_on
        self._rig.carry(self.name, to, datagram)
        return True

    def radio(self, on):
        self.radio_on = on
        self.switches.append((self._rig.now, on))

    def open(self, entry):
        self.radio_on = True
        self.engine.import_history(self._rig.history.get(self.name, b""), complete=True)

    def save_directory(self, signed):
        self._rig.stored[self.name] = signed


class Rig:
    def __init__(self, binding, nodes=NODES, *, seed=1, periods=8, round_s=60, **network):
        binding.lib.sim_seed(seed)
        plan = Plan.parse({"nodes": nodes, "network": {"round_s": round_s, **network}})
        self.binding, self.params = binding, plan.params
        draw = random.Random(seed).randbytes
        self.keyring = generate(plan.members, plan.params, draw, now=START_S, periods=periods)
        self.now = 0
        self.nodes = {}
        self.history, self.stored = {}, {}
        """What outlives a power cut, by name."""
        self.air, self.wire = [], []
        """All datagrams, and all wired messages, as they were sent."""
        self.tamper = self.tamper_wired = lambda transmission: transmission.data
        """Each gives the bytes that arrive, or None for a loss."""
        self.refusals = []
        """Of wired messages: who refused, and why."""
        self._seeds, self._packet_keys = [], {}
        self._due, self._order, self._names = [], count(), {}

    @property
    def directory(self):
        return self.keyring.directory

    @property
    def unix_ms(self):
        return 1000 * START_S + self.now

    @property
    def round(self):
        """The start of the current one."""
        return self.unix_ms // 1000 // self.params.round_s * self.params.round_s

    @property
    def sensors(self):
        return [node for node in self.nodes.values() if node.entry.roles == Role.CLIENT]

    def __getitem__(self, name):
        return self.nodes[name]

    def boot(self, name, *, offset_ms=0, trace=False, keyring=None, **sizes):
        """A node that is running loses its power first. A sensor is provisioned only once."""
        self.power_off(name)
        keyring = keyring or self.keyring
        self._seeds.append(keyring.seeds)
        directory, entry = keyring.directory, keyring.directory.find(name)
        tables = replace(BOARDS["iotlab-m3"].tables, **{"staged_bytes": 2048} | sizes)
        node = self.nodes[name] = Node(self, entry, tables, trace)
        self._names[entry.endpoint] = name
        if entry.roles == Role.CLIENT:
            stored = self.stored.setdefault(name, directory.extract(entry).signed)
            node.engine.restore(Trust(b"").after(decode(stored)), stored)
        else:
            node.engine.set_directory(CDirectory(self.binding.ffi, directory))
        node.engine.set_key(keyring.keys[name], unused=True)
        if entry.roles != Role.CLIENT:
            node.engine.set_time(self.unix_ms + offset_ms)
        node.engine.start()
        return node

    def boot_all(self, **options):
        for entry in self.directory.nodes:
            self.boot(entry.name, **options)
        return self

    def ready(self, **options):
        """Boot all, and run to a moment after the start of a round that had all in the last."""
        self.boot_all(**options)
        self.rounds(2)
        return self

    def power_off(self, name):
        if name in self.nodes:
            self.nodes.pop(name).engine.close()

    def publish(self, **changes):
        """Sign the next directory, and adopt it."""
        self.adopt(self.keyring.revise(self.unix_ms / 1000, **changes))

    def adopt(self, keyring):
        """Give its directory to all running nodes but the sensors."""
        self.keyring = keyring
        self._seeds.append(keyring.seeds)
        for node in self.nodes.values():
            if node.entry.roles != Role.CLIENT:
                node.engine.set_directory(CDirectory(self.binding.ffi, self.directory))

    def set_clock(self, name, offset_ms):
        self[name].engine.set_time(self.unix_ms + offset_ms)

    def send(self, data=b"hello", sender="client-1"):
        """The list that will get the message's result."""
        results = []
        self[sender].engine.send(self.directory.cascade[-1].id, data, results.append)
        return results

    def sent_by(self, name, kind=None):
        """Datagrams; `kind` is their first byte."""
        return [d for d in self.air if d.source == name and kind in (None, d.data[0])]

    def later(self, delay_ms, action):
        heapq.heappush(self._due, (self.now + delay_ms, next(self._order), action))

    def carry(self, source, to, data):
        datagram = Transmission(self.now, source, self._names.get(to, ""), data)
        self.air.append(datagram)
        if (data := self.tamper(datagram)) is not None:
            self.later(AIR_MS, lambda: self.inject(datagram.destination, data, source))

    def inject(self, name, data, source="client-1"):
        """Hand a node a datagram, if its radio is on."""
        if name in self.nodes and self[name].radio_on:
            endpoint = next((e for e, n in self._names.items() if n == source), None)
            self[name].engine.input(endpoint or self.directory.find(source).endpoint, data)
            self.pump(self[name])

    def exchange(self, name, request, source="client-1"):
        """A gateway's answer to a datagram, or None."""
        before = len(self.air)
        self.inject(name, request, source)
        return self.air[-1].data if len(self.air) > before else None

    def run(self, seconds):
        end = self.now + round(1000 * seconds)
        while True:
            dues = [(node.engine.deadline(), name) for name, node in self.nodes.items()]
            due, name = min((pair for pair in dues if pair[0] is not None), default=(end + 1, ""))
            if self._due and self._due[0][0] <= min(max(due, self.now), end):
                due, _, action = heapq.heappop(self._due)
                self.now = max(self.now, due)
                action()
            elif due <= end:
                self.now = max(self.now, due)
                self[name].engine.step()
                self.pump(self[name])
            else:
                self.now = end
                return

    def rounds(self, number, thousandths=1):
        """Run until that far into the `number`-th round from now."""
        round_s = self.params.round_s
        self.run((self.round + number * round_s) + (round_s * thousandths - self.unix_ms) / 1000)

    def pump(self, node):
        """Do what a node asks of its host."""
        self.history[node.name] = self.history.get(node.name, b"") + node.engine.new_records()
        for output in node.wired.outputs():
            if isinstance(output, Batch):
                output.set_key(self._packet_key(node, output.period))
                output.open(0, output.count)
                output.commit()
            else:
                self._send_wired(node, output)

    def _packet_key(self, node, period):
        directory = node.engine.directory
        public_key = directory.key_set(period)[directory.routes.cascade.index(node.entry.id)]
        if public_key in self._packet_keys:
            return self._packet_keys[public_key]
        seeds = (each[node.name] for each in reversed(self._seeds) if node.name in each)
        keys = filter(None, (seed.private_key(period) for seed in seeds))
        key = next(key for key in keys if directory.suite.public_key(key) == public_key)
        return self._packet_keys.setdefault(public_key, key)

    def _send_wired(self, node, output):
        peer = node.engine.directory.by_id[output.peer].name
        message = Transmission(self.now, node.name, peer, output.data)
        self.wire.append(message)
        if (data := self.tamper_wired(message)) is not None:
            is_request = isinstance(output, Request)
            self.later(1, lambda: self.hand(peer, node.entry.id, data, is_request=is_request))

    def hand(self, name, source_id, data, *, is_request):
        """Give a node a wired message; returns why it refuses, or None."""
        if name not in self.nodes:
            return "it is down"
        wired = self[name].wired
        if fault := (wired.request if is_request else wired.response)(source_id, data):
            self.refusals.append((name, fault))
        self.pump(self[name])
        return fault
