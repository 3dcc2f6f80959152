"""What the simulator and keygen's warnings assume about each board, with app/'s default build."""

from dataclasses import dataclass, replace

from .tables import Tables

PACE_MS = 40
_LARGE = Tables(pool=16, recent=32, tags=256, ids=256, answers=4, messages=8, tickets=12)
_SMALL = replace(_LARGE, pool=6, tags=128, ids=128, answers=2, messages=4, tickets=6)


@dataclass(frozen=True)
class Board:
    agreement_ms: float
    """One X25519 through PSA; estimated, see docs/performance.md."""
    symmetric_ms: float
    """The rest of a packet operation, for each of its HMAC and ChaCha20 calls; likewise."""
    tables: Tables = _LARGE
    reassembly_slots: int = 8
    socket_queue: int = 8

    @property
    def forward_s(self) -> float:
        """From taking a packet in to the start of its delay."""
        return (2 * self.agreement_ms + 11 * self.symmetric_ms) / 1000


BOARDS = {
    "samr21-xpro": Board(65.8, 0.6, _SMALL, reassembly_slots=5, socket_queue=4),
    "iotlab-m3": Board(30.4, 0.2),
    "nrf52840dk": Board(8.9, 0.22),
    "native64": Board(0.2, 0.01),
}
