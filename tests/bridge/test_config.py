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


@pytest.mark.parametrize("topic", ["", "a/#", "a/+/b", "a?b", "%00", "%ff", "%0a"])
def test_a_topic_that_cannot_be_published_to_is_refused(topic):
    with pytest.raises(SphinxnetError, match="needs a topic"):
        _ = Url.parse(f"mqtt://localhost/{topic}").topic


@pytest.mark.parametrize(
    ("scheme", "text"),
    [("mqtt", 'username = "a"\npassword = "secret"'), ("http", 'headers.X-Key = "secret"')],
)
def test_a_secret_leaves_the_machine_in_the_clear_only_if_that_is_set(tmp_path, scheme, text):
    for host in ("service.example", "192.0.2.1", "localhost.example"):
        with pytest.raises(SphinxnetError, match=f"use {scheme}s://, or set allow_cleartext"):
            load(tmp_path, text, f"{scheme}://{host}/t")
    for url in (f"{scheme}://localhost/t", f"{scheme}://[::1]/t", f"{scheme}s://192.0.2.1/t"):
        assert load(tmp_path, text, url).has_secrets
    assert load(tmp_path, f"allow_cleartext = true\n{text}", f"{scheme}://192.0.2.1/t").has_secrets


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
        ("connections = 0", {}, "connections must be a number from 1 to 64"),
        ("qos = 1", {}, "https:// has no setting qos"),
        ('allow_cleartext = "yes"', {}, "true or false"),
    ],
    ids=range(12),
)
def test_a_bad_file_is_refused_and_not_quoted(tmp_path, text, settings, fault):
    with pytest.raises(SphinxnetError, match=fault) as error:
        load(tmp_path, text, **settings)
    assert "secret" not in str(error.value)
