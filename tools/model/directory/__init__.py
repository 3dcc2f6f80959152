"""The directory and its signed forms. See docs/specs/directory.md."""

from .authorities import Authorities, authority_point
from .entry import (
    HOST_PATTERN,
    ID_MAX,
    NAME_PATTERN,
    NAME_RULE,
    ZONE_PATTERN,
    ZONE_RULE,
    Entry,
    Role,
)
from .model import SIZE_MAX, Directory, Form, Signatures
from .params import Params
from .periods import PERIODS_MAX, PacketKeys
from .routes import CASCADE_MAX, NEVER, NOTICE_MAX, Routes
from .trust import Trust

__all__ = [
    "CASCADE_MAX",
    "HOST_PATTERN",
    "ID_MAX",
    "NAME_PATTERN",
    "NAME_RULE",
    "NEVER",
    "NOTICE_MAX",
    "PERIODS_MAX",
    "SIZE_MAX",
    "ZONE_PATTERN",
    "ZONE_RULE",
    "Authorities",
    "Directory",
    "Entry",
    "Form",
    "PacketKeys",
    "Params",
    "Role",
    "Routes",
    "Signatures",
    "Trust",
    "authority_point",
]
