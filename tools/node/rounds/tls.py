"""TLS 1.3 in which each end knows the other by its link key, and by nothing else.

Python's ssl module trusts only certificates. So each node signs one for its own key, and its peers
make up a trust anchor with that key. Names and dates in them mean nothing.
"""

import contextlib
import os
import ssl
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

PROTOCOL = "sphinxnet/1"

_ALWAYS = datetime(1970, 1, 1, tzinfo=UTC), datetime(9999, 12, 31, tzinfo=UTC)


class Identity:
    def __init__(self, key: Ed25519PrivateKey) -> None:
        self._key = key

    def calling(self, link_key: bytes) -> ssl.SSLContext:
        return self._context(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), [link_key])

    def answering(self, link_keys: Iterable[bytes]) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.num_tickets = 0  # a resumed session would skip the check of the peer's key
        return self._context(context, link_keys)

    def _context(self, context: ssl.SSLContext, link_keys: Iterable[bytes]) -> ssl.SSLContext:
        context.minimum_version = ssl.TLSVersion.TLSv1_3
        context.check_hostname = False
        context.verify_mode = ssl.CERT_REQUIRED
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        context.set_alpn_protocols([PROTOCOL])
        for link_key in link_keys:
            anchor = self._certificate(link_key, link_key.hex(), "pinned", is_anchor=True)
            context.load_verify_locations(cadata=anchor.decode())
        own = self._key.public_key().public_bytes_raw()
        certificate = self._certificate(own, "link", own.hex(), is_anchor=False)
        key = self._key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        with _as_path(certificate) as certificate_path, _as_path(key) as key_path:
            context.load_cert_chain(certificate_path, key_path)
        return context

    def _certificate(self, key: bytes, subject: str, issuer: str, *, is_anchor: bool) -> bytes:
        def name(text: str) -> x509.Name:
            return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])

        public_key = Ed25519PublicKey.from_public_bytes(key)
        return (
            x509.CertificateBuilder(name(issuer), name(subject), public_key, 1, *_ALWAYS)
            .add_extension(x509.BasicConstraints(is_anchor, None), critical=True)
            .sign(self._key, None)
            .public_bytes(Encoding.PEM)
        )


@contextlib.contextmanager
def _as_path(contents: bytes) -> Iterator[str]:
    """ssl reads a key only from a path. This one is a pipe's, so nothing reaches a disk."""
    read_end, write_end = os.pipe()
    try:
        with os.fdopen(write_end, "wb") as pipe:
            pipe.write(contents)
        yield f"/proc/self/fd/{read_end}"
    finally:
        os.close(read_end)


def proven_key(session: ssl.SSLObject) -> bytes | None:
    """The link key that the other end holds; None if it speaks another protocol."""
    certificate = session.getpeercert(binary_form=True)
    if not certificate or session.selected_alpn_protocol() != PROTOCOL:
        return None
    key = x509.load_der_x509_certificate(certificate).public_key()
    return key.public_bytes_raw() if isinstance(key, Ed25519PublicKey) else None
