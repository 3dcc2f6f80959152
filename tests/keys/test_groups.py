"""Groups and zones, in plans and under `sphinxnet directory`."""

from collections import Counter, defaultdict

import pytest

from sphinxnet.model.directory import Role

ROUNDS = "round_s = 60\nkey_period_s = 86400\n"
KINDS = pytest.mark.parametrize("kind", [ROUNDS, ""], ids=["rounds", "continuous"])


def plan(clients=0, **zones):
    tables = "".join(f'[[zones]]\nname = "{name}"\nsensors = {n}\n' for name, n in zones.items())
    return f"[nodes]\nclients = {clients}\nmixes = 2\nservers = 1\n{tables}"


def groups(net):
    members = defaultdict(list)
    for node in net.folder.directory().having(Role.CLIENT):
        members[node.group].append(node.name)
    return dict(members)


def sizes(net):
    """Each group's zone and size. A group with two zones would count twice."""
    counts = Counter((n.zone, n.group) for n in net.folder.directory().having(Role.CLIENT))
    return sorted((zone, size) for (zone, _), size in counts.items())


@KINDS
def test_groups_are_formed_at_random_within_zones(operator, kind):
    operator.keygen(nodes=plan(10, roof=25, yard=19), network=kind + "group = 10")
    first = groups(operator)
    operator.keygen("--force", nodes=plan(10, roof=25, yard=19), network=kind + "group = 10")

    assert sizes(operator) == [("", 10), ("roof", 12), ("roof", 13), ("yard", 19)]
    assert groups(operator) != first  # one draw in five million is the same
    assert operator.node("roof-25").zone == "roof"
    assert "zone" in operator("show")
    assert "verified" in operator("verify")


def test_a_listed_client_joins_a_zone_in_any_letter_case(operator):
    nodes = "".join(
        f'[[nodes]]\nname = "{name}"\nroles = ["{role}"]\n'
        for name, role in [("a", "mix"), ("b", "mix"), ("s", "server"), ("door", "client")]
    )
    nodes += 'zone = "ROOF"\n[[zones]]\nname = "roof"\nsensors = 2\n'
    operator.keygen(nodes=nodes, network="group = 10")

    assert sizes(operator) == [("roof", 3)]
    assert [node.id for node in operator.folder.directory().having(Role.CLIENT)] == [4, 5, 6]


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        (plan(roof=10, yard=4), "the zone yard has 4 clients, and a group needs 10"),
        (plan(2, roof=10), "2 clients have no zone"),
        (plan(roof=10, Roof=10), "two zones have the name Roof"),
        (plan(**{"a b": 10}), "a zone is a letter"),
        (plan(**{"z" * 18: 10_000}), "too long for a name"),
        (plan(client=10, roof=32_767), "at most 32767 nodes"),
        (plan(10, client=10), "client-1 and client-1 have the same name"),
    ],
)
def test_keygen_refuses(operator, nodes, cause):
    operator.keygen(nodes=nodes, network=ROUNDS + "group = 10", fails=cause)


@KINDS
def test_a_zone_grows(operator, kind):
    operator.keygen(nodes=plan(roof=10), network=kind + "group = 10")
    first = groups(operator)[1]

    assert "Warning" not in operator("add", "--zone", "ROOF", "--count", 21)
    assert "Warning" not in operator("add", "--zone", "yard", "--count", 10)
    assert sizes(operator) == [("roof", 10), ("roof", 10), ("roof", 11), ("yard", 10)]
    assert groups(operator)[1] == first
    assert "one of the 2 newcomers" in operator("add", "--zone", "yard", "--count", 2)
    assert "points to the newcomer" in operator("add", "door", "--group", 1)
    assert (operator.node("roof-31").zone, operator.node("door").zone) == ("roof", "roof")

    operator("add", "--zone", "hall", "--count", 9, fails="the zone hall has 9 clients")
    operator("add", "lone", "--roles", "client", fails="1 clients have no zone")
    operator("add", "m", "--roles", "mix", "--zone", "roof", fails="no client")
    operator("add", "x", "--count", 2, fails="either names or --count")


def test_no_change_leaves_two_zones_in_a_group(operator):
    operator.keygen(nodes=plan(roof=7, yard=3), network=ROUNDS + "group = 3")
    yard = operator.node("yard-1").group

    operator("regroup", "--merge", f"1,{yard}", fails="would have two zones")
    operator("regroup", "roof-1", "--into", yard, fails="would have two zones")
    operator("add", "x", "--zone", "roof", "--group", yard, fails="would have two zones")
    operator("set", "group=4", fails="the zone yard has 3 clients")
    told = operator("change", "roof-1", "--zone", "yard")
    for words in ("splits group", "The key of roof-1 changes", "Provision roof-1"):
        assert words in told
    assert operator.node("roof-1").group == yard
    operator("set", "group=4")
    assert sizes(operator) == [("roof", 6), ("yard", 4)]


def test_a_successor_takes_the_seat(operator):
    operator.keygen(nodes=plan(roof=20), network=ROUNDS + "group = 10")
    old = operator.node("roof-7")

    told = operator("replace", "roof-7", "spare")

    assert "Warning" not in told and f"group {old.group} is held back" in told
    assert (operator.node("spare").group, operator.node("spare").zone) == (old.group, "roof")


def test_a_small_network_is_one_group_and_grows_out_of_it(operator):
    operator.keygen(nodes=plan(2), network=ROUNDS + "group = 4")
    operator("add", "--count", 1)
    assert sizes(operator) == [("", 3)]

    assert "--split 1" not in operator("add", "--count", 4)
    assert sizes(operator) == [("", 7)], "the founders are too few for a group of their own"
    operator("regroup", "--split", 1, fails="two groups need 8")
    operator("add", "--count", 3)
    assert "--split 1" in operator("add", "--count", 3)
    assert "Warning" not in operator("regroup", "--split", 1)
    assert sizes(operator) == [("", 4), ("", 4), ("", 5)]


def test_groups_shrink_only_by_removal_and_all_unsafe_changes_warn(operator):
    operator.keygen(nodes=plan(9), network=ROUNDS + "group = 3")
    first = groups(operator)

    told = operator("remove", name := first[2].pop())
    assert "group 2 has only 2 members left" in told
    assert f"removing {name} gives its stream away" in told
    assert groups(operator) == first
    assert "Warning" not in operator("regroup", "--merge", "2,3")
    assert "splits group 2" in operator("regroup", first[2][0], "--into", 1)
    operator("regroup", first[1][0], "--into", 9, fails="group 9 would have 1 members, and needs 3")
    operator("add", "e", "--group", 9, fails="would have 1")
    operator("regroup", "--merge", "1,9", fails="there is no group 9")
    operator("regroup", "--afresh")
    assert "splits" not in operator("set", "group=5")
    assert sizes(operator) == [("", 8)]
    assert "splits group 1" in operator("set", "group=1")


def test_the_defaults_follow_the_network_and_leave_its_routes_alone(operator):
    assert "hides nothing" in operator.keygen(nodes=plan(1), network=ROUNDS)
    routes, batches = operator.folder.directory().routes, []

    for count in (1, 18, 20):
        operator("add", "--count", count)
        batches.append(operator.folder.directory().min_batch)

    assert batches == [2, 5, 10]
    assert operator.folder.directory().routes == routes
    told = operator("verify")
    assert "form 3 groups" in told and "among at least 10" in told and "Warning" not in told


def test_each_setting_that_gives_up_protection_says_so(operator):
    settings = "group = 1\nmin_batch = 1\nmessage_size = 500\n"
    costs = ("names its stream", "min_batch = 1 lets", "a long answer")

    told = operator.keygen(nodes=plan(20), network=ROUNDS + settings)

    for output in (told, operator("show"), operator("verify")):
        assert all(cost in output for cost in costs)
    assert "Warning" not in operator("rekey", "client-1")
    operator("set", "group=10", "min_batch=0", "message_size=128")
    assert "Warning" not in operator("verify")
    assert sizes(operator) == [("", 10), ("", 10)]
    assert "min_batch = 2 lets" in operator("set", "min_batch=2")
