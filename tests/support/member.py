"""A sensor's keys in the hands of a test, which speaks through the reference implementation."""

import random

from reference import MESSAGE, Payload
from reference.rounds import datagrams, keys, packet

GATEWAY = "gateway-1"


def round_of(directory, start):
    params = directory.params
    return packet.Round(
        start, directory.routes_hash, params.max_mixes, params.data_size, params.suite
    )


class Member:
    def __init__(self, rig, name="client-1"):
        self._rig, self.name, self.entry = rig, name, rig.directory.find(name)
        self._draw = random.Random(name).randbytes
        self.key = self._key_with(keys.GATEWAY, rig.directory.by_id[self.entry.gateway])

    def _key_with(self, peer, other):
        directory, private_key = self._rig.directory, self._rig.keyring.keys[self.name]
        return keys.member_key(
            directory.params.suite, directory.network_id, peer, private_key, other.public_key
        )

    def create(self, data=b"hello", start=None):
        """A packet and its hop keys."""
        directory, start = self._rig.directory, start or self._rig.round
        key_set = directory.key_set(start // directory.params.key_period_s)
        payload = Payload(self._draw(7), MESSAGE, data)
        return packet.create(
            round_of(directory, start), self.entry.id, list(key_set), payload, self._draw(32)
        )

    def join(self):
        return datagrams.Join(self.entry.id, self.entry.public_key, self._draw(16))

    def upload(self, sent, start=None, attempt=0):
        start = start or self._rig.round
        key = self._key_with(keys.MIX, self._rig.directory.cascade[0])
        mac = datagrams.mix_mac(key, start, sent)
        return datagrams.Upload(self.entry.id, start, attempt, mac, sent)

    def fetch(self, what, serial, period=0, offset=0):
        return datagrams.Fetch(self.entry.id, what, serial, period, offset, self._draw(8))

    def ask(self, request):
        """The gateway's answer, or None."""
        signed = datagrams.sign_request(self.key, request)
        answer = self._rig.exchange(GATEWAY, signed, self.name)
        return answer and datagrams.read_answer(self.key, signed, answer)

    def download(self, what, serial, period=0):
        whole = b""
        while (block := self.ask(self.fetch(what, serial, period, len(whole)))).data:
            whole += block.data
        assert len(whole) == block.size
        return whole

    def rewrite(self, change):
        """Play a dishonest gateway: `change(request, answer)` gives this sensor's answer."""
        rig, before = self._rig, self._rig.tamper

        def tamper(datagram):
            if datagram.destination != self.name:
                return before(datagram)
            request = rig.sent_by(self.name)[-1].data
            answer = datagrams.read_answer(self.key, request, datagram.data)
            answer = change(datagrams.read_request(self.key, request), answer)
            return answer and datagrams.sign_answer(self.key, request, answer)

        rig.tamper = tamper
