"""A continuous cascade as its users and operators see it."""

import contextlib
import errno
import random
from dataclasses import replace

import pytest

import reference
from sphinxnet.binding.node import NodeError
from sphinxnet.model.directory import Role
from sphinxnet.model.plan import Member, Plan, periods
from support.periods import COUNT, FRESH, NODES, is_note
from support.rig import flip

TIME_FACT, DELIVERED_FACT = 0x85, 0x84


def ids(rig, *names):
    return {rig.directory.find(name).id for name in names}


def gets_through(rig, within, sender="client-1"):
    results = rig.send(sender=sender)
    rig.periods(within)
    return bool(results) and results[0].acknowledged


@pytest.mark.parametrize(
    ("nodes", "network"),
    [
        (NODES | {"clients": 1}, {}),
        (NODES | {"mixes": 5, "servers": 3}, {"max_mixes": 4}),
        (NODES, {"suite": "p256", "profile": "compact"}),
        ({"mesh": 2}, {}),
        ({"mesh": 5}, {"max_mixes": 3}),
    ],
)
def test_every_client_reaches_every_server_in_one_period(cascade, nodes, network):
    rig = cascade(nodes, **network).up()
    for server in rig.directory.having(Role.SERVER):
        node = rig[server.name]
        node.engine.receive(lambda id_, data, e=node.engine: e.reply(id_, data.upper()) or True)
        clients = [client.name for client in rig.directory.having(Role.CLIENT)]
        results = [rig.send(name.encode(), name, server.name) for name in clients]
        rig.periods(1)
        assert [result.answer for (result,) in results] == [n.upper().encode() for n in clients]
    assert not any(set(node.drops) - {"held_back", "clock_busy"} for node in rig.nodes.values())


def test_further_mixes_are_spares(cascade):
    rig = cascade(NODES | {"mixes": 3}).up()
    rig.power_off("mix-3")
    assert gets_through(rig, 1)
    assert not rig.packets(destination="mix-3")


def test_the_datagrams_of_a_period_are_those_of_the_specification(cascade):
    rig = cascade()
    start_ms = rig.unix_ms
    rig.boot_all()
    rig.run(0.25)
    rig.boot("client-2")
    rig.periods(4)
    first = start_ms // rig.params.period_ms

    def note(kind, to, period, value):
        head = bytes([6, kind]) + rig.directory.find(to).id.to_bytes(2) + period.to_bytes(4)
        return head + value.to_bytes(5) + bytes(4)

    def fresh(unix_ms):
        return unix_ms // 10 * 2 + 1

    done = (first + 2) * rig.params.period_ms // 10 * 2
    marks = [d.data[-5:] for d in rig.wire if rig.is_upload(d) and d.source == "client-1"]
    marks = [int.from_bytes(mark) ^ rig.directory.routes.serial << 32 for mark in marks]
    assert marks == [fresh(start_ms), fresh(start_ms + 250), done]
    told = next(d.data for d in rig.wire if is_note(d, FRESH) and d.destination == "client-1")
    assert told == note(FRESH, "client-1", first + 1, fresh(start_ms + 250))
    counted = next(d.data for d in rig.wire if is_note(d, COUNT))
    assert counted == note(COUNT, "mix-2", first + 2, 4)
    assert b"\x01" + counted[1:] in [d.data for d in rig.wire if d.source == "mix-2"]


def test_a_group_can_send_within_three_periods_of_its_last_start(cascade):
    rig = cascade()
    for entry in rig.directory.nodes:
        rig.run(7)
        rig.boot(entry.name, unused=False, with_time=bool(entry.roles & Role.CLOCK))
    rig.run(3)
    rig.boot("client-3", with_time=False)
    rig.run(3 * rig.params.epoch_s)
    assert all(rig[f"client-{n}"].engine.status().last_passed for n in range(1, 5))


def test_the_tick_comes_once_a_period_and_what_it_sends_leaves_at_once(cascade):
    rig, ticks = cascade().up(), []
    client, first = rig["client-1"].engine, rig.period + 1
    client.on_round(lambda start: (ticks.append(start), rig.send(b"%d" % start)))
    rig.periods(3)
    starts = [(first + n) * rig.params.epoch_s for n in range(3)]
    assert ticks == starts
    assert rig.seen_by("server-1") == {first + n: [b"%d" % s] for n, s in enumerate(starts)}


def test_a_client_keeps_its_latest_eight_and_tells_each_loss(cascade):
    rig = cascade().up()
    rig.cut_off("client-2")
    results = [rig.send(b"old %d" % n) for n in range(8)]
    with pytest.raises(NodeError) as refusal:
        rig.send()
    assert refusal.value.errno == errno.ENOBUFS
    rig.periods(1)
    results += [rig.send(b"new %d" % n) for n in range(5)]
    rig.mend()
    rig.periods(9)
    assert [result.acknowledged for (result,) in results] == [False] * 5 + [True] * 8
    assert rig["server-1"].received == ["old 5", "old 6", "old 7", *(f"new {n}" for n in range(5))]


def test_a_message_that_is_pushed_out_while_it_is_built_still_leaves(cascade):
    rig = cascade(agreement_ms=20).up()
    results = [rig.send(b"%d" % n) for n in range(8)]
    client = rig["client-1"]
    while client.engine.status().held == 0:
        rig.run(0.001)
    rig.send(b"ninth")
    rig.periods(1)
    assert not results[0][0].acknowledged
    assert rig["server-1"].received == ["0"]


def test_a_message_lives_for_tries_periods(cascade):
    rig = cascade(tries=3).up()
    rig.power_off("client-2")
    results = rig.send()
    rig.periods(3)
    assert not results
    rig.run(0.01)
    assert not results[0].acknowledged


def test_an_absence_is_told_at_the_first_mix_and_at_the_group(cascade):
    rig = cascade(NODES | {"clients": 6}, group=3).up()
    assert rig["client-1"].said("its group gets through") == [""]
    assert "sphinx: state: running\n" in rig["client-1"].ask("sphinx status") + "\n"
    passed = rig["client-1"].engine.status().last_passed
    rig.cut_off("client-2")
    rig.periods(3)

    first = rig["mix-1"].engine.periods()
    held, other = (rig[name].engine.status() for name in ("client-1", "client-4"))
    assert first.absent == dict.fromkeys(ids(rig, "client-2"), 3)
    assert first.held == ids(rig, "client-1", "client-2", "client-3")
    assert (held.held_back, held.last_passed) == (True, passed)
    assert (other.held_back, other.last_passed) == (False, rig.period * rig.params.epoch_s)
    absence = f"group 1: held back by client-2, absent for {3 * rig.params.epoch_s} s"
    assert absence in rig["mix-1"].ask("sphinx status")
    assert "but held back" in rig["client-1"].ask("sphinx status")
    assert len(rig["client-1"].said("held back")) == 1

    rig.mend()
    assert gets_through(rig, 1)
    assert len(rig["client-1"].said("its group gets through")) == 2
    assert not rig["mix-1"].engine.periods().held


def test_a_paused_server_is_named_and_its_messages_wait(cascade):
    rig = cascade(NODES | {"servers": 2}).up()
    rig.cut_off("server-2")
    waiting, other = rig.send(recipient="server-2"), rig.send()
    rig.periods(2)
    for name in ("client-1", "mix-1", "mix-2"):
        assert rig[name].engine.periods().paused == ids(rig, "server-2")
    assert "paused: server-2" in rig["mix-2"].ask("sphinx status")
    assert other[0].acknowledged
    rig.mend()
    rig.periods(4)
    assert waiting[0].acknowledged
    assert not rig["mix-1"].engine.periods().paused


def test_a_reply_waits_for_a_client_in_a_long_fade(cascade):
    rig = cascade().up()
    results = rig.send()
    rig.run(3 * rig.params.phase_ms / 1000)
    rig.cut_off("client-1")
    rig.periods(6)
    rig.mend()
    rig.periods(1)
    assert results[0].acknowledged
    assert list(rig.seen_by("server-1").values()) == [[b"hello"]]


@pytest.mark.parametrize("name", ["mix-1", "mix-2", "server-1"])
def test_a_hop_that_reboots_without_the_time_delays_messages_and_loses_none(cascade, name):
    rig = cascade().up()
    results = [rig.send(b"%d" % n) for n in range(3)]
    rig.run(rig.params.phase_ms / 1000 + 0.02)
    rig.boot(name, unused=False, with_time=False)
    rig.periods(6)
    assert [result.acknowledged for (result,) in results] == [True] * 3
    assert rig["server-1"].received == ["0", "1", "2"]


def test_a_server_that_keeps_only_its_ids_delivers_nothing_twice_after_a_reboot(cascade):
    rig = cascade().up()
    results = rig.send()
    rig.run(3 * rig.params.phase_ms / 1000)
    assert rig["server-1"].received == ["hello"]
    server = rig.reboot("server-1", keeping=DELIVERED_FACT)
    rig.periods(3)
    assert results[0].acknowledged
    assert (server.received, server.stats["copies"]) == ([], 1)


def test_after_a_power_cut_the_clock_goes_on_from_a_later_time(cascade):
    rig = cascade().up()
    rig.run(900)
    told_s = rig.unix_ms // 1000
    for name in list(rig.nodes):
        rig.reboot(name, keeping=TIME_FACT)
    rig.run(40 + 3 * rig.params.epoch_s)
    assert gets_through(rig, 3)
    time_s = int(rig["client-1"].ask("sphinx time").split()[-1])
    assert told_s + 600 <= time_s <= rig.unix_ms // 1000 + 1200


def test_a_clock_that_has_never_had_the_time_makes_none_up(cascade):
    rig = cascade().boot_all(with_time=False)
    rig.run(120)
    assert all("waiting for the time" in node.ask("sphinx status") for node in rig.nodes.values())


@pytest.mark.parametrize("step_s", [-3600, 1, 3600])
def test_all_follow_a_step_of_the_first_clock(cascade, step_s):
    rig = cascade(NODES | {"clocks": 2}).up()
    rig["clock-1"].engine.set_time(rig.unix_ms + 1000 * step_s)
    rig.run(900)
    times = {node.ask("sphinx time") for node in rig.nodes.values()}
    assert times == {rig["clock-1"].ask("sphinx time")}
    assert gets_through(rig, 3)


def test_only_its_own_phase_and_members_get_a_receipt(cascade):
    rig = cascade().up()
    path = ["mix-1", "mix-2", "server-1", "mix-2", "mix-1"]

    def is_taken(name, source, mark=b""):
        rig.wire.clear()
        rig.inject(name, rig.outsider.create(path, epoch=rig.period)[0] + mark, source)
        return bool(rig.wire)

    assert not is_taken("mix-1", "client-1", bytes(5))
    rig.run(0.002)
    assert not is_taken("mix-1", "client-1")
    assert not is_taken("mix-1", "server-1", bytes(5))
    assert not is_taken("mix-2", "client-1", bytes(5))
    assert is_taken("mix-1", "client-1", bytes(5))
    assert not is_taken("mix-1", "client-1", bytes(5))
    assert rig["mix-1"].drops["second_upload"] == 1


def test_a_packet_cannot_leave_the_cascade(cascade):
    rig = cascade(group=1, min_batch=1).up()
    rig.power_off("client-1")
    rig.run(0.002)
    payload = rig.outsider.message(b"shortcut", reference.MESSAGE)
    packet, _ = rig.outsider.create(["mix-1", "server-1", "mix-1"], payload, epoch=rig.period)
    rig.inject("mix-1", packet + bytes(5), "client-1")
    assert gets_through(rig, 2, "client-2")
    assert rig["mix-1"].drops["unknown_hop"] == 1
    assert rig["server-1"].received == ["hello"]


@pytest.mark.parametrize("name", ["mix-2", "server-1"])
def test_a_hop_with_too_little_room_says_so(cascade, name):
    rig = cascade()
    with pytest.raises(NodeError, match="CONFIG_SPHINX_CLIENTS_MAX"):
        rig.boot(name, clients=3)
    rig.boot("client-1", clients=3)
    assert rig.boot(name, clients=4).engine.running


def test_a_client_is_removed_over_the_air_and_the_period_follows(cascade):
    rig = cascade(NODES | {"clients": 5}, refresh_s=20).up()
    rig.power_off("client-5")
    nodes = [node for node in rig.directory.nodes if node.name != "client-5"]
    params = periods.timed(rig.params, list(map(Member.of, nodes)))
    assert params.epoch_s < rig.params.epoch_s
    keyring = rig.keyring.revise(rig.unix_ms / 1000, nodes=nodes, params=params)
    rig["mix-1"].engine.load(keyring.signed)

    assert gets_through(rig, 2)
    rig.run(keyring.directory.routes.start - rig.unix_ms / 1000 - 1)
    results = rig.send()
    rig.run(4 * params.epoch_s)
    assert results[0].acknowledged
    assert f"period {params.epoch_s} s" in rig["client-1"].ask("sphinx status")


def test_free_routes_become_a_cascade_over_the_air(make):
    nodes = NODES | {"clocks": 1}
    rig = make(nodes, routing="free", refresh_s=20).boot_all()
    params = Plan.parse({"nodes": nodes, "network": {"routing": "cascade"}}).params
    grouped = [replace(n, group=int(n.roles == Role.CLIENT)) for n in rig.directory.nodes]
    keyring = rig.keyring.revise(rig.unix_ms / 1000, nodes=grouped, params=params)
    rig["clock-1"].engine.load(keyring.signed)
    rig.run(70 + 3 * params.epoch_s)
    results = rig.send()
    rig.run(2 * params.epoch_s)
    assert results[0].acknowledged
    assert "a cascade of 2 mixes" in rig["mix-1"].ask("sphinx status")


def test_long_messages_outlast_failed_periods_and_short_messages(cascade):
    rig = cascade(NODES | {"clients": 2}, message_size=2048).up()
    server, long = rig["server-1"].engine, [bytes([n]) * 1100 for n in (65, 66)]
    server.receive(lambda id_, data: server.reply(id_, data[:300]) or True)
    results = [rig.send(data) for data in long]
    for _ in range(6):
        results.append(rig.send(b"short"))
        rig.cut_off("client-2")
        rig.periods(2)
        rig.mend()
        rig.periods(6)
    assert [r.answer for (r,) in results] == [data[:300] for data in long] + [b"short"] * 6


@pytest.mark.parametrize("nodes", [NODES | {"clients": 2, "servers": 2}, {"mesh": 3}])
def test_it_recovers_from_damaged_repeated_and_misdirected_datagrams(cascade, nodes):
    rig, source = cascade(nodes, group=2).up(), random.Random(1)
    names, server = list(rig.nodes), rig.directory.having(Role.SERVER)[0].name

    def garble(datagram):
        if source.random() < 0.3:
            data = source.choice(rig.wire).data
            at = source.randrange(8 * len(data) - 40, 8 * len(data)) if len(data) > 200 else None
            data = flip(data, at or source.randrange(8 * len(data)))
            ends = source.choice([(datagram.destination, datagram.source), source.sample(names, 2)])
            rig.later(source.randrange(3000), lambda: rig.inject(ends[0], data, ends[1]))
        if source.random() < 0.03:
            return flip(datagram.data, source.randrange(8 * len(datagram.data)))
        return datagram.data

    rig.tamper, results = garble, []
    for number in range(40):
        results.append(rig.send(b"%d" % number, names[0], server))
        rig.periods(1)
    rig.mend()
    rig.periods(12)
    last = rig.send(b"last", names[0], server)
    rig.periods(1)
    assert last[0].acknowledged
    assert all(len(result) == 1 for result in results)
    assert len(set(rig[server].received)) == len(rig[server].received)


def test_a_change_of_routes_loses_no_message_of_a_member_that_still_lacks_its_reply(cascade):
    rig = cascade().up()
    start = (rig.period + 2) * rig.params.epoch_s - 1
    signed = rig.keyring.revise(rig.unix_ms / 1000, start=start).signed
    for node in rig.nodes.values():
        node.engine.load(signed)
    results = [rig.send(b"%d" % n) for n in range(3)]
    rig.tamper = lambda d: None if d.destination == "client-1" and rig.is_packet(d) else d.data
    rig.periods(1)
    rig.mend()
    rig.periods(4)
    assert [result.acknowledged for (result,) in results] == [True] * 3


@pytest.mark.parametrize("ahead", [1, 10**9], ids=["done", "fresh"])
def test_a_damaged_fresh_note_does_not_stop_a_group_for_good(cascade, ahead):
    rig = cascade().up()
    rig.boot("client-2")

    def damage(d):
        if not (is_note(d, FRESH) and d.destination == "client-1"):
            return d.data
        mark = int.from_bytes(d.data[8:13]) + 10**9 + ahead
        return d.data[:8] + mark.to_bytes(5) + d.data[13:]

    rig.tamper = damage
    rig.periods(1)
    rig.mend()
    assert gets_through(rig, 3)


def test_messages_that_are_sent_again_when_they_are_pushed_out_come_to_an_end(cascade):
    rig, told = cascade().up(), []
    client, (server,) = rig["client-1"].engine, ids(rig, "server-1")

    def again(result):
        told.append(result.acknowledged)
        if not result.acknowledged and len(told) < 100:
            with contextlib.suppress(NodeError):
                client.send(server, b"again", again)

    for _ in range(9):
        client.send(server, b"first", again)
        rig.run(0)
    rig.periods(8)
    assert told == [False] + [True] * 8
