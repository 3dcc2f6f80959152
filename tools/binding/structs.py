"""Between Python's values and the engine's structs."""

from dataclasses import asdict
from typing import Any

from ..model.directory import Directory, Entry, Form, Trust
from ..model.directory.model import VERSION
from ..model.endpoint import Endpoint

_ORDERS = {
    "names": lambda node: node.name.lower(),
    "keys": lambda node: node.public_key,
    "endpoints": lambda node: node.endpoint,
}


class CDirectory:
    """A directory in C's memory. Any number of engines can share one."""

    def __init__(self, ffi: Any, directory: Directory) -> None:
        self.directory = directory
        nodes = directory.nodes
        self._nodes = ffi.new("pki_node_t[]", list(map(_node, nodes)))
        self._index = {name: _sorted(ffi, [*map(key, nodes)]) for name, key in _ORDERS.items()}
        fields = {
            "version": 1 if directory.version_1 else VERSION,
            "network_id": directory.network_id,
            "serial": directory.serial,
            "params": asdict(directory.params),
            "nodes": self._nodes,
            "count": len(nodes),
            "routes": _routes(directory),
            "index": self._index,
        }
        if directory.form == Form.FILE:
            self._file = ffi.from_buffer("uint8_t[]", directory.signed)
            fields["file"] = (self._file, len(directory.signed))
        self.pointer = ffi.new("pki_directory_t *", fields)


def _sorted(ffi: Any, keys: list[Any]) -> Any:
    return ffi.new("uint16_t[]", sorted(range(len(keys)), key=keys.__getitem__))


def _node(node: Entry) -> dict[str, object]:
    return {
        "id": node.id,
        "roles": node.roles,
        "name": node.name.encode(),
        "zone": node.zone.encode(),
        "endpoint": tuple(node.endpoint),
        "public_key": node.public_key,
        "gateway": node.gateway,
        "group": node.group,
    }


def _routes(directory: Directory) -> dict[str, object]:
    routes = directory.routes
    fields = {name: value for name, value in vars(routes).items() if name != "previous"}
    return fields | {
        "hash": directory.routes_hash,
        "authorities": routes.authorities.digest,
        "is_link": routes.is_link,
        "notice_length": len(routes.notice),
    }


def to_bytes(ffi: Any, pointer: Any, length: int) -> bytes:
    return bytes(ffi.buffer(pointer, length))


def to_endpoint(ffi: Any, endpoint: Any) -> Endpoint:
    return Endpoint(to_bytes(ffi, endpoint.address, 16), endpoint.port)


def to_trust(ffi: Any, trust: Any) -> Trust:
    return Trust(to_bytes(ffi, trust.anchor, trust.length), trust.serial)


def from_trust(ffi: Any, trust: Trust) -> Any:
    return ffi.new("pki_trust_t *", (trust.anchor, len(trust.anchor), trust.serial))
