"""The groups that a network can use, and their keys. docs/specs/protocol.md defines both."""

import functools
import hmac
import re
from abc import ABC, abstractmethod
from collections.abc import Callable

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

PrivateKey = X25519PrivateKey | ec.EllipticCurvePrivateKey

_FINGERPRINT_SIZE = 12
_LINK_LABEL = b"sphinx link key"


def parse_public_key(text: str) -> bytes:
    if not re.fullmatch("[0-9A-Fa-f]{64}", text.strip()):
        raise ValueError("a public key is 64 hex digits, as `sphinx key` prints them")
    return bytes.fromhex(text.strip())


def fingerprint(suite_id: int, public_key: bytes) -> str:
    """An authority's key and a link key have the suite 0."""
    digest = hmac.digest(b"sphinx fingerprint", bytes([suite_id]) + public_key, "sha256")
    return digest[:_FINGERPRINT_SIZE].hex("-", 2)


def link_key(private_key: bytes) -> Ed25519PrivateKey:
    """What a gateway, mix or server in rounds uses in TLS. The directory has the public half."""
    return Ed25519PrivateKey.from_private_bytes(hmac.digest(private_key, _LINK_LABEL, "sha256"))


class Suite(ABC):
    """Private and public keys are 32 bytes, as a node takes them."""

    id: int
    name: str

    @abstractmethod
    def wrap(self, private_key: bytes) -> PrivateKey:
        """Raises ValueError if the bytes are no key."""

    @abstractmethod
    def unwrap(self, key: object) -> bytes | None:
        """None unless it is a private key of this suite."""

    @abstractmethod
    def public_key(self, private_key: bytes) -> bytes: ...

    @abstractmethod
    def agreement(self, private_key: bytes) -> Callable[[bytes], bytes]:
        """Multiplies points by the key."""

    @abstractmethod
    def fault(self, public_key: bytes) -> str | None:
        """What keeps a public key out of a directory."""

    def generate(self, random: Callable[[int], bytes]) -> bytes:
        while True:
            try:
                self.wrap(key := random(32))
            except ValueError:
                continue
            return key

    def fingerprint(self, public_key: bytes) -> str:
        return fingerprint(self.id, public_key)


class _X25519(Suite):
    id, name = 1, "x25519"
    _PRIME = 2**255 - 19
    _ANY_KEY = X25519PrivateKey.from_private_bytes(bytes(32))

    def wrap(self, private_key: bytes) -> X25519PrivateKey:
        return X25519PrivateKey.from_private_bytes(private_key)

    def generate(self, random: Callable[[int], bytes]) -> bytes:
        return random(32)

    def unwrap(self, key: object) -> bytes | None:
        return key.private_bytes_raw() if isinstance(key, X25519PrivateKey) else None

    def public_key(self, private_key: bytes) -> bytes:
        return self.wrap(private_key).public_key().public_bytes_raw()

    def agreement(self, private_key: bytes) -> Callable[[bytes], bytes]:
        key = self.wrap(private_key)
        return lambda point: key.exchange(X25519PublicKey.from_public_bytes(point))

    @functools.lru_cache(2**15)  # noqa: B019 (one instance); a reload then checks only new keys
    def fault(self, public_key: bytes) -> str | None:
        try:
            self._ANY_KEY.exchange(X25519PublicKey.from_public_bytes(public_key))
        except ValueError:
            return "has a low order"
        u = int.from_bytes(public_key, "little")
        if u >= self._PRIME:
            return "is out of range"
        # A point of the twist works with X25519, but not with a product of blinding factors.
        if pow(u * (u * (u + 486662) + 1), self._PRIME // 2, self._PRIME) != 1:
            return "is not on the curve"
        return None


class _P256(Suite):
    id, name = 2, "p256"
    _CURVE = ec.SECP256R1()

    def wrap(self, private_key: bytes) -> ec.EllipticCurvePrivateKey:
        if not 0 < int.from_bytes(private_key) < _P256_ORDER:
            raise ValueError("not a P-256 scalar")
        return ec.derive_private_key(int.from_bytes(private_key), self._CURVE)

    def unwrap(self, key: object) -> bytes | None:
        if isinstance(key, ec.EllipticCurvePrivateKey) and key.curve.name == self._CURVE.name:
            return key.private_numbers().private_value.to_bytes(32)
        return None

    def public_key(self, private_key: bytes) -> bytes:
        return self.wrap(private_key).public_key().public_numbers().x.to_bytes(32)

    def agreement(self, private_key: bytes) -> Callable[[bytes], bytes]:
        key = self.wrap(private_key)
        return lambda x: key.exchange(ec.ECDH(), self._point(x))

    def _point(self, x: bytes) -> ec.EllipticCurvePublicKey:
        return ec.EllipticCurvePublicKey.from_encoded_point(self._CURVE, b"\x02" + x)

    def fault(self, public_key: bytes) -> str | None:
        try:
            self._point(public_key)
        except ValueError:
            return "is not on the curve"
        return None if any(public_key) else "is out of range"


_P256_ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551

X25519, P256 = _X25519(), _P256()
BY_ID: dict[int, Suite] = {suite.id: suite for suite in (X25519, P256)}
BY_NAME: dict[str, Suite] = {suite.name: suite for suite in BY_ID.values()}
