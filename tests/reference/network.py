"""The parameters that shape a packet."""

from dataclasses import dataclass

SLOT_SIZE = 18


@dataclass(frozen=True)
class Network:
    network_id: bytes
    max_mixes: int
    data_size: int
    epoch_s: int
    suite: int = 1

    @property
    def beta_size(self) -> int:
        return SLOT_SIZE * (2 * self.max_mixes + 1)

    @property
    def payload_size(self) -> int:
        return 25 + self.data_size

    @property
    def packet_size(self) -> int:
        return 48 + self.beta_size + self.payload_size
