"""What the first mix lets through when gateways and members are dishonest or absent."""

from dataclasses import replace

import pytest

from reference.rounds.datagrams import ASKS_FRESH
from reference.rounds.tickets import Mark, done, fresh
from sphinxnet.binding import CDirectory
from sphinxnet.model.suites import X25519
from support.batches import build, entry_of, flipped, last, rewrite, sent, submit, vouch


def passed_on(rig):
    """Runs through the mixing of the current round."""
    start = rig.round
    rig.rounds(1, 205)
    request = last(rig, "mix-1", "mix-2")
    assert request.round == start
    return len(request.entries)


def counters(rig):
    return rig["mix-1"].wired.counters()


@pytest.fixture
def mixed(ready):
    def mixed(*arguments, **options):
        rig = ready(*arguments, **options)
        rig.rounds(0, 205)
        return rig

    return mixed


@pytest.mark.parametrize(("opens", "passes"), [(False, 0), (True, 4)])
def test_a_members_packet_that_does_not_open_does_not_count(mixed, opens, passes):
    rig = mixed(min_batch=4)
    small = counters(rig)["rounds_too_small"]

    def collude(batch):
        own, layers = build(rig.directory, batch.round, "client-4")
        built = own if opens else bytes(32) + own[32:], layers
        entry = entry_of(
            rig.directory, "client-4", submit(rig.keyring, batch.round, "client-4", built)
        )
        return batch.having([*batch.entries[:3], entry])

    rewrite(rig, "gateway-1", "mix-1", collude)
    assert passed_on(rig) == passes
    assert counters(rig)["rounds_too_small"] - small == (not opens)
    assert rig["mix-1"].drops.get("bad_alpha", 0) == (not opens)


def test_a_member_counts_once(mixed):
    rig = mixed(min_batch=2)

    def multiply(batch):
        return batch.having(
            vouch(rig.keyring, batch.round, "client-1", b"%d" % n) for n in range(4)
        )

    rewrite(rig, "gateway-1", "mix-1", multiply)
    assert passed_on(rig) == 0
    assert rig["mix-1"].drops["replay"] == 3


def test_an_upload_of_an_earlier_round_is_no_ones(mixed):
    rig = mixed()
    old = last(rig, "gateway-1", "mix-1").entries
    rewrite(rig, "gateway-1", "mix-1", lambda batch: batch.having([*old[:3], batch.entries[3]]))
    assert passed_on(rig) == 1
    assert counters(rig)["drop_member_mac"] == 3


def test_a_forged_entry_does_not_shut_the_real_one_out(mixed):
    rig = mixed()

    def forge(batch):
        return batch.having([flipped(batch.entries[0], 5), *batch.entries[:3]])

    rewrite(rig, "gateway-1", "mix-1", forge)
    assert passed_on(rig) == 3


def test_a_packet_that_two_gateways_hand_in_passes_once(mixed):
    rig = mixed(gateways=2)

    def overhear(batch):
        return batch.having(last(rig, "gateway-1", "mix-1").entries + batch.entries)

    rewrite(rig, "gateway-2", "mix-1", overhear)
    assert passed_on(rig) == 4
    assert rig["mix-1"].drops == {"replay": 2}
    assert len(last(rig, "mix-1", "gateway-2").entries) == 4


def test_a_late_gateway_costs_only_its_own_members_the_round(ready):
    rig = ready(gateways=2)
    results = [rig.send(sender=name) for name in ("client-1", "client-4")]
    rig.rounds(1, 500)
    late = counters(rig)["gateways_late"]
    rewrite(rig, "gateway-2", "mix-1", lambda _: None)
    rig.rounds(1, 39)
    assert last(rig, "mix-1", "mix-2").round < rig.round - 60
    rig.rounds(0, 41)
    assert len(last(rig, "mix-1", "mix-2").entries) == 2
    withheld = last(rig, "gateway-2", "mix-1").encode()
    gateway = rig["gateway-2"].entry.id
    assert rig.hand("mix-1", gateway, withheld, is_request=True) == "it has closed that round"
    assert counters(rig)["gateways_late"] == late + 1
    rig.rounds(1, 2)
    assert [result.acknowledged for (result,) in results] == [True, False]


def test_each_gateway_gets_its_own_members_answers(ready):
    rig = ready(clients=7, gateways=3)
    server = rig["server-1"].engine
    server.receive(lambda message_id, data: server.reply(message_id, data.upper()) or True)
    results = {node.name: rig.send(node.name.encode(), node.name) for node in rig.sensors}
    rig.rounds(3)
    assert {name: result.answer for name, (result,) in results.items()} == {
        name: name.upper().encode() for name in results
    }
    assert len({message.round for message in sent(rig, "mix-1", "mix-2")}) == len(
        sent(rig, "mix-1", "mix-2")
    )


@pytest.mark.parametrize(("group", "passes"), [(1, 5), (3, 3)])
def test_an_absent_member_silences_its_group_and_is_named(mixed, group, passes):
    rig = mixed(clients=6, group=group)
    passed_on(rig)
    assert "held back" not in rig["mix-1"].ask("sphinx status")
    rig.power_off("client-5")
    assert [passed_on(rig), passed_on(rig)] == [passes] * 2

    status = rig["mix-1"].ask("sphinx status").splitlines()
    assert f"sphinx: batch: 5 packets in and {passes} out in round {rig.round - 60}" in status
    named = [line for line in status if "held back" in line]
    assert named == ["sphinx: group 2: held back by client-5, absent for 120 s"][: group > 1]

    rig.boot("client-5")
    rig.rounds(3, 300)
    assert passed_on(rig) == 6
    assert "held back" not in rig["mix-1"].ask("sphinx status")


def test_a_new_member_holds_its_group_back_until_it_comes(mixed):
    rig = mixed(clients=4, group=2)
    model = rig.directory.find("client-1")
    newcomer = replace(model, id=99, name="new", public_key=X25519.public_key(b"n" * 32))
    later = rig.keyring.revise(rig.round, nodes=[*rig.directory.nodes, newcomer])
    rig["mix-1"].engine.set_directory(CDirectory(rig.binding.ffi, later.directory))
    assert passed_on(rig) == 2
    assert "held back by new, not seen since this mix started" in rig["mix-1"].ask("sphinx status")


def test_min_batch_counts_what_the_groups_leave(mixed):
    rig = mixed(clients=6, group=3, min_batch=4)
    rig.power_off("client-5")
    assert passed_on(rig) == 0


@pytest.mark.parametrize("carrier", ["client-1", "client-3"])
def test_a_member_cannot_carry_anothers_packet(ready, carrier):
    """Even with right check values for it, as if the mixes after the first were its friends."""
    rig = ready()

    def adopt(batch):
        built = build(rig.directory, batch.round, "client-1", b"secret")
        submission = submit(rig.keyring, batch.round, carrier, built)
        return batch.having([entry_of(rig.directory, carrier, submission)])

    rig.rounds(0, 205)
    rewrite(rig, "gateway-1", "mix-1", adopt)
    assert passed_on(rig) == 1
    assert rig["server-1"].received == ["secret"] * (carrier == "client-1")


@pytest.mark.parametrize("is_whole", [False, True])
def test_only_a_group_that_is_not_whole_gets_the_fresh_mark_that_is_asked_for(mixed, is_whole):
    rig = mixed(group=4)
    start = rig.round

    def ask(batch):
        row = batch.entries[0][:2] + bytes([ASKS_FRESH])
        return replace(batch, rows=(row,), entries=batch.entries[not is_whole :])

    rewrite(rig, "gateway-1", "mix-1", ask)
    passed_on(rig)
    marks = {Mark.parse(row[2:]) for row in last(rig, "mix-1", "gateway-1").rows}
    assert marks == {done(start) if is_whole else fresh(start + 120)}
