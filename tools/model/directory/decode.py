"""From bytes to a directory whose signatures have yet to be checked.

Whatever is read is encoded again and has to give the same bytes. That one comparison enforces the
constants, each entry's part, and the members' hash of the routes.
"""

from dataclasses import replace
from typing import Annotated, Any, Literal

import cbor2
from pydantic import Field, Strict

from ..endpoint import NOWHERE, Endpoint
from ..errors import SphinxnetError
from .authorities import AUTHORITIES_MAX, COSE_SIGN, POINT_SIZE, Authorities
from .entry import HOST_PATTERN, ID_MAX, NAME_PATTERN, ZONE_PATTERN, Entry, Role
from .model import EXTRACT_GATEWAYS_MAX, SIZE_MAX, VERSION, Directory, Form, Signatures
from .params import Params
from .periods import KEY_SIZE, PERIODS_MAX, root_of, split
from .routes import CASCADE_MAX, NOTICE_MAX, ROUTES_SIZE_MAX, Routes
from .shapes import (
    DAMAGED,
    MALFORMED,
    U32,
    Bytes,
    Bytes16,
    Bytes32,
    Int,
    Items,
    Shape,
    Signature,
    malformed_as,
    parse,
    require,
)

BROKEN_CHAIN = "its chain of authorities is broken"
_UNKNOWN = "unknown format version"

_Id = Annotated[Int, Field(ge=0, le=ID_MAX)]
_Name = Annotated[str, Strict(), Field(pattern=NAME_PATTERN)]
_Zone = Annotated[str, Strict(), Field(pattern=ZONE_PATTERN)] | Literal[""]
_Address = Bytes16 | Literal[b""] | Annotated[str, Strict(), Field(pattern=HOST_PATTERN)]
_Port = Annotated[Int, Field(ge=0, le=0xFFFF)]
_Roles = Annotated[Int, Field(ge=1, le=Role.GATEWAY)]
_Set = tuple[U32, Bytes]

_NUMBER, _NAME, _BYTES, _SIGNATURE = map(Shape, (U32, _Name, Bytes, Signature))
_ENTRY = Shape(
    tuple[_Id, _Name, _Roles, _Address, _Port, Bytes32, Bytes32 | Literal[b""], _Id, _Id, _Zone]
)
_MEMBERS = Shape(tuple[int, int, Bytes32, U32, U32, Items, Items])
_ROUTES = Shape(
    tuple[
        int,
        int,
        Bytes16,
        Annotated[U32, Field(gt=0)],
        U32,
        Annotated[U32, Field(gt=0)],
        _Set,
        _Set,
        Items,
        Items,
        tuple[U32, Annotated[U32, Field(le=PERIODS_MAX)], Bytes32 | Literal[b""]],
        tuple[U32, Annotated[Bytes, Field(max_length=NOTICE_MAX)]],
        Items,
    ]
)


def decode(data: bytes) -> Directory:
    require(len(data) <= SIZE_MAX, f"it has more than {SIZE_MAX} bytes")
    with malformed_as(DAMAGED):
        directory = _any_form(parse(data))
    require(directory.signed == data, DAMAGED)
    return directory


def _any_form(item: Any) -> Directory:
    match item:
        case cbor2.CBORTag():
            return _routes(item)
        case [int(version), *_] if version > VERSION:
            raise SphinxnetError(_UNKNOWN)
        case [routes, members]:
            return _pair(routes, members)
        case [2, [*own], routes] if len(own) <= 1 + EXTRACT_GATEWAYS_MAX:
            return _extract(_routes(routes), *sorted(map(_entry, own), key=lambda node: node.roles))
        case [2, [routes, members], key_sets, [*chain]]:
            directory = _with_key_sets(_pair(routes, members), _BYTES.of(key_sets))
            require(len(chain) == directory.links, BROKEN_CHAIN)
            return replace(directory, chain=tuple(map(_routes, chain)), form=Form.FILE)
    raise SphinxnetError(DAMAGED)


def _fields(payload: bytes, shape: Shape) -> Any:
    """Those after the version and the number of the part."""
    body = parse(payload)
    require(not isinstance(body, list) or body[:1] == [VERSION], _UNKNOWN)
    return shape.of(body)[2:]


def _entry(row: Any) -> Entry:
    without_zone = len(row) == 9
    node_id, name, roles, address, port, key, *more = _ENTRY.of([*row, ""] if without_zone else row)
    require(node_id and bool(address) == bool(port))
    host, address = (address, bytes(16)) if isinstance(address, str) else ("", address)
    endpoint = Endpoint(address, port) if port else NOWHERE
    return Entry(node_id, name, Role(roles), endpoint, key, host, *more)


def entries_of(rows: list[Any], params: Params) -> tuple[Entry, ...]:
    """Refuses those that do not suit this kind of network."""
    nodes, rounds = tuple(map(_entry, rows)), params.rounds
    for node in nodes:
        is_sensor = rounds and node.roles == Role.CLIENT
        require(not node.host or (rounds and node.in_routes))
        require(bool(node.link_key) == (rounds and not is_sensor))
        require(is_sensor or (node.endpoint.port and not node.gateway))
        require(node.roles & Role.CLIENT or not (node.group or node.zone))
        require(rounds or node.roles != Role.GATEWAY)
    return nodes


def _signed(item: Any) -> tuple[bytes, dict[bytes, bytes]]:
    _, _, payload, rows = item.value
    require(item.tag == COSE_SIGN and len(rows) <= 2 * AUTHORITIES_MAX, DAMAGED)
    signatures = {_BYTES.of(header[4]): _SIGNATURE.of(signature) for _, header, signature in rows}
    require(all(len(signer) == 4 for signer in signatures), DAMAGED)
    return _BYTES.of(payload), signatures


def _authorities(threshold: int, keys: bytes) -> Authorities:
    require(len(keys) % POINT_SIZE == 0)
    try:
        return Authorities.of(threshold, split(keys, POINT_SIZE))
    except SphinxnetError:
        raise SphinxnetError(MALFORMED) from None


def _routes(item: Any) -> Directory:
    payload, signatures = _signed(item)
    with malformed_as(MALFORMED):
        body = _fields(payload, _ROUTES)
        network_id, serial, start, expires, own, previous, values, ids, keys, notice, rows = body
        params, cascade = Params(*map(_NUMBER.of, values)), tuple(map(_NUMBER.of, ids))
        nodes = entries_of(rows, params)
    sets = _authorities(*own), _authorities(*previous) if any(previous) else Authorities()
    routes = Routes(serial, start, expires, *sets, cascade, *keys, *notice)
    directory = Directory(network_id, serial, params, nodes, routes)
    directory = replace(directory, signatures=Signatures(signatures), form=Form.ROUTES)
    require(directory.routes_payload == payload and params.message_size)
    require(bool(routes.root) == bool(routes.periods) == bool(cascade) == directory.rounds)
    require(routes.first_period + routes.periods < 2**32)
    if directory.rounds:
        mixes = min(params.max_mixes, CASCADE_MAX)
        require(sorted(cascade) == [node.id for node in nodes])
        require([node.roles for node in directory.cascade] == [Role.MIX] * mixes + [Role.SERVER])
        too_large = f"its routes have more than {ROUTES_SIZE_MAX} bytes"
        require(len(directory.signed) <= ROUTES_SIZE_MAX, too_large)
    return directory


def _pair(routes: Any, members: Any) -> Directory:
    alone = _routes(routes)
    payload, signatures = _signed(members)
    with malformed_as(MALFORMED):
        routes_hash, serial, links, names, rows = _fields(payload, _MEMBERS)
        require(routes_hash == alone.routes_hash, "its members belong to other routes")
        names, others = tuple(map(_NAME.of, names)), entries_of(rows, alone.params)
    gateways = {node.id for node in others if node.roles == Role.GATEWAY} | {0}
    require(all(node.gateway in gateways for node in others))
    directory = replace(
        alone,
        serial=serial,
        nodes=tuple(sorted([*alone.nodes, *others], key=lambda node: node.id)),
        authority_names=names,
        links=links,
        signatures=Signatures(alone.signatures.routes, signatures),
        form=Form.PAIR,
    )
    require(directory.members_payload == payload and serial >= alone.serial)
    require(len(names) == len(alone.routes.authorities.keys))
    return directory


def _extract(alone: Directory, sensor: Entry, *gateways: Entry) -> Directory:
    require(alone.rounds and sensor.roles == Role.CLIENT and not (sensor.host or sensor.link_key))
    for gateway in gateways:
        require(gateway.roles == Role.GATEWAY and gateway.place and not gateway.host)
    return alone.extract(sensor, *gateways)


def _with_key_sets(directory: Directory, data: bytes) -> Directory:
    routes = directory.routes
    size = KEY_SIZE * len(routes.cascade)
    require(len(data) == size * routes.periods)
    key_sets = split(data, size) if data else ()
    if root_of(routes.first_period, key_sets) != routes.root:
        raise SphinxnetError("its packet keys are not those that were signed")
    return replace(directory, key_sets=key_sets)
