"""A year in an office of three operators, as `sphinxnet status` and a real Prometheus tell it.

With `-s`, each test prints the commands that each step took, and the rounds until all was quiet.
"""

import signal

import pytest

from support.operators import OWNERS, ROUND_S, Office

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

CASCADE = ("mix-a", "mix-b", "mix-c", "server-1")


async def found(office, *sensors):
    base_port = office.write_plan(sensors)
    office.step = "founding"
    for who in "alice", "bob", "carol":
        nodes = " ".join(f"--node {name}" for name in OWNERS if OWNERS[name] == who)
        await office.operate(f"key make {who} --plan net.toml --authority {who} {nodes}")
    operators = " ".join(f"--operator {who}/public.json" for who in ("alice", "bob", "carol"))
    await office.operate(
        f"keygen net.toml --out alice --threshold 2 --base-port {base_port} {operators}",
        "directory sign bob alice/proposal.cbor --yes",
        "directory accept alice",
        "directory accept bob alice/directory.cbor --yes",
        "directory accept carol alice/directory.cbor --yes",
    )
    for name in reversed(OWNERS):
        await office.start(name)
    for name in office.in_zone(""):
        await office.start(name)
    await office.watch()
    await office.calms_down()


async def change(office, proposal, *signers):
    signatures = (f"directory sign {who} alice/proposal.cbor --yes" for who in signers)
    await office.operate(f"directory {proposal}", *signatures, "directory accept alice")


async def lost(office, name):
    return sum((await office.report(name))["lost"].values())


async def dies(office, name, cause, alert, at):
    office.step = f"{name} is dead"
    await office.unplug(name)
    await office.names(cause, alert, at=at)
    if name in OWNERS:
        await office.fires(f"{name}: SphinxNodeDown")
        assert (await office.sphinxnet(f"status {OWNERS[name]} {name}"))[0] == 2
        await office.start(name)
        await office.calms_down()


@pytest.fixture
async def office(tmp_path):
    async with Office(tmp_path) as office:
        yield office
    for step, rounds in office.recoveries.items():
        print(f"{step}: {office.commands[step]} commands; quiet after {rounds} rounds")


async def test_the_office_is_walked_through_its_faults(office):
    await found(office, 67, 66, 67)
    assert (await office.report("server-1"))["hidden_among"]["message"] == 200

    office.step = "a battery is low"
    office.sensors["floor-2-7"]._linux.node.set_battery_low(True)
    low = "battery of floor-2-7 in floor-2 is low"
    await office.names(low, "SphinxBatteryLow", at=["mix-a"])

    gateway = await office.gateway_that_says(low)
    await dies(
        office,
        "floor-2-7",
        "floor-2-7 in floor-2 is absent",
        "SphinxMemberAbsent",
        ["mix-a", gateway],
    )
    held = await office.report("mix-a")
    assert held["hidden_among"]["message"] == 200 - held["groups"][0]["size"]
    await change(office, "replace alice floor-2-7", "bob")
    await office.start("floor-2-7")
    await office.calms_down()

    await dies(office, "gateway-1", "No batch comes from gateway-1", "SphinxNodeSilent", ["mix-a"])
    others = [name for name in OWNERS if name != "mix-b"]
    await dies(office, "mix-b", "mix-b does not answer", "SphinxRoundsMissed", others)

    office.step = "a renewal"
    await change(office, f"renew alice --start +{10 * ROUND_S}s", "bob", "carol")
    await office.changes_over()
    await office.calms_down()
    assert office.commands == {"founding": 8, "floor-2-7 is dead": 3, "a renewal": 4}


async def test_every_other_way_to_lose_data_is_named_too(office):
    await found(office, 10, 10, 10)

    office.step = "a floor is silent"
    for name in (floor := office.in_zone("floor-3")):
        await office.unplug(name)
    await office.names("All 10 sensors of floor-3", "SphinxZoneSilent", at=["mix-a"])
    for name in floor:
        await office.start(name)
    await office.calms_down()

    for name in "mix-a", "mix-c", "server-1":
        others = [other for other in ("gateway-2", *CASCADE) if other != name]
        await dies(office, name, name, "SphinxRoundsMissed", others)

    office.step = "batches reach the server too late"
    office.clocks["server-1"].shift(1)
    await office.names("server-1", "SphinxRoundsMissed", at=["server-1", "gateway-1"])
    assert "too late" in (await office.report("server-1"))["verdict"]
    office.clocks["server-1"].shift(0)
    await office.calms_down()

    office.step = "the server stands still"
    before = await lost(office, "mix-a"), await lost(office, "server-1")
    office.signal("server-1", signal.SIGSTOP)
    await office.names("server-1 does not answer", "SphinxRoundsMissed", at=["mix-a"])
    office.signal("server-1", signal.SIGCONT)
    await office.calms_down()
    assert await lost(office, "server-1") - before[1] >= await lost(office, "mix-a") - before[0] > 0

    office.step = "a directory is refused"
    file = office.folder("mix-b").directory_file
    file.write_bytes((good := file.read_bytes())[:-1])
    assert (await office.sphinxnet("reload bob mix-b"))[0] == 1
    await office.names("directory refused", "SphinxDirectoryRefused", at=["mix-b"])
    file.write_bytes(good)
    await office.operate("reload bob mix-b")
    await office.calms_down()

    office.step = "a seed is missing"
    old = set(office.folder("mix-b").seed_files("mix-b"))
    await change(office, f"renew alice --start +{12 * ROUND_S}s", "bob", "carol")
    (seed,) = set(office.folder("mix-b").seed_files("mix-b")) - old
    aside = seed.rename(office.path / "aside")
    await office.names("has the packet key", "SphinxSeedMissing", at=["mix-b"])
    assert (await office.report("mix-a"))["level"] == "ok"
    start = await office.changes_over()
    everybody = ["gateway-1", *CASCADE]
    await office.names("mix-b has no packet key", "SphinxRoundsMissed", at=everybody, since=start)
    aside.rename(seed)
    await office.calms_down()
