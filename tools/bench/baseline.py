"""What the earlier RIOT implementation would cost: its scalar multiplications, and nothing else."""

from dataclasses import dataclass

from ..model.errors import SphinxnetError
from .cores import Core
from .firmware import Firmware, split


@dataclass(frozen=True)
class Baseline:
    core: Core
    backend: str
    instructions: int
    cycles: int
    """Of one scalar multiplication, with the flash's wait states."""

    @classmethod
    def measure(cls, firmware: Firmware) -> "Baseline":
        cost = firmware.direct("agreement")
        if not cost:
            raise SphinxnetError(f"{firmware.path} has no X25519 backend")
        return cls(firmware.emulator.core, firmware.backend, cost.instructions, cost.board_cycles)

    def cycles_for(self, label: str) -> int | None:
        name, mixes = split(label)
        nodes = 2 * mixes + 2  # its path ends with the sender
        # For the i-th node it computes an alpha, and a secret that takes i multiplications.
        counts = {"create": nodes * (nodes + 3) // 2, "forward": 2, "reply": 2, "acknowledge": 1}
        return counts[name] * self.cycles if name in counts else None
