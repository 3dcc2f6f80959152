"""A network of rounds: sensors and a border router of the stand-in, and real Linux nodes."""

import pytest

from support.iotlab.board import IDLE_W, TRANSMISSION_J
from support.iotlab.plans import IMAGE, ROUTER_IMAGE

NODES = {"clients": 2, "mixes": 2, "servers": 1}
ROUNDS = {"nodes": NODES, "network": {"round_s": 2}}


@pytest.fixture
def router(user):
    user.image.write_bytes(IMAGE.removesuffix(b"\0") + b" +sphinx_sensor\0")
    (path := user.folder / "router.elf").write_bytes(ROUTER_IMAGE)
    return "--router", path


def test_a_run_with_energy_and_a_restart_of_the_router(lab, user, router):
    summary = user.succeeds(
        *router,
        **ROUNDS,
        traffic={"periodic": True, "interval_s": 2, "duration_s": 6},
        faults={"router_restart_s": 1.7},
        iotlab={"energy": True},
    )
    assert summary["complete"] and not summary["failed_nodes"] and not summary["not_joined"]
    # A round that is lost is repeated. The restart may take the replies of one round with it.
    assert summary["delivered"] == summary["offered"] == 6
    assert summary["acknowledged"] + summary["discarded"] == 6
    assert not summary["duplicates"]
    assert summary["acknowledged"] >= 4 and summary["observer_top1"] >= 0.5
    assert 0 < summary["radio_on_share"] < 0.5 and not lab.rest.active

    (board,) = (b for b in lab.boards if b.address == summary["iotlab"]["router"])
    assert board.boots == 3 and summary["iotlab"]["nodes"].keys() == {"client-1", "client-2"}

    sensors = [b for b in lab.boards if b.address in summary["iotlab"]["nodes"].values()]
    measured = summary["energy"]["roles"]["client"]
    asleep_mw = 1000 * IDLE_W + sum(b.number for b in sensors) / 2
    assert measured["idle_mw"] == pytest.approx(asleep_mw, abs=0.01)
    exchanges = summary["counters"]["radio_wakes"]
    assert measured["above_idle_mj"] == pytest.approx(1000 * TRANSMISSION_J * exchanges, rel=0.25)


def test_a_router_that_does_not_answer_is_replaced_until_no_node_is_left(lab, user, router):
    for board in lab.boards:
        board.hears_uplink = False
    user.patience["answer_s"] = 0.5
    message = user.fails(*router, **ROUNDS)
    assert "the plan needs 3 nodes, and only 2 are left" in message and "baud rate" in message
    assert not lab.rest.active


def test_what_rounds_lack_is_refused_before_a_booking(lab, user, router):
    assert "rounds need --router" in user.fails(**ROUNDS)
    assert "not an ELF image of app/border_router" in user.fails("--router", user.image, **ROUNDS)
    two = ROUNDS | {"nodes": NODES | {"gateways": 2}}
    assert "one gateway" in user.fails(*router, **two)
    assert "only for a network of rounds" in user.fails(*router)
    user.image.write_bytes(IMAGE)
    assert "USEMODULE=sphinx_sensor" in user.fails(*router, **ROUNDS)
    assert not lab.rest.experiments


def test_a_dry_run_books_the_sensors_and_one_router(user):
    output = user.run("--dry-run", image=False, **ROUNDS).output
    assert "3 + 1 spare" in output and "run on this machine" in output
