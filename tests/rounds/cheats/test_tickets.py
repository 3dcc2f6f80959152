"""Cheats that would make one member's packets differ from its peers', each by a script.

The real sensors must not be marked, and must do as the reference does. The same transcript must
mark the reference when one rule is off.
"""

from itertools import pairwise

import pytest

from reference.rounds.sensor import Sensor
from reference.rounds.tickets import DONE, done, fresh

from .game import Answer, Game
from .programs import bursts, confirmations, events, readings

HONEST = Answer()


def always(answer):
    return lambda _: answer


def withhold_tickets(game, seat, rounds):
    seat.answer = always(Answer(has_ticket=False))
    game.play(rounds)
    seat.answer = always(HONEST)


def in_turn(seat, *answers):
    """The next requests get these, and all later ones an honest answer."""
    waiting = list(answers)
    seat.answer = lambda _: waiting.pop(0) if waiting else HONEST


def refuse_all(game):
    """The marks stay, and a backlog grows. Nobody's asking for a fresh mark is passed on."""
    game.takes = game.heeds = lambda _: False


class Gullible(Sensor):
    is_gullible = True


def give_one_member_its_own_mark(game, victim):
    refuse_all(game)
    game.play(7)
    victim.answer = always(Answer(mark=fresh(8)))
    game.play(3)


class RepeatsWithoutReply(Sensor):
    replied = None

    def take_reply(self, number):
        self.replied = number

    def follow(self, lane, round_, mark):
        return mark == (DONE, lane.built) != (DONE, self.replied) or super().follow(
            lane, round_, mark
        )


def withhold_a_reply(game, victim):
    game.play(6)
    in_turn(victim, Answer(has_reply=False))
    game.play(3)


class FollowsAnyMark(Sensor):
    def follow(self, lane, round_, mark):
        return super().follow(lane, round_, mark) or True


def call_a_round_done_that_one_has_missed(game, victim):
    game.play(6)
    game.lie = lambda number, mark: done(number - 2)
    withhold_tickets(game, victim, 2)
    game.play(3)


class ForgetsItsStart(Sensor):
    def start(self, since):
        super().start(0)


def reboot_one_into_a_backlog(game, victim):
    refuse_all(game)
    game.play(7).boot(victim)
    game.play(3)


class NoCrystal(Sensor):
    def run(self, now):
        pass


def hold_its_ticks_back(game, victim):
    game.play(6)
    withhold_tickets(game, victim, 6)
    game.play(3)


class NeverAhead(Sensor):
    def is_ahead(self, now, round_):
        return False


def fast_forward_it_from_an_old_ticket(game, victim):
    refuse_all(game)
    game.play(10).boot(victim)
    in_turn(victim, Answer(time=2.3))
    game.play(4)


class TakesFutureMarks(Sensor):
    def is_fresh(self, lane, round_, d):
        return super().is_fresh(lane, max(round_, d), d)


def name_a_round_in_the_future(game, victim):
    game.play(4)
    refuse_all(game)
    game.lie = lambda number, mark: fresh(20)
    game.play(1)
    withhold_tickets(game, victim, 4)
    game.play(3)


class TakesOlderMarks(Sensor):
    def is_fresh(self, lane, round_, d):
        return self.since <= d <= round_


def go_back_to_a_mark_that_one_has_left(game, victim):
    refuse_all(game)
    game.play(6)
    game.lie = lambda number, mark: fresh(number if number == 8 else 4)
    game.play(1)
    withhold_tickets(game, victim, 2)
    game.play(3)


class RefusesWhenFull(Sensor):
    def keep(self, kept):
        if sum(not each.finished for each in self.ring) < 4:
            super().keep(kept)


def let_one_hear_of_its_results_late(game, victim):
    game.play(6)
    withhold_tickets(game, victim, 4)
    game.play(5)


class LargerRing(Sensor):
    @property
    def RING(self):
        return 2200 if self.seat.name == "client-1" else 2048


def overfill_the_rings(game, victim):
    refuse_all(game)
    game.play(11)


class QueueBeforeTheRing(Sensor):
    def stamp(self):
        self.accepted, waiting = self.accepted[:1], self.accepted[1:]
        super().stamp()
        self.accepted = waiting


def reboot_one_in_a_burst(game, victim):
    game.play(9).boot(victim)
    game.play(6)


class DoesNotWait(Sensor):
    WAIT = 1


def erase_an_event_by_a_replayed_ticket(game, victim):
    """The victim's tick 14 has the event, and an old ticket then makes it tick 14 again."""
    game.play(4)
    refuse_all(game)
    game.heeds = lambda number: number == 12
    game.ask(12)
    withhold_tickets(game, victim, 10)
    in_turn(victim, Answer(time=13.75))
    game.play(2)


class NoTickAtAStart(Sensor):
    def count_from(self, now, round_, wait):
        super().count_from(now, round_, wait)
        self.count, self.ticked_at = round_, now


def let_events_gather_before_its_first_ticket(game, victim):
    game.play(4).boot(victim)
    game.ask(9)
    withhold_tickets(game, victim, 6)
    game.play(3)


class NoStartForLateRoutes(Sensor):
    def take_routes(self, now, start):
        if start > self.count:
            super().take_routes(now, start)


def withhold_a_notice_for_a_while(game, victim):
    game.play(4).publish(b"new", start=7)
    victim.routes = 1
    game.play(8)
    victim.routes = None
    game.play(4)


class NoWaitForLateRoutes(Sensor):
    LATE = 1


def let_it_react_to_a_late_notice(game, victim):
    game.play(4).publish(b"new", start=7)
    victim.routes = 1
    game.ask(11)
    game.play(8)
    victim.routes = None
    game.play(4)


CHEATS = [
    (give_one_member_its_own_mark, readings(), [0, 1, 2], Gullible),
    (withhold_a_reply, readings(), [0, 1, 2], RepeatsWithoutReply),
    (call_a_round_done_that_one_has_missed, readings(), [1, 2], FollowsAnyMark),
    (reboot_one_into_a_backlog, readings(), [0, 1, 2], ForgetsItsStart),
    (hold_its_ticks_back, readings(), [0, 1, 2], NoCrystal),
    (fast_forward_it_from_an_old_ticket, readings(), [0, 1, 2], NeverAhead),
    (name_a_round_in_the_future, readings(), [1, 2], TakesFutureMarks),
    (go_back_to_a_mark_that_one_has_left, readings(), [1, 2], TakesOlderMarks),
    (let_one_hear_of_its_results_late, readings(), [0, 1, 2], RefusesWhenFull),
    (overfill_the_rings, bursts(every=4), [0, 1, 2], LargerRing),
    (reboot_one_in_a_burst, bursts(), [0, 1, 2], QueueBeforeTheRing),
    (erase_an_event_by_a_replayed_ticket, events(13.5), [0, 1, 2], DoesNotWait),
    (let_events_gather_before_its_first_ticket, events(6.5), [0, 1, 2], NoTickAtAStart),
    (withhold_a_notice_for_a_while, readings(), [0, 1, 2], NoStartForLateRoutes),
    (let_it_react_to_a_late_notice, confirmations(), [0, 1, 2], NoWaitForLateRoutes),
]


@pytest.mark.parametrize(
    ("cheat", "application", "place", "control"),
    [
        pytest.param(
            *(cheat, application, place, control),
            id=f"{cheat.__name__}-{place}",
            marks=[] if place == places[n % len(places)] else [pytest.mark.slow],
        )
        for n, (cheat, application, places, control) in enumerate(CHEATS)
        for place in places
    ],
)
def test_a_cheat_works_only_without_its_rule(make, cheat, application, place, control):
    game = Game(make, place, application)
    cheat(game, game.seats[0])
    assert game.passed and not game.marked
    game.check_against_the_reference()
    assert not game.marks_the_reference()
    assert game.marks_the_reference(control)


class BuildsWheneverAsked(Gullible, NeverAhead):
    pass


@pytest.mark.parametrize("place", [0, 1, 2])
def test_no_packet_can_be_collected_in_advance(make, place):
    game = Game(make, place, readings()).play(6)
    victim = game.seats[0]
    ahead = (Answer(time=number + 0.1, mark=fresh(number)) for number in range(8, 20))
    victim.answer = lambda _: next(ahead, None)
    game.play(1)
    assert max(victim.packets) <= game.number
    assert max(game.replay(victim, BuildsWheneverAsked)[1]) > game.number + 2


@pytest.mark.parametrize(
    ("source", "is_marked"), [("tick", False), ("timer", True), ("result", True)]
)
def test_only_what_is_sent_from_the_tick_is_safe(make, source, is_marked):
    """The gateway runs the victim half a round early, and then withholds a ticket from it."""
    game = Game(make, 1, readings() if source == "tick" else events()).play(5)
    rig, victim = game.rig, game.seats[0]

    def again(seat):
        if game.number < 12:
            data, server = b"again", rig.directory.cascade[-1]
            rig[seat.name].engine.send(server.id, data, lambda _: again(seat))

    victim.answer = lambda _: Answer(time=game.now + 0.5)
    for seat in game.seats:
        if source == "timer":
            rig.later(105_000, lambda seat=seat: rig.send(b"timer", seat.name))
        elif source == "result":
            again(seat)
    withhold_tickets(game.play(2), victim, 2)
    assert bool(game.play(6).marked) == is_marked


def test_a_gateway_can_shorten_a_tick_but_not_lengthen_one(make):
    """So an event's stamp can differ among members, which docs/specs/security.md names as left."""
    game = Game(make, 1, events(6.8)).play(6)
    victim = game.seats[0]
    victim.answer = lambda _: Answer(time=game.now + 0.7)
    withhold_tickets(game.play(2), victim, 5)
    assert 7 in game.marked
    times = [time for time, _ in victim.ticks]
    assert max(later - earlier for earlier, later in pairwise(times)) < 1.0011


def test_a_notice_that_the_next_one_has_replaced_unheard_stops_the_sensor(make):
    """It gets both between two ticks, while the first is in force."""
    game = Game(make, 1, readings()).play(4)
    victim = game.seats[0]
    victim.routes = 1
    game.publish(b"first", start=7)
    game.play(4).publish(b"second", start=18)
    victim.routes = None
    game.play(18)
    assert game.passed[-1] == game.number - 1
    assert not game.marked


def test_a_sensor_that_has_heard_a_notice_does_not_go_back_before_it(make):
    """Its ticks are almost a round early, and it is rebooted after the notice."""
    game = Game(make, 1, readings()).play(4)
    victim = game.seats[0]
    game.publish(b"new", start=10)
    game.ask(7)
    game.takes = lambda _: False
    victim.answer = lambda request: Answer(time=game.now + 0.75, has_ticket=game.now < 8.5)
    withhold_tickets(game.play(2), game.seats[1], 2)
    game.play(1).rig.rounds(0, 270)
    assert victim.notice == b"new"
    game.boot(victim)
    in_turn(victim, Answer(time=8.75))
    assert not game.play(2).marked


@pytest.mark.parametrize("phase", [0.3, 0.9987])
def test_a_gateway_cannot_time_a_tick(make, phase):
    """It holds a ticket back until a tick by the crystal is due, which then goes first.

    The ticks that follow by the crystal would show when the sensor has come to that ticket, as each
    begins a quiet time.
    """

    def last_tick(callback_ms):
        game = Game(make, 1, events(), size=1)
        victim = game.seats[0]
        game.play(2)
        in_turn(victim, HONEST, Answer(has_ticket=False), Answer(time=4 + phase, delay_ms=100))
        game.play(1)
        victim.callback_ms = callback_ms
        game.rig.rounds(0, 110)
        victim.answer = always(None)
        (first, _), (by_crystal, _), *_, last = game.play(3).seats[0].ticks
        assert by_crystal - first > 1.001  # it has waited for the radio
        return last

    assert last_tick(0) == last_tick(50)
