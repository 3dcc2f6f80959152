"""From a directory to the next: serials, times, packet keys and the chain."""

import math
from collections.abc import Mapping
from dataclasses import replace

from ..model.capacity import fetching_rounds
from ..model.directory import NEVER, Authorities, Directory, PacketKeys, Role, Signatures
from ..model.directory.periods import root_of
from ..model.errors import SphinxnetError
from ..model.plan.member import Member, radios

LIFETIME_S = 400 * 86_400
REFRESH_S = 3600
NOTICE_ROUNDS = 3
"""New routes start this many rounds, or times refresh_s, after they are made, or later."""


def with_routes(directory: Directory, **changes: object) -> Directory:
    return replace(directory, routes=replace(directory.routes, **changes))  # type: ignore[arg-type]


def with_authorities(directory: Directory, threshold: int, keys: Mapping[str, bytes]) -> Directory:
    """`keys` has their points, by name."""
    authorities = Authorities.of(threshold, keys.values())
    names = tuple(sorted(keys, key=keys.__getitem__))
    return replace(
        directory, routes=replace(directory.routes, authorities=authorities), authority_names=names
    )


def with_cascade(directory: Directory, keys: Mapping[int, PacketKeys], now: float) -> Directory:
    """`keys` is by id, in the cascade's order. The routes get the periods that all of them have."""
    first = max(int(now) // directory.params.key_period_s, *(k.first_period for k in keys.values()))
    last_id, shortest = min(keys.items(), key=lambda item: item[1].end_period)
    if shortest.end_period <= first:
        name = directory.by_id[last_id].name
        raise SphinxnetError(f"the packet keys of {name} have run out: renew them")
    key_sets = tuple(
        b"".join(own.keys[period - own.first_period] for own in keys.values())
        for period in range(first, shortest.end_period)
    )
    tree = {"first_period": first, "periods": len(key_sets), "root": root_of(first, key_sets)}
    return with_routes(replace(directory, key_sets=key_sets), cascade=tuple(keys), **tree)


def with_expiry(directory: Directory, now: float, lifetime_s: float = LIFETIME_S) -> Directory:
    routes = directory.routes
    ends = [int(min(now + lifetime_s, NEVER))]
    if directory.rounds:
        ends.append((routes.first_period + routes.periods) * directory.params.key_period_s)
    return with_routes(directory, expires=min(ends))


def lead_time_s(current: Directory) -> int:
    """How long the nodes need to fetch new routes."""
    params = current.params
    if not params.rounds:
        return NOTICE_ROUNDS * params.refresh_s
    on_air = [m for m in radios(list(map(Member.of, current.nodes))) if m.roles == Role.CLIENT]
    busiest = max(1, math.ceil(len(on_air) / len(current.having(Role.GATEWAY))))
    return params.round_s * max(NOTICE_ROUNDS, 1 + fetching_rounds(params, busiest))


def successor(
    current: Directory, draft: Directory, serial: int, now: float, start: float | None = None
) -> Directory:
    """The unsigned directory that follows `current` with what `draft` says."""
    draft = replace(draft, serial=serial, signatures=Signatures(), version_1=b"")
    if not current.version_1 and draft.routes_payload == current.routes_payload:
        return replace(draft, signatures=Signatures(current.signatures.routes))

    old = current.params
    if start is None:
        # Nobody waits for routes that come by hand, or for ones that have expired.
        lead_s = lead_time_s(current)
        start = min(now + lead_s, max(now, current.routes.expires)) if lead_s else 0
        # Routes that are still pending give way to these. At the same start, no node is left
        # with the one while others have the other, which is worth one round less of notice.
        if current.routes.start > max(now, start - (old.round_s or old.refresh_s)):
            start = current.routes.start
    step = math.lcm(old.round_s, draft.params.round_s) or 1
    start = step * math.ceil(start / step)
    if start >= draft.routes.expires:
        raise SphinxnetError("the routes would expire before they start: renew the directory")
    changed = draft.routes.authorities != current.routes.authorities
    previous = current.routes.authorities if changed else Authorities()
    links = (current.routes_alone(),) if current.routes.is_link else ()
    draft = replace(draft, chain=current.chain + links, links=current.links + len(links))
    return with_routes(draft, serial=serial, start=start, previous=previous)
