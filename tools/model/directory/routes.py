"""What the routes say besides parameters and entries."""

from dataclasses import dataclass, field

from .authorities import Authorities

NEVER = 2**32 - 1
"""The expiry of routes that have none."""
SOLE_AUTHORITY = "authority"
"""Its name, where keygen has made the one key that signs."""
CASCADE_MAX = 5
NOTICE_MAX = 64
ROUTES_SIZE_MAX = 1536
"""In rounds, signatures included: a sensor's buffer."""


@dataclass(frozen=True)
class Routes:
    serial: int
    start: int
    """The Unix second at which nodes change over."""
    expires: int
    authorities: Authorities
    previous: Authorities = field(default_factory=Authorities)
    """Nobody, unless these routes change the authorities."""
    cascade: tuple[int, ...] = ()
    """The ids of the mixes in their order, and then the server's."""
    first_period: int = 0
    periods: int = 0
    root: bytes = b""
    notice_serial: int = 0
    notice: bytes = b""

    @property
    def is_link(self) -> bool:
        return bool(self.previous.keys)
