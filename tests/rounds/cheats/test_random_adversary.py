"""An adversary who draws its cheats: it lies about marks and times, withholds and replays tickets,
refuses batches, withholds notices and reboots sensors."""

import random

import pytest

from reference.rounds.tickets import done, fresh

from .game import Answer, Game
from .programs import bursts, confirmations, readings, together

APPLICATIONS = [
    readings(),
    together(readings(58), confirmations()),
    readings(128),
    bursts(every=16),
    together(readings(42), bursts(every=16)),
    together(readings(), bursts(every=3, count=5, size=9), bursts(every=10, count=1, size=110)),
]


def play(make, place, seed, rounds=60):
    draw = random.Random(3 * seed + place)
    choose, happens = draw.choice, lambda chance: draw.random() < chance
    game = Game(make, place, choose(APPLICATIONS), size=choose([2, 3]), seed=seed)
    lies, losses, replays = choose([0, 0.1, 0.4]), choose([0, 0.05, 0.3]), choose([0, 0.1, 0.3])
    reboots, stalls, notices = choose([0, 0.01, 0.04]), choose([0, 0.04]), choose([0, 0, 0.08])
    blocked, frozen, start = dict.fromkeys((seat.name for seat in game.seats), 0), 0, 0

    def lie(number, mark):
        back = choose([0, 2, 2, 2, 4, 6, 12, 1, 3, -6])
        return choose([done, fresh])(number - back) if happens(lies) else mark

    def replay(backs):
        number = max(0, game.number - choose(backs))
        forged = fresh(number) if happens(0.1) else None
        return Answer(time=number + draw.uniform(0, 0.75), mark=forged)

    def answer(seat):
        if game.number < blocked[seat.name]:
            return Answer(has_ticket=False)
        # old tickets can make a sensor start anew after a boot, and after a long wait
        if (not seat.is_counting or game.number == blocked[seat.name]) and happens(0.5):
            return replay([1, 2, 3, 9, 20])
        if happens(losses):
            return choose([None, Answer(has_ticket=False), Answer(has_reply=False)])
        return replay([-1, -1, 0, 0, 1, 2, 3, 9, 20]) if happens(replays) else Answer()

    game.lie = lie
    game.takes = lambda number: number >= frozen and not happens(losses)
    game.heeds = lambda number: number >= frozen
    for seat in game.seats:
        seat.answer = lambda _, seat=seat: answer(seat)
    for _ in range(rounds):
        if happens(stalls):
            frozen = game.number + draw.randrange(5, 25)
        if game.number > start and happens(notices):
            start = game.number + draw.randrange(3, 8)
            game.publish(b"%d" % start, start)
        game.rig.run(draw.uniform(0, 55))
        for seat in game.seats:
            if happens(stalls):
                blocked[seat.name] = game.number + draw.randrange(3, 16)
            if happens(0.2):
                seat.routes = choose([None, seat.has_routes])
            if happens(reboots):
                game.boot(seat)
        game.play(1)
    return game


@pytest.mark.parametrize("place", [0, 1, 2])
def test_members_never_send_different_plaintexts(make, place, seed):
    game = play(make, place, seed)
    assert not game.marked
    if len(game.versions) == 1:  # the reference does not know which routes a sensor keeps
        game.check_against_the_reference()
