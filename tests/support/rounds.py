"""The rig of a network of rounds."""

from sphinxnet.binding import CDirectory, CNode
from sphinxnet.binding.wired import Batch, Request, Wired
from sphinxnet.model.directory import Role, Trust
from sphinxnet.model.directory.decode import decode
from sphinxnet.model.endpoint import Endpoint

from .rig import BaseNode, BaseRig, Transmission, board_tables

START_S = 1_800_057_600  # a midnight, and so the start of a round and of a key period
NODES = {"clients": 3, "mixes": 3, "servers": 1, "gateways": 1}
AIR_MS = 5  # each way
EVERYONE = Endpoint.parse("[ff02::2]:61621")
"""Where sensors seek. Each gateway in range hears that."""


def address_of(entry):
    """A sensor needs none in the directory."""
    return entry.endpoint if entry.endpoint.port else Endpoint.parse(f"[fe80::{entry.id:x}]:61621")


class Node(BaseNode):
    def __init__(self, rig, entry, tables, trace):
        super().__init__(rig, entry)
        self.switches = []
        """When the radio went on or off, and which."""
        self.radio_on = True
        self.engine = CNode(rig.binding, self, tables, trace=trace, seek=rig.seek)
        self.wired = Wired(rig.binding, self.engine)
        self.reports = []
        """Of the rounds that have ended."""

    def transmit(self, to, datagram):
        assert self.radio_on
        return super().transmit(to, datagram)

    def radio(self, on):
        self.radio_on = on
        self.switches.append((self._rig.now, on))

    def open(self, entry):
        self.radio_on = True
        self.engine.import_history(self._rig.history.get(self.name, b""), complete=True)

    def save_directory(self, signed):
        self._rig.stored[self.name] = signed


class Rig(BaseRig):
    def __init__(self, binding, nodes=NODES, *, seed=1, periods=8, round_s=60, **network):
        network["round_s"] = round_s
        super().__init__(
            binding, nodes, network, seed=seed, unix_ms=1000 * START_S, now=START_S, periods=periods
        )
        self.history, self.stored = {}, {}
        """What outlives a power cut, by name."""
        self.air, self.wire = [], []
        """All datagrams, and all wired messages, as they were sent."""
        self.tamper_wired = lambda transmission: transmission.data
        """As `tamper`, for wired messages."""
        self.refusals = []
        """Of wired messages: who refused, and why."""
        self.seek = EVERYONE
        """None lets sensors ask the gateways that their directories list."""
        self.in_range = lambda sensor, gateway: True
        self.refuses = lambda: False
        """Whether the server's host refuses its batch."""
        self._seeds, self._packet_keys = [], {}

    @property
    def round(self):
        """The start of the current one."""
        return self.unix_ms // 1000 // self.params.round_s * self.params.round_s

    @property
    def sensors(self):
        return [node for node in self.nodes.values() if node.entry.roles == Role.CLIENT]

    def boot(self, name, *, offset_ms=0, trace=False, keyring=None, **sizes):
        """A node that is running loses its power first. A sensor is provisioned only once."""
        self.power_off(name)
        keyring = keyring or self.keyring
        self._seeds.append(keyring.seeds)
        directory, entry = keyring.directory, keyring.directory.find(name)
        tables = board_tables(**{"staged_bytes": 2048} | sizes)
        node = self.nodes[name] = Node(self, entry, tables, trace)
        self._names[address_of(entry)] = name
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

    def ready(self, **options):
        """Boot all, and run to a moment after the start of a round, once both lanes flow."""
        self.boot_all(**options)
        self.rounds(6)
        return self

    def each_tick(self, application, sensors=None):
        """Let `application(sensor, round)` run in the ticks, until the sensors lose their power."""
        for sensor in sensors or self.sensors:
            sensor.engine.on_round(lambda start, sensor=sensor: application(sensor, start))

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

    def sent_by(self, name, kind=None):
        """Datagrams; `kind` is their first byte."""
        return [d for d in self.air if d.source == name and kind in (None, d.data[0])]

    def carry(self, source, to, data):
        gateways = [name for name, node in self.nodes.items() if node.entry.roles == Role.GATEWAY]
        for name in gateways if to == EVERYONE else [self._names.get(to, "")]:
            self._carry(Transmission(self.now, source, name, data))

    def _carry(self, datagram):
        ends = datagram.source, datagram.destination
        from_sensor = self[datagram.source].entry.roles == Role.CLIENT
        self.air.append(datagram)
        if not self.in_range(*(ends if from_sensor else ends[::-1])):
            return
        if (data := self.tamper(datagram)) is not None:
            self.later(AIR_MS, lambda: self.inject(datagram.destination, data, datagram.source))

    def inject(self, name, data, source="client-1"):
        """Hand a node a datagram, if its radio is on."""
        if name in self.nodes and self[name].radio_on:
            endpoint = next((e for e, n in self._names.items() if n == source), None)
            self[name].engine.input(endpoint or address_of(self.directory.find(source)), data)
            self.pump(self[name])

    def exchange(self, name, request, source="client-1"):
        """A gateway's answer to a datagram, or None."""
        before = len(self.air)
        self.inject(name, request, source)
        return self.air[-1].data if len(self.air) > before else None

    def step(self, node):
        node.engine.step()
        self.pump(node)

    def rounds(self, number, thousandths=1):
        """Run until that far into the `number`-th round from now."""
        round_s = self.params.round_s
        self.run((self.round + number * round_s) + (round_s * thousandths - self.unix_ms) / 1000)

    def pump(self, node):
        """Do what a node asks of its host."""
        self.history[node.name] = self.history.get(node.name, b"") + node.engine.new_facts()
        for output in node.wired.outputs():
            if isinstance(output, Batch):
                output.set_key(self._packet_key(node, output.period))
                output.open(0, output.count)
                if node.entry.roles == Role.SERVER and self.refuses():
                    output.refuse()
                output.commit()
            else:
                self._send_wired(node, output)
        node.reports += node.wired.reports()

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
