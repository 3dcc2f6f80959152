"""Issuing, signing and accepting directories in an operator's folder."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

import click
from cryptography.hazmat.primitives.asymmetric import ec

from ..model import files
from ..model.directory import SIZE_MAX, Authorities, Directory, Role, Trust, authority_point
from ..model.directory.expiry import expiry_warning, moment
from ..model.errors import SphinxnetError
from ..model.plan import Member, faults
from ..model.seeds import Seeds
from . import changes, groups, own_nodes, proposal, revision
from .draft import Draft
from .folder import AuthorityFolder, remove
from .issued import Issued, Proposed
from .renewal import is_renewal

SIGNING_TIME_S = 86_400
"""By default, routes that others have to sign start this much later."""
SERIAL_STEP_MAX = 10_000
"""Serials only rise, so a proposal that took the last one would end all changes."""
_REMEDIES = {
    faults.SERVER_CLOCK: ", or give --allow-server-clock to `add` or `change`",
    faults.UNREACHABLE: ". `directory change` moves several nodes at once, with an --address each",
}


class Authority:
    """Make it with `with Authority.of(folder)`. What it refuses leaves every file as it was.

    First it takes over any later directory that the folder's nodes have accepted.
    """

    def __init__(self, folder: AuthorityFolder, new: bool) -> None:
        self.folder, self.now = folder, time.time()
        absent = new and not os.path.lexists(folder.directory_file)
        self.current = None if absent else folder.directory()
        self.caught_up_with_own = False
        """Whether the nodes have brought the proposal that was last signed here."""
        if self.current and (later := own_nodes.later_directory(folder, self.current)):
            self._catch_up(self.current, later)

    @classmethod
    @contextlib.contextmanager
    def of(cls, folder: AuthorityFolder, *, new: bool = False) -> Iterator["Authority"]:
        """With `new`, the folder need not have a directory yet."""
        with folder.locked():
            yield cls(folder, new)

    def unseen(self) -> list[str]:
        """What has come into force since the operator last proposed, signed or accepted."""
        if not (self.current and os.path.lexists(self.folder.seen_file)):
            return []
        try:
            seen = self.folder.trust().read(files.read(self.folder.seen_file, SIZE_MAX))
            head = f"Since you last looked, at serial {seen.serial}, this has come into force:"
        except SphinxnetError:
            seen, head = None, f"{self.folder.seen_file} is damaged, so all of this may be new:"
        lines = list(changes.describe(seen, self.current)) or ["Nothing but the serial"]
        return [head, *(f"  {line}" for line in lines)]

    def looked(self) -> None:
        remove([self.folder.seen_file])

    def draft(self) -> Draft:
        """It starts from the proposal that is being made here, if there is one."""
        assert self.current
        if len(self.current.authority_names) == 1:
            self.folder.signing_key()  # so that a node's folder is told what it lacks
        issued = self._issued(self.current)
        base = self._pending(issued) or self.current
        return Draft(base, issued.next_serial, issued.last_id, self.now)

    def issue(self, draft: Draft, start: float | None) -> Directory:
        """Sign the draft. If that is enough it is the folder's directory, and else a proposal."""
        current = self.current
        assert current
        issued, finished = self._issued(current), draft.finish()
        if finished.routes.expires <= self.now:
            raise SphinxnetError(str(expiry_warning(finished, self.now)))
        issued.check(finished)
        groups.check(current, finished)
        _check_faults(self._pending(issued) or current, finished, draft.allow_server_clock)
        key = self._key(finished)

        def signed(start: float | None) -> Directory:
            directory = revision.successor(current, finished, draft.serial, self.now, start)
            return directory.signed_by(key) if key else directory

        directory = signed(start)
        lacking = proposal.lacking(directory, current)
        if lacking and start is None:
            start = start_of_proposal(self._pending(issued), directory, current, self.now)
            directory = signed(start)
        proposal.check_fit(directory)

        # In this order, a change that was cut off can be made again, and no number serves twice.
        after = issued.proposing(directory) if lacking else issued.after(current, directory)
        after.save(self.folder.issued_file)
        for name, seed in draft.seeds.items():
            Seeds(self.folder, name).add(seed)
        place = self.folder.proposed if lacking else self.folder
        for name, private_key in draft.keys.items():
            place.write_key(name, directory.suite, private_key)
        if lacking:
            files.write(self.folder.proposal_file, directory.signed)
        else:
            self._install(directory)
        self.looked()
        return directory

    def check(self, offered: Directory, path: Path) -> None:
        try:
            if self.current:
                proposal.check_follows(offered, self.current, self.folder.trust())
            if offered.routes.expires <= self.now:
                raise SphinxnetError("it has expired")
        except SphinxnetError as error:
            raise SphinxnetError(f"{path} is refused: {error}") from error
        self._issued(self.current or offered, needed=False).check(offered)

    def has_proposed(self, proposed: Proposed) -> bool:
        assert self.current
        return self._issued(self.current, needed=False).proposed == proposed

    def has_signed(self, offered: Directory) -> bool:
        return self._issued(self.current or offered, needed=False).proposed == Proposed.of(offered)

    def reserve(self, request: Proposed) -> None:
        """Keep a serial for a renewal that has yet to collect its keys."""
        assert self.current
        issued = self._issued(self.current).model_copy(update={"proposed": request})
        issued.save(self.folder.issued_file)

    def may_sign(self, offered: Directory) -> bool:
        if not os.path.lexists(self.folder.authority_key_file):
            return False
        routes = offered.routes
        return _may_sign(self.folder.signing_key(), routes.authorities, routes.previous)

    def signer(
        self, offered: Directory, request: Proposed | None = None
    ) -> ec.EllipticCurvePrivateKey:
        """Refuses a second directory with one serial, which would let the network be split, and
        one that would bring it to a halt.

        The serial may have been reserved for the `request` from which this one was made.
        """
        key = self.folder.signing_key()
        if not self.may_sign(offered):
            raise SphinxnetError(f"{self.folder.authority_key_file} is none of its authorities")
        issued = self._issued(self.current or offered, needed=False)
        is_own = self.has_signed(offered) or (request and self.has_proposed(request))
        if offered.serial < issued.next_serial and not is_own:
            raise SphinxnetError(
                f"serial {issued.next_serial - 1} has been signed or accepted here, and this "
                f"proposal has {offered.serial}: have it withdrawn and made again"
            )
        if offered.serial > issued.next_serial + SERIAL_STEP_MAX:
            raise SphinxnetError(
                f"this proposal skips more than {SERIAL_STEP_MAX:,} serials: if they were used, "
                "accept the latest directory first"
            )
        keys_begin = offered.routes.first_period * offered.params.key_period_s
        if keys_begin > max(offered.routes.start, self.now):
            raise SphinxnetError(
                f"this proposal would stop the network: its packet keys begin only at "
                f"{moment(keys_begin)}"
            )
        return key

    def sign(self, offered: Directory, request: Proposed | None = None) -> Directory:
        directory = proposal.lean(offered.signed_by(self.signer(offered, request)))
        proposal.check_fit(directory)
        issued = self._issued(self.current or offered, needed=False)
        issued.proposing(directory).save(self.folder.issued_file)
        return directory

    def accept(self, offered: Directory) -> None:
        anchored = os.path.lexists(self.folder.authority_file)
        trust = self.folder.trust() if anchored else Trust(offered.routes.authorities.digest)
        trust.read(offered.signed)
        before = self.current or offered
        self._issued(before, needed=False).after(before, offered).save(self.folder.issued_file)
        if not anchored:
            self.folder.write_trust(offered)
        self._install(offered)

    def withdraw(self) -> None:
        if not os.path.lexists(self.folder.proposal_file):
            raise SphinxnetError(f"{self.folder.path} has no proposal")
        self.folder.drop_proposal()

    def _catch_up(self, current: Directory, later: Directory) -> None:
        folder = self.folder
        is_known, had_proposal = self.has_signed(later), os.path.lexists(folder.proposal_file)
        try:
            if not (is_known or os.path.lexists(folder.seen_file)):
                files.write(folder.seen_file, current.signed)
            self.accept(later)
        except SphinxnetError as error:
            raise SphinxnetError(
                f"the nodes of {folder.path} have serial {later.serial}, and it cannot catch up: "
                f"{error}"
            ) from error
        self.current, self.caught_up_with_own = later, is_known
        click.echo(f"{folder.path} has caught up with its nodes: serial {later.serial}", err=True)
        if had_proposal and not is_known:
            click.echo(f"{folder.proposal_file} was for an older one, and is withdrawn", err=True)

    def _install(self, directory: Directory) -> None:
        folder, suite = self.folder, directory.suite
        waiting = {path.stem for path in folder.proposed.path.glob("keys/*.key")}
        for node in directory.nodes:
            if node.name in waiting and folder.proposed.holds_key(node, suite):
                folder.write_key(node.name, suite, folder.proposed.private_key(node, suite))
        pending = directory.routes.start > self.now
        # A node that has no state/ yet needs the routes in force until the new ones start.
        if not pending:
            remove([folder.in_force_file])
        elif self.current and self.current.routes.start <= self.now:
            files.write(folder.in_force_file, self.current.signed)
        folder.publish(directory, directory.signed)
        if not self.current or self.current.serial < directory.serial:
            folder.drop_proposal()
        # Until the new routes start, a mix that they drop is still at work.
        for old in self.current.nodes if self.current else ():
            new = directory.get(old.name)
            if not new and not (pending and old.in_routes):
                folder.forget(old.name)
            elif not new or (new.public_key != old.public_key and not folder.holds_key(new, suite)):
                folder.forget_key(old.name)

    def _issued(self, directory: Directory, *, needed: bool = True) -> Issued:
        path = self.folder.issued_file
        if needed or (self.current and os.path.lexists(path)):
            return Issued.read(path, directory)
        serial = directory.serial if self.current else 0
        first = Issued.first(directory).model_copy(update={"serial": serial})
        earlier = Issued.load(path) if os.path.lexists(path) else first
        return earlier if earlier.network_id == first.network_id else first

    def _pending(self, issued: Issued) -> Directory | None:
        path = self.folder.proposal_file
        if not os.path.lexists(path):
            return None
        if is_renewal(path):
            raise SphinxnetError(
                f"{path} is a renewal that is under way: put it into force first, or remove it "
                "with `sphinxnet directory withdraw`"
            )
        pending = proposal.read(path)
        if issued.proposed != Proposed.of(pending):
            raise SphinxnetError(
                f"{path} is not the proposal that was last made or signed here: sign it, or "
                "remove it with `sphinxnet directory withdraw`"
            )
        return pending

    def _key(self, draft: Directory) -> ec.EllipticCurvePrivateKey | None:
        """Whoever is no authority may still propose, unless the network has only one."""
        current, path = self.current, self.folder.authority_key_file
        assert current
        if len(current.authority_names) > 1 and not os.path.lexists(path):
            return None
        key = self.folder.signing_key()
        if _may_sign(key, draft.routes.authorities, current.routes.authorities):
            return key
        if len(current.authority_names) == 1:
            raise SphinxnetError(f"{path} is the wrong key: the directory names another")
        return None


def caught_up(folder: AuthorityFolder) -> Directory:
    """The folder's directory, for a command that makes no change of its own."""
    current = folder.directory()
    if not own_nodes.later_directory(folder, current):
        return current
    with Authority.of(folder) as authority:
        return authority.current or current


def _check_faults(old: Directory, new: Directory, allow_server_clock: bool) -> None:
    """A network that has a fault already can be changed, and so can one whose gateway is gone."""
    had, has = (faults.find(list(map(Member.of, one.nodes)), one.params) for one in (old, new))
    if len(new.having(Role.GATEWAY)) < len(old.having(Role.GATEWAY)):
        has.pop(faults.CHANNEL, None)
    for kind, fault in has.items():
        if kind not in had and not (kind == faults.SERVER_CLOCK and allow_server_clock):
            raise SphinxnetError(fault + _REMEDIES.get(kind, ""))


def _may_sign(key: ec.EllipticCurvePrivateKey, *sets: Authorities) -> bool:
    return any(authority_point(key.public_key()) in authorities.keys for authorities in sets)


def start_of_proposal(
    pending: Directory | None, new: Directory, current: Directory, now: float
) -> float:
    """That of the proposal which this one extends, or else a day from now, for the others to sign.

    Nothing is gained by waiting once the current routes have expired.
    """
    if pending and pending.routes.start > new.routes.start:
        start: float = pending.routes.start
    else:
        start = min(now + SIGNING_TIME_S, (now + new.routes.expires) / 2)
    return max(new.routes.start, min(start, current.routes.expires))
