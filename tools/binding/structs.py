"""Between Python's values and the engine's structs."""

from dataclasses import asdict
from typing import Any

from ..model.directory import VERSION, Directory
from ..model.endpoint import Endpoint


class CDirectory:
    """A directory in C's memory. Any number of engines can share one."""

    def __init__(self, ffi: Any, directory: Directory) -> None:
        self.directory = directory
        rows = [
            {
                "id": node.id,
                "roles": node.roles,
                "name": node.name.encode(),
                "endpoint": tuple(node.endpoint),
                "public_key": node.public_key,
            }
            for node in directory.nodes
        ]
        self._nodes = ffi.new("pki_node_t[]", rows)
        fields = {
            "version": VERSION,
            "network_id": directory.network_id,
            "serial": directory.serial,
            "params": asdict(directory.params),
            "nodes": self._nodes,
            "count": len(rows),
        }
        self.pointer = ffi.new("pki_directory_t *", fields)


def to_bytes(ffi: Any, pointer: Any, length: int) -> bytes:
    return bytes(ffi.buffer(pointer, length))


def to_endpoint(ffi: Any, endpoint: Any) -> Endpoint:
    return Endpoint(to_bytes(ffi, endpoint.address, 16), endpoint.port)
