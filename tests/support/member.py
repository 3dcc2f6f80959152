"""A sensor's keys in the hands of a test, which speaks through the reference implementation."""

import random

from reference.rounds import datagrams

from .batches import build, member_key, submit


class Member:
    def __init__(self, rig, name="client-1", gateway="gateway-1"):
        self._rig, self.name, self.entry = rig, name, rig.directory.find(name)
        self._draw, self._gateway = random.Random(name).randbytes, gateway
        self.key = member_key(rig.keyring, name, rig.directory.find(gateway))

    def create(self, data=b"hello", start=None):
        """A packet and its layers."""
        return build(self._rig.directory, start or self._rig.round, self.name, data)

    def join(self, flags=0, start=None):
        start = self._rig.round if start is None else start
        return datagrams.Join(self.entry.id, start, flags, self.entry.public_key, self._draw(16))

    def upload(self, built, start=None, flags=0):
        """Of what create() has returned."""
        start = start or self._rig.round
        submission = submit(self._rig.keyring, start, self.name, built)
        return datagrams.Upload(self.entry.id, start, flags, submission.encode())

    def fetch(self, what, serial, period=0, offset=0):
        return datagrams.Fetch(self.entry.id, what, serial, period, offset, self._draw(8))

    def ask(self, request):
        """The gateway's answer, or None."""
        signed = datagrams.sign_request(self.key, request)
        answer = self._rig.exchange(self._gateway, signed, self.name)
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
            if datagram.destination != self.name or datagram.data[0] == datagrams.OFFER:
                return before(datagram)
            request = next(d.data for d in reversed(rig.air) if d.source == self.name)
            answer = datagrams.read_answer(self.key, request, datagram.data)
            answer = change(datagrams.read_request(self.key, request), answer)
            return answer and datagrams.sign_answer(self.key, request, answer)

        rig.tamper = tamper
