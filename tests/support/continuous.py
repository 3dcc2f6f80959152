"""The rig of a continuous network, by default with free routes."""

from sphinxnet.binding import CDirectory, CNode

from .outsider import Outsider
from .rig import BaseNode, BaseRig, Transmission, board_tables

UNIX_START_MS = 1_800_000_030_000  # the middle of a 60 s epoch
NODES = {"clients": 1, "mixes": 4, "servers": 1}


class Node(BaseNode):
    def __init__(self, rig, entry, tables, keeps_files):
        super().__init__(rig, entry)
        self.saved = self.stored = None
        self.engine = CNode(rig.binding, self, tables, ask_clocks=True, keeps_files=keeps_files)

    def open(self, entry):
        self.entry = entry
        if self.stored:
            self.engine.import_history(self.stored, complete=False)

    def save_directory(self, signed):
        self.saved = signed

    def stored_directory(self):
        return self.saved or b""

    @property
    def remembered_ids(self):
        return self.engine.export_history()[::16].count(0x84)


class Rig(BaseRig):
    def __init__(self, binding, nodes=NODES, *, seed=1, uptime_ms=0, agreement_ms=0, **network):
        network = {"routing": "free"} | network
        clock = {"unix_ms": UNIX_START_MS, "uptime_ms": uptime_ms}
        issued = UNIX_START_MS // 1000 - 3600
        super().__init__(binding, nodes, network, seed=seed, now=issued, **clock)
        self.use(self.keyring)
        self.wire = []
        """Everything that a node has transmitted."""
        self._agreement_ms = agreement_ms

    def use(self, keyring):
        """For the nodes that boot from now on."""
        self.keyring = keyring
        self.outsider = Outsider(keyring, lambda: self.unix_ms / 1000)
        self._directory = CDirectory(self.binding.ffi, keyring.directory)
        self._names |= {entry.endpoint: entry.name for entry in keyring.directory.nodes}

    @property
    def agreements(self):
        """Scalar multiplications so far, by all nodes."""
        return self.binding.lib.sim_work.agreements

    def boot(
        self,
        name,
        *,
        unused=True,
        offset_ms=0,
        with_time=True,
        keeps_files=False,
        stored=None,
        **sizes,
    ):
        """A node that is running loses its power first."""
        self.power_off(name)
        tables = board_tables(**{"staged_bytes": 4096} | sizes)
        node = self.nodes[name] = Node(self, self.directory.find(name), tables, keeps_files)
        node.stored = stored
        node.engine.set_directory(self._directory)
        node.engine.set_key(self.keyring.keys[name], unused=unused)
        if with_time:
            node.engine.set_time(self.unix_ms + offset_ms)
        node.engine.start()
        return node

    def step(self, node):
        before = self.agreements
        node.engine.step()
        self.now += self._agreement_ms * (self.agreements - before)

    def carry(self, source, to, data):
        datagram = Transmission(self.now, source, self._names[to], data)
        self.wire.append(datagram)
        self.later(0, lambda: self._arrive(datagram))

    def _arrive(self, datagram):
        data = self.tamper(datagram)
        if data is not None and datagram.destination in self.nodes:
            self.inject(datagram.destination, data, datagram.source)

    def inject(self, name, data, source=None):
        source = source or self.directory.nodes[0].name
        running = self.nodes.get(source)
        entry = running.entry if running else self.directory.find(source)
        self[name].engine.input(entry.endpoint, data)

    def packets(self, source=None, destination=None):
        """Packets on the wire, without their repeats."""
        first = {}
        for d in self.wire:
            wanted = source in (None, d.source) and destination in (None, d.destination)
            if wanted and len(d.data) == self.params.packet_size:
                first.setdefault(d.data, d)
        return list(first.values())

    def through(self, name, packet, seconds=15):
        """The packets that a node sends on after it has been given this one."""
        self.wire.clear()
        self.inject(name, packet)
        self.run(seconds)
        return [datagram.data for datagram in self.packets(source=name)]
