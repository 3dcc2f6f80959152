"""A node's directories on the Python side: the part of sphinx_host_t that reads and keeps them."""

from types import ModuleType
from typing import Any

from ..model.directory import Directory, Form, Trust
from ..model.directory.decode import decode
from ..model.directory.interim import interim
from ..model.errors import SphinxnetError
from .structs import CDirectory, to_bytes, to_trust


class Directories:
    def __init__(self, binding: ModuleType, node: Any, staged_bytes: int) -> None:
        self._ffi, self._lib, self._node = binding.ffi, binding.lib, node
        self._stage, self._staged = self._ffi.new("uint8_t[]", staged_bytes), 0
        self._verified: tuple[tuple[Trust | None, bytes, Form], CDirectory] | None = None
        self._read: CDirectory | None = None
        self._kept: dict[Any, CDirectory] = {}
        self._fault: Any = None
        self.changes = 0
        """Rises whenever `current` or `next` may change."""

    @property
    def current(self) -> Directory:
        return self._kept[self._lib.sphinx_node_directory(self._node)].directory

    @property
    def next(self) -> Directory | None:
        waiting = self._kept.get(self._status().next)
        return waiting.directory if waiting else None

    @property
    def trust(self) -> Trust:
        return to_trust(self._ffi, self._status().trust)

    def stage(self, offset: int, data: Any, length: int) -> bool:
        if offset == 0:
            self._ffi.memmove(self._stage, bytes(self._staged), self._staged)
            self._staged = 0
        if offset != self._staged or offset + length > len(self._stage):
            return False
        if length:
            self._ffi.memmove(self._stage + offset, data, length)
        self._staged += length
        return True

    def staged(self) -> Any:
        return self._stage

    def read_directory(
        self, trust: Any, forms: int, data: Any, length: int, header: Any, form: Any
    ) -> Any:
        try:
            trusted = to_trust(self._ffi, trust) if trust else None
            self._read = self.verify(trusted, to_bytes(self._ffi, data, length), Form(forms))
        except (SphinxnetError, ValueError) as error:
            cause = str(error) if isinstance(error, SphinxnetError) else "its signature is wrong"
            self._fault = self._ffi.new("char[]", cause.encode())
            return self._fault
        header[0], form[0] = self._read.pointer[0], self._read.directory.form
        return self._ffi.NULL

    def verify(self, trust: Trust | None, signed: bytes, forms: Form) -> CDirectory:
        """Any thread may call it. The latest result is kept."""
        latest = self._verified
        if not latest or latest[0] != (trust, signed, forms):
            directory = (trust or Trust(b"").after(decode(signed))).read(signed, forms)
            latest = self._verified = (trust, signed, forms), CDirectory(self._ffi, directory)
        return latest[1]

    def keep_directory(self) -> Any:
        assert self._read
        return self.keep(self._read)

    def keep_waiting(self, in_use: Any) -> Any:
        assert self._read
        meanwhile = CDirectory(self._ffi, interim(self.current, self._read.directory))
        self.keep(meanwhile, self._read)
        in_use[0] = meanwhile.pointer
        return self._read.pointer

    def end_waiting(self) -> Any:
        self.changes += 1
        return self._status().next

    def vouch_for(self, directory: CDirectory) -> Any:
        """Keep it, in the place of one that has just been read."""
        self._read = directory
        return self.keep(directory)

    def keep(self, *directories: CDirectory) -> Any:
        """Returns the first's pointer. Lets go of those that the node no longer points to."""
        status = self._status()
        used = (status.directory, status.next)
        self._kept = {pointer: kept for pointer, kept in self._kept.items() if pointer in used}
        self._kept |= {directory.pointer: directory for directory in directories}
        self.changes += 1
        return directories[0].pointer

    def _status(self) -> Any:
        status = self._ffi.new("sphinx_status_t *")
        self._lib.sphinx_node_status(self._node, status)
        return status
