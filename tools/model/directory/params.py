"""What all nodes of a network agree on."""

import math
from dataclasses import asdict, astuple, dataclass

RECORD_EXTRA = 11
"""In rounds, the bytes of a packet that each message in it takes besides its own."""
PART_HEADER = 16
_COUNT_MIN = 19
"""A file may leave out the parameters after these, as far as they are 0."""


def default_batch(clients: int) -> int:
    return 1 if clients < 2 else max(2, math.ceil(clients / 4))


@dataclass(frozen=True)
class Params:
    """In the order of the file and of pki_params_t."""

    suite: int
    min_mixes: int
    max_mixes: int
    data_size: int
    epoch_s: int
    skew_s: int
    delay_ms: int
    cover_ms: int
    answer_ms: int
    timeout_ms: int
    tries: int
    link_ms: int
    link_tries: int
    round_s: int = 0
    min_batch: int = 0
    """0 follows the number of clients: see `least_batch`."""
    group: int = 0
    key_period_s: int = 0
    refresh_s: int = 0
    message_size: int = 0
    phase_ms: int = 0
    """0 with free routes and in rounds."""

    @property
    def rounds(self) -> bool:
        return self.round_s != 0

    @property
    def cascade(self) -> bool:
        """Whether it is a continuous network with a cascade, whose period is `epoch_s`."""
        return self.phase_ms != 0

    @property
    def period_ms(self) -> int:
        """Of a continuous cascade, or 0. Periods begin at its multiples in Unix time."""
        return 1000 * self.epoch_s if self.cascade else 0

    @property
    def phases(self) -> int:
        """In such a period: one for each link of the round trip."""
        return 2 * self.max_mixes + 2

    @property
    def packet_size(self) -> int:
        """In a continuous network."""
        return 48 + 18 * (2 * self.max_mixes + 1) + 25 + self.data_size

    @property
    def upload_size(self) -> int:
        """In rounds, the UDP payload from a sensor."""
        return 75 + 8 * self.max_mixes + self.data_size

    @property
    def response_size(self) -> int:
        """And that to it."""
        return 53 + self.data_size

    @property
    def mean_links(self) -> int:
        """How many links a round trip crosses on average, in a continuous network."""
        return self.min_mixes + self.max_mixes + 2

    def packets_for(self, size: int) -> int:
        """How many a message of this size takes."""
        return 1 if size <= self.data_size else -(-size // (self.data_size - PART_HEADER))

    def least_batch(self, clients: int) -> int:
        """The fewest packets that the mixes of a cascade pass on, as pki_min_batch()."""
        return self.min_batch or default_batch(clients)

    def row(self) -> list[int]:
        values = list(astuple(self))
        while len(values) > _COUNT_MIN and not values[-1]:
            values.pop()
        return values

    def named(self) -> dict[str, int]:
        return asdict(self)
