"""Version 1, which nothing writes any more. It has one authority, and no routes of its own."""

from dataclasses import replace

import cbor2

from ..errors import SphinxnetError
from .authorities import ES256, POINT_SIZE, WRONG_SIGNATURE, Authorities, is_good
from .decode import entries_of
from .model import Directory
from .params import Params
from .routes import NEVER, SOLE_AUTHORITY, Routes
from .shapes import (
    DAMAGED,
    MALFORMED,
    U32,
    Bytes,
    Bytes16,
    Items,
    Shape,
    Signature,
    malformed_as,
    parse,
    require,
)

_SIGN1 = 18
_PARAMS = 13
_SIGNED = Shape(tuple[Bytes, dict[int, int], Bytes, Signature])
_BODY = Shape(tuple[U32, Bytes16, U32, Items, Items])
_NUMBER = Shape(U32)


def is_version_1(data: bytes) -> bool:
    return data.startswith(b"\xd2")


def read(data: bytes, authority: bytes) -> Directory:
    """It gets the routes that it would have in version 2, with the serial 0."""
    with malformed_as(DAMAGED):
        *_, payload, signature = _SIGNED.of(parse(data).value)
        require(
            data == cbor2.dumps(cbor2.CBORTag(_SIGN1, [ES256, {}, payload, signature])), DAMAGED
        )
    if len(authority) != POINT_SIZE:
        raise SphinxnetError("version 1 cannot follow version 2")
    if not is_good(authority, cbor2.dumps(["Signature1", ES256, b"", payload]), signature):
        raise SphinxnetError(WRONG_SIGNATURE)

    with malformed_as(MALFORMED):
        version, network_id, serial, values, rows = _BODY.of(parse(payload))
        require(version == 1 and len(values) == _PARAMS)
        params = Params(*map(_NUMBER.of, values))
        nodes = entries_of([[*row, b"", 0, 0] for row in rows], params)
    return Directory(
        network_id,
        serial,
        replace(params, message_size=params.data_size),
        nodes,
        Routes(0, 0, NEVER, Authorities(1, (authority,))),
        authority_names=(SOLE_AUTHORITY,),
        version_1=data,
    )
