"""The C files that a firmware build takes as PKI_DIRECTORY and SPHINX_KEY."""

from collections.abc import Mapping

from ..model.directory import Directory, Entry
from ..model.directory.model import VERSION


def _bytes(data: bytes, indent: int) -> str:
    rows = [", ".join(f"0x{b:02x}" for b in data[i : i + 8]) for i in range(0, len(data), 8)]
    return "{ " + f",\n{' ' * (indent + 2)}".join(rows) + " }"


def _fields(values: Mapping[str, object]) -> str:
    return "".join(f"        .{name} = {value},\n" for name, value in values.items())


def _routes(directory: Directory) -> str:
    routes = directory.routes
    values = vars(routes) | {
        "hash": directory.routes_hash,
        "authorities": routes.authorities.digest,
        "cascade": routes.cascade and f"{{ {', '.join(map(str, routes.cascade))} }}",
        "notice_length": len(routes.notice),
        "is_link": int(routes.is_link),
        "previous": None,
    }
    fields = {k: _bytes(v, 12 + len(k)) if type(v) is bytes else v for k, v in values.items() if v}
    return f"    .routes = {{\n{_fields(fields)}    }},\n"


def _entry(node: Entry) -> str:
    # The directory allows no character in a name that would need escaping.
    roles = " | ".join(f"PKI_ROLE_{role.name}" for role in node.roles)
    optional = {
        "gateway": node.gateway,
        "group": node.group,
        "zone": node.zone and f'"{node.zone}"',
    }
    more = _fields({name: value for name, value in optional.items() if value})
    return f"""\
    {{
        .id = {node.id},
        .name = "{node.name}",
        .roles = {roles},
        .endpoint.address = {_bytes(node.endpoint.address, 28)},
        .endpoint.port = {node.endpoint.port},
        .public_key = {_bytes(node.public_key, 22)},
{more}    }},
"""


def directory_source(directory: Directory) -> str:
    # The build looks for the suite's name, to add the module that it needs.
    params = directory.params
    values: dict[str, object] = dict(zip(params.named(), params.row(), strict=False))
    values["suite"] = f"PKI_SUITE_{directory.suite.name.upper()}"
    return f"""\
/* Written by sphinxnet keygen. It holds no secret. */

#include "pki.h"

static const pki_node_t _nodes[] = {{
{"".join(map(_entry, directory.nodes))}}};

const pki_directory_t pki_static_directory = {{
    .version = {VERSION},
    .network_id = {_bytes(directory.network_id, 18)},
    .serial = {directory.serial},
    .params = {{
{_fields(values)}    }},
    .nodes = _nodes,
    .count = {len(directory.nodes)},
{_routes(directory)}}};
"""


def key_source(node: Entry, private_key: bytes) -> str:
    return f"""\
/* The private key of {node.name}. Keep this file, and every image built with it, secret. */

#include <stdint.h>

const uint8_t sphinx_static_key[32] = {_bytes(private_key, 38)};
"""
