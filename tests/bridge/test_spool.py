"""The spool's file, and the courier against a service that the test scripts."""

import contextlib
import itertools
import lzma
import random
import sqlite3
from pathlib import Path

import pytest
from bridge.delivery import arrivals, until

from sphinxnet.node.bridge.spool.recipient import ACCIDENTAL, DELIBERATE, Doubt, Outage
from sphinxnet.node.bridge.spool.store import OVERHEAD, Spool, SpoolError

MESSAGES = [b"m%d" % n for n in range(100)]


class Service:
    def __init__(self, judge, window=1):
        """`judge` gives a message's failure, or None."""
        self.judge, self.window, self.taken, self.tries = judge, window, [], 0

    async def offer(self, items):
        outcomes = [self.judge(item.data) or b"" for item in items]
        self.taken += [i.data for i, outcome in zip(items, outcomes, strict=True) if outcome == b""]
        self.tries += len(items)
        return outcomes

    async def check(self):
        pass

    async def close(self):
        pass


@pytest.mark.parametrize("window", [1, 20])
@pytest.mark.parametrize("failure", [Outage("down"), Doubt("status 401", DELIBERATE)])
async def test_a_service_that_takes_nothing_costs_no_message(delivery, failure, window):
    service = Service(lambda _: failure, window)
    async with delivery.running(service):
        delivery.add(*MESSAGES)
        await until(lambda: service.tries > (120 if isinstance(failure, Doubt) else 25))
        assert (delivery.courier.fault, delivery.spool.depth) == (failure.cause, 100)
        service.judge = lambda _: None
        await delivery.drain()
    assert (service.taken, delivery.courier.fault) == (MESSAGES, "")


async def test_a_service_that_fails_by_chance_gets_each_message_once(delivery):
    chance = random.Random(1)
    service = Service(lambda _: chance.random() < 0.5 and Doubt("status 500", ACCIDENTAL))
    async with delivery.running(service):
        await delivery.drain(*MESSAGES)
    assert sorted(service.taken) == sorted(MESSAGES)


@pytest.mark.parametrize("window", [1, 20])
async def test_messages_that_break_the_service_hold_up_no_other(delivery, window):
    service = Service(lambda data: data == b"bad" and Doubt("status 500", ACCIDENTAL), window)
    async with delivery.running(service):
        delivery.add(*[b"bad"] * 40, *itertools.chain(*((good, b"bad") for good in MESSAGES)))
        await until(lambda: len(service.taken) == len(MESSAGES))
    assert service.taken == MESSAGES
    assert delivery.refusals["status_500"] + delivery.spool.depth == 140
    assert service.tries < 700


async def test_what_is_delivered_is_in_no_file(delivery, tmp_path):
    def stored():
        return b"".join(path.read_bytes() for path in tmp_path.iterdir())

    service = Service(lambda data: data == b"waits" and Outage("down"))
    delivery.add(b"private" * 1000, *[b"private"] * 300, b"waits")
    delivery.spool.wipe()
    assert b"private" in stored()
    async with delivery.running(service):
        await delivery.drain(left=1)
    delivery.spool.wipe()
    assert (b"private" in stored(), b"waits" in stored()) == (False, True)
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}


def test_a_new_run_finds_the_items_their_keys_and_the_last_ids(tmp_path, clock):
    first, last = arrivals([b"a"]), arrivals([b"bc", b""])
    with contextlib.closing(Spool(tmp_path / "s")) as spool:
        spool.add(first, decode=False)
        spool.add(last, decode=True)
        key = spool.first(1)[0].key
        with pytest.raises(SpoolError, match="running already"):
            Spool(tmp_path / "s")
    clock.advance(3600)
    with contextlib.closing(Spool(tmp_path / "s")) as spool:
        assert (spool.depth, spool.used_bytes, spool.age_s() // 60) == (3, 3 + 3 * OVERHEAD, 60)
        assert [spool.stored_before(arrival.id) for arrival in first + last] == [False, True, True]
        spool.skip_decoding()
        assert [item.data for item in spool.first(9)] == [b"a", b"bc", b""]
        assert spool.first(1)[0].key == key


@pytest.mark.parametrize("damage", ["header", "cut", "version"])
def test_a_file_that_cannot_be_used_is_named_and_left_as_it_is(tmp_path, damage):
    path = tmp_path / "s"
    with contextlib.closing(Spool(path)) as spool:
        spool.add(arrivals([bytes(100)] * 500), decode=False)
    if damage == "version":
        with contextlib.closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA user_version = 2")
    else:
        path.write_bytes(path.read_bytes()[:50_000] if damage == "cut" else b"x" * 5000)
    before = path.read_bytes()
    with pytest.raises(SpoolError, match="version 2" if damage == "version" else "move it away"):
        Spool(path)
    assert path.read_bytes() == before


def test_a_file_of_version_1_opens(tmp_path):
    sample = Path(__file__).parents[1] / "fixtures/spool-v1/server-1.spool.xz"
    (tmp_path / "s").write_bytes(lzma.decompress(sample.read_bytes()))
    with contextlib.closing(Spool(tmp_path / "s")) as spool:
        message, discovery, figure = spool.first(9)
        assert (message.data, message.time, spool.at_broker()) == (b"21.5", 600, {1: True})
        assert (discovery.retain, figure.topic) == (True, "office/floor-2/t")
        assert spool.series() == [("floor-2", "t", "number", "Cel", 660, True, 660, True)]
        (waiting,) = spool.arrivals(720).values()
        assert (waiting.data, spool.stored_before(waiting.id)) == (b"waits", True)
