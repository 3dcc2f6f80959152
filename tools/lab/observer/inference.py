"""Which departure continues which arrival, by belief propagation over the whole capture.

An explanation of the traffic gives each transfer a stage, and pairs arrivals with departures, each
at most once. Its weight is the product of the pairs' holding densities and stage transitions. The
messages are vectors over stages, `before` (from what led to a transfer) and `after` (from what
follows it), with two scalars for each candidate pair that say how free its two ends are.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ...model.directory import Directory, Role
from .model import Floats, Model
from .sniffer import Transfer

Indices = NDArray[np.intp]

_ROUNDS = 30
_UNEXPLAINED = 1e-4
"""The weight of a packet that vanishes, or that comes from nowhere."""
_CHUNK = 256


class Inference:
    def __init__(
        self, transfers: Sequence[Transfer], deliveries: Indices, directory: Directory, model: Model
    ) -> None:
        """`deliveries` are the transfers that are known to have brought a message."""
        self._model = model
        self._deliveries = deliveries
        self.clients = [node.id for node in directory.having(Role.CLIENT)]
        source = np.array([t.source for t in transfers])
        destination = np.array([t.destination for t in transfers])
        sent = np.array([t.sent_s for t in transfers])
        arrived = np.array([t.arrived_s for t in transfers])
        self._from_client = _membership(source, self.clients)
        self._to_client = _membership(destination, self.clients)

        # the chance that a packet of some stage goes to this very node
        groups = [[node.id for node in directory.having(role)] for role in model.roles]
        self._fit = np.column_stack([np.isin(destination, ids) / len(ids) for ids in groups])
        self._fit[deliveries] *= np.arange(model.home + 1) == model.delivery

        links = model.params.min_mixes + model.params.max_mixes + 2
        self._rate = len(transfers) / links / len(self.clients) / max(np.ptp(sent), 1)
        self._start = np.full_like(self._fit, _UNEXPLAINED * self._rate)
        self._start[np.isin(source, self.clients), 0] = self._rate
        self._end = np.full_like(self._fit, _UNEXPLAINED)
        if model.params.link_tries > 1:
            self._end[[not t.receipted for t in transfers]] = 1
        self._end[:, model.home] = 1

        self._arrival, self._departure = _pairs(source, destination, sent, arrived, model.window_s)
        self._density = model.hold_density(sent[self._departure] - arrived[self._arrival])
        self._rows = np.searchsorted(self._arrival, np.arange(len(transfers) + 1))
        self._propagate()

    def senders(self) -> tuple[Floats, Floats]:
        """For each delivery (row), how likely each client sent it: judging by the way that the
        message came, and by that together with the way that its reply took."""
        came, went = [], []
        for first in range(0, len(self._deliveries), _CHUNK):
            chunk = self._deliveries[first : first + _CHUNK]
            came.append(self._trace_back(chunk))
            went.append(self._trace_on(chunk))
        forward = np.vstack(came)
        return forward, _normalised(forward * np.vstack(went))

    def _propagate(self) -> None:
        transitions = self._model.transitions
        self._before, self._after = self._start, self._end
        free_arrival = free_departure = np.ones_like(self._density)
        for _ in range(_ROUNDS):
            incoming, outgoing = self._fit * self._before, self._fit * self._after
            onward = (incoming @ transitions).T.copy()
            strength = self._density * sum(
                stage[self._arrival] * follows[self._departure]
                for stage, follows in zip(onward, outgoing.T.copy(), strict=True)
            )
            ends, starts = (incoming * self._end).sum(1), (outgoing * self._start).sum(1)
            free_arrival = _freedom(ends, self._arrival, free_departure * strength)
            free_departure = _freedom(starts, self._departure, free_arrival * strength)

            self._back = self._matrix(free_arrival).T.tocsr()
            self._on = self._matrix(free_departure)
            self._incoming, self._outgoing = incoming, outgoing
            # damped, or the messages would swing between explanations
            before = self._start + self._back @ onward.T
            after = self._end + self._on @ (outgoing @ transitions.T)
            self._before = np.sqrt(before * self._before)
            self._after = np.sqrt(after * self._after)

    def _matrix(self, freedom: Floats) -> sparse.csr_array:
        size = len(self._fit)
        return sparse.csr_array(
            (self._density * freedom, self._departure, self._rows), shape=(size, size)
        )

    def _trace_back(self, deliveries: Indices) -> Floats:
        delivery = self._model.delivery
        mass = self._walk(
            deliveries, range(delivery, -1, -1), self._back, self._model.transitions.T
        )
        return self._by_client(mass, self._start, range(delivery, -1, -1), self._from_client)

    def _trace_on(self, deliveries: Indices) -> Floats:
        stages = range(self._model.delivery, self._model.home + 1)
        mass = self._walk(deliveries, stages, self._on, self._model.transitions)
        return self._by_client(mass, self._end, stages, self._to_client)

    def _walk(
        self, deliveries: Indices, stages: range, step: sparse.csr_array, transitions: Floats
    ) -> list[sparse.csr_array]:
        """For each stage, the weight of all ways from each delivery to each transfer."""
        count = len(deliveries)
        shape = (count, len(self._fit))
        mass = [sparse.csr_array((np.ones(count), deliveries, np.arange(count + 1)), shape=shape)]
        for stage in stages[1:]:
            reaching = sum(m * transitions[s, stage] for s, m in zip(stages, mass, strict=False))
            mass.append((reaching @ step @ sparse.diags_array(self._fit[:, stage])).tocsr())
        return mass

    def _by_client(
        self, mass: list[sparse.csr_array], ends: Floats, stages: range, owner: sparse.csr_array
    ) -> Floats:
        """A way that breaks off before the last stage could be anyone's."""
        whole = (mass[-1] @ sparse.diags_array(ends[:, stages[-1]]) @ owner).toarray()
        broken = sum(m @ ends[:, s] for s, m in zip(stages[:-1], mass, strict=False))
        return _normalised(whole + np.reshape(broken, (-1, 1)) / len(self.clients))


def _pairs(
    source: Indices,
    destination: Indices,
    sent: Floats,
    arrived: Floats,
    window: tuple[float, float],
) -> tuple[Indices, Indices]:
    """Each arrival, in order, with the departures from its node that fall into the window."""
    span = max(sent.max(), arrived.max()) + window[1] - window[0] + 1
    leaving = source * span + sent
    order = np.argsort(leaving, kind="stable")
    low, high = (
        np.searchsorted(leaving[order], destination * span + arrived + edge) for edge in window
    )
    counts = high - low
    arrival = np.repeat(np.arange(len(sent)), counts)
    within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return arrival, order[low[arrival] + within]


def _freedom(alone: Floats, owner: Indices, claims: Floats) -> Floats:
    """For each pair, 1 over the weight of its owner's other options: other pairs, or none."""
    others = np.bincount(owner, claims, len(alone))[owner] - claims
    freedom: Floats = 1 / (alone[owner] + np.maximum(others, 0))
    return freedom


def _membership(ids: Indices, group: Sequence[int]) -> sparse.csr_array:
    rows = np.flatnonzero(np.isin(ids, group))
    return sparse.csr_array(
        (np.ones(len(rows)), (rows, np.searchsorted(group, ids[rows]))),
        shape=(len(ids), len(group)),
    )


def _normalised(rows: Floats) -> Floats:
    shares: Floats = rows / rows.sum(axis=1, keepdims=True)
    return shares
