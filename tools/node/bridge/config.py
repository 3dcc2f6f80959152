"""`--forward-config`: a service's settings. No log or error shows their values."""

import ssl
import stat
import tomllib
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from ...model import files
from ...model.errors import SphinxnetError
from .url import Url

SIZE_MAX = 1 << 15

_Text = Annotated[str, StringConstraints(pattern=r"^[^\x00-\x1f\x7f]*$")]
_HeaderName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]+$")]
_EXPECTED = {
    "headers": "a table of texts on one line",
    "allow_cleartext": "true or false",
    "connections": "a number from 1 to 64",
    "qos": "0, 1 or 2",
}


class Config(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    username: _Text | None = Field(None, repr=False)
    password: _Text | None = Field(None, repr=False)
    headers: dict[_HeaderName, _Text] = Field({}, repr=False)
    ca_file: _Text | None = None
    cert_file: _Text | None = None
    key_file: _Text | None = None
    allow_cleartext: bool = False
    connections: int = Field(1, ge=1, le=64)
    qos: int = Field(2, ge=0, le=2)

    @classmethod
    def load(cls, path: Path, url: Url) -> "Config":
        try:
            status = path.stat()
        except OSError as error:
            raise SphinxnetError(f"cannot read {path}: {error.strerror}") from None
        if not stat.S_ISREG(status.st_mode) or status.st_size > SIZE_MAX:
            raise SphinxnetError(f"{path} is not a file of at most {SIZE_MAX} bytes")
        try:
            config = cls.model_validate(tomllib.loads(files.read_text(path)))
        except ValidationError as error:
            first = error.errors()[0]
            if first["type"] == "extra_forbidden":
                raise SphinxnetError(
                    f"{path} may only have {', '.join(cls.model_fields)}"
                ) from None
            kind = _EXPECTED.get(name := str(first["loc"][0]), "text on one line")
            raise SphinxnetError(f"{path}: {name} must be {kind}") from None
        except (ValueError, RecursionError) as error:
            _, found, place = str(error).rpartition(" (at ")
            raise SphinxnetError(f"{path} is not TOML{found}{place if found else ''}") from None
        if config.has_secrets and status.st_mode & stat.S_IROTH:
            raise SphinxnetError(f"every user can read {path}: run chmod o-r on it")
        if fault := config._misfit(url):
            raise SphinxnetError(f"{path}: {fault}")
        names = ("ca_file", "cert_file", "key_file")
        return config.model_copy(
            update={n: str(path.parent / file) for n in names if (file := getattr(config, n))}
        )

    @property
    def has_secrets(self) -> bool:
        return bool(self.password) or any(name.lower() != "content-type" for name in self.headers)

    def _misfit(self, url: Url) -> str | None:
        is_http = url.scheme.startswith("http")
        if (self.ca_file or self.cert_file) and not url.secure:
            return f"certificates are for https:// and mqtts://, not {url.scheme}://"
        if self.headers and not is_http:
            return "headers are for http:// and https://"
        if (foreign := "qos" if is_http else "connections") in self.model_fields_set:
            return f"{url.scheme}:// has no setting {foreign}"
        if self.key_file and not self.cert_file:
            return "key_file needs cert_file"
        if self.password is not None and self.username is None:
            return "password needs username"
        if is_http and self.username is not None:
            if ":" in self.username:
                return "HTTP allows no colon in username"
            if "authorization" in map(str.lower, self.headers):
                return "give username or the header Authorization, not both"
        if self.has_secrets and not (url.secure or url.is_local or self.allow_cleartext):
            return (
                f"its password or headers would cross the network to {url} in the clear: use "
                f"{url.scheme}s://, or set allow_cleartext = true if all on the way may read them"
            )
        return None

    def tls(self) -> ssl.SSLContext:
        """It checks the certificate and the host's name."""
        file = self.ca_file
        try:
            context = ssl.create_default_context(cafile=file)
            if file := self.cert_file:
                context.load_cert_chain(file, self.key_file, password="")  # never prompts
        except ssl.SSLError:
            key = ", or its key is missing, another's or encrypted" if file != self.ca_file else ""
            raise SphinxnetError(f"{file} is not a certificate in PEM{key}") from None
        except OSError as error:
            key = f" or {self.key_file}" if self.key_file and file != self.ca_file else ""
            raise SphinxnetError(f"cannot read {file}{key}: {error.strerror}") from None
        return context
