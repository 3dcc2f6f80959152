"""Who signs a directory, and the COSE structures (RFC 9052) that carry the signatures."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import cbor2
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from ..errors import SphinxnetError

AUTHORITIES_MAX = 9
POINT_SIZE = 65
COSE_SIGN = 98
ES256 = cbor2.dumps({1: -7})
WRONG_SIGNATURE = "its signature is wrong"

_ECDSA = ec.ECDSA(hashes.SHA256())


def authority_point(authority: ec.EllipticCurvePublicKey) -> bytes:
    """The form in which a node takes the key that signs its directories."""
    return authority.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)


def key_id(point: bytes) -> bytes:
    return point[1:5]


@dataclass(frozen=True)
class Authorities:
    threshold: int = 0
    keys: tuple[bytes, ...] = ()
    """Uncompressed points, by rising key id."""

    @classmethod
    def of(cls, threshold: int, keys: Iterable[bytes]) -> "Authorities":
        authorities = cls(threshold, tuple(sorted(keys)))
        count = len(authorities.keys)
        if not 1 <= count <= AUTHORITIES_MAX:
            raise SphinxnetError(f"a network has 1 to {AUTHORITIES_MAX} authorities, not {count}")
        if not 1 <= threshold <= count:
            raise SphinxnetError(f"{count} authorities cannot give {threshold} signatures")
        if len(set(map(key_id, authorities.keys))) < count:
            raise SphinxnetError("two authorities have the same key, or keys that start alike")
        return authorities

    @property
    def digest(self) -> bytes:
        return hashlib.sha256(bytes([self.threshold]) + b"".join(self.keys)).digest()

    def row(self) -> list[object]:
        return [self.threshold, b"".join(self.keys)]

    def signers(self, covered: bytes, signatures: Mapping[bytes, bytes]) -> list[bytes]:
        """The keys whose signature is there, and is good."""
        return [key for key in self.keys if is_good(key, covered, signatures.get(key_id(key)))]


def to_be_signed(payload: bytes) -> bytes:
    return cbor2.dumps(["Signature", b"", ES256, b"", payload])


def envelope(payload: bytes, signatures: Mapping[bytes, bytes]) -> cbor2.CBORTag:
    rows = [[ES256, {4: signer}, signature] for signer, signature in sorted(signatures.items())]
    return cbor2.CBORTag(COSE_SIGN, [b"", {}, payload, rows])


def signature_of(authority: ec.EllipticCurvePrivateKey, covered: bytes) -> dict[bytes, bytes]:
    """The signature, by its key id."""
    r, s = utils.decode_dss_signature(authority.sign(covered, _ECDSA))
    return {key_id(authority_point(authority.public_key())): r.to_bytes(32) + s.to_bytes(32)}


def is_good(point: bytes, covered: bytes, signature: bytes | None) -> bool:
    if signature is None:
        return False
    der = utils.encode_dss_signature(int.from_bytes(signature[:32]), int.from_bytes(signature[32:]))
    try:
        ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point).verify(
            der, covered, _ECDSA
        )
    except (InvalidSignature, ValueError):
        return False
    return True
