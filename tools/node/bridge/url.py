"""The URL of a service or a tunnel, as the command line gives it."""

import contextlib
import ipaddress
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from ...model.endpoint import join_host_port
from ...model.errors import SphinxnetError

PORTS = {"coap": 5683, "http": 80, "https": 443, "mqtt": 1883, "mqtts": 8883}
TOPIC_MAX = 65_000
"""It leaves room for a zone and a name."""


@dataclass(frozen=True)
class Url:
    scheme: str
    host: str
    port: int
    path: str
    """As typed, with its percent signs."""
    query: str

    @classmethod
    def parse(cls, text: str) -> "Url":
        """No error quotes the text, as it may hold a secret."""
        try:
            parts = urlsplit(text, allow_fragments=False)
        except ValueError:
            raise SphinxnetError("the URL's host is malformed") from None
        if parts.scheme not in PORTS:
            raise SphinxnetError(f"a URL starts with {', '.join(f'{s}://' for s in PORTS)}")
        if "@" in parts.netloc:
            raise SphinxnetError(
                "every user of this machine can read a command line: "
                "take the user and the password out of the URL, and use --forward-config"
            )
        try:
            port = PORTS[parts.scheme] if parts.port is None else parts.port
        except ValueError:
            port = 0
        if not port:
            raise SphinxnetError("the URL's port is not a number from 1 to 65535")
        try:
            if not (parts.hostname and parts.hostname.encode("idna")):
                raise SphinxnetError("the URL has no host")
        except UnicodeError:
            raise SphinxnetError("the URL's host is malformed") from None
        if not text.isprintable():
            raise SphinxnetError("the URL has a control character")
        if parts.scheme == "coap" and (parts.path.strip("/") or parts.query):
            raise SphinxnetError("a coap:// URL has no path here, as each request brings its own")
        return cls(parts.scheme, parts.hostname, port, parts.path, parts.query)

    @property
    def secure(self) -> bool:
        return self.scheme in ("https", "mqtts")

    @property
    def is_local(self) -> bool:
        """Whether what goes there stays on this machine."""
        with contextlib.suppress(ValueError):
            return ipaddress.ip_address(self.host).is_loopback
        return self.host == "localhost"

    @property
    def topic(self) -> str:
        """Of an MQTT URL. Raises SphinxnetError."""
        try:
            topic = unquote(self.path[1:], errors="strict")
        except UnicodeDecodeError:
            topic = ""
        if not topic or not topic.isprintable() or set(topic) & set("+#") or self.query:
            raise SphinxnetError(
                f"{self.scheme}:// needs a topic without +, # or ?, such as "
                "mqtt://localhost/readings"
            )
        if len(topic.encode()) > TOPIC_MAX:
            raise SphinxnetError(f"the topic has more than {TOPIC_MAX} bytes")
        return topic

    @property
    def authority(self) -> str:
        return join_host_port(self.host, self.port)

    def __str__(self) -> str:
        """For logs, so without the query, and without a web hook's path, which is its secret."""
        path = self.path if self.scheme.startswith("mqtt") else ""
        return f"{self.scheme}://{self.authority}{path}"
