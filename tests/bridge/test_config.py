import pytest

from sphinxnet import SphinxnetError
from sphinxnet.node.bridge.config import Config
from sphinxnet.node.bridge.url import Url


def load(folder, text, url="https://localhost/", mode=0o640):
    path = folder / "forward.toml"
    path.write_bytes(text.encode())
    path.chmod(mode)
    return Config.load(path, Url.parse(url))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("COAP://[::1]", "coap://[::1]:5683"),
        ("mqtts://Broker/a/b", "mqtts://broker:8883/a/b"),
        ("https://localhost/hook/secret?secret", "https://localhost:443"),
    ],
)
def test_urls(text, shown):
    assert str(Url.parse(text)) == shown


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("mqtt://me:secret@localhost/t", "--forward-config"),
        ("mqtt://me:secret/x@localhost/t", "port"),
        ("ftp://secret", "starts with coap://"),
        ("http://[secret/", "malformed"),
        ("http://a..b/secret", "malformed"),
        ("http:///secret", "no host"),
        ("http://localhost:0/secret", "port"),
        ("http://localhost/secret\x1b", "control"),
        ("coap://localhost/secret", "no path"),
    ],
)
def test_a_bad_url_is_refused_and_not_quoted(text, fault):
    with pytest.raises(SphinxnetError, match=fault) as error:
        Url.parse(text)
    assert "secret" not in str(error.value)


def test_a_file_as_an_editor_saves_it(tmp_path):
    config = load(
        tmp_path, '\ufeffusername = "a"\r\n\r\npassword = "secret"\r\nca_file = "ca.crt"\r\n'
    )
    assert (config.password, config.ca_file) == ("secret", str(tmp_path / "ca.crt"))
    assert "secret" not in repr(config)
    with pytest.raises(SphinxnetError, match=r"cannot read .*ca\.crt"):
        config.tls()


@pytest.mark.parametrize(
    ("text", "settings", "fault"),
    [
        ("password = secret", {}, r"not TOML \(at line 1"),
        ('secret = "x"', {}, "may only have username"),
        ('password = ["secret"]', {}, "password must be text"),
        ('headers.A = "secret\\r\\nB: c"', {}, "headers must be"),
        ('password = "secret"', {}, "needs username"),
        ('headers.A = "secret"', {"mode": 0o644}, "every user can read"),
        ('headers.A = "secret"', {"url": "mqtt://localhost/t"}, "headers are for"),
        ('ca_file = "a"', {"url": "http://localhost/"}, "certificates are for"),
        ("#" * 40_000, {}, "at most"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_refused_and_not_quoted(tmp_path, text, settings, fault):
    with pytest.raises(SphinxnetError, match=fault) as error:
        load(tmp_path, text, **settings)
    assert "secret" not in str(error.value)
