"""Getting the time from a clock."""

import pytest

import reference
from sphinxnet.model.errors import SphinxnetError
from support.rig import flip

NODES = {"clients": 1, "mixes": 4, "servers": 1, "clocks": 1}


@pytest.fixture
def rig(make):
    return make(NODES)


def time_s(node):
    answer = node.ask("sphinx time")
    return None if "error" in answer else int(answer.split()[-1])


def request_of(rig, name):
    rig.wire.clear()
    while not rig.wire:
        rig.run(0.1)
    (request,) = rig.wire
    assert (request.source, request.destination) == (name, "clock-1")
    return request.data


def answer(rig, request, unix_ms, signer="clock-1"):
    find = rig.keyring.directory.find
    asker = find(rig.outsider.name(int.from_bytes(request[1:3])))
    key, clock_id = rig.keyring.keys[signer], find("clock-1").id
    return reference.time_answer(
        rig.outsider.net, key, asker.public_key, asker.id, clock_id, request[3:19], unix_ms
    )


def test_a_network_comes_up_by_itself_after_a_power_cut(rig):
    for entry in rig.keyring.directory.nodes:
        if entry.name != "clock-1":
            rig.boot(entry.name, unused=False, with_time=False)
    rig.run(20)
    assert "waiting for the time" in rig["mix-1"].ask("sphinx status")
    rig.boot("clock-1")
    rig.run(120)
    assert {time_s(node) for node in rig.nodes.values()} == {rig.unix_ms // 1000}
    results = rig.send()
    rig.run(12)
    assert results[0].acknowledged


def test_a_node_without_time_neither_sends_nor_mixes(rig):
    mix = rig.boot("mix-1", with_time=False)
    rig.boot("client-1", with_time=False)
    with pytest.raises(SphinxnetError, match="no time"):
        rig.send()
    rig.inject("mix-1", rig.outsider.create(["mix-1"])[0])
    assert (rig.wire, mix.drops) == ([], {"no_time": 1})


def test_the_clock_answers_as_the_reference_does(rig):
    rig.boot("clock-1")
    request = reference.time_request(2, bytes(range(16)))
    rig.inject("clock-1", request, "mix-1")
    rig.run(0)
    assert [(d.destination, d.data) for d in rig.wire] == [
        ("mix-1", answer(rig, request, rig.unix_ms))
    ]


def test_forged_answers_are_refused_and_leave_the_request_open(rig):
    mix = rig.boot("mix-1", with_time=False)
    stale = answer(rig, request_of(rig, "mix-1"), rig.unix_ms)
    request = request_of(rig, "mix-1")
    good = answer(rig, request, rig.unix_ms)
    forgeries = [stale, answer(rig, request, rig.unix_ms, signer="mix-2")]
    forgeries += [flip(good, bit) for bit in range(8, 8 * len(good))]
    for forgery in forgeries:
        rig.inject("mix-1", forgery)
    assert (time_s(mix), mix.drops) == (None, {"bad_time": len(forgeries)})
    rig.inject("mix-1", good)
    rig.inject("mix-1", good)
    assert time_s(mix) == rig.unix_ms // 1000
    assert mix.stats["times_learnt"] == 1


def test_a_slow_answer_is_refused(rig):
    mix = rig.boot("mix-1", with_time=False)
    late = answer(rig, request_of(rig, "mix-1"), rig.unix_ms)
    rig.now += rig.params.skew_s * 1000 // 4 + 1
    rig.inject("mix-1", late)
    assert (time_s(mix), mix.drops) == (None, {"slow_time": 1})


@pytest.mark.parametrize("error_s", [-11, 11, 10**9])
def test_a_correction_above_the_skew_is_refused(rig, error_s):
    mix = rig.boot("mix-1")
    request = request_of(rig, "mix-1")
    rig.inject("mix-1", answer(rig, request, rig.unix_ms + 1000 * error_s))
    assert (time_s(mix), mix.drops) == (rig.unix_ms // 1000, {"time_step": 1})


@pytest.mark.parametrize("unix_ms", [1000 << 32, 2**64 - 600])
def test_a_first_time_that_would_wrap_is_refused(rig, unix_ms):
    mix = rig.boot("mix-1", with_time=False)
    rig.inject("mix-1", answer(rig, request_of(rig, "mix-1"), unix_ms))
    assert (time_s(mix), mix.drops) == (None, {"time_step": 1})
    rig.inject("mix-1", answer(rig, request_of(rig, "mix-1"), rig.unix_ms))
    assert time_s(mix) == rig.unix_ms // 1000


def test_a_network_whose_time_starts_at_zero_needs_no_retry(rig):
    for entry in rig.keyring.directory.nodes:
        rig.boot(entry.name, offset_ms=-rig.unix_ms)
    results = rig.send()
    rig.run(12)
    assert results[0].acknowledged
    assert rig["client-1"].stats["retransmitted"] == 0


def test_time_stands_still_rather_than_go_back(rig):
    rig.boot("clock-1")
    mix = rig.boot("mix-1", offset_ms=8000)
    readings = []
    for _ in range(15):
        readings.append(time_s(mix))
        rig.run(1)
    assert readings == sorted(readings)
    assert time_s(mix) == rig.unix_ms // 1000


def test_a_node_keeps_asking_now_and_then(rig):
    rig.boot("clock-1")
    mix = rig.boot("mix-1")
    rig.run(10_000)
    assert 5 <= mix.stats["times_learnt"] <= 11


def test_a_clock_limits_its_answers(rig):
    clock = rig.boot("clock-1")
    before = rig.agreements
    for n in range(1000):
        rig.inject("clock-1", reference.time_request(2, n.to_bytes(16)), "mix-1")
        rig.run(0.002)
    assert len(rig.wire) == rig.agreements - before == 10
    assert clock.drops == {"clock_busy": 990}


@pytest.mark.parametrize("asker", [0, 7, 8, 65535])
def test_a_stranger_gets_no_answer(rig, asker):
    clock = rig.boot("clock-1")
    rig.inject("clock-1", reference.time_request(asker, bytes(16)))
    rig.run(1)
    assert (rig.wire, clock.drops) == ([], {"unknown_asker": 1})


@pytest.mark.parametrize("off_s", [-130, 11, 72 * 3600, -(10**8)])
@pytest.mark.parametrize("when", ["at the start", "while running"])
def test_a_node_whose_time_is_far_off_recovers(make, off_s, when):
    rig = make({"clients": 1, "mixes": 2, "servers": 1, "clocks": 1}).boot_all()
    for name in ("client-1", "mix-1"):
        if when == "at the start":
            rig.boot(name, offset_ms=1000 * off_s)
        else:
            rig.run(20)
            rig[name].engine.set_time(rig.unix_ms + 1000 * off_s)
    rig.run(20)
    for name in ("client-1", "mix-1"):
        assert rig[name].ask("sphinx time") == f"sphinx: time: {rig.unix_ms // 1000}"
    results = rig.send()
    rig.run(15)
    assert results[0].acknowledged and rig["client-1"].stats["retransmitted"] == 0


def test_one_wrong_clock_among_several_moves_nobody(make):
    rig = make({"clients": 1, "mixes": 2, "servers": 1, "clocks": 2}).boot_all()
    rig.boot("clock-2", offset_ms=500_000)
    for _ in range(100):
        rig.run(200)
        assert rig["client-1"].ask("sphinx time") == f"sphinx: time: {rig.unix_ms // 1000}"
    assert rig["client-1"].drops["time_step"] > 2
