"""The next directory while it is being edited, with the secrets that were made for it."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..model.directory import (
    ID_MAX,
    NAME_PATTERN,
    NAME_RULE,
    NOTICE_MAX,
    Directory,
    Entry,
    PacketKeys,
    Role,
)
from ..model.endpoint import NOWHERE, Endpoint
from ..model.errors import SphinxnetError
from ..model.plan import periods
from ..model.plan.member import PORT, Address, Member, default_endpoint
from ..model.plan.nodes import check_members, with_clock
from ..model.seeds import Seed
from . import groups, parameters, revision
from .addresses import resolved
from .folder import AuthorityFolder
from .generate import NodeKeys, entry_of, in_cascade, is_linked, new_seed
from .public import Operators

KeySource = Operators | bytes | None
"""A node's keys come from its operator's file, from its public key alone, or are made here."""


class Draft:
    def __init__(self, directory: Directory, serial: int, last_id: int, now: float) -> None:
        self.directory, self.serial = directory, serial
        self.keys: dict[str, bytes] = {}
        self.seeds: dict[str, Seed] = {}
        self.remarks: list[str] = []
        self.allow_server_clock = False
        self._last_id, self._now = last_id, now
        self._cascade = {node.id: directory.packet_keys(node) for node in directory.cascade}
        self._timed_for = list(map(Member.of, directory.nodes))
        self._first_cascade = dict(self._cascade)
        self._lifetime_s: float = revision.LIFETIME_S

    def finish(self) -> Directory:
        if self.directory.params.cascade:
            self._follow_the_nodes()
        directory, params = self.directory, self.directory.params
        try:
            check_members(list(map(Member.of, directory.nodes)), params)
        except ValueError as error:
            raise SphinxnetError(str(error)) from None
        directory.check()
        if list(self._cascade.items()) == list(self._first_cascade.items()):
            return directory
        order = sorted(self._cascade, key=lambda node_id: directory.by_id[node_id].roles)
        mixes = len(order) - 1
        directory = replace(directory, params=replace(params, min_mixes=mixes, max_mixes=mixes))
        directory = revision.with_cascade(
            directory, {n: self._cascade[n] for n in order}, self._now
        )
        return revision.with_expiry(directory, self._now, self._lifetime_s)

    def add(
        self,
        names: Sequence[str],
        roles: Role,
        place: tuple[Address | None, int | None],
        source: KeySource,
        gateway: str | None = None,
        group: int | None = None,
        zone: str | None = None,
    ) -> list[Entry]:
        params = self.directory.params
        is_sensor = params.rounds and roles == Role.CLIENT
        if group and not zone:
            zone = next((node.zone for node in self.directory.nodes if node.group == group), "")
        zone = self.zone_named(zone or "")
        gateway_id = self.directory.find(gateway).id if gateway else 0
        base_port, added = self._base_port(), []
        for name in names:
            member = Member(
                self._new_id(), name, roles, default_endpoint(0), "", gateway_id, group or 0, zone
            )
            address, port = place
            usual = Endpoint(bytes(16), PORT) if address else self._usual(member.id, base_port)
            if is_sensor and not (address or base_port):
                if port:
                    raise SphinxnetError("give --address too: a sensor needs neither")
                member = replace(member, endpoint=NOWHERE)
            elif usual:
                member = member.at(address or usual.ip, port or usual.port)
            else:
                raise SphinxnetError("give --address, as this network's addresses follow no rule")
            added.append(self._keyed(member, source))
        self._set_nodes([*self.directory.nodes, *added])
        self.seat()
        return added

    def zone_named(self, name: str) -> str:
        """As the directory spells it, if it has that zone."""
        return next((n.zone for n in self.directory.nodes if n.zone.lower() == name.lower()), name)

    def next_names(self, stem: str, count: int) -> list[str]:
        """Such as floor-2-67 and floor-2-68, after the highest number that a node has."""
        pattern = re.compile(rf"{re.escape(stem)}-([0-9]+)", re.IGNORECASE)
        found = filter(None, (pattern.fullmatch(node.name) for node in self.directory.nodes))
        last = max((int(match[1]) for match in found), default=0)
        names = [f"{stem}-{last + n}" for n in range(1, count + 1)]
        if not re.fullmatch(NAME_PATTERN, names[-1]):
            raise SphinxnetError(f"{names[-1]} is too long, so name the sensors: {NAME_RULE}")
        return names

    def change(
        self,
        name: str,
        roles: Role | None,
        place: tuple[Address | None, int | None],
        gateway: str | None = None,
        zone: str | None = None,
    ) -> Entry:
        old = self.directory.find(name)
        if self.directory.rounds and roles not in (None, old.roles):
            raise SphinxnetError("in rounds a node keeps its role: remove it, and add another")
        member = replace(_moved(Member.of(old), *place), roles=roles or old.roles)
        if gateway:
            member = replace(member, gateway=self.directory.find(gateway).id)
        if not member.roles & Role.CLIENT:
            member = replace(member, zone=zone or "", group=0)
        elif zone and (zone := self.zone_named(zone)) != old.zone:
            # With its old key it would go on naming the old zone, alone in its new group.
            return self._put(old, self._keyed(replace(member, zone=zone, group=0), None))
        return self._put(old, self._entry(member, NodeKeys(old.public_key, old.link_key)))

    def seat(self) -> None:
        """Give a group to each client that a change has left without one."""
        self._set_nodes(groups.seated(self.directory.nodes, self.directory.params.group))

    def replace(
        self,
        name: str,
        successor: str | None,
        place: tuple[Address | None, int | None],
        source: KeySource,
    ) -> Entry:
        """New keys. A successor of another name gets a new id, and the old node's place."""
        old = self.directory.find(name)
        member = Member.of(old)
        if successor and successor.lower() != old.name.lower():
            member = replace(member, id=self._new_id(), name=successor)
            if old.endpoint.port and (usual := self._usual(member.id, self._base_port())):
                member = member.at(usual.ip, usual.port)
            self._cascade = {member.id if n == old.id else n: k for n, k in self._cascade.items()}
        entry = self._keyed(_moved(member, *place), source)
        if entry.public_key == old.public_key:
            raise SphinxnetError(f"{old.name} has this key already")
        nodes = self.directory.nodes
        self._set_nodes(replace(n, gateway=entry.id) if n.gateway == old.id else n for n in nodes)
        return self._put(old, entry)

    def remove(self, name: str) -> Entry:
        entry = self.directory.find(name)
        others = (node for node in self.directory.nodes if node != entry)
        self._set_nodes(replace(n, gateway=0) if n.gateway == entry.id else n for n in others)
        self._cascade.pop(entry.id, None)
        return entry

    def regroup(
        self, merge: Sequence[int], split: int, names: Sequence[str], into: int, afresh: bool
    ) -> None:
        if self.directory.params.group < 2:
            raise SphinxnetError("this network has no groups: see `directory set group=N`")
        nodes = list(self.directory.nodes)
        if afresh:
            nodes = groups.afresh(nodes, self.directory.params.group)
        if split:
            nodes = groups.split(nodes, split, self.directory.params.group)
        moved = {self.directory.find(name).id for name in names}
        nodes = [replace(node, group=into) if node.id in moved else node for node in nodes]
        self._set_nodes(groups.merged(nodes, merge) if merge else nodes)

    def set(
        self, settings: parameters.Settings, operators: Operators, folder: AuthorityFolder
    ) -> None:
        old, new = self.directory.params, parameters.changed(self.directory, settings)
        self.directory = replace(self.directory, params=new)
        if new.group != old.group:
            self._set_nodes(groups.resized(self.directory.nodes, new.group))
        if new.key_period_s != old.key_period_s and (kept := self._new_seeds(operators, folder)):
            raise SphinxnetError(
                f"{', '.join(kept)} need packet keys for the new period: each operator runs "
                f"`sphinxnet key renew --key-period-s {new.key_period_s}`. Give those files with "
                "--operator"
            )

    def renew(self, lifetime_s: float, operators: Operators, folder: AuthorityFolder) -> None:
        self._lifetime_s = lifetime_s
        kept = self._new_seeds(operators, folder)
        advice = "their operators run `sphinxnet key renew`. Give those files with --operator"
        if kept and len(kept) == len(self._cascade):
            raise SphinxnetError(f"the mixes and the server need new packet keys: {advice}")
        if kept:
            self.remarks.append(
                f"{', '.join(kept)} keep their packet keys, which limit the renewal: {advice}"
            )
        self.directory = revision.with_expiry(self.directory, self._now, lifetime_s)

    def announce(self, notice: bytes) -> None:
        if len(notice) > NOTICE_MAX:
            raise SphinxnetError(
                f"a notice has at most {NOTICE_MAX} bytes, and this has {len(notice)}"
            )
        self.directory = revision.with_routes(
            self.directory, notice=notice, notice_serial=self.serial
        )

    def appoint(self, added: Operators, removed: Sequence[str], threshold: int | None) -> None:
        current = self.directory.routes.authorities
        keys = dict(zip(self.directory.authority_names, current.keys, strict=True))
        known = {name.lower(): name for name in keys}
        for name in removed:
            if name.lower() not in known:
                raise SphinxnetError(
                    f"{name} is no authority: they are {', '.join(known.values())}"
                )
        for name in [*removed, *added.authorities]:
            keys.pop(known.get(name.lower(), ""), None)
        keys |= added.authorities
        if not threshold:
            grown = len(keys) > len(current.keys)
            threshold = max(current.threshold, len(keys) // 2 + 1) if grown else current.threshold
        self.directory = revision.with_authorities(self.directory, threshold, keys)

    def _follow_the_nodes(self) -> None:
        """A continuous cascade always has a clock, and phases for its number of clients."""
        self._set_nodes(with_clock(self.directory.nodes))
        members = list(map(Member.of, self.directory.nodes))
        params = periods.following(self.directory.params, self._timed_for, members)
        self.directory, self._timed_for = replace(self.directory, params=params), members

    def _set_nodes(self, nodes: Iterable[Entry]) -> None:
        self.directory = replace(self.directory, nodes=tuple(sorted(nodes, key=lambda n: n.id)))

    def _put(self, old: Entry, new: Entry) -> Entry:
        self._set_nodes(new if node.id == old.id else node for node in self.directory.nodes)
        return new

    def _new_id(self) -> int:
        if self._last_id >= ID_MAX:
            raise SphinxnetError(f"all {ID_MAX} node ids have been used: make a new network")
        self._last_id += 1
        return self._last_id

    def _base_port(self) -> Endpoint | None:
        """The address and the port of id 0, if the nodes' ports follow their ids."""
        bases = {n.endpoint._replace(port=n.endpoint.port - n.id) for n in self.directory.nodes}
        return bases.pop() if len(bases) == 1 else None

    def _usual(self, node_id: int, base: Endpoint | None) -> Endpoint | None:
        """Where keygen would have put the node; None if the addresses follow no rule."""
        if base:
            return (
                base._replace(port=base.port + node_id) if base.port + node_id <= 0xFFFF else None
            )
        if all(n.endpoint in (default_endpoint(n.id), NOWHERE) for n in self.directory.nodes):
            return default_endpoint(node_id)
        return None

    def _entry(self, member: Member, keys: NodeKeys) -> Entry:
        params = self.directory.params
        if member.host:
            others = [Member.of(node) for node in self.directory.nodes if not node.host]
            member = resolved([*others, member], params, self.remarks.append)[-1]
        return entry_of(member, params, keys)

    def _keyed(self, member: Member, source: KeySource) -> Entry:
        params, suite, name = self.directory.params, self.directory.suite, member.name
        linked = is_linked(params, member.roles)
        if isinstance(source, Operators):
            if name not in source.nodes:
                raise SphinxnetError(f"the operator's file has no keys for {name}")
            keys = source.nodes[name].keys(params, member.roles)
        elif source is None:
            self.keys[name] = suite.generate(os.urandom)
            seed = self._new_seed(name) if in_cascade(params, member.roles) else None
            keys = NodeKeys.of(suite, self.keys[name], linked, seed)
        else:
            keys = NodeKeys.bare(name, source, linked)
        if keys.packet_keys:
            self._cascade[member.id] = keys.packet_keys
        return self._entry(member, keys)

    def _new_seed(self, name: str) -> Seed:
        self.seeds[name] = new_seed(self.directory.params, self._now)
        return self.seeds[name]

    def _new_seeds(self, operators: Operators, folder: AuthorityFolder) -> list[str]:
        """Fresh packet keys for whoever has sent some or runs here. Returns the others."""
        kept = []
        for node in map(self.directory.by_id.__getitem__, self._cascade):
            keys: PacketKeys | None = None
            if public := operators.nodes.get(node.name):
                if public.public_key != node.public_key:
                    raise SphinxnetError(f"the operator's file has another key for {node.name}")
                keys = public.keys(self.directory.params, node.roles).packet_keys
            elif node.name in self.seeds:
                keys = self._cascade[node.id]
            elif folder.runs(node, self.directory.suite):
                keys = self._new_seed(node.name).public_keys()
            if keys:
                self._cascade[node.id] = keys
            else:
                kept.append(node.name)
        return kept


def _moved(member: Member, address: Address | None, port: int | None) -> Member:
    if member.endpoint == NOWHERE and not address:
        if port:
            raise SphinxnetError(f"give --address too, as {member.name} has none")
        return member
    place = address or member.host or member.endpoint.ip
    return member.at(place, port or member.endpoint.port or PORT)
