import datetime
import ipaddress
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from sphinxnet.node.tally import Tally


@pytest.fixture
def limits():
    return SimpleNamespace(message_size=8192, answer_ms=30_000, round_s=0)


@pytest.fixture
def tally():
    return Tally()


@pytest.fixture
def certificate(tmp_path):
    """Writes NAME.crt, which is signed by itself and for 127.0.0.1, and NAME.key."""

    def write(name):
        key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
        subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
        day, address = datetime.timedelta(1), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))
        made = (
            x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - day, now + day)
            .add_extension(x509.SubjectAlternativeName([address]), critical=False)
            .sign(key, hashes.SHA256())
        )
        pem, files = serialization.Encoding.PEM, [tmp_path / f"{name}.{e}" for e in ("crt", "key")]
        files[0].write_bytes(made.public_bytes(pem))
        files[1].write_bytes(
            key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        )
        return files

    return write
