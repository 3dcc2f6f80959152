"""Key periods, and how sensors follow new routes, keys and authorities over the air."""

import random
from dataclasses import replace

import pytest

from reference.rounds.datagrams import FETCH, PROOF, ROUTES, UPLOAD, Block, Fetch
from sphinxnet.keygen import revision
from sphinxnet.model import suites
from sphinxnet.model.directory import authority_point
from sphinxnet.model.seeds import Seed
from support.member import Member
from support.rig import flip
from support.rounds import NODES, START_S
from support.wire import replaced

from .applications import Readings, flows

DAY_S = 86_400


def serial(node):
    return node.engine.directory.routes.serial


def fetches(rig, what, name="client-1"):
    return [d for d in rig.sent_by(name, FETCH) if d.data[3] == what]


def signed(rig, draft, *authorities, start=None):
    old = rig.directory
    directory = revision.successor(old, draft, old.serial + 1, rig.unix_ms / 1000, start)
    for authority in authorities or [rig.keyring.authority]:
        directory = directory.signed_by(authority)
    return directory


def with_new_keys(rig):
    """The keyring with routes for fresh seeds."""
    now, draw, period_s = (
        rig.unix_ms / 1000,
        random.Random(rig.now).randbytes,
        rig.params.key_period_s,
    )
    seeds = {
        hop.name: Seed.starting(now, draw(32), suites.X25519, period_s, 20)
        for hop in rig.directory.cascade
    }
    keys = {hop.id: seeds[hop.name].public_keys() for hop in rig.directory.cascade}
    draft = revision.with_expiry(revision.with_cascade(rig.directory, keys, now), now)
    return replace(rig.keyring, directory=signed(rig, draft), seeds=seeds)


def with_new_authority(rig, lifetime_s=400 * DAY_S):
    authority = suites.P256.wrap(suites.P256.generate(random.Random(rig.now).randbytes))
    draft = revision.with_authorities(
        rig.directory, 1, {"next": authority_point(authority.public_key())}
    )
    draft = revision.with_expiry(draft, rig.unix_ms / 1000, lifetime_s)
    directory = signed(rig, draft, rig.keyring.authority, authority)
    return replace(rig.keyring, directory=directory, authority=authority)


def serve(rig, whole, announced):
    """client-1's gateway offers these bytes as routes."""

    def change(request, answer):
        if not isinstance(answer, Block):
            return replace(answer, serial=announced)
        if request.what != ROUTES:
            return answer
        return Block(announced, len(whole), whole[request.offset : request.offset + 168])

    Member(rig).rewrite(change)


@pytest.mark.parametrize("rounds_a_period", [1, 2, 5])
def test_key_periods_cost_no_message_and_one_proof_each(make, rounds_a_period):
    rig = make(key_period_s=60 * rounds_a_period, periods=30).ready()
    rig.air.clear()
    assert flows(rig, rounds=7)
    assert len(fetches(rig, PROOF)) == 3 * 10 // rounds_a_period


def test_the_next_key_set_comes_a_period_ahead(make):
    rig = make(key_period_s=600).ready()
    rig.rounds(4, 700)
    periods = {int.from_bytes(d.data[8:12]) for d in fetches(rig, PROOF)}
    assert max(periods) == rig.round // 600 + 1 == rig.directory.routes.first_period + 2


def test_a_key_period_does_not_write_the_history(make):
    rig = make(key_period_s=600).ready()
    before = rig.history["client-1"]
    rig.rounds(20)
    assert rig.history["client-1"] == before != b""


@pytest.mark.parametrize("bit", [0, 8 * 127, 8 * 128, 8 * 415])
def test_a_changed_proof_is_refused_and_asked_for_ever_less_often(make, bit):
    def change(request, answer):
        at = bit - 8 * getattr(request, "offset", 0)
        spoil = isinstance(request, Fetch) and 0 <= at < 8 * len(answer.data)
        return replace(answer, data=flip(answer.data, at)) if spoil else answer

    rig = make()
    Member(rig).rewrite(change)
    rig.ready().rounds(10)
    assert rig["client-1"].drops["bad_proof"] == 5
    assert rig.sent_by("client-1", UPLOAD) == []
    assert rig["client-2"].drops == {}


def test_without_keys_the_routes_expire_and_the_sensor_says_so(make):
    rig = make(key_period_s=120, periods=5).ready()
    rig.rounds(4)
    assert "expired" in rig["client-1"].ask("sphinx status")
    rig.adopt(with_new_keys(rig))
    rig.rounds(6)
    assert flows(rig)


CHANGES = {
    "notice": lambda rig: rig.publish(notice=b"interval=30"),
    "keys": lambda rig: rig.adopt(with_new_keys(rig)),
    "authority": lambda rig: rig.adopt(with_new_authority(rig)),
    "more data": lambda rig: rig.publish(
        params=replace(rig.params, data_size=200, message_size=200)
    ),
    "less data": lambda rig: rig.publish(params=replace(rig.params, data_size=39, message_size=39)),
}


@pytest.mark.parametrize("change", ["keys", "authority"])
def test_all_change_over_with_no_message_lost(make, change):
    rig = make().ready()
    readings = Readings(rig)
    CHANGES[change](rig)
    rig.rounds(10)
    readings.end()
    assert [serial(node) for node in rig.nodes.values()] == [2] * 8
    assert readings.all_acknowledged()
    assert all(sensor.drops == {} for sensor in rig.sensors)


@pytest.mark.parametrize("change", ["notice", "more data", "less data"])
def test_other_terms_are_a_start_that_costs_two_rounds(make, change):
    rig = make().ready()
    readings = Readings(rig)
    CHANGES[change](rig)
    start = (rig.directory.routes.start - START_S) // 60
    rig.rounds(12)
    readings.end()
    assert readings.missing() == [start, start + 1]
    assert [sensor.stats["starts"] for sensor in rig.sensors] == [2] * 3


@pytest.mark.parametrize("round_s", [20, 120])
def test_the_length_of_a_round_can_change(make, round_s):
    rig = make().ready()
    rig.publish(params=replace(rig.params, round_s=round_s, timeout_ms=3000 * round_s))
    rig.run(rig.directory.routes.start - rig.unix_ms / 1000)
    rig.params = rig.directory.params
    rig.rounds(4)
    assert flows(rig)


def test_fetching_does_not_depend_on_messages_or_replies(make):
    def watch(busy):
        rig = make(key_period_s=180).ready()
        if busy:
            Readings(rig)
        else:
            rig.power_off("server-1")
        for change in ("keys", "notice", "authority"):
            CHANGES[change](rig)
            rig.rounds(5)
        return [(d.time_ms, d.data[:14]) for d in rig.sent_by("client-1", FETCH)]

    assert watch(busy=True) == watch(busy=False) != []


def test_a_sensor_catches_up_after_months_and_several_authorities(make):
    rig = make(NODES | {"clients": 1}, periods=400).ready()
    for name in list(rig.nodes):
        rig.power_off(name)
    for _ in range(3):
        rig.keyring = with_new_authority(rig, lifetime_s=20 * DAY_S)
        rig.now += 30_000 * DAY_S
    rig.keyring = with_new_keys(rig)
    rig.now += 1000 * DAY_S
    rig.boot_all().run(3)
    assert serial(rig["client-1"]) == 5
    assert rig["client-1"].stats["directories_refused"] == 0
    rig.rounds(6)
    assert flows(rig)


@pytest.mark.parametrize("blocks", [1, 4, 5, 6, 8])
def test_a_power_cut_in_an_update_costs_nothing(make, blocks):
    rig = make().ready()
    rig.air.clear()
    rig.adopt(with_new_keys(rig))
    while len(rig.sent_by("client-1", FETCH)) < blocks:
        rig.run(0.01 if rig.now % 60_000 > 12_500 else 0.5)
    rig.boot("client-1")
    rig.rounds(6)
    assert flows(rig)
    assert serial(rig["client-1"]) == 2


def test_a_sensor_that_reboots_before_new_routes_start_still_has_those_in_force(make):
    rig = make().ready()
    rig.adopt(replaced(rig.keyring, "mix-2", 9, rig.unix_ms / 1000, rig.round + 20 * 60))
    rig.boot("spare")
    rig.rounds(2, 900)
    assert serial(rig.boot("client-1")) == 2
    rig.rounds(6)
    assert flows(rig)
    readings = Readings(rig)
    rig.rounds(12)
    readings.end()
    assert readings.missing() == []
    assert rig["spare"].stats["rounds"] > 0


def test_routes_before_those_of_the_last_valid_ticket_are_refused_after_a_reboot(make):
    rig = make().ready()
    old, extract = rig.keyring, rig.stored.copy()
    rig.adopt(with_new_keys(rig))
    rig.rounds(8)
    rig.keyring, rig.stored = old, extract
    rig.air.clear()
    rig.boot_all().rounds(8)
    assert rig.sent_by("client-1", UPLOAD) == []
    assert "gone back to routes that are over" in rig["client-1"].ask("sphinx status")


def bad_routes(rig, how):
    good = rig.keyring.revise(rig.unix_ms / 1000, notice=b"new").directory
    stranger = suites.P256.wrap(suites.P256.generate(random.Random("stranger").randbytes))
    expired = revision.with_routes(rig.directory, expires=rig.round - 1, notice=b"new")
    whole = good.routes_alone().signed
    return {
        "good": lambda: whole,
        "forged": lambda: whole.replace(b"new", b"bad"),
        "from a stranger": lambda: (
            signed(rig, replace(good, serial=0), stranger).routes_alone().signed
        ),
        "older": lambda: rig.first.routes_alone().signed,
        "expired": lambda: signed(rig, expired, start=rig.round - 120).routes_alone().signed,
        "cut": lambda: whole[:-1],
        "oversized": lambda: whole + bytes(60_000),
        "an extract": lambda: good.extract(good.find("client-1")).signed,
    }[how]()


@pytest.mark.parametrize(
    "how",
    ["good", "forged", "from a stranger", "older", "expired", "cut", "oversized", "an extract"],
)
def test_bad_routes_are_refused_and_counted_and_the_old_ones_stay(make, how):
    rig = make(key_period_s=300).ready()
    rig.first = rig.directory
    rig.publish(notice=b"second")
    rig.rounds(5)
    serve(rig, bad_routes(rig, how), announced=3)
    sensor = rig["client-1"]
    rig.rounds(1 if how == "good" else 14)
    if how == "good":
        assert (serial(sensor), sensor.stats["directories_refused"]) == (3, 0)
        return
    assert (serial(sensor), sensor.stats["directories_refused"]) == (2, 4)
    assert flows(rig)


def test_each_notice_is_heard_once_when_its_routes_start(make):
    rig = make().ready()
    heard = []
    for notice in (b"interval=30", b"interval=30"):
        rig.publish(notice=notice)
        rig.run(rig.directory.routes.start - rig.unix_ms / 1000 - 0.001)
        assert rig["client-1"].said("notice: ") == []
        rig.run(0.001)
        heard += rig["client-1"].said("notice: ")
        rig.boot("client-1")
        rig.rounds(6)
    rig.adopt(with_new_keys(rig))
    rig.rounds(5)
    assert heard + rig["client-1"].said("notice: ") == ["interval=30"] * 2


def test_a_revoked_sensor_says_that_the_network_does_not_know_it(make):
    rig = make(min_batch=1).ready()
    before, everyone, sensor = rig.keyring, rig.directory.nodes, rig["client-1"]
    rig.publish(nodes=everyone[1:])
    rig.rounds(5)
    assert len(sensor.said("not joined: the network does not know this node")) == 1
    assert "does not know this node" in sensor.ask("sphinx status")
    sensor = rig.boot("client-1", keyring=before)
    rig.run(2)
    assert "does not know this node" in sensor.ask("sphinx status")
    assert fetches(rig, ROUTES, "client-2") == []

    rig.publish(nodes=everyone)
    rig.rounds(6)
    assert flows(rig)
