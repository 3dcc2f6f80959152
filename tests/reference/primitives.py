"""The two groups, HMAC, the key stream and LIONESS."""

from hmac import digest

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms

X25519, P256 = 1, 2
G = {
    X25519: b"\x09" + bytes(31),
    P256: bytes.fromhex("6b17d1f2e12c4247f8bce6e563a440f277037d812deb33a0f4a13945d898c296"),
}
P256_PRIME = 2**256 - 2**224 + 2**192 + 2**96 - 1
P256_ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551


def xor(a: bytes, b: bytes) -> bytes:
    assert len(a) == len(b)
    return (int.from_bytes(a) ^ int.from_bytes(b)).to_bytes(len(a))


def x25519(k: bytes, u: bytes) -> bytes:
    """Raises ValueError if the result is all zeros."""
    return X25519PrivateKey.from_private_bytes(k).exchange(X25519PublicKey.from_public_bytes(u))


def p256(k: bytes, x: bytes) -> bytes:
    """Raises ValueError unless x is in range and belongs to a point."""
    if not 0 < int.from_bytes(x, "big") < P256_PRIME:
        raise ValueError("x is out of range")
    point = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), b"\x03" + x)
    scalar = ec.derive_private_key(int.from_bytes(k, "big") % P256_ORDER or 1, ec.SECP256R1())
    return scalar.exchange(ec.ECDH(), point)


def mul(suite: int, k: bytes, point: bytes) -> bytes:
    return {X25519: x25519, P256: p256}[suite](k, point)


def public_key(private: bytes, suite: int = X25519) -> bytes:
    return mul(suite, private, G[suite])


def hmac(key: bytes, message: bytes) -> bytes:
    return digest(key, message, "sha256")


def stream(key: bytes, label: int, n: int) -> bytes:
    counter, nonce = bytes(4), bytes(11) + bytes([label])
    return Cipher(algorithms.ChaCha20(key, counter + nonce), None).encryptor().update(bytes(n))


def lioness_encrypt(key: bytes, block: bytes) -> bytes:
    k1, k2, k3, k4 = key[:32], key[32:64], key[64:96], key[96:]
    left, right = block[:32], block[32:]
    right = xor(right, stream(xor(left, k1), 0, len(right)))
    left = xor(left, hmac(k2, right))
    right = xor(right, stream(xor(left, k3), 0, len(right)))
    left = xor(left, hmac(k4, right))
    return left + right


def lioness_decrypt(key: bytes, block: bytes) -> bytes:
    k1, k2, k3, k4 = key[:32], key[32:64], key[64:96], key[96:]
    left, right = block[:32], block[32:]
    left = xor(left, hmac(k4, right))
    right = xor(right, stream(xor(left, k3), 0, len(right)))
    left = xor(left, hmac(k2, right))
    right = xor(right, stream(xor(left, k1), 0, len(right)))
    return left + right
