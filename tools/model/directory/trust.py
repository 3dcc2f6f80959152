"""Whose signatures a node accepts, and reading a directory with that."""

from dataclasses import dataclass

from cryptography.hazmat.primitives.asymmetric import ec

from ..errors import SphinxnetError
from .authorities import POINT_SIZE, Authorities, authority_point, key_id, to_be_signed
from .decode import DAMAGED, decode
from .model import Directory, Form

WRONG_SIGNATURE = "its signature is wrong"


@dataclass(frozen=True)
class Trust:
    """As pki_trust_t."""

    anchor: bytes
    """One authority's key as a point, or the digest of a set."""
    serial: int = 0
    """Of the routes that named the set."""

    @classmethod
    def in_key(cls, authority: ec.EllipticCurvePublicKey) -> "Trust":
        return cls(authority_point(authority))

    @property
    def digest(self) -> bytes:
        alone = len(self.anchor) == POINT_SIZE
        return Authorities(1, (self.anchor,)).digest if alone else self.anchor

    def after(self, directory: Directory) -> "Trust":
        """What a node trusts once it has accepted this directory."""
        routes = directory.routes
        return Trust(routes.authorities.digest, routes.serial) if routes else self

    def read(self, data: bytes, forms: Form = Form.FILE) -> Directory:
        """Check the signatures and the entries. The node checks the parameters and the time."""
        directory = decode(data)
        if not directory.form & forms:
            raise SphinxnetError(DAMAGED)
        self.verify(directory)
        directory.check()
        return directory

    def verify(self, directory: Directory) -> None:
        if not directory.routes:
            if len(self.anchor) != POINT_SIZE:
                raise SphinxnetError("version 1 cannot follow version 2")
            (signature,) = directory.signatures.members.values()
            covered = to_be_signed(1, directory.members_payload)
            _count(Authorities(1, (self.anchor,)), covered, {key_id(self.anchor): signature})
            return
        self.follow(directory).verify_routes(directory)
        if directory.form in (Form.FILE, Form.PAIR):
            covered = to_be_signed(2, directory.members_payload)
            _count(directory.routes.authorities, covered, dict(directory.signatures.members))

    def follow(self, directory: Directory) -> "Trust":
        """Go along the chain of a file, as far as it leads on from here."""
        trust = self
        for link in directory.chain:
            assert link.routes
            leads_on = link.serial > trust.serial and link.routes.previous.digest == trust.digest
            if leads_on and link.network_id == directory.network_id:
                trust.verify_routes(link)
                trust = trust.after(link)
        return trust

    def verify_routes(self, directory: Directory) -> None:
        routes = directory.routes
        assert routes
        sets = [routes.authorities]
        if routes.authorities.digest != self.digest:
            if not routes.is_link or routes.previous.digest != self.digest:
                raise SphinxnetError("its signature is wrong: it is from other authorities")
            sets.append(routes.previous)
        for authorities in sets:
            covered = to_be_signed(2, directory.routes_payload)
            _count(authorities, covered, dict(directory.signatures.routes))


def _count(authorities: Authorities, covered: bytes, signatures: dict[bytes, bytes]) -> None:
    if len(authorities.signers(covered, signatures)) >= authorities.threshold:
        return
    offered = sum(key_id(key) in signatures for key in authorities.keys)
    enough = offered >= authorities.threshold
    raise SphinxnetError(WRONG_SIGNATURE if enough else "it has too few signatures")
