"""The observer of a continuous network with free routes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...model.directory import Directory, Role
from .inference import infer
from .insiders import confess
from .model import Model
from .score import Floats
from .sniffer import Transfer


class Verdict(NamedTuple):
    """Clients and servers are in the directory's order."""

    forward: Floats
    """By delivery and client: how likely it is the sender, judging by the way the message came."""
    both: Floats
    """The same, judging by its reply's way as well."""
    liking: Floats
    """By client and server: how many more packets it seems to send there than the others do."""


def observe(
    transfers: Sequence[Transfer],
    deliveries: Sequence[int | None],
    directory: Directory,
    forward_s: float,
    keys: Mapping[int, bytes],
) -> Verdict:
    """`deliveries` are the transfers that brought the messages, or None where the capture has none.
    `keys` are the private keys of the dishonest nodes, by id."""
    clients = len(directory.having(Role.CLIENT))
    servers = np.array([node.id for node in directory.having(Role.SERVER)])
    carriers = np.array([-1 if index is None else index for index in deliveries], np.intp)
    forward, both = np.ones((2, len(deliveries), clients))
    packets = np.zeros((clients, len(servers)))

    heard = carriers >= 0
    confessions = confess(transfers, keys, directory)
    model = Model(directory.params, forward_s)
    for part, beliefs in infer(transfers, list(carriers[heard]), confessions, directory, model):
        here = (part.start <= carriers) & (carriers < part.stop)
        forward[here] = beliefs.forward[carriers[here] - part.start]
        both[here] = beliefs.both[carriers[here] - part.start]
        destinations = np.array([transfers[index].destination for index in part])
        packets += beliefs.both.T @ (destinations[:, None] == servers)

    expected = np.outer(packets.sum(axis=1), packets.sum(axis=0)) / max(packets.sum(), 1)
    return Verdict(_normalised(forward), _normalised(both), packets - expected)


def _normalised(rows: Floats) -> Floats:
    shares: Floats = rows / rows.sum(axis=1, keepdims=True)
    return shares
