"""An operator's steps in a renewal: each seed is made in the folder from which its node runs."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..model import files
from ..model.directory import PERIODS_MAX, Directory, Entry
from ..model.directory.expiry import moment
from ..model.errors import SphinxnetError
from ..model.seeds import Seed, Seeds
from . import proposal, renewal, revision
from .authority import Authority, start_of_proposal
from .generate import new_seed
from .issued import Proposed
from .renewal import Renewal


def propose(authority: Authority, lifetime_s: int, start: float | None) -> Renewal:
    folder, current, now = authority.folder, authority.current, authority.now
    assert current
    if os.path.lexists(folder.proposal_file):
        raise SphinxnetError(
            f"{folder.proposal_file} is under way: put it into force first, or remove it with "
            "`sphinxnet directory withdraw`"
        )
    serial = authority.draft().serial
    end = int(now) + _least_life_s(current, lifetime_s)
    outline = revision.with_routes(current, serial=serial, expires=end)
    outline = revision.successor(current, outline, serial, now, start)
    start = start or start_of_proposal(None, outline, current, now)
    request = Renewal(Proposed.of(current).hash, serial, int(now), lifetime_s, int(start))
    request, seeds = _with_own_keys(authority, request)

    authority.reserve(request.request)
    _store(authority, request, seeds, folder.proposal_file)
    return request


def sign(authority: Authority, path: Path, agree: Callable[[Renewal], None]) -> Renewal:
    """Add the folder's packet keys, and its signature if no others are lacking then."""
    current = authority.current
    before = renewal.read([path], current)
    assert current
    request, seeds = _with_own_keys(authority, before)
    offered = None if request.lacking(current) else checked(authority, request, path)
    if offered and not authority.may_sign(offered):
        offered = None
    if not (seeds or offered):
        lacking = "; ".join(needs(request, current))
        raise SphinxnetError(f"{authority.folder.path} has nothing to add: {path} {lacking}")
    if offered:
        authority.signer(offered, request.request)
    agree(request)
    # The keys come first: a second run would make others, and may not sign a second directory.
    _store(authority, request, seeds, path)
    if offered:
        request = replace(request, signatures=authority.sign(offered, request.request).signatures)
        files.write(path, request.encode())
    return request


def finish(authority: Authority, paths: Sequence[Path]) -> Directory:
    """The directory. Where the renewal was proposed here, it gets this folder's signature now."""
    request, current = renewal.read(paths, authority.current), authority.current
    assert current
    if request.lacking(current):
        raise SphinxnetError(f"{paths[0]} {'; '.join(needs(request, current))}")
    offered = checked(authority, request, paths[0])
    is_own = authority.has_proposed(request.request) and authority.may_sign(offered)
    if not (is_own and proposal.lacking(offered, current)):
        return offered
    if offered.routes.expires < request.made + _least_life_s(current, request.lifetime_s):
        raise SphinxnetError(
            f"{paths[0]} has packet keys that end sooner than was proposed, at "
            f"{moment(offered.routes.expires)}: to agree to that, run `sphinxnet directory sign`"
        )
    signed = proposal.lean(offered.signed_by(authority.signer(offered, request.request)))
    return offered if proposal.lacking(signed, current) else signed


def checked(authority: Authority, request: Renewal, path: Path) -> Directory:
    assert authority.current
    offered = proposal.lean(request.directory(authority.current))
    proposal.check_fit(offered)
    authority.check(offered, path)
    return offered


def describe(request: Renewal, current: Directory) -> Iterator[str]:
    """All that can be said before it has every node's keys."""
    yield f"The directory is renewed, until {moment(request.made + request.lifetime_s)} at most"
    for node in current.cascade:
        if offer := request.offers.get(node.id):
            yield f"{node.name} has new packet keys, for {len(offer.keys.keys)} periods"
    yield f"The routes are new, and start at {moment(request.start)}"


def needs(request: Renewal, current: Directory) -> Iterator[str]:
    if nodes := request.lacking(current):
        yield (
            f"needs packet keys of {', '.join(node.name for node in nodes)}: send it to each in "
            "turn, for `sphinxnet directory sign` in the folder from which the node runs"
        )
    elif lacking := proposal.lacking(request.directory(current), current):
        yield f"needs the signatures of {' and of '.join(lacking)}"
        yield "the folder that has proposed it adds its own with `sphinxnet directory accept`"
    else:
        yield "has its signatures: put it into force with `sphinxnet directory accept`"


def _least_life_s(current: Directory, lifetime_s: int) -> int:
    """With new seeds, whose first period has begun already."""
    return min(lifetime_s, (PERIODS_MAX - 1) * current.params.key_period_s)


def _with_own_keys(authority: Authority, request: Renewal) -> tuple[Renewal, dict[Entry, Seed]]:
    folder, current, seeds = authority.folder, authority.current, {}
    assert current
    for node in request.lacking(current):
        if folder.runs(node, current.suite):
            seeds[node] = new_seed(current.params, authority.now)
            private_key = folder.private_key(node, current.suite)
            request = request.with_keys(node, private_key, seeds[node].public_keys())
    return request, seeds


def _store(authority: Authority, request: Renewal, seeds: dict[Entry, Seed], path: Path) -> None:
    """No file names a key before its seed is on the disk."""
    for node, seed in seeds.items():
        Seeds(authority.folder, node).add(seed)
    files.write(path, request.encode())
    authority.looked()
