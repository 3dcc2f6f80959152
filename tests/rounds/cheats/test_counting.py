"""Cheats on the way to the server, by all but one mix, the gateway and two members.

Each is played three times: against the real mix, against the reference, and against the reference
without the rule that stops it. The cheat reads only the uploads, the keys of its own mixes and
members, and what the honest mix sends.
"""

from dataclasses import replace
from functools import cache

import pytest

from reference import Rejected
from reference.primitives import hmac
from reference.rounds import packet, wired
from reference.rounds.counting import Batch, Counting, Void
from support.batches import build, counting_of, entry_of, flipped, packet_key, request_of, sent
from support.rounds import NODES

MIXES = 3
VICTIMS = b"the victim's"
_peel = cache(packet.peel)


class NoMac(Counting):
    def mac(self, member, checks, packet):
        return bytes(8)


class MacOfPacketAlone(Counting):
    def mac(self, member, checks, packet):
        return super().mac(member, (), packet)


class NoSums(Counting):
    def shortfall(self, place, batch, layers):
        return 0


class NoGroups(Counting):
    def whole(self, members):
        return frozenset(members)


class DigestOfKeyAlone(Counting):
    def digest(self, layer):
        return super().digest(layer._replace(body=b""))


class Xor(Counting):
    def add(self, a, b):
        return a ^ b

    def negate(self, a):
        return a


class NoMasks(Counting):
    def masks(self, place, later, layers, members):
        return 0


class StaticMasks(Counting):
    def masks(self, place, later, layers, members):
        digests = (hmac(self.member_keys[m][place], self.round.salt) for m in members)
        return self.total(int.from_bytes(digest[8 * later :][:8]) for digest in digests)


class SecondTry(Counting):
    pass


class Round:
    """One, with three groups of three. The reference plays the honest mix, at `place`."""

    def __init__(self, rig, place, rules=Counting):
        self.rig, self.place, self.start = rig, place, rig.round
        self.rules = counting_of(rig.keyring, self.start, rules)
        self.keys = [packet_key(rig.keyring, self.start, each) for each in range(MIXES + 1)]
        self.victims_group, _, with_own = self.rules.groups
        self.victim, self.own = min(self.victims_group), sorted(with_own)[:2]
        self.uploads = {member: self.upload(member) for member in self.rules.member_keys}
        self.tries = 0

    def upload(self, member, text=None):
        text = text or (VICTIMS if member == self.victim else b"another's")
        name = self.rig.directory.by_id[member].name
        return self.rules.submit(member, *build(self.rig.directory, self.start, name, text))

    def honest(self, given):
        """What the honest mix passes on of a batch, or as the first of uploads; None is a void."""
        self.tries += 1
        if self.tries > 1 and not isinstance(self.rules, SecondTry):
            return None
        try:
            if self.place == 0:
                return self.rules.first_mix(self.keys[0], given.items())
            return self.rules.later_mix(self.place, self.keys[self.place], given)
        except Void:
            return None

    def share(self, member, upload=None):
        """A member's packet as it reaches the honest mix, and its part of that mix's sum."""
        upload = upload or self.uploads[member]
        batch = Batch(frozenset([member]), upload.checks, (upload.packet,))
        for place in range(self.place):
            opened = _peel(self.rules.round, place, self.keys[place], batch.packets[0], member)
            batch = self.rules.pass_on(
                place, replace(batch, sums=batch.sums[place > 0 :]), [opened]
            )
        return batch.packets[0], batch.sums[0]

    def shares(self, members):
        return [self.share(member) for member in members]

    def forged(self, number):
        made, layers = build(
            self.rig.directory, self.start, "client-1", b"%d" % number, place=self.place
        )
        return made, self.rules.digest(layers[0])

    def empty_seats(self):
        """Of its own members."""
        return [(None, self.rules.membership(member, self.place)) for member in self.own]

    def batch(self, shares, members=None):
        sums = self.rules.total(part for _, part in shares), *[0] * (MIXES - 1 - self.place)
        packets = tuple(each for each, _ in shares if each)
        return Batch(frozenset(members or self.uploads), sums, packets)

    def texts(self, given):
        """Of the packets that the honest mix passes on; None for one that does not open."""
        batch = self.honest(given)
        return [self._text(data) for data in batch.packets] if batch else []

    def _text(self, data):
        try:
            for place in range(self.place + 1, MIXES + 1):
                data, _ = _peel(self.rules.round, place, self.keys[place], data)
        except Rejected:
            return None
        return packet.read_records(data)[0].data

    def but(self, *left_out):
        return [member for member in self.uploads if member not in left_out]

    def untouched(self):
        return self.batch(self.shares(self.uploads)) if self.place else self.uploads


class RealRound(Round):
    def __init__(self, rig, place):
        self.names = ["gateway-1", *(hop.name for hop in rig.directory.cascade)][place : place + 3]
        rig.boot(self.names[1])
        super().__init__(rig, place)
        rig.rounds(1)

    def honest(self, given):
        rig, (before, mix, after) = self.rig, self.names
        if self.place:
            request = request_of(rig.directory, self.start, given)
        else:
            entries = (
                entry_of(rig.directory, rig.directory.by_id[m].name, given[m]) for m in given
            )
            request = wired.Message(wired.REQUEST, self.start, 1).having(entries)
        rig.wire.clear()
        rig.hand(mix, rig.directory.find(before).id, request.encode(), is_request=True)
        rig.run(1)
        for out in sent(rig, mix, after):
            return Batch(frozenset(), out.sums, out.entries) if out.entries else None
        return None


def forge_all_but_one(round_):
    others = round_.but(round_.victim)
    if round_.place:
        kept = [round_.share(round_.victim), *((None, c) for _, c in round_.shares(others))]
        given = round_.batch(kept + [round_.forged(n) for n in others])
    else:
        given = round_.uploads | {
            m: round_.uploads[m]._replace(packet=round_.upload(m, b"forged").packet) for m in others
        }
    texts = round_.texts(given)
    return VICTIMS in texts and b"another's" not in texts


def swap_one(round_):
    swapped = [(None, round_.share(round_.victim)[1]), round_.forged(0)]
    texts = round_.texts(round_.batch(swapped + round_.shares(round_.but(round_.victim))))
    return bool(texts) and VICTIMS not in texts


def leave_one_out(round_):
    others = round_.but(round_.victim)
    if round_.place:
        given = round_.batch(round_.shares(others), others)
    else:
        given = {member: round_.uploads[member] for member in others}
    return len(round_.texts(given)) == len(others)


def tag_a_body(round_):
    if round_.place:
        data, part = round_.share(round_.victim)
        given = round_.batch([(flipped(data, -1), part), *round_.shares(round_.but(round_.victim))])
    else:
        upload = round_.uploads[round_.victim]
        given = round_.uploads | {round_.victim: upload._replace(packet=flipped(upload.packet, -1))}
    return None in round_.texts(given)


def send_one_three_times(round_):
    copies = [round_.share(round_.victim)] * 2
    shares = copies + round_.shares(round_.but(*round_.own)) + round_.empty_seats()
    return round_.texts(round_.batch(shares)).count(VICTIMS) > 1


def smuggle_two_copies(round_, second=None):
    """In its own members' seats, without the victim's group."""
    smuggled = [round_.share(round_.victim), round_.share(round_.victim, second)]
    others = round_.shares(round_.but(*round_.victims_group, *round_.own))
    batch = round_.batch(
        smuggled + others + round_.empty_seats(), round_.but(*round_.victims_group)
    )
    return VICTIMS in round_.texts(batch)


def smuggle_two_packets(round_):
    """The victim has built twice for one round, as after a reboot."""
    return smuggle_two_copies(round_, round_.upload(round_.victim, b"again"))


def try_again(round_):
    """It is even told what its first sum has lacked."""
    batch = round_.batch([round_.share(round_.victim), *map(round_.forged, range(8))])
    key, rules = round_.keys[round_.place], round_.rules
    layers = [_peel(rules.round, round_.place, key, each)[1] for each in batch.packets]
    mended = rules.add(batch.sums[0], rules.shortfall(round_.place, batch, layers))
    assert not round_.honest(batch)
    return VICTIMS in round_.texts(replace(batch, sums=(mended, *batch.sums[1:])))


def match_a_digest(round_, has_static_key=False):
    """The last mix looks for the packet whose digest is in the victim's check value."""
    rules, victim, last = round_.rules, round_.victim, MIXES - 1
    data, known = round_.uploads[victim].packet, [rules.membership(victim, last)]
    for place in range(round_.place):
        data, layer = _peel(rules.round, place, round_.keys[place], data, victim)
        known.append(rules.masks(place, last, [layer], [victim]))
    if has_static_key:
        known.append(rules.masks(round_.place, last, [], [victim]))
    rest = rules.add(round_.uploads[victim].checks[-1], rules.negate(rules.total(known)))

    batch = round_.honest(round_.untouched())
    for data in batch.packets:
        guess = rest
        for place in range(round_.place + 1, last):
            data, layer = _peel(rules.round, place, round_.keys[place], data)
            guess = rules.add(guess, rules.negate(rules.masks(place, last, [layer], [victim])))
        if rules.digest(_peel(rules.round, last, round_.keys[last], data)[1]) == guess:
            return True
    return False


def match_it_with_a_key_that_is_stolen_later(round_):
    return match_a_digest(round_, has_static_key=True)


def void_the_round_as_a_gateway(round_):
    upload = round_.uploads[round_.victim]
    spoilt = upload._replace(checks=(upload.checks[0] ^ 1, *upload.checks[1:]))
    batch = round_.honest(round_.uploads | {round_.victim: spoilt})
    members = round_.uploads if len(batch.packets) == 9 else round_.but(*round_.victims_group)
    try:
        round_.rules.later_mix(1, round_.keys[1], replace(batch, members=frozenset(members)))
    except Void:
        return True
    return False


CHEATS = [
    (forge_all_but_one, [0], NoMac),
    (forge_all_but_one, [1, 2], NoSums),
    (swap_one, [1, 2], NoSums),
    (leave_one_out, [0, 1, 2], NoGroups),
    (tag_a_body, [0], NoMac),
    (tag_a_body, [1, 2], DigestOfKeyAlone),
    (send_one_three_times, [1, 2], Xor),
    (smuggle_two_copies, [1, 2], Xor),
    (smuggle_two_packets, [1, 2], Xor),
    (try_again, [1, 2], SecondTry),
    (match_a_digest, [0, 1], NoMasks),
    (match_it_with_a_key_that_is_stolen_later, [0, 1], StaticMasks),
    (void_the_round_as_a_gateway, [0], MacOfPacketAlone),
]


@pytest.fixture
def rig(make):
    return make(NODES | {"clients": 9}, group=3, periods=1)


@pytest.mark.parametrize("place", range(MIXES))
def test_the_honest_mix_passes_on_what_is_untouched(rig, place):
    round_ = RealRound(rig, place)
    assert sorted(round_.texts(round_.untouched())) == [b"another's"] * 8 + [VICTIMS]


@pytest.mark.parametrize(
    ("cheat", "place", "control"),
    [(cheat, place, control) for cheat, places, control in CHEATS for place in places],
)
def test_a_cheat_works_only_without_its_rule(rig, cheat, place, control):
    assert cheat(Round(rig, place, control))
    assert not cheat(Round(rig, place))
    assert not cheat(RealRound(rig, place))
