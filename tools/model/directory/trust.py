"""Whose signatures a node accepts, and reading a directory with that."""

from dataclasses import dataclass
from itertools import pairwise

from cryptography.hazmat.primitives.asymmetric import ec

from ..errors import SphinxnetError
from . import version_1
from .authorities import (
    POINT_SIZE,
    WRONG_SIGNATURE,
    Authorities,
    authority_point,
    key_id,
    to_be_signed,
)
from .decode import BROKEN_CHAIN, decode
from .model import Directory, Form
from .shapes import DAMAGED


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
        return Trust(routes.authorities.digest, routes.serial) if routes.serial else self

    def read(self, data: bytes, forms: Form = Form.FILE) -> Directory:
        """Check the signatures and the entries. The node checks the parameters and the time."""
        directory = (
            version_1.read(data, self.anchor) if version_1.is_version_1(data) else decode(data)
        )
        if not directory.form & forms:
            raise SphinxnetError(DAMAGED)
        self.verify(directory)
        directory.check()
        return directory

    def verify(self, directory: Directory) -> None:
        if directory.version_1:
            version_1.read(directory.version_1, self.anchor)
            return
        self.check_origin(directory)
        _check_routes(directory)
        if directory.form in (Form.FILE, Form.PAIR):
            covered = to_be_signed(directory.members_payload)
            _count(directory.routes.authorities, covered, dict(directory.signatures.members))

    def check_origin(self, directory: Directory) -> None:
        """That a file's chain is whole and signed, and that the routes' signers follow from here.

        Links that this trust has left behind count too, as a node serves them to others.
        """
        digest = self.digest
        for link, after in pairwise([*directory.chain, directory]):
            named = after.routes.previous if after.routes.is_link else after.routes.authorities
            in_order = link.serial < after.routes.serial and link.network_id == after.network_id
            if not (link.routes.is_link and in_order and link.routes.authorities == named):
                raise SphinxnetError(BROKEN_CHAIN)
            _check_routes(link)
            if link.serial > self.serial and link.routes.previous.digest == digest:
                digest = link.routes.authorities.digest
        routes = directory.routes
        if digest not in (one.digest for one in (routes.authorities, routes.previous) if one.keys):
            raise SphinxnetError("its signature is wrong: it is from other authorities")


def _check_routes(directory: Directory) -> None:
    routes = directory.routes
    for authorities in (routes.authorities, routes.previous):
        covered = to_be_signed(directory.routes_payload)
        _count(authorities, covered, dict(directory.signatures.routes))


def _count(authorities: Authorities, covered: bytes, signatures: dict[bytes, bytes]) -> None:
    if len(authorities.signers(covered, signatures)) >= authorities.threshold:
        return
    offered = sum(key_id(key) in signatures for key in authorities.keys)
    enough = offered >= authorities.threshold
    raise SphinxnetError(WRONG_SIGNATURE if enough else "it has too few signatures")
