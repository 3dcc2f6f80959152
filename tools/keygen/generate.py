"""A new network, in memory."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from cryptography.hazmat.primitives.asymmetric import ec

from ..model import suites
from ..model.directory import (
    PERIODS_MAX,
    Authorities,
    Directory,
    Entry,
    PacketKeys,
    Params,
    Role,
    authority_point,
)
from ..model.directory.routes import NEVER, SOLE_AUTHORITY, Routes
from ..model.endpoint import Endpoint
from ..model.errors import SphinxnetError
from ..model.plan import Member
from ..model.seeds import Seed
from . import revision


@dataclass(frozen=True)
class Keyring:
    """A directory with every secret behind it."""

    directory: Directory
    authority: ec.EllipticCurvePrivateKey
    keys: Mapping[str, bytes] = field(repr=False)
    """Each node's private key, by its name."""
    seeds: Mapping[str, Seed] = field(default_factory=dict, repr=False)
    """In rounds, those of the mixes and the server."""

    @property
    def signed(self) -> bytes:
        return self.directory.signed

    def revise(
        self,
        now: float,
        *,
        start: float | None = None,
        nodes: Sequence[Entry] | None = None,
        params: Params | None = None,
        notice: bytes | None = None,
    ) -> "Keyring":
        """With the next directory, signed. A `start` or a `notice` always gives new routes."""
        current, serial = self.directory, self.directory.serial + 1
        draft = replace(
            current, nodes=tuple(nodes or current.nodes), params=params or current.params
        )
        if notice is not None:
            draft = revision.with_routes(draft, notice=notice, notice_serial=serial)
        if start is not None:
            draft = revision.with_routes(draft, serial=serial)
        directory = revision.successor(current, draft, serial, now, start)
        return replace(self, directory=directory.signed_by(self.authority))


@dataclass(frozen=True)
class NodeKeys:
    """What a directory needs from a node."""

    public_key: bytes
    link_key: bytes = b""
    packet_keys: PacketKeys | None = None

    @classmethod
    def of(
        cls, suite: suites.Suite, private_key: bytes, linked: bool, seed: Seed | None
    ) -> "NodeKeys":
        link_key = suites.link_key(private_key).public_key().public_bytes_raw() if linked else b""
        return cls(suite.public_key(private_key), link_key, seed.public_keys() if seed else None)

    @classmethod
    def bare(cls, name: str, public_key: bytes, linked: bool) -> "NodeKeys":
        if linked:
            raise SphinxnetError(
                f"in rounds {name} needs more than a public key: make its keys with `sphinxnet key "
                "make`, and give that file with --operator"
            )
        return cls(public_key)


def is_linked(params: Params, roles: Role) -> bool:
    """Whether such a node speaks TLS."""
    return params.rounds and roles != Role.CLIENT


def in_cascade(params: Params, roles: Role) -> bool:
    return params.rounds and roles in (Role.MIX, Role.SERVER)


def new_seed(params: Params, now: float) -> Seed:
    suite = suites.BY_ID[params.suite]
    return Seed.starting(now, os.urandom(32), suite, params.key_period_s, PERIODS_MAX)


def entry_of(member: Member, params: Params, keys: NodeKeys) -> Entry:
    host = member.host if in_cascade(params, member.roles) else ""
    endpoint = Endpoint(bytes(16), member.endpoint.port) if host else member.endpoint
    link_key = keys.link_key if is_linked(params, member.roles) else b""
    return Entry(
        *(member.id, member.name, member.roles, endpoint, keys.public_key),
        *(host, link_key, member.gateway, member.group, member.zone),
    )


def generate(
    members: Sequence[Member],
    params: Params,
    random: Callable[[int], bytes] = os.urandom,
    *,
    enrolled: Mapping[str, NodeKeys] | None = None,
    now: float | None = None,
    periods: int = PERIODS_MAX,
    forever: bool = False,
    progress: Callable[[int], object] = lambda count: None,
) -> Keyring:
    """`enrolled` has, by name, the nodes that made their own keys.

    Only a simulation replaces `random`, and `now`, the Unix time from which the directory and its
    `periods` key periods run. Only a continuous network can last `forever`.
    """
    now = time.time() if now is None else now
    suite, public = suites.BY_ID[params.suite], dict(enrolled or {})
    keys, seeds = {}, {}
    for member in members:
        if (name := member.name) not in public:
            keys[name] = suite.generate(random)
            if in_cascade(params, member.roles):
                seeds[name] = Seed.starting(now, random(32), suite, params.key_period_s, periods)
            linked = is_linked(params, member.roles)
            public[name] = NodeKeys.of(suite, keys[name], linked, seeds.get(name))
        progress(1)
    nodes = tuple(entry_of(member, params, public[member.name]) for member in members)
    network_id, authority = random(16), suites.P256.wrap(suites.P256.generate(random))
    routes = Routes(1, 0, NEVER, Authorities(1, (authority_point(authority.public_key()),)))
    directory = Directory(network_id, 1, params, nodes, routes, (SOLE_AUTHORITY,))
    if enrolled:
        directory.check()
    if params.rounds:
        cascade = [*directory.having(Role.MIX), *directory.having(Role.SERVER)]
        packet_keys = {n.id: own for n in cascade if (own := public[n.name].packet_keys)}
        assert len(packet_keys) == len(cascade)
        directory = revision.with_cascade(directory, packet_keys, now)
    # Where each renewal would take a cable to every board, the directory does not expire.
    if params.rounds or (params.refresh_s and not forever):
        directory = revision.with_expiry(directory, now)
    return Keyring(directory.signed_by(authority), authority, keys, seeds)
