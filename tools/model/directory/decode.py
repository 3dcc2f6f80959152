"""From bytes to a directory whose signatures have yet to be checked.

Whatever is read is encoded again and has to give the same bytes. That one comparison enforces the
shortest forms, the constants, each entry's part, and the members' hash of the routes.
"""

from dataclasses import fields, replace
from typing import Annotated, Any, Literal

import cbor2
from pydantic import BeforeValidator, Field, Strict, TypeAdapter

from ..endpoint import NOWHERE, Endpoint
from ..errors import SphinxnetError
from .authorities import AUTHORITIES_MAX, COSE_SIGN1, POINT_SIZE, Authorities
from .entry import HOST_PATTERN, ID_MAX, NAME_PATTERN, ZONE_PATTERN, Entry, Role
from .model import SIZE_MAX, Directory, Form, Signatures
from .params import COUNT_MIN, Params
from .periods import KEY_SIZE, PERIODS_MAX, root_of, split
from .routes import CASCADE_MAX, NOTICE_MAX, ROUTES_SIZE_MAX, Routes

DAMAGED = "it is cut off or not a signed directory"
MALFORMED = "its contents are malformed"
BROKEN_CHAIN = "its chain of authorities is broken"
_BAD_ITEM = (cbor2.CBORError, ArithmeticError, AttributeError, LookupError, TypeError, ValueError)

_Int = Annotated[int, Strict()]
_U32 = Annotated[_Int, Field(ge=0, lt=2**32)]
_Id = Annotated[_Int, Field(ge=0, le=ID_MAX)]
_Name = Annotated[str, Strict(), Field(pattern=NAME_PATTERN)]
_Bytes = Annotated[bytes, Strict()]
_Bytes16 = Annotated[_Bytes, Field(min_length=16, max_length=16)]
_Bytes32 = Annotated[_Bytes, Field(min_length=32, max_length=32)]
_Address = _Bytes16 | Literal[b""] | Annotated[str, Strict(), Field(pattern=HOST_PATTERN)]
_Port = Annotated[_Int, Field(ge=0, le=0xFFFF)]
_Row1 = tuple[_Id, _Name, Annotated[_Int, Field(ge=1, le=15)], _Bytes16, _Port, _Bytes32]
_Roles = Annotated[_Int, Field(ge=1, le=Role.GATEWAY)]
_Zone = Annotated[str, Strict(), Field(pattern=ZONE_PATTERN)] | Literal[""]
_Row = Annotated[
    tuple[_Id, _Name, _Roles, _Address, _Port, _Bytes32, _Bytes32 | Literal[b""], _Id, _Id, _Zone],
    BeforeValidator(lambda row: [*row, ""] if len(row) == 9 else row),
]
_Rows = Annotated[list[_Row], Field(fail_fast=True)]
_Set = tuple[_U32, _Bytes]

_SIGNATURE: TypeAdapter[bytes] = TypeAdapter(Annotated[_Bytes, Field(min_length=64, max_length=64)])
_BYTES: TypeAdapter[bytes] = TypeAdapter(_Bytes)
_OWN: TypeAdapter[Any] = TypeAdapter(tuple[_Row] | tuple[_Row, _Row])
_BODY: TypeAdapter[Any] = TypeAdapter(
    tuple[int, _Bytes16, _U32, tuple[_U32, ...], Annotated[list[_Row1], Field(fail_fast=True)]]
)
_MEMBERS: TypeAdapter[Any] = TypeAdapter(
    tuple[int, int, _Bytes32, _U32, _U32, tuple[_Name, ...], _Rows]
)
_ROUTES: TypeAdapter[Any] = TypeAdapter(
    tuple[
        int,
        int,
        _Bytes16,
        _U32,
        _U32,
        _U32,
        _Set,
        _Set,
        tuple[_U32, ...],
        tuple[_Id, ...],
        tuple[_U32, Annotated[_U32, Field(le=PERIODS_MAX)], _Bytes32 | Literal[b""]],
        tuple[_U32, Annotated[_Bytes, Field(max_length=NOTICE_MAX)]],
        _Rows,
    ]
)


def decode(data: bytes) -> Directory:
    if len(data) > SIZE_MAX:
        raise SphinxnetError(f"it has more than {SIZE_MAX} bytes")
    try:
        directory = _any_form(cbor2.loads(data))
    except _BAD_ITEM:
        raise SphinxnetError(DAMAGED) from None
    if directory.signed != data:
        raise SphinxnetError(DAMAGED)
    return directory


def _any_form(item: Any) -> Directory:
    match item:
        case cbor2.CBORTag(tag=tag, value=[_, _, payload, signature]) if tag == COSE_SIGN1:
            signatures = Signatures(members={b"": _SIGNATURE.validate_python(signature)})
            return replace(_version_1(payload), signatures=signatures)
        case cbor2.CBORTag():
            return _routes(item)
        case [int(version), *_] if version > 2:
            raise SphinxnetError("unknown format version")
        case [routes, members]:
            return _pair(routes, members)
        case [2, own, routes]:
            entries = sorted(map(_entry, _OWN.validate_python(own)), key=lambda node: node.roles)
            return _extract(_routes(routes), *entries)
        case [2, [routes, members], key_sets, [*chain]]:
            directory = _with_key_sets(_pair(routes, members), _BYTES.validate_python(key_sets))
            if len(chain) != directory.links:
                raise SphinxnetError(BROKEN_CHAIN)
            return replace(directory, chain=tuple(map(_routes, chain)), form=Form.FILE)
    raise SphinxnetError(DAMAGED)


def _require(condition: object) -> None:
    if not condition:
        raise SphinxnetError(MALFORMED)


def _fields(payload: Any, version: int, shape: TypeAdapter[Any]) -> Any:
    try:
        body = cbor2.loads(_BYTES.validate_python(payload))
        if isinstance(body, list) and body[:1] != [version]:
            raise SphinxnetError("unknown format version")
        return shape.validate_python(body)
    except _BAD_ITEM:
        raise SphinxnetError(MALFORMED) from None


def _entry(row: tuple[Any, ...]) -> Entry:
    node_id, name, roles, address, port, key, *more = row
    _require(node_id)
    _require(bool(address) == bool(port))
    host, address = (address, bytes(16)) if isinstance(address, str) else ("", address)
    endpoint = Endpoint(address, port) if port else NOWHERE
    return Entry(node_id, name, Role(roles), endpoint, key, host, *more)


def _params(values: tuple[int, ...], version: int) -> Params:
    _require(len(values) == 13 if version == 1 else COUNT_MIN <= len(values) <= len(fields(Params)))
    params = Params(*values)
    _require(params.version == version)
    return params


def _version_1(payload: Any) -> Directory:
    _, network_id, serial, params, rows = _fields(payload, 1, _BODY)
    directory = Directory(network_id, serial, _params(params, 1), tuple(map(_entry, rows)))
    _require(directory.members_payload == payload and all(n.place for n in directory.nodes))
    return directory


def _signed(item: Any) -> tuple[Any, dict[bytes, bytes]]:
    _, _, payload, rows = item.value
    signatures = {
        _BYTES.validate_python(header[4]): _SIGNATURE.validate_python(signature)
        for _, header, signature in rows
    }
    if len(signatures) > 2 * AUTHORITIES_MAX or any(len(signer) != 4 for signer in signatures):
        raise SphinxnetError(DAMAGED)
    return payload, signatures


def _authorities(threshold: int, keys: bytes) -> Authorities:
    _require(len(keys) % POINT_SIZE == 0)
    try:
        return Authorities.of(threshold, split(keys, POINT_SIZE))
    except SphinxnetError:
        raise SphinxnetError(MALFORMED) from None


def _routes(item: Any) -> Directory:
    payload, signatures = _signed(item)
    body = _fields(payload, 2, _ROUTES)[2:]
    network_id, serial, start, expires, own, previous, params, cascade, keys, notice, rows = body
    sets = _authorities(*own), _authorities(*previous) if any(previous) else Authorities()
    routes = Routes(serial, start, expires, *sets, cascade, *keys, *notice)
    directory = Directory(network_id, serial, _params(params, 2), tuple(map(_entry, rows)), routes)
    directory = replace(directory, signatures=Signatures(signatures), form=Form.ROUTES)
    _require(directory.routes_payload == payload)
    _require(bool(routes.root) == bool(routes.periods) == bool(cascade) == directory.rounds)
    if directory.rounds:
        mixes = min(directory.params.max_mixes, CASCADE_MAX)
        _require(sorted(cascade) == [node.id for node in directory.nodes])
        _require([node.roles for node in directory.cascade] == [Role.MIX] * mixes + [Role.SERVER])
    _require(routes.first_period + routes.periods < 2**32)
    for node in directory.nodes:
        _check_kind(directory, node)
    if directory.rounds and len(directory.signed) > ROUTES_SIZE_MAX:
        raise SphinxnetError(f"its routes have more than {ROUTES_SIZE_MAX} bytes")
    return directory


def _check_kind(directory: Directory, node: Entry) -> None:
    _require(not node.host or (directory.rounds and node.in_routes))
    _require(bool(node.link_key) == (directory.rounds and node.roles != Role.CLIENT))
    is_sensor = directory.rounds and node.roles == Role.CLIENT
    _require(is_sensor or (node.endpoint.port and not node.gateway))
    _require(node.roles & Role.CLIENT or not (node.group or node.zone))
    _require(directory.rounds or node.roles != Role.GATEWAY)


def _pair(routes: Any, members: Any) -> Directory:
    alone = _routes(routes)
    assert alone.routes
    payload, signatures = _signed(members)
    _, _, routes_hash, serial, links, names, rows = _fields(payload, 2, _MEMBERS)
    if routes_hash != alone.routes_hash:
        raise SphinxnetError("its members belong to other routes")
    others = list(map(_entry, rows))
    gateways = {node.id for node in others if node.roles == Role.GATEWAY} | {0}
    for node in others:
        _check_kind(alone, node)
        _require(node.gateway in gateways)
    directory = replace(
        alone,
        serial=serial,
        nodes=tuple(sorted([*alone.nodes, *others], key=lambda node: node.id)),
        authority_names=names,
        links=links,
        signatures=Signatures(alone.signatures.routes, signatures),
        form=Form.PAIR,
    )
    _require(directory.members_payload == payload and serial >= alone.serial)
    _require(len(names) == len(alone.routes.authorities.keys))
    return directory


def _extract(alone: Directory, sensor: Entry, gateway: Entry | None = None) -> Directory:
    _require(alone.rounds and sensor.roles == Role.CLIENT and not (sensor.host or sensor.link_key))
    _require(sensor.gateway == (gateway.id if gateway else 0))
    if gateway:
        _require(gateway.roles == Role.GATEWAY and gateway.place and not gateway.host)
    return alone.extract(sensor, gateway)


def _with_key_sets(directory: Directory, data: bytes) -> Directory:
    routes = directory.routes
    assert routes
    size = KEY_SIZE * len(routes.cascade)
    _require(len(data) == size * routes.periods)
    key_sets = split(data, size) if data else ()
    if root_of(routes.first_period, key_sets) != routes.root:
        raise SphinxnetError("its packet keys are not those that were signed")
    return replace(directory, key_sets=key_sets)
