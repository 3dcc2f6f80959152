"""Changing one node of a network, and signing the next directory."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..model.directory import ID_MAX, Entry, Role
from ..model.endpoint import Endpoint
from ..model.errors import SphinxnetError
from ..model.plan.nodes import Member, check_members, default_endpoint
from .folder import AuthorityFolder
from .issued import Issued


class Authority:
    """Make it with `with Authority.of(folder)`. A refused change leaves every file as it was."""

    def __init__(self, folder: AuthorityFolder) -> None:
        self._folder = folder
        self.directory = folder.directory()
        self._key = folder.authority_key()
        self._issued = Issued.read(folder.issued_file, self.directory)

    @classmethod
    @contextlib.contextmanager
    def of(cls, folder: AuthorityFolder) -> Iterator["Authority"]:
        with folder.locked():
            yield cls(folder)

    @property
    def next_id(self) -> int:
        if self._issued.last_id >= ID_MAX:
            raise SphinxnetError(f"all {ID_MAX} node ids have been used: make a new network")
        return self._issued.last_id + 1

    def usual_endpoint(self) -> Endpoint | None:
        """Where keygen would have put the next node; None if the addresses follow no rule."""
        nodes = self.directory.nodes
        if all(node.endpoint == default_endpoint(node.id) for node in nodes):
            return default_endpoint(self.next_id)
        bases = {(node.endpoint.address, node.endpoint.port - node.id) for node in nodes}
        address, base_port = bases.pop()
        if bases or base_port + self.next_id > 0xFFFF:
            return None
        return Endpoint(address, base_port + self.next_id)

    def add(self, name: str, roles: Role, endpoint: Endpoint, public_key: bytes | None) -> Entry:
        """Without a public key, the node gets a key file."""
        entry, private_key = self._keyed(
            Entry(self.next_id, name, roles, endpoint, b""), public_key
        )
        self._issue([*self.directory.nodes, entry], entry, private_key)
        return entry

    def rekey(self, name: str, public_key: bytes | None) -> Entry:
        old = self.directory.find(name)
        if public_key == old.public_key:
            raise SphinxnetError(f"{old.name} has this key already")
        entry, private_key = self._keyed(old, public_key)
        self._issue(self._with(entry), entry, private_key)
        return entry

    def change(self, name: str, roles: Role, endpoint: Endpoint) -> Entry:
        entry = replace(self.directory.find(name), roles=roles, endpoint=endpoint)
        self._issue(self._with(entry))
        return entry

    def remove(self, name: str) -> Entry:
        entry = self.directory.find(name)
        self._issue([node for node in self.directory.nodes if node != entry])
        self._folder.forget(entry)
        return entry

    def _keyed(self, entry: Entry, public_key: bytes | None) -> tuple[Entry, bytes | None]:
        if public_key is not None:
            return replace(entry, public_key=public_key), None
        private_key = self.directory.suite.generate(os.urandom)
        return replace(entry, public_key=self.directory.suite.public_key(private_key)), private_key

    def _with(self, entry: Entry) -> list[Entry]:
        return [entry if node.id == entry.id else node for node in self.directory.nodes]

    def _issue(
        self, nodes: Sequence[Entry], keyed: Entry | None = None, private_key: bytes | None = None
    ) -> None:
        try:
            check_members(list(map(Member.of, nodes)), self.directory.params)
        except ValueError as error:
            raise SphinxnetError(str(error)) from None
        directory = replace(self.directory, serial=self._issued.serial + 1, nodes=tuple(nodes))
        directory.check()
        self._issued.check(directory)
        issued = self._issued.after(self.directory, directory)

        # In this order, a change that was cut off can be made again, and no number serves twice.
        issued.save(self._folder.issued_file)
        if keyed and private_key:
            self._folder.write_key(keyed, directory.suite.wrap(private_key))
        self._folder.publish(directory, directory.sign(self._key))
        if keyed and not private_key and not self._folder.holds_key(keyed, directory.suite):
            self._folder.forget(keyed)
        self.directory, self._issued = directory, issued
