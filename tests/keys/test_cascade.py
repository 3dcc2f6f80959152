"""What keygen and `directory` do for a continuous cascade."""

import pytest

from sphinxnet.model.directory import Role

CASCADE = 'routing = "cascade"\n'


def nodes(clients, mixes=2):
    return f"[nodes]\nclients = {clients}\nmixes = {mixes}\nservers = 1\n"


def clocks(operator):
    return [node.name for node in operator.folder.directory().having(Role.CLOCK)]


@pytest.mark.parametrize(
    ("clients", "said"),
    [
        (2, ["Every 11 s", "after about 10 s", "one of: samr21-xpro, iotlab-m3, nrf52840dk"]),
        (60, ["Every 98 s", "one of: iotlab-m3, nrf52840dk"]),
        (62, ["No board runs this", "PKI_NODES_MAX=65"]),
    ],
)
def test_keygen_names_the_period_the_latency_and_the_boards(operator, clients, said):
    output = operator.keygen(nodes=nodes(clients), network=CASCADE)
    assert [words for words in said if words not in output] == []
    assert clocks(operator) == ["mix-1"]


def test_linux_nodes_get_a_short_period(operator):
    assert "Every 3 s" in operator.keygen("--base-port", 7000, nodes=nodes(2), network=CASCADE)


@pytest.mark.parametrize(("setting", "follows"), [("", True), ("phase_ms = 9000", False)])
def test_the_period_follows_many_more_clients_and_not_one(operator, setting, follows):
    operator.keygen(nodes=nodes(10), network=CASCADE + setting)
    first = operator.folder.directory()
    operator("add", "extra", "--roles", "client")
    assert operator.folder.directory().routes_hash == first.routes_hash
    operator("add", "--zone", "hall", "--count", 10)
    assert (operator.folder.directory().params.epoch_s > first.params.epoch_s) == follows


def test_a_spare_takes_over_as_the_clock(operator):
    operator.keygen(nodes=nodes(2, mixes=3), network=CASCADE)
    operator("remove", "mix-1")
    assert clocks(operator) == ["mix-2"]


def test_the_routing_of_a_stored_network_changes_only_when_asked(operator):
    operator.keygen(nodes=nodes(3))
    operator("set", "tries=5")
    assert not operator.folder.directory().params.cascade
    operator("set", "routing=cascade")
    directory = operator.folder.directory()
    assert (directory.params.epoch_s, directory.params.tries, clocks(operator)) == (
        13,
        5,
        ["mix-1"],
    )
    assert {client.group for client in directory.having(Role.CLIENT)} == {1}
    operator("set", "delay_ms=5", fails="delay_ms cannot be set")
    operator("set", "routing=free")
    assert not operator.folder.directory().params.cascade
