"""From the messages of a round to what is published."""

import json
from collections import namedtuple

import pytest
from bridge.delivery import arrivals

from sphinxnet.node.bridge.decode import decoder
from sphinxnet.node.bridge.decode.decoder import SILENT_S, Decoder

ROUND = 1_800_000_000
Published = namedtuple("Published", "figures discovery undecoded retained")


def pack(name="t", zone="floor-2/", **fields):
    return json.dumps([{"bn": zone, "n": name, **fields}]).encode()


@pytest.fixture
def decode(delivery):
    """Each call has a new decoder, as after a restart. `late` is by the round of sending."""

    async def run(*messages, round_=ROUND, late=None):
        spool = delivery.spool
        for sent, some in {**(late or {}), round_: messages}.items():
            spool.add(arrivals(some, round_, sent), decode=True)
        await Decoder(spool, "office", delivery.tally).decode(round_, 60)
        spool.remove(items := spool.first(10**6))
        assert (spool.depth, spool.used_bytes) == (0, 0)
        found = Published([], [], [], {item.topic for item in items if item.retain})
        for item in items:
            if item.topic == "office/undecoded":
                found.undecoded.append(item.data)
            else:
                kind = found.figures if item.topic.startswith("office/") else found.discovery
                kind.append((item.topic, item.data and json.loads(item.data)))
        return found

    return run


async def test_each_zone_and_name_has_one_figure_and_an_entity(decode):
    found = await decode(
        *(pack(u="Cel", v=value) for value in (23, 20.5, 21)),
        pack(zone="", vb=True),
        pack("a/b", "hall:", vs="{{ 1 }}"),
    )
    numbers = {"values": [20.5, 21, 23], "mean": 21.5, "min": 20.5, "max": 23, "unit": "Cel"}
    assert found.figures == [
        ("office/all/t", {"time": ROUND, "count": 1, "values": [True]}),
        ("office/floor-2/t", {"time": ROUND, "count": 3, **numbers}),
        ("office/hall/a%2Fb", {"time": ROUND, "count": 1, "values": ["{{ 1 }}"]}),
    ]
    assert [(t.split("/")[:2], c["state_topic"]) for t, c in found.discovery] == [
        (["homeassistant", "binary_sensor"], "office/all/t"),
        (["homeassistant", "sensor"], "office/floor-2/t"),
        (["homeassistant", "sensor"], "office/hall/a%2Fb"),
    ]
    config = found.discovery[1][1]
    assert (config["unit_of_measurement"], config["device_class"]) == ("°C", "temperature")
    assert found.retained == {topic for topic, _ in found.figures + found.discovery}


async def test_an_entity_is_announced_again_only_for_a_reason(decode, delivery):
    ((topic, _),) = (await decode(pack(v=1))).discovery
    assert (await decode(pack(v=2))).discovery == []
    delivery.spool.forget_announcements()
    assert len((await decode(pack(v=2))).discovery) == 1
    assert (await decode(pack(v=2, u="K"))).discovery[0][1]["unit_of_measurement"] == "K"
    withdrawn, (other, _) = (await decode(pack(vb=False))).discovery
    assert (withdrawn, "binary_sensor" in other) == ((topic, b""), True)


async def test_a_late_reading_has_its_own_round_and_is_not_the_state(decode):
    found = await decode(
        *(pack(v=1), pack(v=2, t=-59), pack(v=3, t=ROUND + 9999), pack(v=4, t=-130)),
        late={ROUND - 60: [pack(v=5)], ROUND - 120: [pack(v=6)]},
    )
    assert [(topic, f["time"], f["values"]) for topic, f in found.figures] == [
        ("office/floor-2/t/late", ROUND - 120, [4, 6]),
        ("office/floor-2/t/late", ROUND - 60, [5]),
        ("office/floor-2/t", ROUND, [1, 2, 3]),
    ]
    assert "office/floor-2/t/late" not in found.retained


async def test_a_name_that_never_comes_in_time_has_its_latest_figure_as_the_state(decode):
    async def states(*messages, sent, arrived):
        late = {ROUND + 60 * n: [pack(v=n)] for n in sent}
        found = await decode(*messages, round_=ROUND + 60 * arrived, late=late)
        return [f["values"] for topic, f in found.figures if topic in found.retained]

    found = await decode(late={ROUND - 60: [pack(v=5)]})
    figure = {"time": ROUND - 60, "count": 1, "values": [5], "mean": 5, "min": 5, "max": 5}
    figure["unit"] = None
    assert found.figures == [("office/floor-2/t/late", figure), ("office/floor-2/t", figure)]
    assert [config["state_topic"] for _, config in found.discovery] == ["office/floor-2/t"]

    assert await states(sent=[1, 2], arrived=4) == [[2]]
    assert await states(sent=[0], arrived=5) == []
    assert await states(pack(v=6), sent=[3], arrived=6) == [[6]]
    assert await states(sent=[7], arrived=9) == []


async def test_what_fits_no_figure_is_counted_and_published_apart(decode, delivery):
    many = json.dumps([{"bn": "floor-2/", "n": "t", "u": "K", "v": 0}] * 5).encode()
    odd = [b"\xff\x00", many, pack(vs="warm"), pack("#", v=1)]
    found = await decode(*odd, pack(u="Cel", v=1.7e308), pack(u="Cel", v=1.7e308))
    assert [(f["count"], f["mean"]) for _, f in found.figures] == [(2, 1.7e308)]
    assert (found.undecoded, delivery.tally.counts["senml_undecoded"]) == (odd, 4)


async def test_names_are_bounded_and_only_a_long_silent_one_makes_room(decode, monkeypatch):
    monkeypatch.setattr(decoder, "NAMES_MAX", 2)
    await decode(pack("a", v=1), pack("b", v=1))
    found = await decode(pack("c", v=1), pack("c", v=2), pack("a", v=1), round_=ROUND + 60)
    assert ([topic for topic, _ in found.figures], len(found.undecoded)) == (
        ["office/floor-2/a"],
        2,
    )

    found = await decode(pack("c", v=1), round_=ROUND + SILENT_S + 60)
    assert [(topic[-1], bool(f)) for topic, f in found.figures] == [("b", False), ("c", True)]
    assert [bool(config) for _, config in found.discovery] == [False, True]


async def test_so_are_the_figures_of_a_round(decode, monkeypatch):
    monkeypatch.setattr(decoder, "FIGURES_MAX", 3)
    found = await decode(*(pack(v=1, t=-60 * n) for n in range(1, 9)), pack(v=1))
    assert (len(found.figures), len(found.undecoded)) == (3, 6)
    assert "office/floor-2/t" in dict(found.figures)
