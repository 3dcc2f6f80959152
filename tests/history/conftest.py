import itertools
import os

import pytest

from sphinxnet.binding import CDirectory
from sphinxnet.keygen import AuthorityFolder
from sphinxnet.model.boards import BOARDS
from sphinxnet.node.history import DiskHistory, seal
from sphinxnet.node.tally import Tally
from support.continuous import Node, Rig

NAME = "server-1"


class Machine(Node):
    """A server on a manual clock whose history is kept as a Linux node's is."""

    def __init__(self, rig, folder):
        self.rig, self.folder, self.delivered = rig, folder, []
        self.offset_ms, self.history, self.tally = 0, None, Tally()
        self._changes = itertools.count()

    def start(self):
        rig = self.rig
        super().__init__(rig, rig.keyring.directory.find(NAME), BOARDS["iotlab-m3"].tables, False)
        self.engine.set_directory(CDirectory(rig.binding.ffi, rig.keyring.directory))
        self.engine.set_key(rig.keyring.keys[NAME], unused=False)
        self.engine.set_time(rig.unix_ms + self.offset_ms)
        self.engine.receive(lambda _, data: self.delivered.append(data) or False)
        self.engine.start()
        self.history.commit()
        rig.nodes[NAME] = self

    def open(self, entry):
        self.history = DiskHistory(self.folder, entry, self.engine, self.tally)

    def close(self):
        history, self.history = self.history, None
        history.close()

    def stop(self):
        self.rig.power_off(NAME)

    def kill(self):
        """The files stay as they were before it had a chance to close them."""
        before = self.snapshot()
        self.stop()
        self.restore(before)

    def files(self):
        """All but its key."""
        return sorted(self.folder.path.glob(f"*/{NAME}.[!k]*"))

    def snapshot(self):
        return {path: path.read_bytes() for path in self.files()}

    def restore(self, snapshot):
        for path in self.files():
            path.unlink()
        for path, contents in snapshot.items():
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(contents)

    def step_clock(self, offset_ms):
        self.offset_ms = offset_ms
        self.engine.set_time(self.rig.unix_ms + offset_ms)

    def packet(self, data=None):
        """From a sender with the right time. Its id follows from its data."""
        data = data or os.urandom(7)
        message = self.rig.outsider.message(data, message_id=data.ljust(7))
        return self.rig.outsider.create([NAME], message)[0]

    def passes(self, packet):
        accepted = self.rig.through(NAME, packet, 0)
        self.history.commit()
        return bool(accepted)

    def replays(self, packet):
        """Damage in the payload keeps the packet from being taken for a mere repeat."""
        return self.passes(packet[:-4] + next(self._changes).to_bytes(4))

    @property
    def waits(self):
        return self.engine.status().wait_ms > 0


@pytest.fixture
def machine(binding, tmp_path, monkeypatch):
    monkeypatch.setattr(seal, "SPARES", 256)
    monkeypatch.setattr(os, "fdatasync", lambda _: None)
    monkeypatch.setattr(os, "fsync", lambda _: None)
    rig = Rig(binding, link_tries=1, delay_ms=0)
    folder = AuthorityFolder(tmp_path / "net")
    folder.create(rig.keyring)
    machine = Machine(rig, folder)
    yield machine
    machine.stop()
