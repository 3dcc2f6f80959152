"""A directory that is collecting its signatures. Its file is a directory.cbor with too few."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..binding import CDirectory, _linux  # type: ignore[attr-defined]
from ..model import files
from ..model.directory import SIZE_MAX, Authorities, Directory, Form, Signatures, Trust
from ..model.directory.authorities import key_id, to_be_signed
from ..model.directory.decode import decode
from ..model.directory.routes import ROUTES_SIZE_MAX
from ..model.directory.version_1 import is_version_1
from ..model.errors import SphinxnetError
from ..model.suites import fingerprint
from .renewal import is_renewal

_SIGNATURE_SIZE = 78


def check_ranges(directory: Directory) -> None:
    """As a node will."""
    in_c = CDirectory(_linux.ffi, directory)
    if fault := _linux.lib.pki_check_header(in_c.pointer):
        raise SphinxnetError(_linux.ffi.string(fault).decode())


def check_fit(directory: Directory) -> None:
    """In rounds, a sensor also needs room for routes that will one day change the authorities."""
    check_ranges(directory)
    if not directory.rounds:
        return
    routes, alone = directory.routes, directory.routes_alone()
    link = replace(
        alone, routes=replace(routes, previous=routes.authorities), signatures=Signatures()
    )
    size = len(link.signed) + routes.authorities.threshold * _SIGNATURE_SIZE
    if (size := max(size, len(alone.signed))) > ROUTES_SIZE_MAX:
        raise SphinxnetError(
            f"the routes need {size} bytes when the authorities change, and a sensor has room for "
            f"{ROUTES_SIZE_MAX}: use fewer authorities or mixes, or shorter host names"
        )


def read(path: Path) -> Directory:
    data = files.read(path, SIZE_MAX)
    try:
        if is_renewal(path):
            raise SphinxnetError("it is a renewal, which goes with no other proposal")
        if is_version_1(data) or (proposal := decode(data)).form != Form.FILE:
            raise SphinxnetError("it is no proposal, and no directory.cbor of version 2")
        proposal.check()
        check_ranges(proposal)
    except SphinxnetError as error:
        raise SphinxnetError(f"{path} is refused: {error}") from error
    return lean(proposal)


def lean(proposal: Directory) -> Directory:
    """Without bad signatures, nor more on the routes than they need: a sensor has little room."""
    (_, own, by_own), (_, _, on_members), (_, previous, by_previous) = _tallies(proposal)
    both = set(by_own) & set(by_previous)
    on_routes = [
        key
        for needed, signers in ((own, by_own), (previous, by_previous))
        for key in sorted(signers, key=lambda key: key not in both)[: needed.threshold]
    ]
    had = proposal.signatures
    routes = {key_id(key): had.routes[key_id(key)] for key in on_routes}
    members = {key_id(key): had.members[key_id(key)] for key in on_members}
    return replace(proposal, signatures=Signatures(routes, members))


def merged(paths: Sequence[Path]) -> Directory:
    """Copies of one proposal, each with some of the signatures."""
    first, *others = map(read, paths)
    routes, members = dict(first.signatures.routes), dict(first.signatures.members)
    for path, other in zip(paths[1:], others, strict=True):
        if other != first:
            raise SphinxnetError(f"{paths[0]} and {path} are different proposals")
        routes |= other.signatures.routes
        members |= other.signatures.members
    return lean(replace(first, signatures=Signatures(routes, members)))


def _tallies(proposal: Directory) -> list[tuple[int, Authorities, list[bytes]]]:
    """For each set that has to sign a part (0 the routes, 1 the members), who has."""
    routes, signatures = proposal.routes, proposal.signatures
    parts = [
        (proposal.routes_payload, signatures.routes),
        (proposal.members_payload, signatures.members),
    ]
    needs = [(0, routes.authorities), (1, routes.authorities), (0, routes.previous)]
    return [
        (part, needed, needed.signers(to_be_signed(parts[part][0]), parts[part][1]))
        for part, needed in needs
    ]


def lacking(proposal: Directory, current: Directory | None) -> list[str]:
    """Whose signatures it still needs, such as "1 of bob, carol"."""
    names = (authority_names(current) if current else {}) | authority_names(proposal)
    wanted = [
        f"{needed.threshold - len(signers)} of "
        + ", ".join(
            sorted(names.get(k, fingerprint(0, k)) for k in needed.keys if k not in signers)
        )
        for _, needed, signers in _tallies(proposal)
        if len(signers) < needed.threshold
    ]
    return list(dict.fromkeys(wanted))


def authority_names(directory: Directory) -> dict[bytes, str]:
    return dict(zip(directory.routes.authorities.keys, directory.authority_names, strict=True))


def check_follows(proposal: Directory, current: Directory, trust: Trust) -> None:
    """All that a node with `current` will check but the signatures and the time."""
    held = [CDirectory(_linux.ffi, directory) for directory in (current, proposal)]
    if fault := _linux.lib.pki_check_successor(*(one.pointer for one in held)):
        raise SphinxnetError(_linux.ffi.string(fault).decode())
    if proposal.serial == current.serial and proposal != current:
        raise SphinxnetError("another directory has its serial")
    known = [*current.chain, *([current] if current.routes.is_link else [])]
    offered = {link.routes_hash for link in (*proposal.chain, proposal)}
    if any(link.routes_hash not in offered for link in known):
        raise SphinxnetError("its chain lacks a change of the authorities")
    trust.after(current).check_origin(proposal)
