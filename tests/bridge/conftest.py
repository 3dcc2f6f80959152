import contextlib
import datetime
import ipaddress
from types import SimpleNamespace

import pytest
from bridge.delivery import Delivery
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from sphinxnet.keygen import AuthorityFolder, generate
from sphinxnet.model.plan import Plan
from sphinxnet.node.tally import Tally
from sphinxnet.ports import free_base_port


@pytest.fixture
def limits():
    return SimpleNamespace(message_size=8192, answer_ms=30_000, round_s=0)


@pytest.fixture
def tally():
    return Tally()


@pytest.fixture
def delivery(tmp_path, monkeypatch):
    monkeypatch.setattr("sphinxnet.node.bridge.spool.courier.FIRST_PAUSE_S", 0.001)
    monkeypatch.setattr("sphinxnet.node.bridge.spool.courier.LONGEST_PAUSE_S", 0.01)
    made = Delivery(tmp_path / "server-1.spool")
    with contextlib.closing(made.spool):
        yield made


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


@pytest.fixture
def rounds_folder(tmp_path):
    """Writes a network of rounds on the loopback interface; gives its folder and its directory."""

    def write(nodes, **network):
        plan = Plan.parse({"nodes": nodes, "network": network})
        base_port = free_base_port(len(plan.members))
        keyring = generate([m.on_loopback(base_port) for m in plan.members], plan.params, periods=2)
        AuthorityFolder(tmp_path / "net").create(keyring)
        return tmp_path / "net", keyring.directory

    return write
