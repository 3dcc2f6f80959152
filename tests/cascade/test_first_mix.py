"""What the first mix lets through when gateways and members are dishonest or absent."""

from dataclasses import replace

import pytest

from sphinxnet.binding import CDirectory
from sphinxnet.model.suites import X25519
from support.batches import build, flipped, last, rewrite, sent, vouch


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


@pytest.mark.parametrize(("has_their_keys", "passes"), [(False, 0), (True, 4)])
def test_forged_packets_do_not_count_towards_min_batch(mixed, has_their_keys, passes):
    rig = mixed(min_batch=4)

    def keep_one(batch):
        forged = []
        for place, entry in enumerate(batch.entries[1:], 2):
            name = f"client-{place}"
            packet, _ = build(rig.directory, batch.round, name, message_id=bytes([place]) * 7)
            vouched = vouch(rig.keyring, batch.round, name, packet)
            forged.append(vouched if has_their_keys else entry[:10] + packet)
        return batch.having([batch.entries[0], *forged])

    rewrite(rig, "gateway-1", "mix-1", keep_one)
    assert passed_on(rig) == passes
    assert counters(rig)["drop_member_mac"] == (0 if has_their_keys else 3)
    assert len(last(rig, "mix-1", "gateway-1").entries) == 4


@pytest.mark.parametrize(("opens", "passes"), [(False, 0), (True, 4)])
def test_a_members_packet_that_does_not_open_does_not_count(mixed, opens, passes):
    rig = mixed(min_batch=4)
    small = counters(rig)["rounds_too_small"]

    def collude(batch):
        packet = batch.entries[3][10:]
        own = vouch(rig.keyring, batch.round, "client-4", packet if opens else flipped(packet, -1))
        return batch.having([*batch.entries[:3], own])

    rewrite(rig, "gateway-1", "mix-1", collude)
    assert passed_on(rig) == passes
    assert counters(rig)["rounds_too_small"] - small == (not opens)
    assert rig["mix-1"].drops.get("bad_mac", 0) == (not opens)


def test_a_member_counts_once(mixed):
    rig = mixed(min_batch=2)

    def multiply(batch):
        packets = (build(rig.directory, batch.round, "client-1", bytes([n]))[0] for n in range(4))
        return batch.having(vouch(rig.keyring, batch.round, "client-1", p) for p in packets)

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
    rewrite(rig, "gateway-1", "mix-1", lambda b: b.having([flipped(b.entries[0], 5), *b.entries]))
    assert passed_on(rig) == 4


def test_a_gateway_cannot_hand_in_the_members_of_another(mixed):
    rig = mixed(gateways=2)
    overheard = "client-4"

    def steal(batch):
        packet, _ = build(rig.directory, batch.round, overheard, b"stolen")
        return batch.having([*batch.entries, vouch(rig.keyring, batch.round, overheard, packet)])

    rewrite(rig, "gateway-1", "mix-1", steal)
    assert passed_on(rig) == 4
    assert counters(rig)["drop_member_mac"] == 1
    assert not rig["server-1"].received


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
    rig.rounds(1)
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
    rig.rounds(2, 300)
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


def test_a_member_cannot_carry_anothers_packet_out_of_its_group(ready):
    rig = ready(clients=4, group=2)
    rig.send(b"secret", "client-1")
    rig.rounds(1, 205)

    def adopt(batch):
        adopted = vouch(rig.keyring, batch.round, "client-3", batch.entries[0][10:])
        return batch.having([adopted, batch.entries[3]])

    rewrite(rig, "gateway-1", "mix-1", adopt)
    assert passed_on(rig) == 0
    assert not rig["server-1"].received
