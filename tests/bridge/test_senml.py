import contextlib
import itertools
import json
import random
from decimal import Decimal

import cbor2
import pytest

from sphinxnet.senml import NotSenml, Reading, readings

NOW = 1_800_000_000
LABELS = {"bver": -1, "bn": -2, "bt": -3, "bu": -4, "bv": -5, "bs": -6, "n": 0, "u": 1, "v": 2}
LABELS |= {"vs": 3, "vb": 4, "s": 5, "t": 6, "ut": 7, "vd": 8}


def as_json(*records):
    return json.dumps(records).encode()


def as_cbor(*records):
    return cbor2.dumps([{LABELS.get(k, k): v for k, v in record.items()} for record in records])


@pytest.mark.parametrize("encode", [as_json, as_cbor])
def test_base_fields_hold_until_they_are_replaced(encode):
    pack = encode(
        {"bver": 10, "bn": "floor-2/", "bu": "Cel", "bv": 20, "n": "a", "v": 1.5, "ut": 60},
        {"n": "b", "u": "K", "v": -1, "t": -30, "other": [1]},
        {"n": "c"},
        {"bn": "urn:dev:hall:", "bt": NOW - 500},
        {"n": "door", "vb": True, "t": 5},
        {"vs": "öffen"},
        {"bn": "", "bs": 100, "n": "power", "u": "W", "s": 7},
    )
    assert readings(pack, NOW) == [
        Reading("floor-2", "a", NOW, "number", "Cel", 21.5),
        Reading("floor-2", "b", NOW - 30, "number", "K", 19),
        Reading("floor-2", "c", NOW, "number", "Cel", 20),
        Reading("urn:dev:hall", "door", NOW - 495, "boolean", "", True),
        Reading("urn:dev:hall", "value", NOW - 500, "text", "", "öffen"),
        Reading("all", "power.sum", NOW - 500, "number", "W s", 107),
    ]


@pytest.mark.parametrize(
    ("pack", "value"),
    [
        (as_cbor({"n": "a", "v": Decimal("21.5")}), 21.5),
        (bytes.fromhex("9f bf 00 6161 02 f94d60 ff ff"), 21.5),
        (b'\xef\xbb\xbf [ {"n": "a",\r\n "v": 2.15e1} ]\r\n', 21.5),
        (as_cbor({"n": "a", "vd": b"\xfb\xff"}), "-_8"),
        (as_json({"n": "a", "vd": "-_8"}), "-_8"),
    ],
    ids=range(5),
)
def test_other_ways_to_write_a_value(pack, value):
    assert [reading.value for reading in readings(pack, NOW)] == [value]


@pytest.mark.parametrize(
    ("pack", "fault"),
    [
        (b"", "neither"),
        (b"21.5", "no array"),
        (b"[]", "no reading"),
        (b"[" * 8000, "neither"),
        (b"\x81" * 8000, "neither"),
        (as_cbor({"n": "a", "v": 1}) + b"\0", "neither"),
        (as_cbor({"n": "a", "v": 1, "x": cbor2.CBORTag(28, [])}), "neither"),
        (as_cbor({"n": "a", "v": Decimal("1e999999")}), "not finite"),
        (b'[{"n":"a","v":NaN}]', "not finite"),
        (as_json({"n": "a", "bv": 1e308, "v": 1e308}), "not finite"),
        (as_json({"n": "a", "v": 10**400}), "not finite"),
        (as_json({"n": "a", "v": True}), "wrong type"),
        (as_json({"n": "a", "vd": "*"}), "wrong type"),
        (as_json({"n": "a", "vs": "\ud800"}), "not Unicode"),
        (as_json({"n": "a"}), "no value"),
        (as_json({"n": "a", "v": 1, "vs": ""}), "or two"),
        (as_json({"n": "a", "v": 1, "bver": 11}), "version"),
        (as_json({"n": "a", "v": 1, "new_": 1}), "must be understood"),
        (as_json({"n": "a" * 65, "v": 1}), "too long"),
        (as_json({"n": "a", "u": "\n", "v": 1}), "not printable"),
        *((as_json({"n": name, "v": 1}), "a name") for name in ("", "a/#", "+", "$SYS", "a\n")),
    ],
    ids=itertools.count(),
)
def test_what_is_not_senml_is_refused_whole(pack, fault):
    with pytest.raises(NotSenml, match=fault):
        readings(pack, NOW)


@pytest.mark.parametrize("encode", [as_json, as_cbor])
def test_no_damage_raises_anything_else(encode):
    chance, decoded = random.Random(1), 0
    whole = encode(
        {"bn": "z/", "n": "a", "u": "K", "v": 1.5, "t": -3}, {"n": "b", "vs": "x", "s": 1}
    )
    for _ in range(3000):
        pack = bytearray(whole)
        for _ in range(chance.randint(1, 3)):
            pack[chance.randrange(len(pack))] = chance.randrange(256)
        with contextlib.suppress(NotSenml):
            decoded += bool(json.dumps(readings(bytes(pack), NOW), allow_nan=False))
    assert 0 < decoded < 3000
