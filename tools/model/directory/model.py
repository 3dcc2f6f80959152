"""A directory, and its encoding."""

import enum
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import cbor2
from cryptography.hazmat.primitives.asymmetric import ec

from .. import suites
from ..errors import SphinxnetError, brief
from .authorities import envelope, signature_of, to_be_signed
from .entry import Entry, Role
from .params import Params
from .periods import KEY_SIZE, PacketKeys, split
from .routes import Routes

SIZE_MAX = 16 * 2**20
"""Of a file. The most nodes take 3 MB, and the rest is room for the chain."""
VERSION = 2
ROUTES_PART, MEMBERS_PART = 1, 2
EXTRACT_GATEWAYS_MAX = 3


class Form(enum.IntFlag):
    """How a directory comes, as PKI_FORM_*."""

    FILE = 1
    PAIR = 2
    ROUTES = 4
    EXTRACT = 8
    SIGNED = FILE | PAIR | ROUTES
    ANY = SIGNED | EXTRACT


@dataclass(frozen=True)
class Signatures:
    """Each part's, by key id."""

    routes: Mapping[bytes, bytes] = field(default_factory=dict)
    members: Mapping[bytes, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Directory:
    """`Trust.read` gives one from its bytes."""

    network_id: bytes
    serial: int
    params: Params
    nodes: tuple[Entry, ...]
    routes: Routes
    authority_names: tuple[str, ...] = ()
    key_sets: tuple[bytes, ...] = field(default=(), repr=False)
    """One for each key period. Only a file has them."""
    chain: tuple["Directory", ...] = field(default=(), repr=False)
    """The routes before these that changed the authorities. Only a file has them."""
    links: int = 0
    """How many those are. The members say so, and thus no relay can drop one."""
    signatures: Signatures = field(default=Signatures(), repr=False, compare=False)
    form: Form = Form.FILE
    version_1: bytes = field(default=b"", repr=False, compare=False)
    """The stored file, if it has that version. Nobody has signed the routes then."""

    @property
    def rounds(self) -> bool:
        return self.params.rounds

    @property
    def suite(self) -> suites.Suite:
        if self.params.suite not in suites.BY_ID:
            raise SphinxnetError("unknown suite")
        return suites.BY_ID[self.params.suite]

    @cached_property
    def _by_name(self) -> dict[str, Entry]:
        return {node.name.lower(): node for node in self.nodes}

    @cached_property
    def by_id(self) -> Mapping[int, Entry]:
        return {node.id: node for node in self.nodes}

    def get(self, name: str) -> Entry | None:
        return self._by_name.get(name.lower())

    def find(self, name: str) -> Entry:
        if not (node := self.get(name)):
            raise SphinxnetError(f"the directory has no node {brief(name)}")
        return node

    def having(self, role: Role) -> list[Entry]:
        return [node for node in self.nodes if node.roles & role]

    @cached_property
    def min_batch(self) -> int:
        return self.params.least_batch(len(self.having(Role.CLIENT)))

    @property
    def cascade(self) -> list[Entry]:
        """In rounds, the mixes in their order and then the server."""
        return [self.by_id[node_id] for node_id in self.routes.cascade]

    def key_set(self, period: int) -> tuple[bytes, ...] | None:
        """The cascade's packet keys in a key period."""
        index = period - self.routes.first_period
        return split(self.key_sets[index], KEY_SIZE) if 0 <= index < len(self.key_sets) else None

    def packet_keys(self, node: Entry) -> PacketKeys:
        at = KEY_SIZE * self.routes.cascade.index(node.id)
        keys = tuple(key_set[at : at + KEY_SIZE] for key_set in self.key_sets)
        return PacketKeys(self.routes.first_period, keys)

    def check(self) -> None:
        """Refuse bad keys, and entries that are out of order or share what names a node."""
        if not self.nodes:
            raise SphinxnetError("its contents are malformed")
        if any(a.id >= b.id for a, b in pairwise(self.nodes)):
            raise SphinxnetError("node ids out of order or range")
        suite = self.suite
        seen: dict[tuple[str, object], Entry] = {}
        for node in self.nodes:
            if fault := suite.fault(node.public_key):
                raise SphinxnetError(f"the {suite.name} key of {node.name} {fault}")
            marks = {
                "name": node.name.lower(),
                "address and port": (node.host.lower(), node.endpoint)
                if node.endpoint.port
                else node.id,
                "key": node.public_key,
                "link key": node.link_key or node.id,
            }
            for mark in marks.items():
                if (first := seen.setdefault(mark, node)) is not node:
                    raise SphinxnetError(f"{first.name} and {node.name} have the same {mark[0]}")

    def routes_alone(self) -> "Directory":
        nodes = tuple(node for node in self.nodes if node.in_routes)
        signatures = Signatures(self.signatures.routes)
        alone = Directory(self.network_id, self.routes.serial, self.params, nodes, self.routes)
        return replace(alone, signatures=signatures, form=Form.ROUTES)

    def extract(self, sensor: Entry, *gateways: Entry) -> "Directory":
        """What a sensor in rounds holds: the routes, its entry, and a few gateways.

        By default those are the one that it names, and the next from a place that its id gives.
        """
        alone = self.routes_alone()
        if not gateways and (known := self.having(Role.GATEWAY)):
            first = sensor.id % len(known)
            in_turn = known[first:] + known[:first]
            gateways = tuple(sorted(in_turn, key=lambda node: node.id != sensor.gateway))
        listed = [replace(node, link_key=b"") for node in gateways[:EXTRACT_GATEWAYS_MAX]]
        nodes = sorted([*alone.nodes, sensor, *listed], key=lambda node: node.id)
        return replace(alone, nodes=tuple(nodes), form=Form.EXTRACT)

    @cached_property
    def routes_payload(self) -> bytes:
        routes = self.routes
        return cbor2.dumps(
            [
                *(
                    VERSION,
                    ROUTES_PART,
                    self.network_id,
                    routes.serial,
                    routes.start,
                    routes.expires,
                ),
                *(routes.authorities.row(), routes.previous.row()),
                self.params.row(),
                routes.cascade,
                [routes.first_period, routes.periods, routes.root],
                [routes.notice_serial, routes.notice],
                [node.row() for node in self.nodes if node.in_routes],
            ]
        )

    @cached_property
    def routes_hash(self) -> bytes:
        return hashlib.sha256(self.routes_payload).digest()

    @cached_property
    def members_payload(self) -> bytes:
        rows = [node.row() for node in self.nodes if not node.in_routes]
        head = [
            VERSION,
            MEMBERS_PART,
            self.routes_hash,
            self.serial,
            self.links,
            self.authority_names,
        ]
        return cbor2.dumps([*head, rows])

    @cached_property
    def signed(self) -> bytes:
        """Its bytes, in its form and with the signatures that it has."""
        return self.version_1 or cbor2.dumps(self._item())

    def _item(self) -> object:
        members = envelope(self.members_payload, self.signatures.members)
        routes = envelope(self.routes_payload, self.signatures.routes)
        match self.form:
            case Form.ROUTES:
                return routes
            case Form.PAIR:
                return [routes, members]
            case Form.EXTRACT:
                return [VERSION, [node.row() for node in self.nodes if not node.in_routes], routes]
        chain = [link._item() for link in self.chain]
        return [VERSION, [routes, members], b"".join(self.key_sets), chain]

    def signed_by(self, authority: ec.EllipticCurvePrivateKey) -> "Directory":
        """With one more signature on each part that has this serial."""
        routes, members = dict(self.signatures.routes), dict(self.signatures.members)
        members |= signature_of(authority, to_be_signed(self.members_payload))
        if self.routes.serial == self.serial or not routes:
            routes |= signature_of(authority, to_be_signed(self.routes_payload))
        return replace(self, signatures=Signatures(routes, members))

    def sign(self, authority: ec.EllipticCurvePrivateKey) -> bytes:
        """Its bytes, with this signature alone."""
        return replace(self, signatures=Signatures()).signed_by(authority).signed
