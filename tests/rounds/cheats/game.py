"""One group of real sensors and one real mix, against an adversary who is everything else.

The members run one application. The adversary has *marked* a stream if the honest mix passes the
group on while their packets differ. All that a sensor is given also goes into its transcript, which
the reference can replay, with all rules or without one. Rounds are numbers, and times count rounds.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import partial

from reference.primitives import xor
from reference.rounds import datagrams, packet, tickets, wired
from reference.rounds.counting import Submission, Void
from reference.rounds.datagrams import ASKS_FRESH, Block, Fetch, Join, Upload
from reference.rounds.sensor import Sensor
from reference.rounds.tickets import Mark, done, fresh
from sphinxnet.model.directory.decode import decode
from support import batches
from support.member import Member
from support.rounds import AIR_MS, NODES, START_S

ROUND_S = 60
ROUND_MS = 1000 * ROUND_S
MIXES = 3


def start_of(number):
    return START_S + ROUND_S * number


def number_of(start):
    return (start - START_S) // ROUND_S


@dataclass(frozen=True)
class Answer:
    """How the gateway answers a join or an upload. By default it is honest."""

    time: float | None = None
    has_ticket: bool = True
    mark: Mark | None = None
    """In the place of the one that the honest mix has signed, if it has signed any."""
    has_reply: bool = True
    delay_ms: int = 0


@dataclass(frozen=True)
class Ticket:
    at: float
    """When its round begins by the gateway's time, or it arrives."""
    round: int
    mark: Mark
    is_signed: bool


@dataclass
class Seat:
    """What the adversary does to one member, and knows of it."""

    name: str
    answer: object = lambda request: Answer()
    """Gives an Answer, or None for silence."""
    routes: int | None = None
    """How many versions of the routes it may have; None is all."""
    callback_ms: int = 0
    """How long its application takes for a tick."""
    has_routes: int = 1
    notice: bytes = b""
    """Which its application keeps, also over a reboot."""
    ticket: Ticket | None = None
    """Which it has yet to use."""
    is_counting: bool = False
    transcript: list = field(default_factory=list)
    ticks: list = field(default_factory=list)
    packets: dict = field(default_factory=lambda: defaultdict(set))
    """By round, the contents of those that it has made."""
    layers: dict = field(default_factory=dict)


class Game:
    def __init__(self, make, place, application, size=2, **options):
        """`application(now)` boots one, which gives the messages of `(now, round, notice)`."""
        self.rig = make(NODES | {"clients": size}, group=10, periods=1, **options)
        self.place, self.application = place, application
        self.versions = [self.rig.keyring]
        self.seats = [Seat(f"client-{n + 1}") for n in range(size)]
        self.takes = lambda number: True
        """Whether the server takes a round's batch."""
        self.heeds = lambda number: True
        """Whether the members' asking for a fresh mark is passed on."""
        self.lie = lambda number, mark: mark
        """The mark for that round's tickets. It has no effect on an honest first mix."""
        self.passed, self.marked = [], []
        self._signed, self._marks = {}, {}
        self._uploads, self._asked = defaultdict(dict), set()

        ends = ["gateway-1", *(hop.name for hop in self.rig.directory.cascade)]
        self._before, self._mix, self._after = ends[place : place + 3]
        self.rig.tamper_wired = lambda _: None
        self.rig.boot("gateway-1"), self.rig.boot(self._mix)
        for seat in self.seats:
            Member(self.rig, seat.name).rewrite(partial(self._answer, seat))
            self.boot(seat)

    @property
    def now(self):
        return self.rig.now / ROUND_MS

    @property
    def number(self):
        return int(self.now)

    def boot(self, seat):
        self._use(seat)
        node, application = self.rig.boot(seat.name), self.application(self.now)
        seat.ticket, seat.is_counting = None, False
        seat.transcript.append((self.now, "boot"))

        def tick(start):
            if not seat.is_counting:  # it may have had to fetch keys first
                seat.is_counting, seat.ticket = True, replace(seat.ticket, at=self.now)
            seat.ticks.append((self.now, number_of(start)))
            for data in application(self.now, number_of(start), seat.notice):
                self.rig.send(data, seat.name)
            self.rig.now += seat.callback_ms

        def save(signed):
            self.rig.stored[seat.name] = signed
            self._has_fetched(seat, decode(signed).routes.serial)

        node.engine.on_round(tick)
        node.engine.on_notice(partial(setattr, seat, "notice"))
        node.save_directory = save

    def publish(self, notice, start):
        self.rig.publish(notice=notice, start=start_of(start))
        self.versions.append(self.rig.keyring)

    def ask(self, number):
        """In a member's name, for a fresh mark."""
        self._asked.add(number)

    def play(self, rounds):
        """Stops early in a round, once the one before has been mixed."""
        for _ in range(rounds):
            self.rig.rounds(1, 5)
            self._mix_round(self.number - 1)
        return self

    def _keyring(self, number):
        return [k for k in self.versions if k.directory.routes.start <= start_of(number)][-1]

    def _use(self, seat):
        """Note that the sensor has used its ticket, if that is so."""
        ticket = seat.ticket
        if ticket and seat.is_counting and ticket.at <= self.now:
            is_known = self._keyring(ticket.round).directory.serial <= seat.has_routes
            if is_known:
                seat.transcript.append((ticket.at, "ticket", ticket))
                seat.ticket = None

    def _has_fetched(self, seat, serial):
        self._use(seat)
        seat.has_routes, routes = serial, self.versions[serial - 1].directory.routes
        seat.transcript.append((self.now, "routes", number_of(routes.start), routes.notice))
        if seat.ticket:
            seat.ticket = replace(seat.ticket, at=max(seat.ticket.at, self.now))

    def _answer(self, seat, request, response):
        versions = self.versions[: seat.routes]
        if isinstance(request, Fetch):
            if request.what == datagrams.PROOF:
                return response
            whole = versions[min(request.serial, len(versions) - 1)].directory.routes_alone().signed
            return Block(len(versions), len(whole), whole[request.offset :][: datagrams.BLOCK_MAX])
        self._note(seat, request)
        if not (answer := seat.answer(request)):
            return None

        time_ms = round(ROUND_MS * (self.now if answer.time is None else answer.time))
        number = (
            number_of(request.round) + 1 if isinstance(request, Upload) else time_ms // ROUND_MS
        )
        signed, values = self._signed.get(number, (Mark(), {}))
        mark = answer.mark or signed if answer.has_ticket else Mark()
        self._use(seat)
        at = self.rig.now + AIR_MS + answer.delay_ms
        at += max(0, number * ROUND_MS - time_ms - AIR_MS - answer.delay_ms // 2)
        is_asking = isinstance(request, Join) and request.flags & ASKS_FRESH
        is_in_vain = (
            is_asking and number == number_of(request.round)
        ) or time_ms // ROUND_MS > number
        seat.ticket = (
            None
            if is_in_vain or not mark.kind
            else Ticket(at / ROUND_MS, number, mark, mark == signed)
        )

        if mark.kind and mark != signed:
            values = {seat.name: self._shares(seat, number, mark)}
        response = replace(
            response,
            verdict=datagrams.TAKEN,
            time=1000 * START_S + time_ms,
            serial=len(versions),
            mark=_on_the_wire(mark),
            ticket=values[seat.name] if mark.kind else bytes(8),
            reply=self._reply(seat, request, answer),
        )
        if answer.delay_ms:
            member = Member(self.rig, seat.name)
            asked = datagrams.sign_request(member.key, request)
            late = datagrams.sign_answer(member.key, asked, response)
            self.rig.later(at - self.rig.now, lambda: self.rig.inject(seat.name, late, "gateway-1"))
            return None
        return response

    def _note(self, seat, request):
        number = number_of(request.round)
        if isinstance(request, Join):
            self._asked |= {number} if request.flags & ASKS_FRESH else set()
            return
        submission = Submission.parse(request.submission, MIXES)
        if submission not in self._uploads[number]:
            self._uploads[number][submission] = request.id
            records, seat.layers[number] = batches.open_all(
                self._keyring(number), request.round, submission.packet, request.id
            )
            seat.packets[number].add(tuple((record.age, record.data) for record in records))

    def _reply(self, seat, request, answer):
        number = number_of(request.round) - 1
        if isinstance(request, Join) or not answer.has_reply or number not in seat.layers:
            return b""
        seat.transcript.append((self.now, "reply", number))
        round_ = batches.round_of(self.rig.directory, start_of(number))
        return packet.seal(round_, seat.layers[number], packet.NONE)

    def _shares(self, seat, number, mark):
        """Of the dishonest mixes."""
        keyring = self._keyring(number)
        keys = batches.mix_keys(keyring, seat.name)
        del keys[self.place]
        round_ = batches.round_of(keyring.directory, start_of(number))
        return tickets.ticket(round_, keys, _on_the_wire(mark))

    def _request(self, number, mark):
        """For the honest mix, which gets all packets that the sensors have made in time."""
        start, keyring, serial = start_of(number), self._keyring(number), len(self.versions)
        uploads = {member: each for each, member in self._uploads[number].items()}
        request = wired.Message(wired.REQUEST, start, serial)
        if self.place == 0:
            rows = (b"\0\1" + bytes([ASKS_FRESH]),) * (mark == fresh(number + 2))
            entries = (m.to_bytes(2) + b"\0" + each.encode() for m, each in uploads.items())
            return replace(request, rows=rows).having(entries)
        counting = batches.counting_of(keyring, start)
        keys = [batches.packet_key(keyring, start, place) for place in range(self.place)]
        row = _on_the_wire(mark).encode()
        try:
            batch = counting.first_mix(keys[0], uploads.items())
        except Void as void:
            sums = (0,) * (MIXES - self.place)
            return replace(request, outcome=void.outcome, rows=(b"\0" + row,), sums=sums)
        for place in range(1, self.place):
            batch = counting.later_mix(place, keys[place], batch)
        return replace(request, rows=(b"\1" + row,), sums=batch.sums, entries=batch.packets)

    def _hand(self, source, message):
        source_id, is_request = self.rig.directory.find(source).id, message.kind == wired.REQUEST
        assert not self.rig.hand(self._mix, source_id, message.encode(), is_request=is_request)
        self.rig.run(0.001)

    def _mix_round(self, number):
        is_whole = len(set(self._uploads[number].values())) == len(self.seats)
        is_lost = number in self._asked and not is_whole and self.heeds(number)
        mark = self._marks.get(number % 2) if not is_lost else None
        mark = self.lie(number + 2, mark or fresh(number + 2))
        self._hand(self._before, self._request(number, mark))

        passed_on = batches.last(self.rig, self._mix, self._after)
        assert passed_on.round == start_of(number) and bool(passed_on.entries) == is_whole
        is_taken = is_whole and self.takes(number)
        response = wired.Message(wired.RESPONSE, passed_on.round, passed_on.serial)
        response = replace(
            response.having(bytes(18 + self.rig.params.data_size) for _ in passed_on.entries),
            outcome=wired.TAKEN if is_taken else wired.REFUSED,
            rows=(bytes(8),) * len(self.seats) * (self.place < MIXES - 1),
        )
        self._hand(self._after, response)

        rows = batches.last(self.rig, self._mix, self._before).rows
        if self.place == 0:
            mark = Mark.parse(rows[0][2:])
            mark = Mark(mark.kind, number_of(mark.round))
        elif is_taken:
            mark = done(number)
        self._marks[number % 2] = mark
        self._signed[number + 2] = (
            mark,
            {
                seat.name: xor(row[-8:], self._shares(seat, number + 2, mark))
                for seat, row in zip(self.seats, rows, strict=True)
            },
        )
        self.passed += [number] * is_whole
        self.marked += [number] * _differ([seat.packets for seat in self.seats], number)

    def replay(self, seat, rules=Sensor):
        """The reference's ticks, and for each round its packets, with when it made each."""
        self._use(seat)
        ticks, packets, notices = [], defaultdict(list), {}
        sensor = application = None
        notice = b""

        def tick(sensor, number):
            nonlocal notice
            for start in [start for start in notices if start <= number]:
                notice = notices.pop(start)
            ticks.append(number)
            for data in application(sensor.ticked_at, number, notice):
                sensor.send(data)

        for at, what, *details in sorted(seat.transcript, key=lambda event: event[0]):
            if sensor:
                sensor.run(at)
            if what == "boot":
                sensor, application = rules(self.rig.params.data_size, tick), self.application(at)
                sensor.changes, sensor.seat = list(notices), seat
            elif what == "routes":
                notices[details[0]] = details[1]
                sensor.take_routes(at, details[0])
            elif what == "reply":
                getattr(sensor, "take_reply", lambda _: None)(*details)
            elif (ticket := details[0]).is_signed or getattr(sensor, "is_gullible", False):
                records = sensor.use(at, ticket.round, ticket.mark)
                if records is not None:
                    packets[ticket.round].append((at, tuple(records)))
        sensor.run(self.now)
        return ticks, packets

    def marks_the_reference(self, rules=Sensor):
        in_time = [
            {
                number: {records for at, records in made if at < number + 1}
                for number, made in self.replay(seat, rules)[1].items()
            }
            for seat in self.seats
        ]
        return any(_differ(in_time, number) for number in range(math.ceil(self.now)))

    def check_against_the_reference(self):
        for seat in self.seats:
            ticks, packets = self.replay(seat)
            assert [number for _, number in seat.ticks] == ticks
            for number, made in seat.packets.items():
                assert made <= {records for _, records in packets[number]}, number


def _on_the_wire(mark):
    return Mark(mark.kind, start_of(mark.round)) if mark.kind else mark


def _differ(packets_of_each, number):
    made = [packets.get(number) for packets in packets_of_each]
    return all(made) and len(set().union(*made)) > 1
