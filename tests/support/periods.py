"""The rig of a continuous cascade."""

from collections import defaultdict

import reference

from .continuous import Rig

NODES = {"clients": 4, "mixes": 2, "servers": 1}
MARK_SIZE, NOTE = 5, 6
COUNT, PAUSE, FRESH = 1, 2, 3


class Cascade(Rig):
    def __init__(self, binding, nodes=NODES, **options):
        super().__init__(binding, nodes, **{"routing": "cascade"} | options)

    @property
    def period(self):
        return self.unix_ms // self.params.period_ms

    def period_of(self, datagram):
        return (self.unix_ms - self.now + datagram.time_ms) // self.params.period_ms

    def periods(self, count):
        """Run until just before the end of a period: for 1, the current one."""
        end_ms = ((self.unix_ms + 1) // self.params.period_ms + count) * self.params.period_ms - 1
        self.run((end_ms - self.unix_ms) / 1000)

    def up(self, **options):
        """Boot all nodes, and go on until the groups have got through."""
        self.boot_all(**options)
        self.periods(3)
        self.wire.clear()
        return self

    def reboot(self, name, *, keeping):
        """As a board, which has no time, and has stored only one kind of fact."""
        history = self[name].engine.export_history()
        facts = (history[at : at + 16] for at in range(0, len(history), 16))
        stored = b"".join(fact for fact in facts if fact[0] == keeping)
        return self.boot(name, unused=False, with_time=False, stored=stored)

    def is_packet(self, datagram):
        return len(datagram.data) == self.params.packet_size

    def is_upload(self, datagram):
        return len(datagram.data) == self.params.packet_size + MARK_SIZE

    def cut_off(self, name):
        self.tamper = lambda d: None if name in (d.source, d.destination) else d.data

    def mend(self):
        self.tamper = lambda d: d.data

    def opened(self, datagram):
        """The payload of a packet to a server."""
        epochs = [self.period_of(datagram)]
        key = self.keyring.keys[datagram.destination]
        hop = reference.unwrap(self.outsider.net, key, datagram.data, epochs)
        size = 25 + self.params.data_size
        return reference.decode_payload(self.outsider.net, hop.packet[-size:])

    def seen_by(self, server):
        """The messages that were sent to it, copies included, by period."""
        seen = defaultdict(list)
        for datagram in self.packets(destination=server):
            if (payload := self.opened(datagram)).kind == reference.MESSAGE:
                seen[self.period_of(datagram)].append(payload.data)
        return {period: sorted(messages) for period, messages in seen.items()}


def is_note(datagram, kind):
    return len(datagram.data) == 17 and datagram.data[:2] == bytes([NOTE, kind])
