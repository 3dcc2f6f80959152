"""From rounds and absences to what an operator reads."""

import time

import pytest

from sphinxnet.node.rounds.inquiry import root_cause
from sphinxnet.node.status import page, text
from sphinxnet.node.status.journal import WARM_UP_ROUNDS, Attendance, Journal
from sphinxnet.node.status.report import Cause, Level, Round
from support.reports import TROUBLES, absent, report, rounds


@pytest.mark.parametrize("trouble", TROUBLES)
def test_each_trouble_leads_with_its_cause_and_a_remedy(trouble):
    _, facts, cause = TROUBLES[trouble]
    found = report(**facts)
    (problem,) = found.problems
    assert found.level in (Level.WARNING, Level.CRITICAL) and cause in found.verdict
    shown = " ".join(" ".join(text.of_node(found)).split())
    assert shown.index(cause) < shown.index(problem.remedy) < shown.index("Last through")
    assert cause in page.render(found)


@pytest.mark.parametrize("cause", [cause for cause in Cause if Round(start=0, cause=cause).lost])
def test_one_lost_round_is_explained_and_only_a_second_is_an_alarm(cause):
    once, twice = (report(rounds=rounds(*n * [(cause, "mix-b")])) for n in (1, 2))
    assert (once.level, twice.level) == (Level.WARNING, Level.CRITICAL)
    assert "{" not in twice.verdict + twice.problems[0].remedy
    assert report(rounds=rounds(*5 * [(cause, "mix-b")], ("through", ""))).level == Level.OK


def test_a_single_missed_packet_is_shown_but_is_no_problem():
    found = report(absent=absent(7, lasting=False))
    assert found.level == Level.OK
    assert "1 of 66 in floor-2: floor-2-7" in "\n".join(text.of_node(found))


def test_times_are_local_and_relative(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "IST-5:30")
        time.tzset()
        shown = "\n".join(text.of_node(report()))
    time.tzset()
    assert "the round of 13:29:00 (90 s ago)" in shown
    assert "2028-02-18 13:30 (in 399 days)" in shown


@pytest.mark.parametrize(
    ("misses", "lasting"),
    [("-----x", False), ("x----x", False), ("----xx", True), ("-x-x-x", True), ("xxxxx-", None)],
)
def test_an_absence_lasts_if_it_comes_twice_running_or_every_other_round(misses, lasting):
    attendance = Attendance()
    for mark in misses:
        attendance.note({7: 0} if mark == "x" else {})
    assert list(attendance.missing()) == ([] if lasting is None else [(7, 0, lasting)])


def test_small_batches_are_excused_only_for_a_while_after_a_start_or_an_outage(rounds_folder):
    journal, directory = Journal(), rounds_folder.directory()

    def add(cause, count=1, at="mix-2", start=directory.routes.start):
        round_ = Round(start=start, cause=cause, at=at)
        return [journal.add(round_, directory).cause for _ in range(count)]

    excused = [Cause.WARMING_UP] * WARM_UP_ROUNDS
    assert add(Cause.TOO_SMALL, WARM_UP_ROUNDS + 1) == [*excused, Cause.TOO_SMALL]
    add(Cause.NO_RESPONSE)
    assert add(Cause.TOO_SMALL, 2) == excused[:2] and not journal.is_fair
    add(Cause.THROUGH)
    assert add(Cause.TOO_SMALL) == [Cause.TOO_SMALL] and journal.is_fair
    assert journal.lost == {"warming_up": 7, "too_small": 2, "no_response": 1}
    add(Cause.NO_RESPONSE, at="server-1")  # the tickets come all the same
    assert journal.is_fair
    add(Cause.THROUGH, start=directory.routes.start - 1)
    assert add(Cause.TOO_SMALL) == excused[:1]


@pytest.mark.parametrize(
    ("accounts", "root"),
    [
        ("too_small:a no_response:c no_batch:c", "no_response:c"),
        ("no_response:a no_response:b no_response:c no_batch:c", "no_response:c"),
        ("no_batch:a no_batch:b no_batch:c", "no_batch:a"),
        ("no_response:b too_late:b no_batch:b", "too_late:b"),
        ("too_small:a no_key:b too_small:a", "no_key:b"),
        ("too_small:a too_small:a", "too_small:a"),
    ],
)
def test_the_fault_that_explains_the_others_is_named(accounts, root):
    pairs = [word.split(":") for word in accounts.split()]
    found = root_cause([Round(start=0, cause=cause, at=at) for cause, at in pairs])
    assert ":".join(found.reason) == root
