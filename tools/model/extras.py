"""Parts of the package whose libraries a plain install leaves out."""

import contextlib
import shlex
import sys
from collections.abc import Iterator

from .errors import SphinxnetError


class MissingExtra(SphinxnetError):
    """Its text has the line that installs the extra."""


@contextlib.contextmanager
def needs(extra: str, what: str) -> Iterator[None]:
    """Put it around the imports that `what`, a command or an option, takes from `extra`."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").startswith("sphinxnet"):
            raise
        pip = shlex.join([sys.executable, "-m", "pip", "install", f"sphinxnet[{extra}]"])
        raise MissingExtra(f"{what} needs the extra `{extra}`. Install it with\n{pip}") from error
