"""What goes wrong on a testbed: each fault is named or worked around, and nothing stays booked."""

import asyncio
import signal
import threading

import asyncssh
import pytest

from sphinxnet.iotlab.api import Api
from sphinxnet.iotlab.waiting import Patience
from sphinxnet.lab.run.traffic import Offer
from support.iotlab.lab import API_HOST
from support.iotlab.plans import assert_nothing_lost
from support.iotlab.rest import PASSWORD, Refusal

LONG = {"duration_s": 600}
NO_TRAFFIC = {"duration_s": 0.01, "interval_s": 1000}
STOP, SUBMIT = r"DELETE experiments/\d+", "POST experiments"


@pytest.fixture(autouse=True)
def nothing_stays_booked(lab):
    yield
    assert not [e for e in lab.rest.active if lab.rest.experiments[e].name != "by_hand"]
    assert not lab.rest.profiles


def press(number=signal.SIGINT):
    signal.pthread_kill(threading.main_thread().ident, number)


def refuse(status, times=None):
    calls = []

    async def hook():
        calls.append(None)
        if times is None or len(calls) <= times:
            raise Refusal(status, "out of order")

    return hook


def used(summary):
    return sorted(address.partition(".")[0] for address in summary["iotlab"]["nodes"].values())


def test_no_credentials(lab, user):
    (lab.home / ".iotlabrc").unlink()
    assert "no IoT-LAB credentials" in (message := user.fails()) and "iotlab-auth" in message
    assert not lab.rest.requests


@pytest.mark.parametrize("text", ["", "alice", f"alice:{PASSWORD}", "\ufeffalice:YQ==", "a:4oKs"])
def test_damaged_credentials(lab, user, text):
    (lab.home / ".iotlabrc").write_text(text)
    assert ".iotlabrc is not as iotlab-auth writes it" in user.fails()
    assert PASSWORD not in user.output and not lab.rest.requests


def test_credentials_that_an_editor_has_saved(lab, user):
    path = lab.home / ".iotlabrc"
    path.write_bytes(path.read_bytes() + b"\r\n\r\n")
    assert "no site" in user.fails(iotlab={"site": "atlantis"})


def test_a_wrong_password_is_tried_once(lab, user):
    (lab.home / ".iotlabrc").write_text("alice:aHVudGVyMg==")
    assert "refuses the password of alice" in user.fails()
    assert "hunter2" not in user.output and lab.rest.requests == ["GET user"]


@pytest.mark.parametrize(
    ("site", "message"),
    [
        ("Atlantis", "no site 'atlantis'; it has grenoble, saclay"),
        ("saclay", "saclay has no m3 nodes; try grenoble"),
    ],
)
def test_a_wrong_site(lab, user, site, message):
    assert message in user.fails(iotlab={"site": site})
    assert not lab.rest.experiments


def test_too_few_free_nodes(lab, user):
    for board, state in zip(lab.boards, ["Busy"] * 3 + ["Suspected", "Dead"], strict=False):
        board.state = state
    assert "grenoble has 3 of its 8 m3 nodes free, and the plan needs 4" in user.fails()
    assert not lab.rest.experiments

    lab.boards[0].state = "Alive"
    summary = user.succeeds(traffic=NO_TRAFFIC)
    assert summary["iotlab"]["warnings"] == ["only 0 of 1 spare nodes are free"]


def test_an_image_for_another_board(lab, user):
    message = user.fails(iotlab={"board": "samr21"})
    assert "is built for iotlab-m3" in message and "BOARD=samr21-xpro" in message
    assert not lab.rest.requests


def test_spares_replace_nodes_that_fail(lab, user):
    user.patience["answer_s"] = 1.5
    lab.boards[0].fails.add("deploy")
    lab.boards[1].hears = lambda line: None
    lab.do(lambda: lab.boards[2].drop(for_good=True))
    lab.boards[3].hears = lambda line: line.replace("pki load", "pki lod")
    summary = user.succeeds(iotlab={"spares": 4})

    assert_nothing_lost(summary)
    assert used(summary) == ["m3-5", "m3-6", "m3-7", "m3-8"]
    causes = summary["iotlab"]["unusable"]
    assert causes["m3-1"] == "failed to deploy"
    assert causes["m3-2"] == "is silent on its serial line"
    assert causes["m3-3"].startswith("has no serial line")
    assert causes["m3-4"].startswith("refused its set-up: usage")


def test_a_deployment_that_fails_beyond_the_spares(lab, user):
    for board in lab.boards[:2]:
        board.fails.add("deploy")
    message = user.fails()
    assert "needs 4 nodes, and only 3 are left: m3-1 failed to deploy; m3-2 failed" in message


def test_a_silent_node_with_no_spare(lab, user):
    user.patience["answer_s"] = 0.5
    lab.boards[0].hears = lambda line: None
    assert "m3-1 is silent on its serial line" in user.fails(iotlab={"spares": 0})


def test_a_set_up_that_every_node_refuses(lab, user):
    for board in lab.boards:
        board.hears = lambda line: line.replace("pki trust", "pki load")
    assert "refused its set-up: directory refused: no authority" in user.fails()


def test_a_damaged_line_costs_a_reset_and_not_the_node(lab, user):
    def hears(line):
        return line[:-4] + "0000" if board.boots == 1 and "data 100 " in line else line

    board = lab.boards[0]
    board.hears = hears
    summary = user.succeeds(traffic=NO_TRAFFIC)
    assert board.boots == 2 and "m3-1" in used(summary)


@pytest.mark.parametrize("command", ["flash", "reset"])
def test_attaching_to_nodes_that_fail(lab, user, command):
    number = lab.running_experiment(lab.boards[:4]).id
    lab.boards[2].fails.add(command)
    message = user.fails("--attach", number, image=command == "flash")
    assert f"m3-3 could not be {command}" in message
    assert lab.rest.active == [number]


def test_attaching_to_the_wrong_experiment(lab, user):
    assert "could not show experiment 99: HTTP 404" in user.fails("--attach", 99)
    experiment = lab.running_experiment(lab.rest.boards[-4:])
    message = user.fails("--attach", experiment.id)
    assert "has 0 m3 nodes at grenoble" in message and "samr21:at86rf233 at saclay" in message
    assert not experiment.images
    lab.do(lab.rest.stop, experiment)
    assert "is not running: its state is Stopped" in user.fails("--attach", experiment.id)


async def test_an_empty_node_list_is_not_sent(lab):
    assert await Api(Patience()).command("reset", 4711, []) == []
    assert not lab.rest.requests


@pytest.mark.parametrize("what", ["serial", "ssh"])
def test_a_dropped_connection_is_made_again(lab, user, monkeypatch, what):
    async def drop(board):
        await asyncio.sleep(0.05)
        lab.ssh.drop() if what == "ssh" else board.drop()

    # two messages that are far apart, so that nothing is printed while a connection is down
    offers = [Offer(0, "server-1", "before"), Offer(1.5, "server-1", "after")]
    monkeypatch.setattr("sphinxnet.lab.run.conduct.offers", lambda *_: offers)
    lab.once("message acknowledged", drop)
    summary = user.succeeds()
    assert summary["acknowledged"] == 2 and not summary["failed_nodes"]
    assert summary["iotlab"]["serial_drops"]["client-1"] == 1
    assert "serial connection" in summary["iotlab"]["warnings"][0]


def test_a_connection_that_stays_down(lab, user):
    user.patience["reconnect_s"] = 0.2
    lab.once("message acknowledged", lambda board: board.drop(for_good=True))
    summary = user.succeeds()
    assert summary["acknowledged"] >= 1
    assert "client-1 lost its serial connection" in summary["failed_nodes"]["client-1"]


def test_a_node_that_restarts(lab, user):
    lab.once("message acknowledged", lambda board: board.reset())
    assert "restarted during the run" in user.succeeds()["failed_nodes"]["client-1"]


def test_an_experiment_that_is_stopped_from_outside(lab, user):
    lab.once("message acknowledged", lambda _: lab.rest.stop(lab.rest.experiments[4711]))
    assert "experiment 4711 was stopped from outside" in user.fails(traffic=LONG)
    summary = user.summary()
    assert not summary["complete"] and summary["acknowledged"] >= 1
    assert "acknowledged" in (user.out / "messages.csv").read_text()


def test_an_experiment_that_is_stopped_during_the_set_up(lab, user):
    lab.once("authority set", lambda _: lab.rest.stop(lab.rest.experiments[4711]))
    assert "experiment 4711 was stopped from outside" in user.fails()


def test_an_experiment_that_never_starts(lab, user):
    lab.rest.launches = False
    assert "did not start within iotlab.wait_s = 0.2" in user.fails(iotlab={"wait_s": 0.2})
    assert lab.rest.experiments[4711].state == "Stopped"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_the_traffic(lab, user, number):
    lab.once("message acknowledged", lambda _: press(number))
    assert user.fails(traffic=LONG) == "Aborted!"
    summary = user.summary()
    assert not summary["complete"] and summary["acknowledged"] >= 1


@pytest.mark.parametrize("request_", ["POST monitoring", SUBMIT, r"GET experiments/\d+", STOP])
def test_ctrl_c_during_a_request(lab, user, request_):
    async def interrupt():
        lab.rest.before.clear()
        press()
        await asyncio.sleep(0.1)
        if request_ == STOP:  # so that it takes a second try, after the interrupt
            raise Refusal(503, "out of order")

    lab.rest.before[request_] = interrupt
    assert user.fails(traffic=NO_TRAFFIC, iotlab={"energy": request_ != STOP}) == "Aborted!"
    assert len(lab.rest.experiments) == (request_ != "POST monitoring")


def test_a_booking_whose_answer_is_lost_is_found(lab, user):
    lab.rest.after[SUBMIT] = refuse(504)
    assert user.succeeds(traffic=NO_TRAFFIC)["iotlab"]["experiment"] == 4711
    assert lab.rest.requests.count(SUBMIT) == 1


def test_a_refused_booking_leaves_other_experiments_alone(lab, user):
    other = lab.running_experiment(lab.boards[-1:])
    lab.rest.before[SUBMIT] = refuse(500)
    message = user.fails()
    assert "could not book the nodes: HTTP 500" in message and "out of order" in message
    assert lab.rest.active == [other.id]


def test_a_stop_that_fails_says_how_to_stop(lab, user):
    lab.rest.before[STOP] = refuse(500)
    lab.boards[0].fails.add("deploy")
    message = user.fails(iotlab={"spares": 0})
    assert "m3-1 failed to deploy" in message and "iotlab-experiment stop -i 4711" in message
    lab.do(lab.rest.stop, lab.rest.experiments[4711])


def test_an_api_that_falters(lab, user):
    lab.rest.before = {pattern: refuse(502, times=2) for pattern in ("GET nodes", STOP)}
    assert user.succeeds(traffic=NO_TRAFFIC)["complete"]


def test_an_api_that_hangs(lab, user):
    user.patience["api_s"] = 0.1
    lab.rest.before["GET user"] = lambda: asyncio.sleep(60)
    assert "could not check the login: no answer within 0.1 s" in user.fails()


def test_an_api_that_cannot_be_reached(lab, user, fence):
    del fence.ports[API_HOST, 80]
    assert f"the connection to http://{API_HOST}/api/ failed" in user.fails()
    fence.refused.clear()


def test_an_api_that_answers_in_another_form(lab, user):
    lab.boards[0].address = "../../elsewhere"
    assert "list the nodes: its answer is not in the documented form" in user.fails()


@pytest.mark.parametrize("fault", ["no host key", "another host key", "no user key"])
def test_ssh_is_tried_before_booking(lab, user, fault):
    if fault == "another host key":
        lab.trust(asyncssh.generate_private_key("ssh-ed25519"))
    else:
        (lab.home / ".ssh" / ("known_hosts" if "host" in fault else "id_ed25519")).unlink()
    message = user.fails()
    assert "cannot log in to alice@grenoble.testbed.invalid" in message
    assert ("known_hosts" if "host" in fault else "accepts none of your keys") in message
    assert not lab.rest.experiments
