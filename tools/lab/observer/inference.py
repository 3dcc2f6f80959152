"""Whose each packet is, by belief propagation over a capture of a continuous network.

An explanation of the traffic gives each transfer a stage and an owner, and pairs arrivals with
departures, each at most once. A pair keeps the owner, so a reply returns to its sender, also a
decoy's. The explanation's weight is the product of the pairs' holding densities and stage
transitions. The messages are arrays over stages and owners, `before` (from what led to a transfer)
and `after` (from what follows it), with two scalars for each candidate pair that say how free its
two ends are.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...model.directory import Directory, Role
from .model import Model
from .score import Floats
from .sniffer import Transfer

Indices = NDArray[np.intp]
States = NDArray[np.float32]
"""By transfer, stage and owner."""

_ROUNDS = 30
_UNEXPLAINED = 1e-4
"""The weight of a packet that vanishes, or that comes from nowhere."""
_CONFESSED = 100.0
"""The weight of a pair that its node has given away."""
_PRECISION = 1e-12
_BLOCK = 48
_SLICE_STATES = 4_000_000


class Confession(NamedTuple):
    """What a dishonest node knows about a transfer that came to it."""

    departure: int | None
    """The transfer that it became."""
    delivered: bool
    """Whether the node was its recipient."""


class Beliefs(NamedTuple):
    """By transfer and client, the probability that the transfer took that client's packet to its
    recipient."""

    forward: Floats
    """Given that it went to a recipient, and judging by the way that it came."""
    both: Floats
    """Not given that, and judging by its reply's way as well."""


@dataclass
class _Block:
    """Some arrivals at one node, and the departures that may continue them."""

    arrivals: Indices
    departures: Indices
    density: Floats
    free_arrival: Floats
    free_departure: Floats


def infer(
    transfers: Sequence[Transfer],
    deliveries: Sequence[int],
    confessions: Mapping[int, Confession],
    directory: Directory,
    model: Model,
) -> Iterator[tuple[range, Beliefs]]:
    """Slice by slice, so that memory does not grow with the capture.

    `transfers` are in the order of sending. `deliveries` are those known to have brought a message.
    """
    sent = np.array([transfer.sent_s for transfer in transfers])
    brought = np.zeros(len(transfers), bool)
    brought[list(deliveries)] = True
    states = (model.home + 1) * len(directory.having(Role.CLIENT))
    first = 0
    while first < len(transfers):
        shortest = np.searchsorted(sent, sent[first] + 4 * model.trip_s, "right")
        last = min(max(first + _SLICE_STATES // states, int(shortest)), len(transfers))
        low = int(np.searchsorted(sent, sent[first] - model.trip_s))
        high = int(np.searchsorted(sent, sent[last - 1] + model.trip_s, "right"))
        part = Inference(transfers, range(low, high), brought, confessions, directory, model)
        kept = slice(first - low, last - low)
        yield range(first, last), Beliefs(*(belief[kept] for belief in part.beliefs()))
        first = last


class Inference:
    def __init__(
        self,
        capture: Sequence[Transfer],
        part: range,
        brought: NDArray[np.bool_],
        confessions: Mapping[int, Confession],
        directory: Directory,
        model: Model,
    ) -> None:
        transfers = capture[part.start : part.stop]
        self._model = model
        self._roles = {node.id: node.roles for node in directory.nodes}
        self._transitions = model.transitions.astype(np.float32)
        self._source = np.array([t.source for t in transfers])
        self._destination = np.array([t.destination for t in transfers])
        self._sent = np.array([t.sent_s for t in transfers])
        self._arrived = np.array([t.arrived_s for t in transfers])
        clients = np.array([node.id for node in directory.having(Role.CLIENT)])
        known = {i - part.start: confessions[i] for i in part if i in confessions}

        # the chance that a packet of some stage and owner goes to this very node
        groups = [[node.id for node in directory.having(role)] for role in model.roles]
        fit = np.column_stack([np.isin(self._destination, ids) / len(ids) for ids in groups])
        delivery = np.arange(model.home + 1) == model.delivery
        fit[brought[part.start : part.stop]] *= delivery
        for index, confession in known.items():
            if confession.departure is not None and not brought[part.start + index]:
                fit[index] *= delivery == confession.delivered
        self._fit: States = np.repeat(fit[:, :, None].astype(np.float32), len(clients), axis=2)
        self._fit[:, model.home] *= len(clients) * (self._destination[:, None] == clients)

        links = model.params.min_mixes + model.params.max_mixes + 2
        rate = len(transfers) / links / len(clients) / max(np.ptp(self._sent), 1)
        stray = np.full(len(transfers), _UNEXPLAINED)
        lost = np.full(len(transfers), _UNEXPLAINED)
        if model.params.link_tries > 1:
            lost[[not t.receipted for t in transfers]] = 1
        # at a slice's edge, the other half of a pair may lie beyond it
        if part.start > 0:
            stray += model.still_held(self._sent - self._sent[0]) * len(clients)
        if part.stop < len(capture):
            lost += model.still_held(self._sent[-1] - self._arrived)
        self._start: States = np.empty_like(self._fit)
        self._start[:] = (stray * rate / len(clients))[:, None, None]
        self._start[:, 0] += rate * (self._source[:, None] == clients)
        self._end: States = np.ones((len(transfers), model.home + 1, 1), np.float32)
        self._end[:, : model.home] = lost[:, None, None]

        told = np.full(len(transfers), -1)
        for index, confession in known.items():
            if confession.departure is not None and confession.departure in part:
                told[index] = confession.departure - part.start
        self._blocks = list(self._candidates(np.isin(np.arange(len(told)), list(known)), told))

    def _candidates(self, confessed: NDArray[np.bool_], told: Indices) -> Iterator[_Block]:
        for node in np.unique(self._destination):
            leaving = np.flatnonzero(self._source == node)
            coming = np.flatnonzero(self._destination == node)
            for arrivals in np.array_split(coming, -(-len(coming) // _BLOCK)):
                held = self._sent[leaving] - self._arrived[arrivals, None]
                low, high = self._model.window_s
                density = np.zeros_like(held)
                near = (low <= held) & (held <= high) & ~confessed[arrivals, None]
                density[near] = self._model.hold_density(held[near], self._roles[node])
                density[told[arrivals, None] == leaving] = _CONFESSED
                if (used := density.any(axis=0)).any() and self._fit[arrivals, :-1].any():
                    free = np.ones((len(arrivals), used.sum()))
                    yield _Block(arrivals, leaving[used], density[:, used], free, free)

    def beliefs(self) -> Beliefs:
        stage = self._model.delivery
        # Without owners, nothing ties a reply to its sender. The pairs that this finds carry the
        # owners as far as the recipients.
        self._settle(self._fit.mean(axis=2, keepdims=True), self._start.sum(axis=2, keepdims=True))
        came = self._start
        for _ in range(stage):
            came = self._carry_on(self._onward(came * self._fit), self._start)
        weights = self._settle(self._fit, self._start)
        forward, both = came[:, stage].astype(np.float64), weights[:, stage].astype(np.float64)
        return Beliefs(
            forward / forward.sum(axis=1, keepdims=True),
            both / np.maximum(weights.sum(axis=(1, 2)), np.finfo(np.float32).tiny)[:, None],
        )

    def _settle(self, fit: States, start: States) -> States:
        """The weight of each state."""
        before, after = start, np.broadcast_to(self._end, fit.shape)
        for number in range(_ROUNDS):
            new_before, new_after = self._pass(before * fit, after * fit, start)
            # once news has crossed a whole path: damped, or it would swing between explanations
            if number >= self._model.home:
                new_before, new_after = np.sqrt(new_before * before), np.sqrt(new_after * after)
            before, after = new_before, new_after
        return fit * before * after

    def _pass(self, incoming: States, outgoing: States, start: States) -> tuple[States, States]:
        count = len(incoming)
        onward, leaving = self._onward(incoming), outgoing.reshape(count, -1)
        ends = np.einsum("tso,ts->t", incoming, self._end[:, :, 0]).astype(np.float64)
        starts = np.einsum("tso,tso->t", outgoing, start).astype(np.float64)

        claims = []
        for block in self._blocks:
            strength = block.density * (onward[block.arrivals] @ leaving[block.departures].T)
            offers = block.free_departure * strength
            total = ends[block.arrivals] + offers.sum(axis=1)
            block.free_arrival = _freedom(total[:, None], offers)
            claims.append(block.free_arrival * strength)
            starts[block.departures] += claims[-1].sum(axis=0)

        backward = (self._transitions @ outgoing).reshape(count, -1)
        after = np.broadcast_to(self._end, incoming.shape).reshape(count, -1).copy()
        for block, claim in zip(self._blocks, claims, strict=True):
            block.free_departure = _freedom(starts[block.departures], claim)
            step = (block.density * block.free_departure).astype(np.float32)
            after[block.arrivals] += step @ backward[block.departures]
        return self._carry_on(onward, start), after.reshape(incoming.shape)

    def _onward(self, incoming: States) -> States:
        """A row for each arrival, over the states of the departure that continues it."""
        return (self._transitions.T @ incoming).reshape(len(incoming), -1)

    def _carry_on(self, onward: States, start: States) -> States:
        before = start.reshape(onward.shape).copy()
        for block in self._blocks:
            step = (block.density * block.free_arrival).astype(np.float32)
            before[block.departures] += step.T @ onward[block.arrivals]
        return before.reshape(start.shape)


def _freedom(total: Floats, own: Floats) -> Floats:
    """1 over the weight of an end's other options: other pairs, or none.

    Plain belief propagation leaves them 1 - share of the total, and so becomes certain of whichever
    way is likelier for two packets that meet. The square root, which is exact for two, takes over
    where one pair has more than half.
    """
    others = np.maximum(1 - own / total, _PRECISION)
    freedom: Floats = 1 / (total * np.maximum(others, np.sqrt(others / 2)))
    return freedom
