import random
import struct

import pytest

from support import continuous, rounds

MARK = bytes.fromhex("ff50c101")


class Net:
    """Either kind of network, whose server answers with what `answer` makes of a message."""

    MARK = MARK

    def __init__(self, rig, step_s):
        self.rig, self._step_s = rig, step_s
        self.received = []
        self.answer = lambda data: data[::-1]

    @staticmethod
    def body(size, seed=0):
        return random.Random(seed).randbytes(size)

    @staticmethod
    def part(kind, name, size, index, data=b""):
        return MARK + struct.pack(">B7sHH", kind, name, size, index) + data

    def boot(self, name, **sizes):
        node = self.rig.boot(name, **sizes)

        def receive(message_id, data):
            self.received.append(data)
            if (answer := self.answer(data)) is None:
                node.engine.reply_failed(message_id)
            else:
                node.engine.reply(message_id, answer)
            return True

        node.engine.receive(receive)
        return node

    def results(self, *sent):
        """Each message's one result."""
        for _ in range(1000):
            if all(sent):
                break
            self.rig.run(self._step_s)
        self.rig.run(self._step_s)
        assert [len(results) for results in sent] == [1] * len(sent)
        return [results[0] for results in sent]

    def ask(self, data, sender="client-1"):
        return self.results(self.rig.send(data, sender))[0]

    def lose(self, share, seed=1):
        chance = random.Random(seed)
        self.rig.tamper = lambda datagram: None if chance.random() < share else datagram.data


@pytest.fixture
def make(binding):
    nets = []

    def make(kind, sizes=None, **network):
        network, sizes = {"message_size": 8192} | network, sizes or {}
        if kind == "rounds":
            net = Net(rounds.Rig(binding, rounds.NODES | {"clients": 2}, **network), 60)
        else:
            nodes = {"clients": 2, "mixes": 2, "servers": 1}
            net = Net(continuous.Rig(binding, nodes, delay_ms=50, **network), 5)
        for entry in net.rig.keyring.directory.nodes:
            net.boot(entry.name, **{"tags": 4096, "ids": 1024} | sizes.get(entry.name, {}))
        if kind == "rounds":
            net.rig.rounds(6)
        nets.append(net)
        return net

    yield make
    for net in nets:
        for name in list(net.rig.nodes):
            net.rig.power_off(name)


@pytest.fixture(params=["continuous", "rounds"])
def kind(request):
    return request.param
