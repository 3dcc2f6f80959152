"""Reads a SenML pack (RFC 8428) in JSON or CBOR, which anyone may have written."""

import base64
import contextlib
import io
import json
import math
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple, NoReturn

import cbor2

__all__ = ["NotSenml", "Reading", "readings"]

NO_ZONE = "all"
NO_NAME = "value"
NAME_MAX = 64
"""The most characters in a zone, and in a name."""
UNIT_MAX = 16

_VERSION = 10
_RELATIVE_BELOW = 2**28
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9:./_-]*")
_BASE64URL = re.compile(r"[A-Za-z0-9_-]*={0,2}")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_CBOR_ARRAY = range(0x80, 0xA0)
_NUMBER_TAGS = (2, 3, 4)  # large integers and decimal fractions
_LABELS = {-1: "bver", -2: "bn", -3: "bt", -4: "bu", -5: "bv", -6: "bs"}
_LABELS |= dict(enumerate(("n", "u", "v", "vs", "vb", "s", "t", "ut", "vd")))
_NUMBERS = {"bt", "bv", "bs", "v", "s", "t", "ut"}
_TYPES = {"bver": int, "bn": str, "bu": str, "n": str, "u": str, "vs": str, "vb": bool, "vd": bytes}
_BASES = {"bver", "bn", "bt", "bu", "bv", "bs"}
_KINDS = {"v": "number", "vs": "text", "vb": "boolean", "vd": "data"}


class NotSenml(ValueError):
    """Its text is one of a few, and quotes nothing of the message."""


class Reading(NamedTuple):
    zone: str
    name: str
    time: float
    """In Unix seconds."""
    kind: str
    """`number`, `text`, `boolean` or `data`."""
    unit: str
    value: float | str | bool
    """Data is in base64url."""


def readings(message: bytes, now: float) -> list[Reading]:
    """All of them, or NotSenml. Relative times count from `now`."""
    found: list[Reading] = []
    bases: dict[str, Any] = {}
    for record in _records(message):
        bases |= {label: record[label] for label in _BASES & record.keys()}
        if not 0 < bases.get("bver", _VERSION) <= _VERSION:
            raise NotSenml("its version is unknown")
        if not record.keys() <= _BASES:
            found += _resolve(bases | record, now)
    if not found:
        raise NotSenml("it has no reading")
    return found


def _records(message: bytes) -> list[dict[str, Any]]:
    is_cbor = bool(message) and message[0] in _CBOR_ARRAY
    try:
        pack = _load_cbor(message) if is_cbor else json.loads(message.decode("utf-8-sig"))
    except (cbor2.CBORError, ValueError, TypeError, ArithmeticError, RecursionError):
        raise NotSenml("it is neither JSON nor CBOR") from None
    if type(pack) is not list or any(type(record) is not dict for record in pack):
        raise NotSenml("it is no array of records")
    return [_fields(record, is_cbor) for record in pack]


class _OnlyNumbers(dict[int, Callable[..., NoReturn]]):
    """Decoders for tags. The library's own would compile patterns and follow references, which
    lets a few bytes cost any amount of time."""

    def __missing__(self, tag: int) -> Callable[..., NoReturn]:
        if tag in _NUMBER_TAGS:
            raise KeyError(tag)  # leaves it to the library
        return self._refuse

    @staticmethod
    def _refuse(*_: object) -> NoReturn:
        raise ValueError("SenML has no such tag")


def _load_cbor(message: bytes) -> object:
    stream = io.BytesIO(message)
    pack = cbor2.load(stream, semantic_decoders=_OnlyNumbers())
    if stream.read(1):
        raise ValueError("bytes follow the pack")
    return pack


def _fields(record: dict[object, object], is_cbor: bool) -> dict[str, Any]:
    """Those that RFC 8428 defines, checked, under their names in JSON."""
    fields: dict[str, Any] = {}
    for key, value in record.items():
        label = _LABELS.get(key) if type(key) is int else key
        if label == "vd" and not is_cbor:
            value = _from_base64url(value)
        if not isinstance(label, str):
            continue
        if label == "vs" and isinstance(value, str) and _SURROGATE.search(value):
            raise NotSenml("a text is not Unicode")
        if label in _NUMBERS:
            fields[label] = _number(value)
        elif label in _TYPES and type(value) is _TYPES[label]:
            fields[label] = value
        elif label in _TYPES:
            raise NotSenml("a field has the wrong type")
        elif label.endswith("_"):
            raise NotSenml("it has an unknown field that must be understood")
    return fields


def _from_base64url(text: object) -> bytes | None:
    if isinstance(text, str) and _BASE64URL.fullmatch(text) and len(text.rstrip("=")) % 4 != 1:
        return base64.urlsafe_b64decode(text + "==")
    return None


def _number(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        raise NotSenml("a field has the wrong type")
    with contextlib.suppress(OverflowError, ValueError):
        if math.isfinite(value):
            return value if isinstance(value, int) else float(value)
    raise NotSenml("a number is not finite")


def _resolve(record: dict[str, Any], now: float) -> list[Reading]:
    """`record` includes the base fields that are in force."""
    zone, name = _names(record.get("bn", ""), record.get("n", ""))
    unit = record.get("u", record.get("bu", ""))
    if len(unit) > UNIT_MAX or not unit.isprintable():
        raise NotSenml("a unit is too long or not printable")
    time = _sum(record, "bt", "t")
    if time < _RELATIVE_BELOW:
        time += now

    labels = _KINDS.keys() & record.keys()
    if not labels and "bv" in record and "s" not in record:
        labels = {"v"}  # beside a base value, a missing value is zero
    has_sum = "s" in record or "bs" in record
    if len(labels) > 1 or not (labels or has_sum):
        raise NotSenml("a record has no value, or two")
    found = [
        Reading(
            zone, name, time, _KINDS[label], unit if label == "v" else "", _value(record, label)
        )
        for label in labels
    ]
    if has_sum:  # the integral of the value over time
        total = _sum(record, "bs", "s")
        found.append(Reading(zone, f"{name}.sum", time, "number", unit and f"{unit} s", total))
    return found


def _names(base: str, name: str) -> tuple[str, str]:
    if not _NAME.fullmatch(base + name):
        raise NotSenml("a name is missing, or has a character that SenML forbids")
    zone = base[:-1] if base.endswith(("/", ":")) else base
    if max(len(zone), len(name)) > NAME_MAX:
        raise NotSenml("a name is too long")
    return zone or NO_ZONE, name or NO_NAME


def _value(record: dict[str, Any], label: str) -> float | str | bool:
    if label == "v":
        return _sum(record, "bv", "v")
    if label == "vd":
        return base64.urlsafe_b64encode(record["vd"]).decode().rstrip("=")
    value: str | bool = record[label]
    return value


def _sum(record: dict[str, Any], base: str, own: str) -> float:
    return _number(record.get(base, 0) + record.get(own, 0))
