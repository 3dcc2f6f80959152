"""The observer of a continuous cascade.

It has the radio, the servers and the dishonest mixes, and knows when each stream has offered each
of its messages, and for which server. An honest mix leaves it the set of clients whose packets
were admitted. To narrow that, it takes each client in turn as a stream's sender. The marks on that
client's uploads tell which replies it has heard and when it has restarted, so the observer can
work out which message it would have sent in each period, and compare that with what arrived.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...model.directory import Directory, Role
from .insiders import confess, opened
from .score import Floats
from .sniffer import MARK_SIZE, Note, Transfer

_COUNT, _PAUSE = 1, 2
_BACKLOG, _PAUSE_PERIODS, _MARK_MS = 8, 4, 10
_DOUBT = 0.001
"""What is left of a belief after one contradiction. The observer has the network's time only to
some milliseconds, so it may place a message in the wrong period."""

_History = tuple[tuple[int, int], ...]
"""The period and the mark of each of a client's admitted uploads."""


class Offer(NamedTuple):
    """A message of a stream. Times are the capture's."""

    offered_s: float
    server: int
    id: bytes
    """Empty if it was refused."""
    delivered_s: float | None


@dataclass(frozen=True)
class _Message:
    period: int
    """In which it was accepted."""
    unix_ms: float
    server: int
    id: bytes


class Observer:
    def __init__(
        self,
        transfers: Sequence[Transfer],
        notes: Sequence[Note],
        directory: Directory,
        keys: Mapping[int, bytes],
        dishonest_mixes: int,
    ) -> None:
        """`keys` has the private keys of all nodes, by id. It uses the servers' to learn what has
        arrived, and those of the first `dishonest_mixes` mixes."""
        self._directory, self._params = directory, directory.params
        self._clients = [client.id for client in directory.having(Role.CLIENT)]
        self._mixes = [mix.id for mix in directory.having(Role.MIX)][: self._params.max_mixes]
        self._pauses = {note.period: note.value for note in notes if note.kind == _PAUSE}

        uploads = {
            index: transfer
            for index, transfer in enumerate(transfers)
            if len(transfer.packet) == self._params.packet_size + MARK_SIZE and transfer.receipted
        }
        counts = [n for n in notes if n.kind == _COUNT and n.source == self._mixes[0]]
        self._set_clock(counts)
        passed = {note.period: note.value for note in counts}
        self._histories = self._admitted(list(uploads.values()), passed)
        done = {mark for upload in uploads.values() if (mark := self._mark(upload)) % 2 == 0}
        self._answered = {self._period_of_mark(mark) for mark in done} - set(self._pauses)
        """The periods in which every packet is known to have reached its server."""

        servers = {node.id: keys[node.id] for node in directory.having(Role.SERVER)}
        self._arrived = defaultdict[bytes, set[int]](set)
        carriers: dict[int, bytes] = {}
        for index, message_id in opened(transfers, servers, directory):
            self._arrived[message_id].add(self._period(transfers[index].sent_s))
            carriers[index] = message_id
        self._traced: dict[bytes, int] = {}
        if dishonest_mixes >= len(self._mixes):
            self._trace(transfers, uploads, carriers, {mix: keys[mix] for mix in self._mixes})

    def beliefs(self, stream: Sequence[Offer]) -> Floats:
        """For each delivered message in the order of delivery, and each client: how likely it is
        the sender, by that message and by all that the stream has shown since the one before."""
        messages = list(self._accepted(stream))
        delivered = sorted((o.delivered_s, o.id) for o in stream if o.delivered_s is not None)
        periods = [self._period(delivered_s) for delivered_s, _ in delivered]
        seen = {
            period: offer.id for offer in stream for period in self._arrived.get(offer.id, ())
        } | dict(zip(periods, (message_id for _, message_id in delivered), strict=True))

        rows = {}
        for history in set(self._histories.values()):
            against = np.zeros(len(periods) + 1)
            for period in self._contradictions(messages, seen, history):
                against[np.searchsorted(periods, period)] += 1
            rows[history] = against[:-1]
        counts = np.column_stack([rows[self._histories[client]] for client in self._clients])
        beliefs = _DOUBT ** (counts - counts.min(axis=1, keepdims=True))
        for row, (_, message_id) in zip(beliefs, delivered, strict=True):
            if message_id in self._traced:
                row[:] = np.equal(self._clients, self._traced[message_id])
        shares: Floats = beliefs / beliefs.sum(axis=1, keepdims=True)
        return shares

    def _set_clock(self, counts: Sequence[Note]) -> None:
        """The first mix's count leaves at a known moment of its period."""
        params = self._params
        into_ms = params.phase_ms + min(params.link_ms, params.phase_ms // 8)
        self._times = np.array([note.sent_s for note in counts])
        due_ms = np.array([note.period * params.period_ms + into_ms for note in counts], float)
        self._offsets_ms = due_ms - 1000 * self._times

    def _unix_ms(self, capture_s: float) -> float:
        return 1000 * capture_s + float(np.interp(capture_s, self._times, self._offsets_ms))

    def _period(self, capture_s: float) -> int:
        return int(self._unix_ms(capture_s) // self._params.period_ms)

    def _mark(self, upload: Transfer) -> int:
        """The routes' serial changes its first byte, so it is the nearest with the other four."""
        now = 2 * int(self._unix_ms(upload.arrived_s) // _MARK_MS)
        return now + (int.from_bytes(upload.packet[-4:]) - now + 2**31) % 2**32 - 2**31

    def _period_of_mark(self, mark: int) -> int:
        return mark // 2 * _MARK_MS // self._params.period_ms

    def _admitted(
        self, uploads: Sequence[Transfer], counts: Mapping[int, int]
    ) -> dict[int, _History]:
        """All that the first mix has taken, if its count says so, and else those that its rule
        admits. So a mix that admitted too many would show."""
        taken = defaultdict[int, dict[int, int]](dict)
        for upload in uploads:
            taken[self._period(upload.arrived_s)][upload.source] = self._mark(upload)
        groups = defaultdict[int, list[int]](list)
        for client in self._directory.having(Role.CLIENT):
            groups[client.group or -client.id].append(client.id)
        first = self._mixes[0]
        peers = next((members for members in groups.values() if first in members), [])

        histories: dict[int, list[tuple[int, int]]] = {client: [] for client in self._clients}
        for period, count in sorted(counts.items()):
            marks = taken[period]
            if peers:  # its own packet crosses no link
                latest = (period - 1) * self._params.period_ms // _MARK_MS * 2
                marks[first] = next((marks[peer] for peer in peers if peer in marks), latest)
            for members in groups.values():
                if count == len(marks) or len({marks.get(member) for member in members}) == 1:
                    for member in marks.keys() & members:
                        histories[member].append((period, marks[member]))
        return {client: tuple(history) for client, history in histories.items()}

    def _trace(
        self,
        transfers: Sequence[Transfer],
        uploads: Mapping[int, Transfer],
        carriers: Mapping[int, bytes],
        keys: Mapping[int, bytes],
    ) -> None:
        confessions = confess(transfers, keys, self._directory)
        for first, upload in uploads.items():
            index: int | None = first
            while index is not None and index not in carriers:
                index = confessions[index].departure if index in confessions else None
            if index is not None:
                self._traced[carriers[index]] = upload.source

    def _accepted(self, stream: Sequence[Offer]) -> Iterator[_Message]:
        bursts = defaultdict[float, int](int)
        for offer in stream:
            bursts[offer.offered_s] += 1
            if bursts[offer.offered_s] <= _BACKLOG:
                period = self._period(offer.offered_s)
                yield _Message(period, self._unix_ms(offer.offered_s), offer.server, offer.id)

    def _contradictions(
        self, messages: Sequence[_Message], seen: Mapping[int, bytes], history: _History
    ) -> Iterator[int]:
        """The periods in which a client with this history would have sent something else."""
        yield from seen.keys() - dict(history).keys()
        sent: dict[int, int] = {}
        finished: set[int] = set()
        pauses: dict[int, int] = {}
        accepted, since_ms, previous = 0, 0, None

        for period, mark in history:
            settled = self._period_of_mark(mark)
            if mark != previous and mark % 2:
                since_ms, pauses = mark // 2 * _MARK_MS, {}
            elif settled in self._pauses:
                pauses[settled] = self._pauses[settled]
            elif settled in sent:
                finished.add(sent[settled])
            previous = mark
            while accepted < len(messages) and messages[accepted].period < period:
                accepted += 1

            paused = {server for at, server in pauses.items() if period - at <= _PAUSE_PERIODS}
            waiting = (
                place
                for place in range(max(0, accepted - _BACKLOG), accepted)
                if place not in finished
                and messages[place].unix_ms >= since_ms
                and period <= messages[place].period + self._params.tries
                and messages[place].server not in paused
            )
            if (place := next(waiting, None)) is not None:
                sent[period] = place
            expected = None if place is None else messages[place].id
            if expected != seen.get(period) and (period in seen or period in self._answered):
                yield period
