"""Reading the signed directory."""

import re
from typing import Any

import cbor2
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature

from .errors import Rejected

COSE_SIGN1 = 18
ES256 = cbor2.dumps({1: -7})

# In the order of the directory, each with its range.
PARAMETERS = {
    "suite": (1, 2),
    "min_mixes": (2, 4),
    "max_mixes": (2, 4),
    "data_size": (39, 255),
    "epoch_s": (1, 86_400),
    "skew_s": (1, 3_600),
    "delay_ms": (0, 600_000),
    "cover_ms": (0, 86_400_000),
    "answer_ms": (0, 600_000),
    "timeout_ms": (1, 86_400_000),
    "tries": (1, 32),
    "link_ms": (1, 60_000),
    "link_tries": (1, 16),
}
NODE_FIELDS = ("id", "name", "roles", "address", "port", "public_key")
NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,22}")


def _require(condition: object, what: str) -> None:
    if not condition:
        raise Rejected(f"directory: bad {what}")


def _is_int(value: Any, low: int, high: int) -> bool:
    return type(value) is int and low <= value <= high


def _is_bytes(value: Any, size: int) -> bool:
    return isinstance(value, bytes) and len(value) == size


def _is_array(value: Any, size: int) -> bool:
    return isinstance(value, list | tuple) and len(value) == size


def _decode(data: bytes) -> Any:
    """Encoding again shows up indefinite lengths, trailing bytes and overlong integers."""
    try:
        value = cbor2.loads(data)
        _require(cbor2.dumps(value) == data, "encoding")
    except cbor2.CBORError as error:
        raise Rejected("directory: bad encoding") from error
    return value


def _verified_payload(data: bytes, authority: ec.EllipticCurvePublicKey) -> bytes:
    cose = _decode(data)
    _require(isinstance(cose, cbor2.CBORTag) and cose.tag == COSE_SIGN1, "tag")
    _require(_is_array(cose.value, 4), "envelope")
    protected, unprotected, payload, signature = cose.value
    _require(protected == ES256 and unprotected == {}, "header")
    _require(isinstance(payload, bytes) and _is_bytes(signature, 64), "envelope")
    r, s = int.from_bytes(signature[:32], "big"), int.from_bytes(signature[32:], "big")
    signed = cbor2.dumps(["Signature1", protected, b"", payload])
    try:
        authority.verify(encode_dss_signature(r, s), signed, ec.ECDSA(hashes.SHA256()))
    except InvalidSignature:
        raise Rejected("directory: bad signature") from None
    return payload


def _params(values: Any) -> dict[str, int]:
    _require(_is_array(values, len(PARAMETERS)), "parameters")
    params = dict(zip(PARAMETERS, values, strict=True))
    for name, (low, high) in PARAMETERS.items():
        _require(_is_int(params[name], low, high), name)
    _require(params["min_mixes"] <= params["max_mixes"], "min_mixes")
    _require(1000 * (params["epoch_s"] - 2 * params["skew_s"]) >= params["timeout_ms"], "epoch_s")
    return params


def _nodes(rows: Any) -> list[dict[str, Any]]:
    _require(isinstance(rows, list) and rows, "nodes")
    nodes: list[dict[str, Any]] = []
    for row in rows:
        _require(_is_array(row, len(NODE_FIELDS)), "node")
        node = dict(zip(NODE_FIELDS, row, strict=True))
        _require(_is_int(node["id"], nodes[-1]["id"] + 1 if nodes else 1, 32_767), "id")
        _require(isinstance(node["name"], str) and NAME.fullmatch(node["name"]), "name")
        _require(_is_int(node["roles"], 1, 15), "roles")
        _require(_is_bytes(node["address"], 16), "address")
        _require(_is_int(node["port"], 1, 65_535), "port")
        _require(_is_bytes(node["public_key"], 32), "public_key")
        nodes.append(node)
    return nodes


def read_directory(data: bytes, authority_public_key: ec.EllipticCurvePublicKey) -> dict[str, Any]:
    """Checks the signature and every field, and raises Rejected at the first fault."""
    body = _decode(_verified_payload(data, authority_public_key))
    _require(_is_array(body, 5), "payload")
    version, network_id, serial, params, nodes = body
    _require(_is_int(version, 1, 1), "version")
    _require(_is_bytes(network_id, 16), "network_id")
    _require(_is_int(serial, 0, 2**32 - 1), "serial")
    return {
        "network_id": network_id,
        "serial": serial,
        "params": _params(params),
        "nodes": _nodes(nodes),
    }
