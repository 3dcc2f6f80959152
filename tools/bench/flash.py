"""The cycles that a core waits for its board's flash, on top of those of cores.py.

A model sees each run of straight-line code and each read of a constant, in order.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol


class Flash(Protocol):
    def fetch(self, address: int, size: int, cycles: int, *, jumped: bool) -> int:
        """The wait for code that takes `cycles` by itself, and was or was not branched to."""

    def read(self, address: int, size: int) -> int:
        """The wait for a constant."""


@dataclass(frozen=True)
class Prefetching:
    """No cache: the next line is read while this one runs, and a branch starts anew."""

    wait_states: int
    line_bytes: int

    def fetch(self, address: int, size: int, cycles: int, *, jumped: bool) -> int:
        lines = (address + size) // self.line_bytes - address // self.line_bytes
        return max(0, lines * (1 + self.wait_states) - cycles) + (self.wait_states if jumped else 0)

    def read(self, address: int, size: int) -> int:
        return self.wait_states


class Cached:
    """A direct-mapped cache, in which each miss waits. Constants that bypass it always do."""

    def __init__(
        self, wait_states: int, line_bytes: int, lines: int, bypass_wait_states: int | None = None
    ) -> None:
        self._wait_states, self._bypass_wait_states = wait_states, bypass_wait_states
        self._line_bytes, self._held = line_bytes, [-1] * lines

    def fetch(self, address: int, size: int, cycles: int, *, jumped: bool) -> int:
        return self._touch(address, size)

    def read(self, address: int, size: int) -> int:
        bypass = self._bypass_wait_states
        return self._touch(address, size) if bypass is None else bypass

    def _touch(self, address: int, size: int) -> int:
        misses, held, lines = 0, self._held, len(self._held)
        for line in range(
            address // self._line_bytes, (address + size - 1) // self._line_bytes + 1
        ):
            if held[line % lines] != line:
                held[line % lines] = line
                misses += 1
        return misses * self._wait_states


def _sam_r21(supply_mv: int) -> Flash:
    """At 48 MHz RIOT sets one wait state, and three for a supply of up to 2.7 V."""
    return Cached(3 if 0 < supply_mv <= 2700 else 1, line_bytes=8, lines=8)


def _stm32_f103(_supply_mv: int) -> Flash:
    return Prefetching(wait_states=2, line_bytes=8)


def _nrf52840(_supply_mv: int) -> Flash:
    """Nordic gives the cache's size and the most wait states. Its lines are an assumption."""
    return Cached(wait_states=3, line_bytes=16, lines=128, bypass_wait_states=2)


_BY_BOARD = {"samr21-xpro": _sam_r21, "iotlab-m3": _stm32_f103, "nrf52840dk": _nrf52840}
BOARD_OF_CORE = {
    "cortex-m0plus": "samr21-xpro",
    "cortex-m3": "iotlab-m3",
    "cortex-m4": "nrf52840dk",
}


def of_board(board: str, supply_mv: int = 0) -> Callable[[], Flash] | None:
    """Makes the flash with an empty cache. None for a board that has no model."""
    return partial(_BY_BOARD[board], supply_mv) if board in _BY_BOARD else None
