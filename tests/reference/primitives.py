"""X25519, HMAC, the key stream and LIONESS."""

from hmac import digest

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms

G = b"\x09" + bytes(31)


def xor(a: bytes, b: bytes) -> bytes:
    return bytes(x ^ y for x, y in zip(a, b, strict=True))


def x25519(k: bytes, u: bytes) -> bytes:
    """Raises ValueError if the result is all zeros."""
    return X25519PrivateKey.from_private_bytes(k).exchange(X25519PublicKey.from_public_bytes(u))


def public_key(private: bytes) -> bytes:
    return x25519(private, G)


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
