"""The Python reference as a node of a network that the C code runs."""

import os
import time

import reference


class Outsider:
    """It has every key of the network, so it can stand in for any node."""

    def __init__(self, keyring, unix_s=time.time):
        self.keys, self.directory = keyring.keys, keyring.directory
        self._unix_s = unix_s
        self.params = params = self.directory.params
        self.net = reference.Network(
            self.directory.network_id,
            params.max_mixes,
            params.data_size,
            params.epoch_s,
            params.suite,
        )

    def epoch(self):
        return int(self._unix_s()) // self.params.epoch_s

    def message(self, data=b"hello", kind=reference.MESSAGE, message_id=None):
        return reference.Payload(message_id or os.urandom(7), kind, data).encode(self.net)

    def create(self, names, plaintext=None, *, deliver="server-1", home="client-1", epoch=None):
        """A packet and its reply keys, for a path through `names` and then to `home`."""
        path = [reference.Hop(n.id, n.public_key) for n in map(self.directory.find, names)]
        if epoch is None:
            epoch = int(self._unix_s() - self.params.skew_s) // self.params.epoch_s
        return reference.create(
            self.net,
            path,
            names.index(deliver) if deliver in names else None,
            home if isinstance(home, int) else self.directory.find(home).id,
            plaintext or self.message(),
            epoch,
        )

    def unwrap(self, name, packet):
        epoch = self.epoch()
        return reference.unwrap(self.net, self.keys[name], packet, (epoch, epoch - 1))

    def name(self, node_id):
        return next(node.name for node in self.directory.nodes if node.id == node_id)

    def read_reply(self, reply_keys, packet):
        return reference.take_reply(self.net, reply_keys, packet)
